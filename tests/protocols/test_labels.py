import json
import math

import nibabel
import numpy as np
import pandas as pd
import pytest
import tifffile
from nibabel.orientations import axcodes2ornt
from PIL import Image
from sklearn import metrics as sk

import explorer
from explorer import InputError
from explorer.metrics.labels.surface.distances import surface_distances
from tests.support import cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
SPACING = (0.8, 1.1, 2.5)
PALETTE = [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 128, *[0] * 753, 224, 224, 192]


def volume(seed, shape=(14, 12, 9), labels=(1, 2)):
    random, values = np.random.default_rng(seed), np.zeros(shape, np.uint8)
    for label in labels:
        low = [random.integers(0, 3) + (label - 1) * 2 for _ in shape]
        values[tuple(slice(start, start + random.integers(3, 6)) for start in low)] = label
    return values


def nifti(path, values, affine=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.Nifti1Image(values, np.diag([*SPACING, 1]) if affine is None else affine).to_filename(path)
    return path


def paletted(values):
    image = Image.fromarray(values)
    image.putpalette(PALETTE)
    return image


def write(root, pairs, method="A"):
    for number, (pred, gt) in enumerate(pairs):
        for folder, values in (("gt", gt), (f"pred/{method}", pred)):
            if values.ndim == 3:
                nifti(root / folder / f"c{number}.nii.gz", values)
            else:
                save(root / folder / f"c{number}.png", values)
    return root


@pytest.mark.parametrize("background", [True, False])
def test_semantic_agrees_with_scikit_learn(tmp_path, background):
    random, true, predicted = np.random.default_rng(0), [], []
    for number, labels in enumerate(([0, 1, 255], [0, 3], [1, 3, 255])):
        gt, pred = (random.choice(each, (9, 11)).astype(np.uint8) for each in (labels, [*labels, 2]))
        save(tmp_path / f"gt/{number}.png", paletted(gt))
        save(tmp_path / f"pred/A/{number}.png", paletted(pred))
        true, predicted = [*true, *gt[gt != 255]], [*predicted, *pred[gt != 255]]
    labels = [0, 1, 2, 3][not background :]
    expected = {
        "miou": sk.jaccard_score(true, predicted, labels=labels, average="macro"),
        "macc": sk.recall_score(true, predicted, labels=[each for each in labels if each != 2], average="macro"),
        "dice": sk.f1_score(true, predicted, labels=labels, average="macro"),
        "f2": sk.fbeta_score(true, predicted, beta=2, labels=labels, average="macro"),
        "precision": sk.precision_score(true, predicted, labels=labels, average="macro"),
    }
    if background:  # Without it, a predicted void counts as background.
        expected |= {"accuracy": sk.accuracy_score(true, predicted), "kappa": sk.cohen_kappa_score(true, predicted)}
        expected |= {"mcc": sk.matthews_corrcoef(true, predicted), "ber": 1 - expected["macc"]}
    result = explorer.evaluate(tmp_path, protocol="semantic", measures=list(expected), background=background)
    assert result.summary.iloc[0][list(expected)].to_dict() == pytest.approx(expected)
    np.testing.assert_allclose(result.per_class["iou"], sk.jaccard_score(true, predicted, labels=labels, average=None))


def test_whole_matrix_measures_see_the_background_that_is_no_class():
    pred, gt = volume(1), volume(2)
    scores = explorer.score(pred, gt, "medical", measures="accuracy,kappa,mcc,ber")
    formulas = sk.accuracy_score, sk.cohen_kappa_score, sk.matthews_corrcoef, sk.balanced_accuracy_score
    *expected, balanced = (formula(gt.ravel(), pred.ravel()) for formula in formulas)
    assert list(scores.values()) == pytest.approx([*expected, 1 - balanced])


@pytest.fixture
def awkward(tmp_path):
    """Class 2 is found, missed, invented, and absent on both sides."""
    both, one = (1, 2), (1,)
    sides = (both, both), (one, both), (both, one), (one, one)
    pairs = [(volume(seed, labels=pred), volume(seed + 9, labels=gt)) for seed, (pred, gt) in enumerate(sides)]
    return write(tmp_path, pairs), pairs


def test_medical_scores_a_miss_as_the_diagonal_and_counts_what_it_leaves_out(awkward):
    root, pairs = awkward
    result = explorer.evaluate(root, protocol="medical")
    found = surface_distances(pairs[0][0] == 2, pairs[0][1] == 2, spacing=SPACING)
    diagonal, second = math.hypot(14 * 0.8, 12 * 1.1, 9 * 2.5), result.per_class.iloc[1]
    assert second["n"] == 3
    assert second[["hd95", "masd", "nsd"]].tolist() == pytest.approx(
        [(found.hd95() + 2 * diagonal) / 3, (found.masd() + 2 * diagonal) / 3, found.nsd(2) / 3]
    )
    assert result.summary["hd95"][0] == pytest.approx(result.per_class["hd95"].mean())
    assert len(result.per_image_and_class) == 7
    assert any("1 missed and 1 invented" in each.text and "1 empty on both" in each.text for each in result.notices)
    assert "unit:mm" in result.signatures[0]
    assert "hd95 (mm)" in cli("score", root, "--protocol", "medical").stdout


@pytest.mark.parametrize("seed", range(5))
def test_a_miss_never_improves_a_mean(seed):
    pred, gt = volume(seed), volume(seed + 20)
    names = "dice,iou,precision,nsd,cldice,boundary_iou,hd,hd95,assd,masd"
    before, after = (explorer.score(each, gt, "medical", measures=names) for each in (pred, pred * (pred != 2)))
    for name in before:
        assert (after[name] - before[name]) * (1 if explorer.metrics.get_measure(name).higher_is_better else -1) <= 0


def test_transunet_keeps_its_flattering_rules_and_says_so(awkward):
    root, pairs = awkward
    result = explorer.evaluate(root, protocol="transunet")
    rows = result.per_image_and_class.query("label == '2'")
    assert rows["dice"].tolist()[1:] == [0, 1, 0]
    pooled = surface_distances(pairs[0][0] == 2, pairs[0][1] == 2).hd95("pooled")
    assert rows["hd95"].tolist() == pytest.approx([pooled, 0, 0, 0])
    warnings = " ".join(each.text for each in result.notices if each.warning)
    assert "flatter 3 cases" in warnings
    assert "voxels" in warnings


def test_nnunet_reads_its_own_files_and_averages_classes_then_folds(awkward):
    root, pairs = awkward
    labels = {"background": 0, "organ": [1, 2], "lesion": 2.0, "ignore": 3}
    (root / "dataset.json").write_text(json.dumps({"labels": labels}))
    (root / "splits_final.json").write_text(json.dumps([{"val": ["c0", "c1", "c2"]}, {"val": ["c3"]}]))
    pairs[0][1][:2] = 3
    write(root, pairs)

    def dice(case, region):
        pred, gt = (np.isin(each[pairs[case][1] != 3], region) for each in pairs[case])
        return 2 * (pred & gt).sum() / (pred.sum() + gt.sum())

    first = np.mean([[dice(case, region) for case in range(3)] for region in ([1, 2], [2])])
    result = explorer.evaluate(root, protocol="nnunet")
    assert result.summary["dice"][0] == pytest.approx((first + dice(3, [1, 2])) / 2)
    assert result.per_class["name"].tolist() == ["organ", "lesion"]
    assert all(part in result.signatures[0] for part in ("classes:1+2,2", "ignore:3", "mean:group", "surface:element"))
    again = explorer.load_result(result.save(root / "saved.zip"))
    pd.testing.assert_frame_equal(again.per_class, result.per_class)
    with pytest.raises(InputError, match="overlap"):
        explorer.evaluate(root, protocol="nnunet", measures="kappa")


def test_presets_and_a_tolerance_for_each_class():
    pred, gt = volume(3, labels=(1, 2, 3)), volume(4, labels=(1, 2, 3))
    regions = {(1, 2, 3): 1.0, (2, 3): 2.0, (2,): 3.0}
    each = [
        surface_distances(np.isin(pred, region), np.isin(gt, region), spacing=SPACING, surface="element").nsd(tolerance)
        for region, tolerance in regions.items()
    ]
    scores = explorer.score(pred, gt, "nnunet", classes="kits", tolerance=(1, 2, 3), spacing=SPACING)
    assert scores["nsd"] == pytest.approx(np.mean(each))
    assert explorer.score(pred, gt, scores.signature) == scores


@pytest.mark.parametrize("step", [85, 32])
def test_surgical_frames_follow_the_released_rules(tmp_path, step):
    sides = ((1, 2, 3), (1, 2)), ((1,), (1, 3)), ((), ()), ((2,), ())
    pairs = [
        (volume(n, (20, 24), pred) * step, volume(n + 5, (20, 24), gt) * step) for n, (pred, gt) in enumerate(sides)
    ]
    frames = [
        np.mean([((pred == v) & (gt == v)).sum() / ((pred == v) | (gt == v)).sum() for v in np.unique(gt)[1:]])
        if gt.any()
        else float(not pred.any())
        for pred, gt in pairs
    ]
    row = explorer.evaluate(write(tmp_path, pairs), protocol="surgical").summary.iloc[0]
    assert [row["iou"], row["iou_sd"]] == pytest.approx([np.mean(frames), np.std(frames)])
    assert f"task:{'parts' if step == 85 else 'instruments'}" in row["signature"]
    videos = {"c0": "a", "c1": "a", "c2": "a", "c3": "b"}
    per_video = explorer.evaluate(tmp_path, protocol="surgical", groups=videos, average="group").summary["iou"][0]
    assert per_video == pytest.approx((np.mean(frames[:3]) + frames[3]) / 2)


def test_a_surgical_frame_is_cropped_and_its_probability_cut_at_128():
    gt, pred = np.zeros((1080, 1920), np.uint8), np.full((1024, 1280), 127, np.uint8)
    gt[:128, :420], pred[:100, :50] = 255, 128
    assert explorer.score(pred, gt, "surgical")["iou"] == 0.5


def test_masks_saved_as_0_1_or_255_or_grey_are_one_class(tmp_path):
    gt = volume(0, (30, 30), (1,))
    grey = np.where(gt, 130, 0) + np.random.default_rng(0).integers(0, 125, gt.shape)
    for pred, truth in ((gt * 255, gt), (gt, gt * 255), (grey.astype(np.uint8), gt * 255), (grey / 255, gt > 0)):
        assert explorer.score(pred, truth, "medical")["dice"] == 1
    with pytest.raises(InputError, match="grey map"):
        explorer.score(grey.astype(np.uint8), volume(0, (30, 30)), "medical")


def test_colours_are_labels_and_match_a_palette(tmp_path):
    gt = volume(0, (12, 12), (1, 2, 3))
    indexed, coloured = save(tmp_path / "a.png", paletted(gt)), save(tmp_path / "b.png", paletted(gt).convert("RGB"))
    assert explorer.score(coloured, indexed, "semantic")["miou"] == 1
    table = explorer.evaluate(coloured, {"A": coloured}, "semantic", ignore="#008000").per_class
    assert table["name"].tolist() == ["0", "128", "#800000"]


@pytest.mark.parametrize("axes", ["LPS", "SAR", "ILA", "PSL"])
def test_the_same_anatomy_in_another_orientation_or_as_floats_scores_1(tmp_path, axes):
    affine = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.2, 0.1) * SPACING, [5, -7, 30])
    gt = nifti(tmp_path / "gt.nii.gz", volume(0), affine)
    nibabel.Nifti1Image(volume(0).astype(np.float32), affine).as_reoriented(axcodes2ornt(axes)).to_filename(
        tmp_path / "p.nii"
    )
    scores = explorer.score(tmp_path / "p.nii", gt, "medical")
    assert (scores["dice"], scores["hd95"]) == (1, 0)


def test_spacing_comes_from_headers_in_their_units(tmp_path):
    pred, gt = volume(1), volume(2)
    expected = explorer.score(pred, gt, "medical", spacing=SPACING)
    image = nibabel.Nifti1Image(gt[..., None], np.diag([800, 1100, 2500, 1]))
    image.header.set_xyzt_units("micron")
    image.to_filename(tmp_path / "a.nii")
    about = {"spacing": 0.8, "unit": "mm", "axes": "ZYX"}
    tifffile.imwrite(tmp_path / "a.tif", gt, imagej=True, resolution=(1 / 2.5, 1 / 1.1), metadata=about)
    for file in ("a.nii", "a.tif"):
        assert explorer.score(pred, tmp_path / file, "medical") == pytest.approx(expected)
    assert "unit:voxel" in explorer.score(pred, gt, "medical").signature


@pytest.mark.parametrize(
    ("values", "affine", "options", "says"),
    [
        (volume(0), np.eye(4), [], "different grid"),
        (volume(0), nibabel.affines.from_matvec(np.diag(SPACING), [3, 0, 0]), [], "origin"),
        (volume(0)[1:], np.eye(4), [], "grid is 13×12×9"),
        (volume(0) / np.float32(2), None, [], "fractional"),
        (np.stack([volume(0)] * 2, axis=-1), None, [], "argmax"),
        (volume(0), None, ["--max-megavoxels", "0.001"], "--max-megavoxels"),
        (volume(0), None, ["--spacing", "1,1"], "3 axes"),
        (volume(0), None, ["--logits"], "--logits and --scale are for"),
        (volume(0), None, ["--measures", "s_measure"], "grey maps"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_its_cause(tmp_path, values, affine, options, says):
    gt, pred = nifti(tmp_path / "gt.nii.gz", volume(0)), nifti(tmp_path / "pred.nii.gz", values, affine)
    done = cli("score", "--gt", gt, "--pred", pred, "--protocol", "medical", *options)
    assert done.exit_code == 2
    assert says in done.stderr


def test_a_wrong_header_can_be_ignored_and_a_truncated_file_is_named(awkward):
    root, pairs = awkward
    nifti(root / "pred/A/c0.nii.gz", pairs[0][0], np.eye(4))
    cut = root / "pred/A/c1.nii.gz"
    cut.write_bytes(cut.read_bytes()[:-30])
    done = cli("score", root, "--protocol", "medical", "--set", "headers=ignore", "--format", "json")
    assert (done.exit_code, json.loads(done.stdout)[0]["n"]) == (1, 3)
    assert "c1.nii.gz" in done.stderr


@pytest.mark.parametrize("protocol", ["semantic", "medical", "surgical", "transunet", "nnunet"])
def test_empty_full_and_one_voxel_masks_never_crash(protocol):
    every = [each.name for each in explorer.metrics.measures("labels")]
    for shape in ((4, 5), (4, 5, 6)):
        masks = np.zeros(shape, np.uint8), np.ones(shape, np.uint8), (np.indices(shape).sum(axis=0) == 0).astype(int)
        for pred, gt in ((pred, gt) for pred in masks for gt in masks):
            scores = explorer.score(pred, gt, protocol, measures=every)
            assert not np.isinf(list(scores.values())).any()
            assert scores["dice"] == 1 or pred is not gt or not gt.any()


def test_an_accumulator_and_the_cache_give_the_run_s_scores(awkward):
    root, pairs = awkward
    first, cached = (explorer.evaluate(root, protocol="medical") for _ in range(2))
    pd.testing.assert_frame_equal(first.per_class, cached.per_class)
    parts = [explorer.Accumulator("medical", spacing=SPACING).update(*pair) for pair in pairs[::-1]]
    scores = parts[0].merge(*parts[1:]).compute()
    assert scores == pytest.approx(first.summary.iloc[0][list(scores)].to_dict())


@pytest.mark.parametrize(
    "text",
    [
        "Method,Fold 0,Fold 1,VRAM,Run time\nA,70,72,8,9\nB,80,84,22,35\n",
        "Method,first,second,Mean Dice,Std dev\nA,70,72,71,1\nB,80,84,82,2\n",
        "method,fold,dice\nA,0,70\nA,1,72\nA,Mean,71\nB,0,80\nB,1,84\nB,Mean,82\n",
    ],
)
def test_what_stands_beside_the_folds_is_no_fold(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert explorer.suitability(tmp_path / "t.csv")["ratio"][0] == pytest.approx(11 / 3)


def test_suitability_from_a_table_and_from_folds(tmp_path):
    (tmp_path / "wide.csv").write_text(
        "Model;Fold 0;Fold 1;Mean\nA;0,70;0,72;0,71\nB;0,80;0,84;0,82\nC;0,90;0,96;0,93\n"
    )
    table = cli_table("suitability", "--table", tmp_path / "wide.csv", "--plot", tmp_path / "a.svg")
    assert table["ratio"][0] == pytest.approx(0.11 / (0.04 / math.sqrt(2)))
    assert table["ratio"][3] == pytest.approx(0.11 / 0.03)
    assert "without C" in (tmp_path / "a.svg").read_text()
    result = explorer.evaluate(explorer.samples("volumes"), protocol="nnunet", measures="dice")
    folds = result.by_group().pivot(index="method", columns="group", values="dice")
    expected = folds.mean(axis=1).std(ddof=0) / folds.std(axis=1, ddof=0).mean()
    for source in (result, result.by_group()):
        assert explorer.suitability(source, ddof=0)["ratio"][0] == pytest.approx(expected)
    with pytest.raises(InputError, match="every fold"):
        explorer.suitability(result.by_group()[1:])


@pytest.mark.parametrize(("name", "protocol"), [("labels", "semantic"), ("volumes", "medical")])
def test_compare_check_and_report_run_on_the_samples(tmp_path, name, protocol):
    given = explorer.samples(name), "--protocol", protocol
    assert cli_table("compare", *given, "--measure", "dice")["p_adjusted"].min() < 0.05
    assert set(cli_table("check", *given)["status"]) == {"ok"}
    assert cli("report", *given, "-o", tmp_path / "r.html", "--grid", tmp_path / "g.png").exit_code == 0
    assert "By class" in (tmp_path / "r.html").read_text()
