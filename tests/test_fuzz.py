"""Whatever a parser of ours is given, it works or raises our own error. EXPLORER_FUZZ_ROUNDS makes this longer."""

import contextlib
import copy
import json
import os
import random
import zipfile
from functools import partial
from itertools import cycle

import numpy as np
import pytest
from scipy.io import savemat

import explorer
from explorer.data.datasets.flags import read_flags
from explorer.protocols.protocol import named_protocols
from tests.data.formats import test_shapes, test_volumes
from tests.support import CASES, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
ROUNDS = int(os.environ.get("EXPLORER_FUZZ_ROUNDS", "120"))
ODD = [
    None,
    True,
    -1,
    0,
    2.5,
    10**30,
    float("nan"),
    "",
    " ",
    "x",
    "1,2",
    "1+",
    "#12",
    "../a",
    "\0",
    "\ud800",
    "~nobody/a",
]
ODD += [[], [[]], [1, "a"], {}, {"a": {}}, "a.json", "1e999", "٣", "²", "%7C", "=", "none", "-0", "9" * 5000]


def mutated(value, draw):
    """JSON with one part, at any depth, replaced or removed."""
    if not isinstance(value, dict | list) or not value or draw.random() < 0.1:
        return draw.choice(ODD)
    value = copy.copy(value)
    key = draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if draw.random() < 0.15:
        del value[key]
    else:
        value[key] = mutated(value[key], draw)
    return value


def scrambled(data, draw):
    cut = draw.randrange(len(data))
    return (
        data[:cut]
        + draw.choice([b"", b'"', b",", b";", b"\n", b"\xff", b"\0", b"1e999"])
        + data[cut + draw.randrange(9) :]
    )


def fuzz(path, content, use):
    """`content` is JSON or text. Both outcomes must occur, or the mutations reach nothing."""
    draw, outcomes = random.Random(path.name), set()
    text = content if isinstance(content, str) else json.dumps(content)
    for turn in range(ROUNDS):
        whole = text.encode() if not turn else scrambled(text.encode(), draw)
        path.write_bytes(
            whole if isinstance(content, str) or not turn % 4 else json.dumps(mutated(content, draw)).encode()
        )
        try:
            use()
            outcomes.add("read")
        except explorer.InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


@pytest.fixture
def root(tmp_path):
    return make_root(tmp_path / "set", count=2)


def quick(*arguments, **options):
    return explorer.evaluate(*arguments, measures="dice", jobs=1, cache=False, **options).summary


@pytest.mark.parametrize("protocol", list(named_protocols()), ids=lambda each: each.name)
def test_signatures(protocol):
    keys, read = [spec.key for spec in protocol._specs() if spec.key], 0
    for part in (f"{key}:{value}" for key in keys for value in [*ODD, 1, "yes"]):
        with contextlib.suppress(explorer.InputError):
            parsed = explorer.get_protocol(f"{protocol.name}|{part}")
            assert explorer.get_protocol(parsed._settings) == parsed, part
            # A signature leaves out just the overrides that no chosen measure reads.
            assert explorer.get_protocol(parsed.signature) == parsed._with(parsed._unread_overrides()), part
            read += 1
    assert read


def test_saved_protocols(tmp_path):
    path = explorer.get_protocol("medical", classes="kits").save(tmp_path / "p.json")
    fuzz(path, json.loads(path.read_text()), lambda: explorer.get_protocol(path))


def test_nnunet_s_files(tmp_path):
    for folder in ("gt", "pred/A"):
        for name in "ab":
            save(tmp_path / folder / f"{name}.npy", np.arange(24, dtype=np.uint8).reshape(2, 3, 4) % 3)
    labels, folds = tmp_path / "labels.json", tmp_path / "folds.json"
    content = {"labels": {"background": 0, "a": [1, 2], "b": "2", "ignore": 3}}
    fuzz(labels, content, lambda: quick(tmp_path, protocol="nnunet", classes=labels))
    fuzz(folds, [{"val": ["a"]}, {"val": ["b"]}], lambda: quick(tmp_path, protocol="nnunet", groups=folds))


def test_the_toolkit_s_files(root):
    sets, methods = root / "sets.json", root / "methods.json"
    (root / "index.txt").write_text("00\n01\n")
    entries = {"S": {"mask": {"path": str(root / "gt"), "suffix": ".png"}, "index_file": str(root / "index.txt")}}
    sets.write_text(json.dumps(entries))
    ours = {"A": {"S": {"path": str(root / "pred/good"), "prefix": "", "suffix": ".png"}}}
    fuzz(methods, ours, lambda: quick(sets, methods))
    methods.write_text(json.dumps(ours))
    fuzz(sets, entries, lambda: quick(sets, methods))


def test_tables(root):
    groups, scores = root / "groups.csv", root / "scores.csv"
    fuzz(groups, "image,group\n00,a\n01,b\n", lambda: quick(root, groups=groups))
    fuzz(scores, "method,fold,value\nA,0,0.5\nA,1,0.6\nB,0,0.7\nB,1,0.9\n", lambda: explorer.suitability(scores))


def damage(path, use):
    """Bytes changed, dropped or cut off, mostly near the start, where a header is."""
    whole, draw, refused = path.read_bytes(), random.Random(path.name), 0
    use()
    for _ in range(ROUNDS // 2):
        at = draw.randrange(draw.choice([min(400, len(whole)), len(whole)]))
        odd = draw.choice([b"", b"-", b"0", b"9" * 12, b" ", b"\n", b"nan", draw.randbytes(1), draw.randbytes(4)])
        path.write_bytes(whole[:at] + odd + whole[at + draw.choice([0, 1, len(odd), len(odd), len(whole)]) :])
        try:
            use()
        except explorer.InputError:
            refused += 1
    assert refused


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def reopen(path, stored):
    if stored.name.startswith("study"):
        study = explorer.load_study(path)
        return study.summary, study.save(path.with_name("again.zip"))
    result = explorer.load_result(path)
    return result.notices, result.by_size(), result.save(path.with_name("again.zip"))


SAVED = [path for kind in ("result", "study") for path in sorted((CASES / "stored").glob(f"{kind}-*.zip"))]


@pytest.mark.parametrize("stored", SAVED, ids=lambda path: path.stem)
def test_saved_results_and_studies(stored, tmp_path):
    members, manifest = members_of(stored), tmp_path / "manifest.json"

    def use():
        return reopen(zipped(tmp_path / "r.zip", members | {manifest.name: manifest.read_bytes()}), stored)

    fuzz(manifest, json.loads(members[manifest.name]), use)


@pytest.mark.parametrize("name", ["result-1-boxes.zip", "result-1-excluded.zip", "study-1-meta.zip"])
def test_the_arrays_in_saved_files(name, tmp_path):
    members, array = members_of(stored := CASES / "stored" / name), tmp_path / "array.npy"
    first = next(each for each in members if each.endswith(".npy"))
    array.write_bytes(members[first])
    damage(array, lambda: reopen(zipped(tmp_path / "r.zip", members | {first: array.read_bytes()}), stored))


def test_a_result_that_holds_its_images(tmp_path):
    gt = np.eye(4, dtype=bool)
    path = explorer.evaluate([gt], {"A": [gt / 2]}, measures="mae", progress=False).save(tmp_path / "r.zip")
    damage(path, lambda: explorer.load_result(path).by_error_kind(cache=False, progress=False, jobs=1))


def test_zips_of_maps(root, tmp_path):
    files = {file.name: file.read_bytes() for file in (root / "pred/good").iterdir()}
    path = zipped(tmp_path / "maps.zip", files)
    damage(path, lambda: quick(root / "gt", path))


def test_flags_and_votes(tmp_path):
    for name, read in (("flags-1.csv", read_flags), ("votes-1.csv", explorer.vote_summary)):
        (path := tmp_path / name).write_bytes((CASES / "stored" / name).read_bytes())
        damage(path, partial(read, path))


@pytest.mark.parametrize("name", ["raw.nrrd", "gzip.nrrd", "bzip2.nrrd", "a.seg.nrrd", "plain.mha", "packed.mha"])
def test_nrrd_and_metaimage(name, tmp_path):
    path, labels = tmp_path / name, test_volumes.LABELS
    if name.endswith(".mha"):
        test_volumes.metaimage(path, packed=name == "packed.mha")
    elif name.endswith(".seg.nrrd"):
        test_volumes.slicer(path, labels, test_volumes.NAMED)
    else:
        test_volumes.as_nrrd(path, encoding=path.stem)
    other = test_volumes.nifti(tmp_path / "other.nii")
    sides = cycle([(path, other), (other, path)])
    damage(path, lambda: explorer.score(*next(sides), protocol="medical", measures="dice", max_megavoxels=1))


@pytest.mark.parametrize("kind", ["labelme", "run-lengths", "geojson"])
def test_polygons_and_run_lengths(kind, tmp_path):
    path, other, protocol = tmp_path / f"{kind}.json", test_shapes.painted(), "semantic"
    if kind == "labelme":
        test_shapes.labelme(path, test_shapes.shape("cat", 1, 2, 8, 9), test_shapes.shape("dog", 4, 4, 12, 11))
    elif kind == "run-lengths":
        test_shapes.write(path, [{"segmentation": test_shapes.rle(other == 0)}, test_shapes.plain_runs(other > 0)])
    else:
        pytest.importorskip("rasterio")
        test_shapes.geojson(path, key="class")
        other = test_shapes.geotiff(tmp_path / "other.tif", other)
    fuzz(path, json.loads(path.read_text()), lambda: explorer.score(other, path, protocol=protocol, max_megapixels=1))


def test_class_files_and_lists(tmp_path):
    for side in ("gt", "pred/A"):
        for number, organ in enumerate(("liver", "spleen"), 1):
            (folder := tmp_path / "set" / side / "case").mkdir(parents=True, exist_ok=True)
            last = test_volumes.nifti(folder / f"{organ}.nii", (number == test_volumes.LABELS).astype(np.uint8))
    use = partial(quick, tmp_path / "set", protocol="medical", class_files=True, max_megavoxels=1)
    for name, text in (
        ("classes.csv", "id,name,colour\n1,liver,#ff0000\n2,spleen,#00ff00\n"),
        ("labelmap.txt", "background:0,0,0::\nliver:255,0,0::\nspleen:0,255,0::\n"),
    ):
        (path := tmp_path / name).write_text(text)
        damage(path, partial(use, classes=path))
    damage(last, use)


@pytest.mark.parametrize("packed", [False, True])
def test_matlab_files(tmp_path, packed):
    """SciPy's own reader crashes the interpreter on some of these."""
    path, draw, gt = tmp_path / "a.mat", random.Random(0), np.eye(4, dtype=bool)
    savemat(path, {"map": gt / 2, "alpha": 0.5}, do_compression=packed)
    whole = path.read_bytes()
    assert explorer.score(path, gt, measures="mae", stretch=False)["mae"] == 0.125
    for at in range(116, len(whole)):
        path.write_bytes(whole[:at] + bytes([draw.randrange(256)]) + whole[at + 1 :])
        with contextlib.suppress(explorer.InputError):
            explorer.score(path, gt, measures="mae")
