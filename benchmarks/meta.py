"""MM3 a pair against a PySODMetrics loop, whole studies, and their memory at 5,000 images.

Usage: python -m benchmarks.meta [ROOT]. Linux only; CPU time on one thread, with no cache. Every map counts as good.
The peer only scores a sample of the pairs. Against that stand our scoring, with the resizing of wrong GTs, and our
whole test, which also decodes each map twice and draws the intervals.
"""

import json
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.harness import Report, call

_FIVE = ["s_measure", "weighted_f", "mae", "max_f", "mean_f", "adaptive_f", "max_e", "mean_e", "adaptive_e"]
_PEER_PAIRS, _MOST_IMAGES = 150, 5000


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def _study(root: str, measures: list[str] | None, tests: str, **settings: Any) -> Any:
    from explorer.studies.meta.study import meta_study

    warnings.simplefilter("ignore")
    return meta_study(root, measures, tests, jobs=1, cache=False, progress=False, **settings)


def ours(root: str, measures: list[str]) -> tuple[float, float, list[list[Any]]]:
    """Seconds a pair for scoring and in all, and a sample of the pairs as (map's file, wrong GT's file, S-measure)."""
    from explorer.studies.meta import switch

    score, laps = switch.score_switched, []

    def clocked(*arguments: Any) -> Any:
        seconds, scores = timed(lambda: score(*arguments))
        laps.append(seconds)
        return scores

    _study(root, measures, "mm3", wrong_gts=2, good_fraction=0.01)  # Loads the kernels.
    switch.score_switched = clocked
    seconds, study = timed(lambda: _study(root, measures, "mm3", good_fraction=1))
    cases = {case.name: case for dataset in study.datasets.values() for case in dataset.cases}
    trials = study.trials.query("measure == 's_measure'")
    sample = trials.sample(min(_PEER_PAIRS, len(trials)), random_state=0).itertuples()
    rows = [[str(cases[row.image].preds[row.method]), str(cases[row.against].gt), row.rival] for row in sample]
    return sum(laps) / len(trials), seconds / len(trials), rows


def theirs(listing: str, only_s: bool) -> tuple[float, float]:
    """Seconds a pair, and the largest difference from our S-measure."""
    import cv2
    import numpy as np

    from benchmarks.peer_loop import NineMeasures

    rows, pairs = json.loads(Path(listing).read_text()), []
    for row in rows:
        pred, gt = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in row[:2])
        centres = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(gt.shape, pred.shape, strict=True))
        pairs.append((pred, gt[np.ix_(*centres)]))
    nine = NineMeasures()
    step = nine.parts[0].step if only_s else nine.step
    seconds, _ = timed(lambda: [step(*pair) for pair in pairs])
    return seconds / len(pairs), float(np.abs(np.subtract(nine.parts[0].sms, [row[2] for row in rows])).max())


def whole(root: str) -> tuple[float, float]:
    """Seconds and the process's peak megabytes for MM2 and MM3 with the paper's four measures."""
    seconds, _ = timed(lambda: _study(root, None, "mm2,mm3"))
    return seconds, int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def main() -> None:
    from benchmarks.folders import repeated
    from explorer import samples

    root, report = Path(sys.argv[1]).resolve() if sys.argv[1:] else samples(), Report()
    with tempfile.TemporaryDirectory() as folder:
        for what, measures, target in (("S", _FIVE[:1], 100), ("S, weighted F, MAE, F and E", _FIVE, 30)):
            mine, in_all, rows = call(ours, str(root), measures)
            Path(folder, "pairs.json").write_text(json.dumps(rows))
            peer, difference = call(theirs, str(Path(folder, "pairs.json")), len(measures) == 1, peer=True)
            report.figure(f"MM3 a pair, {what}: ours", mine * 1e6, "µs")
            report.figure(f"MM3 a pair, {what}: PySODMetrics", peer * 1e6, "µs")
            report.figure(f"MM3 a pair, {what}: speed-up", peer / mine, "×", at_least=target)
            report.figure("  our whole test, reading included", in_all * 1e6, "µs")
            report.figure("  that against the peer's scoring alone", peer / in_all, "×", at_least=target)
            report.figure("Largest difference in S-measure", difference, "")
        images = len(list(root.glob("gt/*.png")))
        report.figure(f"MM2 and MM3 on {images:,} images", call(whole, str(root))[0], "s", at_most=60)
        times = -(-_MOST_IMAGES // images)
        seconds, megabytes = call(whole, str(repeated(root, times, Path(folder, "most"))))
    report.figure(f"MM2 and MM3 on {images * times:,} images", seconds, "s")
    report.figure("Peak memory there", megabytes, "MB", at_most=1000)
    report.finish()


if __name__ == "__main__":
    main()
