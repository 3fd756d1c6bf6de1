"""Pickles that a release wrote keep loading, as users keep accumulators in their checkpoints.

No archive in cases/stored may ever change. `python -m tests.test_pickles RELEASE` adds that of a new release.
"""

import contextlib
import inspect
import io
import json
import pickle
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer import metrics
from tests.support import CASES, blobs

ARCHIVES = sorted((CASES / "stored").glob("pickles-*.zip"))
PROTOCOLS = "saliency polyp kvasir semantic medical surgical parcels gtpbd-edges edges panoptic coco referring muse"


def pair(protocol, seed):
    grey, mask = blobs(seed)
    if protocol in ("saliency", "polyp", "kvasir", "gtpbd-edges", "edges"):
        return grey, mask
    if protocol in ("semantic", "medical", "panoptic"):
        halves = 1 + (np.arange(mask.shape[1]) > 25)
        return (grey > 127) * halves, mask * halves
    if protocol == "surgical":
        return (grey > 127) * np.uint8(255), mask * np.uint8(255)
    return grey > 127, mask


def accumulator(protocol, seeds, **options):
    running = explorer.Accumulator(protocol, **options)
    for seed in seeds:
        running.update(*pair(protocol, seed), group=f"group {seed % 2}")
    return running


def examples():
    """One of each public class."""
    grey, mask = blobs(0, (24, 28))
    cut, boxes = grey > 127, metrics.Boxes.of([[1, 1, 9, 9]], scores=[0.9])
    chances, truth = [0.1, 0.8, 0.6, 0.3], [0, 1, 0, 1]
    yield from ((f"accumulator-{name}", accumulator(name, (0, 1))) for name in PROTOCOLS.split())
    yield "accumulator-grouped", accumulator("saliency", (0, 1), average="group", measures="dice,mae", threshold=0.3)
    yield "accumulator-unused", explorer.Accumulator("medical", classes="kits", tolerance=3)
    yield "protocol-map", explorer.get_protocol("kvasir", ignore=7, lam=0.3)
    yield "protocol-map-stretched", explorer.get_protocol("saliency", stretch=False, thresholds=64)
    yield "protocol-classes", explorer.get_protocol("classification", bins=5)
    yield "scores", explorer.score(grey, mask)
    yield "notice", explorer.Notice("A sentence.", True)
    yield "measure", metrics.get_measure("hd95", "labels")
    yield "conventions", metrics.Conventions(alpha=0.4)
    for name, protocol in (("labels", "semantic"), ("classes", "classification"), ("boxes", "coco")):
        yield f"result-{name}", explorer.evaluate(explorer.samples(name), protocol=protocol, cache=False)
    methods = dict(enumerate(sorted((explorer.samples() / "pred").iterdir())[:2]))
    few = {"gt": explorer.samples() / "gt" / "0[1-4]*", "preds": {f"m{k}": v / "0[1-4]*" for k, v in methods.items()}}
    yield "result-maps", explorer.evaluate(**few, measures="s_measure,dice", cache=False)
    yield "study", explorer.meta_study(few["gt"], ["s_measure"], ["mm2", "mm3"], preds=few["preds"], cache=False)
    yield "advice", explorer.advise(explorer.samples("labels"))
    yield "structure", metrics.s_measure_evidence(grey, mask)
    yield "weighted", metrics.weighted_f_evidence(grey, mask)
    yield "counts", metrics.sweep(grey, mask, thresholds=4)
    yield "breakdown", metrics.error_breakdown(grey, mask)
    yield "confusion", metrics.confusion_matrix(cut * 1, mask * 1)
    yield "surfaces", metrics.surface_distances(cut, mask)
    yield "edges", metrics.edge_evidence(grey, mask, thresholds=3)
    yield "parcels", metrics.parcel_evidence(cut, mask)
    yield "instances", metrics.match_instances(cut * 1, mask * 1)
    yield "boxes", boxes
    yield "detections", metrics.match_boxes(boxes, metrics.Boxes.of([[2, 2, 9, 9]]))
    yield "referring", metrics.referring_evidence(cut, mask)
    yield "predictions", metrics.Predictions.from_scores(chances, truth)
    yield "reliability", metrics.reliability(chances, truth)


def described(value, depth=0):
    """What a user can read from it, as JSON. Signatures are left out, as they may come to state less."""
    if isinstance(value, explorer.Accumulator):
        return {"n": value.n, "scores": described(value.compute()) if value.n else None}
    if isinstance(value, pd.DataFrame):
        return described(value.select_dtypes("number").to_dict("list"))
    if isinstance(value, np.ndarray | np.generic):
        return [float(np.nansum(value)), *value.shape] if value.dtype.kind in "biuf" else None
    if isinstance(value, dict):
        return {str(key): described(each, depth) for key, each in value.items()}
    if type(value).__module__.startswith("explorer") and depth < 2:
        found = {}
        for name in [*PUBLIC.get(type(value).__name__, ()), "summary"]:
            with contextlib.suppress(AttributeError, explorer.InputError):  # Not every result has classes.
                found[name] = described(getattr(value, name), depth + 1)
        return found
    if isinstance(value, list | tuple):
        return [described(each, depth) for each in value[:8]]
    return value if isinstance(value, int | float) else None


def holds(new, old):
    """Whether `new` has all that `old` had."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], each) for key, each in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return old is None or new == pytest.approx(old, rel=1e-9, nan_ok=True)


PUBLIC = {
    line.partition(":")[0].rpartition(".")[2]: line.partition(":")[2].split()
    for line in (CASES.parent / "api.txt").read_text("utf-8").splitlines()
    if line.startswith("explorer.") and ":" in line
}
STORED = [
    pytest.param(archive, name.removesuffix(".json"), id=f"{archive.stem}-{name.removesuffix('.json')}")
    for archive in ARCHIVES
    for name in zipfile.ZipFile(archive).namelist()
    if name.endswith(".json")
]
pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


def load(archive, name):
    return pickle.loads(zipfile.Path(archive, f"{name}.pickle").read_bytes())


@pytest.mark.parametrize(("archive", "name"), STORED)
def test_a_released_pickle_gives_what_it_gave(archive, name):
    expected = json.loads(zipfile.Path(archive, f"{name}.json").read_text("utf-8"))
    found = described(load(archive, name))
    assert holds(found, expected), f"It gives {found}, and gave {expected}."


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
@pytest.mark.parametrize("protocol", PROTOCOLS.split())
def test_a_released_accumulator_goes_on_adding_and_merging(archive, protocol):
    resumed = load(archive, f"accumulator-{protocol}").update(*pair(protocol, 2)).merge(accumulator(protocol, [3]))
    assert resumed.compute() == pytest.approx(accumulator(protocol, range(4)).compute(), nan_ok=True)


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
def test_a_released_protocol_equals_the_same_one_today(archive):
    assert load(archive, "protocol-map") == explorer.get_protocol("kvasir", ignore=7, lam=0.3)
    assert load(archive, "protocol-map-stretched") == explorer.get_protocol("saliency", stretch=False, thresholds=64)


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
def test_public_functions_and_classes_are_found_where_a_release_pickled_them(archive):
    for (module, name), found in load(archive, "names").items():
        assert found is getattr(sys.modules[module], name)


class Portable(pickle.Pickler):
    """Writes the samples' paths without the checkout's."""

    def reducer_override(self, value):
        if isinstance(value, Path) and value.is_relative_to(explorer.samples()):
            return Path, (str("data_samples" / value.relative_to(explorer.samples())),)
        if isinstance(value, pd.DataFrame):  # pandas' own pickles are for one version of pandas.
            return pd.DataFrame, (value.to_dict("list"),)
        return NotImplemented


def write_archive(release):
    names = {
        (module.__name__, name): value
        for module in (explorer, metrics, explorer.synthetic)
        for name in module.__all__
        if inspect.isclass(value := getattr(module, name)) or inspect.isfunction(value)
    }
    with zipfile.ZipFile(CASES / "stored" / f"pickles-{release}.zip", "x", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("names.pickle", pickle.dumps(names))
        for name, value in examples():
            archive.writestr(f"{name}.json", json.dumps(described(value)))
            Portable(buffer := io.BytesIO(), 4).dump(value)
            archive.writestr(f"{name}.pickle", buffer.getvalue())


if __name__ == "__main__":
    warnings.simplefilter("ignore", explorer.ExplorerWarning)
    write_archive(sys.argv[1])
