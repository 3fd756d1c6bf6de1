"""`seg-explorer score` on the samples with no kernel compiled, against a later run, in CPU time.

Usage: python -m benchmarks.first_run [SAMPLE=PROTOCOL ...], as in boxes=coco. Linux only.
"""

import sys
import tempfile

from benchmarks.harness import Report, cpu_ratio, median_cpu, score_command
from explorer import samples

_ROUNDS = 3
_USUAL = "maps=saliency"


def main() -> None:
    report = Report()
    for job in sys.argv[1:] or [_USUAL]:
        sample, protocol = job.split("=")
        first, later = [], []
        for _ in range(_ROUNDS):
            with tempfile.TemporaryDirectory() as kernels:
                for runs in (first, later):
                    runs.append(score_command(samples(sample), "--protocol", protocol, NUMBA_CACHE_DIR=kernels))
        report.figure(f"{protocol}: the first run", median_cpu(first), "s")
        report.figure("  a later one", median_cpu(later), "s")
        report.figure("  ratio", cpu_ratio(first, later), "×", at_most=5 if job == _USUAL else None)
        report.figure(
            "  first runs that say why they wait",
            sum("Compiling" in run.remarks for run in first),
            "",
            at_least=_ROUNDS,
        )
        report.figure("  later runs that compile", sum("Compiling" in run.remarks for run in later), "", at_most=0)
    report.finish()


if __name__ == "__main__":
    main()
