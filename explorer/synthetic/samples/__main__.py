"""`python -m explorer.synthetic.samples FOLDER [NAME ...]` generates the samples, or some sets of them."""

import sys
from importlib import import_module
from pathlib import Path

from explorer.data.datasets.bundled import SAMPLE_SETS, samples

if __name__ == "__main__":
    for name in sys.argv[2:] or SAMPLE_SETS:
        import_module(f"explorer.synthetic.samples.{name}").write(
            Path(sys.argv[1], samples(name).relative_to(samples()))
        )
