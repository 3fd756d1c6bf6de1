"""The adviser: every path of its rules, its fingerprint on generated and real data, and its files."""

import json
import random
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from skimage import draw

import explorer
from explorer import InputError
from explorer.app.learn.page import LESSONS
from explorer.studies.advice.advice import Advice, advise
from explorer.studies.advice.fingerprint import Fingerprint
from explorer.studies.advice.questions import QUESTIONS, holds
from explorer.studies.advice.rules import RULES, rules_for
from tests.support import cli, cli_table, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
CHOICES = [question for question in QUESTIONS.values() if question.choices]


def paths(values, rest=CHOICES[1:]):
    if not rest:
        yield values
    elif holds(rest[0].when, values):
        for answer in rest[0].choices:
            yield from paths(values | {rest[0].key: answer}, rest[1:])
    else:
        yield from paths(values, rest[1:])


@cache
def walk(category):
    """Answers for each distinct set of rules that shape the protocol, and every rule that some path reaches."""
    pools, reached = {}, set()
    for values in paths({"category": category}):
        rules = rules_for(values)
        reached.update(map(id, rules))
        pools.setdefault(tuple(id(rule) for rule in rules if rule.adds or rule.sets or rule.asks), values)
    for values in pools.values():
        settings = [setting for rule in rules_for(values) for setting in rule.sets.items()]
        assert len(dict(settings)) == len(set(settings)), f"Two rules disagree on {values}"
    return list(pools.values()), reached


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A tiny data set for each category, in a group, with scores."""
    root = tmp_path_factory.mktemp("tiny")
    gt = np.zeros((24, 24), np.uint8)
    gt[3:12, 3:20], gt[15:22, 5:14] = 1, 2
    pred = gt.copy()
    pred[3, 3:6] = 0
    for name, pixels in (("gt", gt), ("pred/m", pred)):
        save(root / "masks" / name / "p/a.png", pixels)
        save(root / "plain" / name / "p/a.png", pixels > 0)
    (root / "masks/pred/m/scores.csv").write_text("image,id,score\np/a,1,0.9\np/a,2,0.8\n")
    table = root / "table.csv"
    table.write_text("label,score\n1,.9\n0,.6\n1,.4\n0,.2\n")
    others = {"instances": (root / "masks", None), "classification": (table, table)}
    return dict.fromkeys(QUESTIONS["category"].choices, (root / "plain", None)) | others


@pytest.mark.parametrize("category", QUESTIONS["category"].choices)
def test_every_path_gives_a_pool_that_runs(category, inputs):
    pools, _ = walk(category)
    for protocol, advice in {(each := Advice(Fingerprint(), values)).protocol: each for values in pools}.items():
        result = explorer.evaluate(*inputs[category], protocol, cache=False, jobs=1)
        assert np.isfinite(list(result._runs[0].scores.values())).all(), protocol.signature
        assert explorer.get_protocol(protocol.signature) == protocol
        assert protocol.signature in advice.methods


def test_every_rule_and_question_matters_and_is_documented():
    reached = set().union(*(walk(each)[1] for each in QUESTIONS["category"].choices))
    assert [rule.why for rule in RULES if id(rule) not in reached] == []
    assert {key for rule in RULES for key in (*rule.when, *rule.asks.split())} == QUESTIONS.keys()
    assert {rule.lesson for rule in RULES} <= {"", *LESSONS}
    page = (Path(__file__).parents[3] / "docs/choosing.md").read_text(encoding="utf-8")
    assert [key for key in QUESTIONS if f"`{key}`" not in page] == []


@pytest.mark.parametrize(
    ("answers", "pool", "options"),
    [
        ({}, "dice nsd", {"tolerance": (2,)}),
        ({"tubular": True, "boundary": "outliers"}, "cldice hd95", {}),
        ({"errors": "misses", "boundary": "distance", "groups": True}, "f_beta masd", {"beta": 2, "average": "group"}),
        ({"tiny": True, "noisy": True, "tolerance": 3}, "nsd", {"tolerance": (3,)}),
        ({"category": "instances"}, "object_f pq dice nsd", {"matching": "overlap"}),
        ({"category": "detection", "scores": True, "place": "centre"}, "object_f box_ap froc", {"distance": 10}),
        (
            {"category": "detection", "scores": True, "target": True, "min_score": 0.8},
            "object_f box_ap froc object_recall object_precision",
            {"min_score": 0.8},
        ),
        ({"category": "classification", "representative": False}, "balanced_accuracy class_sensitivity lr_plus", {}),
        (
            {"category": "classification", "unequal": True, "scores": True, "cut": "benefit", "risk": 0.1},
            "expected_cost net_benefit auroc",
            {"threshold": 0.1},
        ),
    ],
)
def test_some_pools(answers, pool, options):
    protocol = advise(answers=answers).protocol
    assert protocol.measures == tuple(pool.split())
    assert {name: protocol.option(name) for name in options} == options


def vessels(rng, radius=2):
    mask = np.zeros((160, 160), bool)
    for _ in range(5):
        mask[draw.bezier_curve(*rng.integers(0, 160, 6).tolist(), 1, mask.shape)] = True
    return ndimage.binary_dilation(mask, iterations=radius) if radius else mask


def colony(rng):
    """Cells of unequal sizes, each budding from an earlier one."""
    mask, cells = np.zeros((160, 160), bool), [(np.array([80, 80]), 12)]
    for centre, radius in zip(rng.uniform(14, 146, (2000, 2)), rng.uniform(6, 12, 2000), strict=True):
        if 0.8 < min(np.hypot(*centre - other) / (radius + size) for other, size in cells) < 0.95:
            cells.append((centre, radius))
    for cell in cells[:25]:
        mask[draw.disk(*cell)] = True
    return mask


def discs(rng, count, radius, pairs=False):
    mask = np.zeros((160, 160), bool)
    for cell in rng.choice(9, count, replace=False):
        centre, turn = 27 + 53 * np.array(divmod(cell, 3)), rng.uniform(0, np.pi)
        for side in (-1, 1) if pairs else (0,):
            mask[
                draw.disk(
                    centre + side * 0.85 * radius * np.array([np.cos(turn), np.sin(turn)]),
                    radius * rng.uniform(0.9, 1.1),
                )
            ] = True
    return mask


def volume(rng, sheet):
    z, y, x = np.indices((20, 90, 90)) * np.array([2, 1, 1])[:, None, None, None]
    wave = z - 20 - 5 * np.sin(x / 14 + rng.uniform(0, 6))
    return (np.abs(wave) if sheet else np.hypot(wave, y - 45)) < 3


@pytest.mark.parametrize(
    ("make", "expected", "pool"),
    [
        (vessels, {"tubular"}, "cldice"),
        (lambda rng: vessels(rng, 0), {"tubular"}, "cldice"),
        (colony, {"touching"}, "dice"),
        (lambda rng: discs(rng, 8, 2), {"tiny", "several"}, "dice"),
        (lambda rng: discs(rng, 6, 11, pairs=True), {"touching", "several"}, "dice"),
        (lambda rng: discs(rng, 6, 11), {"several"}, "dice"),
        (lambda rng: discs(rng, 1, 22), set(), "dice"),
        (lambda rng: volume(rng, sheet=False), {"tubular", "anisotropic"}, "cldice"),
        (lambda rng: volume(rng, sheet=True), {"anisotropic"}, "dice"),
    ],
    ids=[
        "vessels",
        "hairs",
        "a colony",
        "specks",
        "touching cells",
        "separate cells",
        "one blob",
        "a 3-D tube",
        "a 3-D sheet",
    ],
)
def test_the_fingerprint_of_generated_shapes(tmp_path, make, expected, pool):
    rng = np.random.default_rng(1)
    for index in range(5):
        mask = make(rng)
        for folder in ("gt", "pred/m"):
            save(tmp_path / folder / f"{index}.{'png' if mask.ndim == 2 else 'npy'}", mask)
    advice = advise(tmp_path, **{"protocol": "medical", "spacing": (2, 1, 1)} if mask.ndim == 3 else {})
    found = advice.fingerprint.query("origin == 'measured' and answer == 'yes'")["name"]
    assert set(found) - {"imbalance"} == expected
    assert advice.protocol.measures == (pool, "nsd")
    assert ("touching=yes" in set(advice.recommendations["because"])) == ("touching" in expected)
    assert explorer.evaluate(tmp_path, protocol=advice.protocol).summary["nsd"][0] == 1


def answers_of(advice):
    return advice.fingerprint.set_index("name")["answer"].to_dict()


def test_empty_images_groups_and_sizes_are_found(tmp_path):
    for index, radius in enumerate([0, 4, 5, 6, 20, 22, 24]):
        for folder in ("gt", "pred/m"):
            save(
                tmp_path / folder / f"p{index % 2}/{index}.png",
                discs(np.random.default_rng(0), 1, radius or 1) & bool(radius),
            )
    advice = advise(tmp_path)
    assert answers_of(advice).items() >= {"empty": "yes", "groups": "yes", "spread": "yes", "greys": "no"}.items()
    assert "each group's images for each class, then over classes, and then over groups" in advice.methods
    assert "cannot score" in repr(advise(tmp_path, protocol="saliency", answers={"category": "classification"}))


def test_the_parts_of_a_binary_mask_become_instances(tmp_path):
    gt = discs(np.random.default_rng(0), 9, 8)
    save(tmp_path / "gt/a.png", gt)
    save(tmp_path / "pred/m/a.png", gt & (np.arange(160) < 107))
    protocol = advise(tmp_path, answers={"category": "instances"}).protocol
    assert explorer.evaluate(tmp_path, protocol=protocol).summary["object_f"][0] == pytest.approx(12 / 15)


def test_a_table_and_grey_maps():
    advice = advise(explorer.samples("classes"))
    assert advice.protocol.measures == ("balanced_accuracy", "mcc", "class_sensitivity", "lr_plus", "auroc", "class_ap")
    assert "does not cover" in advise(explorer.samples()).recommendations["advice"][0]


def test_data_outside_the_framework_is_not_advised_on_in_silence():
    asked = ("advise", explorer.samples("edges"))
    assert cli(*asked).stdout.startswith("Metrics Reloaded does not cover edge maps")
    assert "does not cover edge maps" in cli(*asked, "--format", "csv").stderr


def test_the_volume_error_that_is_advised():
    gt, pred = np.array([[1] * 4 + [2] * 2 + [3] * 2 + [0] * 4]), np.array([[0] * 3 + [1] * 5 + [2] * 2 + [4] * 2])
    found = explorer.score(pred, gt, advise(answers={"volume": "yes"}).protocol)
    assert found["volume_error"] == pytest.approx((1 / 4 + 0 + 1) / 3)  # Too large, misplaced, missed; 4 is left out.
    found = explorer.score(
        gt * (np.arange(12) > 0), gt, advise(answers={"volume": True, "category": "instances"}).protocol
    )
    assert found["volume_error"] == pytest.approx(1 / 4 / 3)


@pytest.mark.parametrize(
    ("name", "found", "pool"),
    [
        ("sod300", {"category": "saliency"}, "s_measure weighted_f mae max_f mean_e"),
        ("clinicdb62", {"category": "semantic", "greys": "yes", "spread": "yes", "touching": "no"}, "dice nsd"),
        ("spine_mri/semantic", {"anisotropic": "yes", "several": "yes", "tubular": "some"}, "dice cldice nsd"),
        ("spine_mri/unmatched_instance", {"category": "instances", "scores": "no"}, "object_f pq dice nsd"),
        ("hntsmrg15", {"anisotropic": "yes", "empty": "yes", "spread": "yes", "imbalance": "yes"}, "dice nsd"),
    ],
)
def test_advice_on_real_data(real_data, name, found, pool):
    advice = advise(real_data / name)
    assert answers_of(advice).items() >= found.items()
    assert advice.protocol.measures == tuple(pool.split())


def test_the_command_saves_what_score_and_advise_take_back(tmp_path):
    root, pool, kept = make_root(tmp_path / "set", 4), tmp_path / "pool.json", tmp_path / "answers.json"
    asked = ("--answer", "category=semantic", "--answer", "errors=misses", "--tolerance", "3", "--answer", "cut=target")
    done = cli("advise", root, *asked, "--save", pool, "--save-answers", kept)
    assert all(each in " ".join(done.stdout.split()) for each in ("a tolerance of 3 pixels", "Fβ used β = 2"))
    assert "do not apply here: cut" in done.stderr
    scores = cli_table("score", root, "--protocol", pool)
    assert (
        scores.set_index("method").loc["good", ["f_beta", "nsd"]]
        > scores.set_index("method").loc["poor", ["f_beta", "nsd"]]
    ).all()
    assert cli_table("advise", "--answers", kept)["signature"][0] == explorer.get_protocol(pool).signature
    for wrong in ("tubular", "tubular=maybe", "tube=yes", "beta=0"):
        assert cli("advise", "--answer", wrong).exit_code == 2


def test_damaged_answers_are_read_or_refused(tmp_path):
    path, rng, read = tmp_path / "answers.json", random.Random(0), 0
    for saved, message in (({"answers": {}}, "no version"), ({"version": 2, "answers": {}}, "Upgrade"), ([], "not an")):
        path.write_text(json.dumps(saved))
        with pytest.raises(InputError, match=message):
            advise(answers=path)
    words = [word for question in CHOICES for word in question.choices]
    odd = [None, True, 0, 0.5, -1, 1e308, 10**400, "", "nan", [], {}, [[0, 1], [2, 0]], [[0], 1], "0,1/1", {"a": 1}]
    for _ in range(600):
        answers = {
            key: rng.choice(rng.choice([odd, words, list(QUESTIONS[key].choices) or odd]))
            for key in rng.sample(list(QUESTIONS), 2)
        }
        path.write_text(json.dumps({"version": 1, "answers": {"category": rng.choice(words[:5])} | answers}))
        try:
            read += "Methods" in repr(advise(answers=path))
        except InputError:
            continue
    assert 20 < read < 580


def test_averaging_by_group_asks_for_the_groups_before_it_is_run(tmp_path):
    root, answers = make_root(tmp_path, 4), {"groups": "yes", "category": "semantic"}
    assert "needs each image's group" in repr(explorer.advise(root, answers=answers))
    groups = {f"{index:02d}": index % 2 for index in range(4)}
    assert "needs each image's group" not in repr(explorer.advise(root, answers=answers, groups=groups))
