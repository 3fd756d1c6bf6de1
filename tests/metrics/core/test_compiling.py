import os
import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from explorer import cli
from explorer.metrics.core.arrays import as_mask

cli.app = lambda **_: as_mask(np.eye(2, dtype=np.uint8))
cli.main()
"""


def test_only_a_run_that_compiles_says_so(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert first.stderr.startswith("Compiling") and first.stderr.count("\n") == 1
    assert (first.stdout, second.stderr) == ("", "")
