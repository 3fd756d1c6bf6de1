"""Following the methods paragraph gives our numbers, and it leaves nothing out that could change one."""

from contextlib import suppress
from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import explorer
from explorer._options import Choice
from explorer.evaluation.wording.paragraph import protocol_text
from explorer.evaluation.wording.setting import Setting
from explorer.metrics.catalogue import FAMILIES, measures
from explorer.protocols.protocol import named_protocols
from tests.evaluation.wording import reader
from tests.support import CASES, blobs, cli, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.errors.ExplorerWarning")


def nifti(path, values, spacing, origin=(0, 0, 0)):
    affine = np.diag([*spacing, 1.0])
    affine[:3, 3] = np.multiply(origin, spacing)
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(values, affine), path)


@pytest.fixture(scope="module")
def cases():
    """Class 2 is missed in case 1, invented in case 2 and absent from case 3. Label 3 lies beside class 1."""
    random, found = np.random.default_rng(0), []
    for case in range(7):
        pred, gt = np.zeros((2, 24, 20, 8), np.uint8)
        for side, lacks in ((pred, (1, 3)), (gt, (2, 3))):
            x, y = random.integers(1, 5, 2)
            side[x : x + 7, y : y + 8, 1:6] = 1
            side[x + 7 : x + 9, y : y + 4, 2:5] = 3
            side[16 : 18 + y, x + 8 : 18, 2 : 3 + x] = 2 * (case not in lacks)
        pred[22:, :3, 6:] = case % 2
        found.append((pred, gt, (0.5 + case / 4, 1.0, 3.0), "ab"[case > 1]))
    return found


def written(root, cases):
    for case, (pred, gt, spacing, _) in enumerate(cases):
        nifti(root / "gt" / f"{case}.nii", gt, spacing)
        nifti(root / "pred" / "net" / f"{case}.nii", pred, spacing)
    return root


def followed(result, cases):
    text, names = result.methods_text(), {"dice": "Dice", "hd95": "HD95", "nsd": "NSD"}
    for name in result.measures:
        assert reader.label_score(text, names[name], cases) == pytest.approx(result.summary[name][0], abs=1e-9), text


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"first": "classes"},
        {"average": "pooled"},
        {"average": "group"},
        {"average": "group", "first": "classes"},
        {"empty": "one", "hd95": "pooled"},
        {"empty": "zero", "tolerance": 1},
        {"empty": "transunet", "unit": "voxel"},
        {"empty": "surgical", "first": "classes"},
        {"spacing": "2,1,0.5", "classes": "organ=1+3,node=2"},
        {"relabel_gt": "3=1", "classes": "1,2"},
        {"ignore": 3},
    ],
    ids=str,
)
def test_following_it_on_volumes(cases, tmp_path, options):
    groups = {str(case): each[3] for case, each in enumerate(cases)}
    root = written(tmp_path, cases)
    followed(explorer.evaluate(root, protocol="medical", measures="dice,hd95,nsd", groups=groups, **options), cases)


def test_following_it_on_shifted_labels_and_on_a_class_axis(cases, tmp_path):
    shifted = [(pred + 1, *rest) for pred, *rest in cases]
    options = {"protocol": "medical", "measures": "dice,hd95"}
    followed(explorer.evaluate(written(tmp_path / "a", shifted), relabel_pred="-1", **options), shifted)
    hot = [(np.eye(4, dtype=np.float32)[pred], *rest) for pred, *rest in cases]
    followed(explorer.evaluate(written(tmp_path / "b", hot), **options), hot)


def test_it_tells_of_crops_and_excluded_cases_also_when_reopened(cases, tmp_path):
    root = written(tmp_path / "set", cases)
    plain = explorer.evaluate(root, protocol="medical", measures="dice").methods_text()
    assert not any(word in plain for word in ("ropped", "excluded", "resized", "argmax"))
    nifti(root / "pred/net/0.nii", cases[0][0][1:, 1:, 1:], cases[0][2], origin=(1, 1, 1))
    result = explorer.evaluate(root, protocol="medical", measures="dice,hd95", exclude="5,6")
    text = result.methods_text()
    assert "net on set (5 cases). We excluded a further 2 cases for every method" in text
    assert "Cropped predictions were placed on the ground truth's grid" in text
    followed(result, cases[:5])
    assert explorer.load_result(result.save(tmp_path / "r.zip")).methods_text() == text


def test_pictures_have_pixels_under_a_protocol_for_volumes(tmp_path):
    result = explorer.evaluate(make_root(tmp_path, 2), protocol="medical", measures="hd95,nsd")
    words = result.methods_text().partition("We used")[0]
    assert "(2 images)" in words and "a tolerance of 2 pixels" in words
    assert "voxel" not in words and "case" not in words


def test_following_it_on_real_volumes(real_data):
    root = real_data / "hntsmrg15"
    result = explorer.evaluate(root, protocol="medical", measures="hd95")

    def cases():
        for case in result._datasets["hntsmrg15"].cases:
            pred, gt = nib.load(*case.preds.values()), nib.load(case.gt)
            yield np.asarray(pred.dataobj, np.uint8), np.asarray(gt.dataobj, np.uint8), gt.header.get_zooms(), ""

    assert reader.label_score(result.methods_text(), "HD95", cases()) == pytest.approx(41.0687, abs=1e-4)
    assert result.summary["hd95"][0] == pytest.approx(41.0687, abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"stretch": False, "threshold": 0.3, "thresholds": 11},
        {"compare": ">", "empty": "one", "beta_squared": 1},
        {"empty": "skip", "threshold": "mean+sd", "compare": ">"},
        {"average": "score"},
        {"average": "pooled", "measures": "max_f,mean_f,adaptive_f,f_beta"},
    ],
    ids=str,
)
def test_following_it_on_grey_maps(options):
    pairs = [(pred // 2 + 20, gt) for pred, gt in map(blobs, range(4))]
    pairs.append((np.zeros_like(pairs[0][0]), np.zeros_like(pairs[0][1])))
    preds, gts = map(list, zip(*pairs, strict=True))
    result = explorer.evaluate(gts, {"A": preds}, **{"measures": "mae,max_f,mean_f,adaptive_f,f_beta"} | options)
    for name, entry in result._entries.items():
        assert reader.map_score(result.methods_text(), entry.label, pairs) == pytest.approx(result.summary[name][0])


def scored(pairs, protocol, **options):
    preds, gts = map(list, zip(*pairs, strict=True))
    result = explorer.evaluate(gts, {"A": preds}, protocol, **options)
    return result.methods_text(), result.summary[list(result.measures)].iloc[0].tolist()


@pytest.fixture(scope="module")
def soft():
    return [(pred / 255, np.pad(gt[2:-2, 2:-2], 2)) for pred, gt in map(blobs, range(4))]


@pytest.mark.parametrize("options", [{}, {"overlap": 0.7}, {"objects": "components", "average": "image"}], ids=str)
def test_following_it_on_instances(soft, options):
    pairs = [tuple((ndimage.label(side > 0.5)[0] + 1) // 2 for side in pair) for pair in soft]
    text, scores = scored(pairs, "panoptic", measures="pq", **options)
    assert [reader.panoptic_quality(text, pairs)] == pytest.approx(scores)


@pytest.mark.parametrize("options", [{}, {"threshold": 0.3, "average": "image"}], ids=str)
def test_following_it_on_parcels(soft, options):
    text, scores = scored(soft, "parcels", measures="iou", **options)
    assert [reader.parcel_iou(text, soft)] == pytest.approx(scores)


def test_following_it_on_ridges_and_on_referring_masks(soft, tmp_path):
    text, scores = scored(soft, "gtpbd-edges", measures="ods", width=2)
    assert [reader.ridge_ods(text, soft)] == pytest.approx(scores)
    result = explorer.evaluate(make_root(tmp_path, 4, {"A": 0.6}), protocol="referring")
    pairs = [(pred / 255, gt) for pred, gt in map(blobs, range(4))]
    assert reader.referring_scores(result.methods_text(), pairs) == pytest.approx(list(result._runs[0].scores.values()))


@pytest.mark.parametrize(("count", "options"), [(3, {}), (2, {}), (2, {"threshold": 0.2})], ids=str)
def test_following_it_on_classes(tmp_path, count, options):
    random = np.random.default_rng(1)
    true, probabilities = random.integers(count, size=60), random.dirichlet(np.ones(count), 60)
    pd.DataFrame({"label": true}).to_csv(tmp_path / "gt.csv", index_label="image")
    pd.DataFrame(probabilities).to_csv(tmp_path / "net.csv", index_label="image")
    measure = {"measures": "class_sensitivity,accuracy"}
    result = explorer.evaluate(tmp_path / "gt.csv", tmp_path / "net.csv", "classification", **measure, **options)
    text = result.methods_text()
    assert reader.sensitivity(text, probabilities, true) == pytest.approx(result.summary["class_sensitivity"][0])
    assert "studentised (bootstrap-t) intervals for Accuracy, and otherwise percentile" in text


_VALUES = ("3", "0.25", "16", "1,2", "+1", "ratings.csv", "0.01", "linear")
# They decide how a file is found or decoded, or refuse it. What a reader then did is told from its notes.
_NO_STEP = {"encoding", "max_megapixels", "max_megavoxels", "measures", "folders", "scores", "void", "resize"}
_NEEDED = {
    "weight": {"average": "pooled"},
    "distance": {"localisation": "centre"},
    "judging": {"ratings": "r.csv"},
    "top_rating": {"ratings": "r.csv"},
}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_option_changes_the_words(family):
    """An option that is added to a family must be given words too."""
    base = [each for each in named_protocols() if each.family == family][-1]
    base = replace(base, measures=tuple(entry.name for entry in measures(family) if entry.builtin))

    def words(protocol):
        return reader.Reader(protocol_text(Setting(protocol))).text

    unsaid = []
    for spec in (spec for spec in base._specs() if spec.name not in _NO_STEP):
        start, texts = base.override(**_NEEDED.get(spec.name, {})), {}
        for value in spec.kind.values.values() if isinstance(spec.kind, Choice) else _VALUES:
            with suppress(explorer.InputError):
                changed = start.override(**{spec.name: value}, **{"distance": 2} if value == "centre" else {})
                texts[changed.option(spec.name)] = words(changed)
        texts[start.option(spec.name)] = words(start) if spec.name != "distance" else ""
        if len(set(texts.values())) < min(len(texts), 2) or len(texts) == 1 != len(getattr(spec.kind, "values", ())):
            unsaid.append(spec.name)
    assert unsaid == []


def test_a_paragraph_for_each_protocol_and_no_statistics_that_were_not_made(tmp_path):
    maps = explorer.evaluate([make_root(tmp_path / "many"), make_root(tmp_path / "more", 10)], measures="mae")
    make_root(tmp_path / "few", 4).joinpath("pred/good/00.png").write_bytes(b"\x89PNG")
    save(tmp_path / "few/pred/poor/01.png", blobs(1, (20, 28))[0])
    first, second = maps.combine(explorer.evaluate(tmp_path / "few", measures="dice")).methods_text().split("\n\n")
    assert first.startswith("We evaluated 2 methods on many (12 images) and 2 methods on more (10 images).")
    assert "studentised" in first and "Holm" in first and "resized" not in first
    assert "For good, 1 image could not be read" in second and "resized to the ground truth's by bilinear" in second
    assert "bootstrap" not in second and "Holm" not in second


def test_the_command_writes_it_for_a_result_of_the_first_release(tmp_path):
    saved = next((CASES / "stored").glob("result*.zip"))
    assert cli("report", saved, "-o", tmp_path / "m.txt").exit_code == 0
    assert (tmp_path / "m.txt").read_text("utf-8") == explorer.load_result(saved).methods_text() + "\n"
    with pytest.raises(explorer.InputError, match=r"is text\. Use \.tex"):
        explorer.export(explorer.load_result(saved), tmp_path / "m.pdf", format="methods")
