"""Where the samples and notebooks are, in a checkout or in an installed wheel."""

from pathlib import Path
from typing import NamedTuple

from explorer.errors import InputError

_PACKAGE = Path(__file__).parents[2]


class SampleSet(NamedTuple):
    title: str
    protocol: str


SAMPLE_SETS = {
    "maps": SampleSet("Saliency maps", "saliency"),
    "labels": SampleSet("Label maps", "semantic"),
    "volumes": SampleSet("Volumes", "medical"),
    "parcels": SampleSet("Parcels", "parcels"),
    "ridges": SampleSet("Parcel edges", "gtpbd-edges"),
    "edges": SampleSet("Edge maps", "edges"),
    "instances": SampleSet("Instances", "panoptic"),
    "boxes": SampleSet("Boxes", "coco"),
    "targets": SampleSet("Language-guided", "muse"),
    "classes": SampleSet("Image classes", "classification"),
}
"""`explorer.synthetic.samples.<name>` generates each."""


def bundled(name: str) -> Path:
    installed = _PACKAGE / "_bundled" / name
    return installed if installed.is_dir() else _PACKAGE.parent / name


def samples(name: str = "maps") -> Path:
    """The root folder of some generated samples, to try any function on.

    Parameters
    ----------
    name : str, default "maps"
        One of the sets below, each with the protocol that suits it: "maps" (saliency), "labels" (semantic),
        "volumes" (medical), "parcels" (parcels), "ridges" (gtpbd-edges), "edges" (edges), "instances" (panoptic),
        "boxes" (coco), "targets" (muse) and "classes" (classification).

    Returns
    -------
    pathlib.Path
        A folder that holds gt/ and pred/, as `evaluate` takes it.

    Examples
    --------
    >>> import explorer
    >>> root = explorer.samples("labels")
    >>> (root / "gt").is_dir(), (root / "pred").is_dir()
    (True, True)
    """
    if name not in SAMPLE_SETS:
        raise InputError(f"There are no samples named {name!r}. Choose from: {', '.join(SAMPLE_SETS)}.")
    return bundled("data_samples") / ("" if name == "maps" else name)
