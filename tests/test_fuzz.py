"""Whatever a parser of ours is given, it works or raises our own error. EXPLORER_FUZZ_ROUNDS makes this longer."""

import contextlib
import copy
import json
import os
import random
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

import explorer
from explorer.protocols.protocol import named_protocols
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
            assert explorer.get_protocol(parsed.signature) == parsed, part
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


@pytest.mark.parametrize("stored", sorted((CASES / "stored").glob("result-*.zip")), ids=lambda path: path.stem)
def test_saved_results(stored, tmp_path):
    with zipfile.ZipFile(stored) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def reopen():
        with zipfile.ZipFile(tmp_path / "r.zip", "w") as archive:
            for name, data in (members | {"manifest.json": (tmp_path / "manifest.json").read_bytes()}).items():
                archive.writestr(name, data)
        result = explorer.load_result(tmp_path / "r.zip")
        return result.notices, result.by_size(), result.save(tmp_path / "again.zip")

    fuzz(tmp_path / "manifest.json", json.loads(members["manifest.json"]), reopen)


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
