"""The report card without MM1, for the S-measure paper's four measures, with its page, tables and figures.

Usage: python -m benchmarks.card [ROOT]. Linux only; the whole command, with no cache of results. There is no peer.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Report, whole_process


def main() -> None:
    from explorer import samples

    root, report = Path(sys.argv[1]).resolve() if sys.argv[1:] else samples(), Report()
    with tempfile.TemporaryDirectory() as folder:
        options = "--tests", "mm2,mm3,mm4,noise", "--no-cache", "-o", Path(folder, "card.html")
        run = whole_process("-m", "explorer", "card", root, *options)
    report.figure(f"The card on {len(list(root.glob('gt/*'))):,} images, by the clock", run.seconds, "s", at_most=120)
    report.figure("CPU time", run.cpu_seconds, "s")
    report.figure("Peak memory", run.megabytes, "MB", at_most=1000)
    report.finish()


if __name__ == "__main__":
    main()
