import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import explorer
from explorer import InputError, meta_study
from explorer.data.masks.resize import nearest_indices
from explorer.metrics import catalogue
from explorer.plots.pictures.trials import drawable
from explorer.studies.meta.labels import PackedLabels, atlas, class_counts
from tests.support import blobs, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
SPACING = (3, 1, 1)


def organs(seed, shift=0):
    """Two touching boxes, on a grid whose size varies. Every third case lacks the second."""
    random = np.random.default_rng(seed)
    values, (top, left) = np.zeros((6, 24 + seed, 28), np.uint8), random.integers(3, 9, 2)
    values[1:5, top : top + 9, left : left + 8 + shift] = 1
    values[2:4, top + 9 : top + 13, left : left + 6] = 2 * bool(seed % 3)
    return np.roll(values, shift, axis=1)


GTS = [organs(seed) for seed in range(6)]
PREDS = {f"off {shift}": [organs(seed, shift) for seed in range(6)] for shift in (1, 2, 4)}


def study_of(measures, tests=("mm1", "mm2", "mm3", "mm4", "noise"), **options):
    return meta_study(GTS, measures, tests, preds=PREDS, protocol="medical", spacing=SPACING, **options)


@pytest.mark.parametrize("options", [{}, {"empty": "one"}, {"empty": "zero", "classes": "a=1,b=1+2,c=5"}])
def test_every_trial_is_what_scoring_its_arrays_gives(options):
    study = study_of("dice,nsd,hd95", wrong_gts=2, **options)
    assert {"unit:mm", "generic:mean-gt"} <= set(study.signature.split("|"))
    assert "application:volumetry" in study.signature
    for _, row in study.trials.groupby(["measure", "test"]).sample(2, random_state=0).iterrows():
        evidence = study.evidence(row)
        for each in evidence.scores.itertuples():
            pair = evidence.maps[each.map], evidence.truths[each.truth]
            found = explorer.score(*pair, "medical", measures=row["measure"], spacing=SPACING, task="labels", **options)
            assert found[row["measure"]] == pytest.approx(each.score, abs=1e-12)
        assert (
            len({each.shape for side in ("maps", "truths") for each in getattr(drawable(evidence), side).values()}) == 1
        )


def test_flawed_measures_are_caught(monkeypatch):
    monkeypatch.setattr(catalogue, "_OWN", {})
    flawed = {"centre": lambda pred, gt: pred[3, 12:20, 12:20].mean(), "small_gt": lambda pred, gt: -gt.sum()}
    table = study_of(["dice", "volume_error", flawed], generic="gaussian", good_fraction=1).table().set_index("measure")
    assert table.loc["dice", ["mm2", "noise"]].tolist() == [0, 0]
    assert table.loc["volume_error", ["mm1", "noise"]].tolist() == [0, 100]
    assert table.loc["centre", "mm2"] == 100
    assert table.loc["small_gt", "mm3"] > 25


def test_the_edit_is_a_ball_in_mm_and_moves_the_border_between_classes():
    study = study_of("dice", "mm4")
    eroded, dilated = (study.evidence(study.trials.iloc[row]).truths for row in (2, 3))
    gt = GTS[1]
    assert np.array_equal(eroded["eroded GT"] > 0, ndimage.distance_transform_edt(gt > 0, SPACING) > 2)
    assert np.array_equal(dilated["dilated GT"] == 2, ndimage.distance_transform_edt(gt != 2, SPACING) <= 2)


def test_a_plane_of_one_class_meets_the_gts_that_a_mask_meets():
    truths = [blobs(seed, (30 + seed, 40))[1] for seed in range(5)]
    preds = {str(noise): [blobs(seed, (30 + seed, 40), noise)[0] > 127 for seed in range(5)] for noise in (0.3, 0.6, 1)}
    masks, labels = (
        meta_study(truths, "dice,hd95", ["mm3", "mm4"], preds=preds, protocol=name).trials
        for name in ("saliency", "medical")
    )
    pd.testing.assert_frame_equal(masks, labels)


def test_packed_labels_resize_by_nearest_neighbour():
    for values in (GTS[1], np.asfortranarray(GTS[2]), GTS[0] * 0):
        for shape in (values.shape, (3, 50, 7), (13, 2, 28)):
            expected = values[np.ix_(*map(nearest_indices, values.shape, shape))]
            assert np.array_equal(PackedLabels.of(values).resized(shape), expected)


def test_the_atlas_leaves_the_image_s_own_gt_out():
    others, own = np.array([[0, 1, 1, 0, 7, 0]]), np.array([[3, 3, 0, 0, 0, 1]])
    labels, counts = class_counts([PackedLabels.of(each) for each in (others, own, others)])
    assert np.array_equal(atlas(own, labels, counts, 3), others)


def test_void_stays_void_and_the_command_line_agrees(tmp_path):
    for index, (gt, pred) in enumerate(zip(GTS, PREDS["off 2"], strict=True)):
        save(tmp_path / "gt" / f"{index}.png", np.where(np.arange(28) == 8, 255, gt[2]).astype(np.uint8))
        save(tmp_path / "pred" / "A" / f"{index}.png", pred[2])
    study = meta_study(tmp_path, protocol="semantic", ignore=255)
    table = cli_table("meta", tmp_path, "--protocol", "semantic", "--ignore", 255)
    assert study.tests == ("mm2", "mm3", "noise")
    np.testing.assert_allclose(table["value"], study.summary["value"])
    for _, row in study.trials.groupby("test").head(1).iterrows():
        evidence = study.evidence(row)
        assert not any(each[:, 8].any() for each in (*evidence.maps.values(), *evidence.truths.values()))


def test_an_application_of_one_s_own_receives_the_labels():
    study = study_of("dice", "mm1", application=lambda photo, labels: labels == 1)
    assert study.summary["value"].tolist() == [0]
    assert np.array_equal(study.evidence(study.trials.iloc[0]).outputs["GT"], GTS[0] == 1)


def test_what_has_no_form_for_labels_is_named():
    with pytest.raises(InputError, match="map of your own only for grey maps"):
        study_of("dice", "mm2", generic=np.ones((4, 4)))
    with pytest.raises(InputError, match="mix 2-D images and volumes"):
        meta_study([GTS[1], GTS[1][2]], "dice", "mm3", preds=[GTS[1], GTS[1][2]], protocol="medical")
