"""What people call the folders of ground truth, predictions and photos."""

from collections.abc import Container
from pathlib import Path

from explorer.data.datasets.listing import folders_and_zips

ROLE_FOLDERS = {
    "gt": ("gt", "gts", "ground_truth", "groundtruth", "masks", "mask", "labels", "labelstr"),
    "pred": ("pred", "preds", "predictions", "prediction", "results", "result", "res", "result_map"),
    "images": ("images", "image", "imgs", "img", "photos", "imagestr"),
}


def role_folder(root: Path, role: str, but: Container[Path] = ()) -> Path | None:
    """The folder in `root` that has this role, or else the zip."""
    found = {name.casefold(): each for name, each in folders_and_zips(root).items() if each not in but}
    candidates = [found[name] for name in ROLE_FOLDERS[role] if name in found]
    return min(candidates, key=lambda each: each.suffix.lower() == ".zip", default=None)
