"""What a user of hotcoco or mikan-rs would run, in the peers' environment. It prints the scores as JSON.

Usage: python -m benchmarks.fastest_peers JOB ROOT. A job imports only what it needs, as that is timed too.
"""

import json
import sys
from pathlib import Path


def _coco(root: Path, kind: str) -> list[float]:
    from hotcoco import COCO, COCOeval

    truth = COCO(str(root / "gt/truth.json"))
    run = COCOeval(truth, truth.load_res(str(root / "pred/A/results.json")), kind)
    run.run()
    return list(run.stats[:3])


def boxes(root: Path) -> list[float]:
    return _coco(root, "bbox")


def masks(root: Path) -> list[float]:
    return _coco(root, "segm")


def panoptic(root: Path) -> list[float]:
    from hotcoco.panoptic import PanopticEval

    gt, pred = root / "gt", root / "pred/A"
    run = PanopticEval(gt / "segments.json", pred / "segments.json", gt_folder=gt, pred_folder=pred)
    run.evaluate()
    return [run.results()["All"][name] for name in ("pq", "sq", "rq")]


def semantic(root: Path) -> list[float]:
    from hotcoco.semantic import SemanticEval

    run = SemanticEval(19)
    run.update_folders(root / "gt", root / "pred/A")
    return [run.report()["metrics"][name] for name in ("mIoU", "mAcc", "aAcc")]


def volumes(root: Path) -> list[float]:
    import mikan
    import numpy as np
    import SimpleITK as sitk  # noqa: N813

    rows = []
    for file in sorted((root / "gt").iterdir()):
        gt, pred = (sitk.ReadImage(path, sitk.sitkUInt8) for path in (file, root / "pred/A" / file.name))
        organs = mikan.Evaluator(gt, pred).labels(list(range(1, 9))).metrics(["dice", "hd95"])
        rows += [list(scores.values()) for scores in organs.values()]
    return np.mean(rows, axis=0).tolist()


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]))))
