"""Where the released modules went. A pickle names its classes by module, and users keep pickles in checkpoints."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

MOVED = {
    "data.bundled": "data.datasets.bundled",
    "data.class_lists": "data.masks.class_lists",
    "data.dataset": "data.datasets.dataset",
    "data.notes:Note": "data.notes:FileNote",
    "evaluation.records": "evaluation.running.records",
    "evaluation.result": "evaluation.results.result",
    "evaluation.rivals": "evaluation.conventions",
    "evaluation.run": "evaluation.results.run",
    "evaluation.storage": "evaluation.results.result",
    "metrics._classes_options": "metrics.classes.options",
    "metrics._detection_options": "metrics.objects.options",
    "metrics._detection_options:BoxOptions": "metrics.boxes.options",
    "metrics._detection_options:InstanceOptions": "metrics.instances.options",
    "metrics._edges_measures": "metrics.edges.options",
    "metrics._parcel_pairs": "metrics.parcels.options",
    "metrics._parcel_pairs:RidgeOptions": "metrics.ridges.options",
    "metrics._parcels_measures": "metrics.parcels.entries",
    "metrics._referring_measures": "metrics.referring.options",
    "metrics._ridges_measures": "metrics.ridges.entries",
    "metrics._runs": "metrics.maps.switching.run_lengths",
    "metrics._runs:Runs": "metrics.maps.switching.run_lengths:RunLengthMask",
    "metrics._runs:Joined": "metrics.maps.switching.run_lengths:JoinedMasks",
    "metrics._surface_evidence": "metrics.labels.surface.evidence",
    "metrics.absolute": "metrics.maps.absolute",
    "metrics.catalogue:measure_names": "metrics.choosing",
    "metrics.catalogue:MeasureLike": "metrics.choosing",
    "metrics.catalogue:Measures": "metrics.choosing",
    "metrics.catalogue:_UserGather": "metrics.own.function:UserMeasure",
    "metrics.boxes": "metrics.boxes.geometry",
    "metrics.breakdown": "metrics.maps.breakdown",
    "metrics.breakdown:error_breakdown": "metrics.loss.on_arrays",
    "metrics.calibration": "metrics.classes.calibration",
    "metrics.classification": "metrics.classes.classification",
    "metrics.coco": "metrics.objects.coco",
    "metrics.confusion": "metrics.labels.confusion",
    "metrics.context": "metrics.maps.context",
    "metrics.conventions": "metrics.maps.options",
    "metrics.detection": "metrics.boxes.matching",
    "metrics.detection_scores": "metrics.objects.ranking",
    "metrics.edges": "metrics.edges.bsds",
    "metrics.effort": "metrics.maps.effort",
    "metrics.instances": "metrics.instances.panoptic",
    "metrics.instances:Contest": "metrics.instances.panoptic:InstanceMatcher",
    "metrics.label_pair": "metrics.labels.pair",
    "metrics.label_pair:LabelConventions": "metrics.labels.options",
    "metrics.multiscale": "metrics.maps.multiscale",
    "metrics.objects": "metrics.edges.scores",
    "metrics.objects:ciou": "metrics.referring.scores",
    "metrics.objects:giou": "metrics.referring.scores",
    "metrics.objects:goc": "metrics.parcels.scores",
    "metrics.objects:gtc": "metrics.parcels.scores",
    "metrics.objects:guc": "metrics.parcels.scores",
    "metrics.objects:pq": "metrics.instances.scores",
    "metrics.objects:rq": "metrics.instances.scores",
    "metrics.objects:sq": "metrics.instances.scores",
    "metrics.overlaps": "metrics.core.overlaps",
    "metrics.pair": "metrics.maps.pair",
    "metrics.parcel_edges": "metrics.parcels.boundaries",
    "metrics.parcels": "metrics.parcels.objects",
    "metrics.predictions": "metrics.classes.predictions",
    "metrics.referring": "metrics.referring.targets",
    "metrics.shape": "metrics.labels.shape",
    "metrics.size_invariant": "metrics.maps.size_invariant",
    "metrics.soft": "metrics.labels.soft",
    "metrics.structure": "metrics.maps.structure",
    "metrics.surface": "metrics.labels.surface.distances",
    "metrics.thinning": "metrics.edges.thinning",
    "metrics.thresholded": "metrics.maps.thresholded",
    "metrics.weighted": "metrics.maps.weighted",
    "protocols.labels": "protocols.families.labels",
    "studies.application": "studies.meta.application",
    "studies.findings": "studies.meta.findings",
    "studies.generic": "studies.meta.generic",
    "studies.material": "studies.meta.scored",
    "studies.material:Material": "studies.meta.scored:ScoredDataset",
    "studies.meta": "studies.meta.study",
    "studies.result": "studies.meta.result",
    "studies.settings": "studies.meta.settings",
    "studies.switch": "studies.meta.switch",
    "studies.trials": "studies.meta.trials",
    "studies.votes": "studies.meta.votes",
}
"""From a released module to today's. A name that went elsewhere, or changed, has its own row: "module:name"."""


def moved_names(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of a released module, or of the package that now has its name."""
    released = module.removeprefix("explorer.")

    def find(name: str) -> Any:
        is_package = "__path__" in vars(sys.modules[module])
        if name.startswith("__") or (is_package and find_spec(f"{module}.{name}")):
            raise AttributeError(name)
        home, _, renamed = MOVED.get(f"{released}:{name}", MOVED.get(released, "")).partition(":")
        if not home:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(f"explorer.{home}"), renamed or name)

    return find


class _Importer:
    """Stands in for a released module that no longer exists."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_moved = name.startswith("explorer.") and name.removeprefix("explorer.") in MOVED
        return ModuleSpec(name, self) if is_moved else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = moved_names(module.__name__)


def install() -> None:
    sys.meta_path.append(_Importer())  # type: ignore[arg-type]
