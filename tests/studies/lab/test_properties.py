import numpy as np
import pytest
from PIL import Image

import explorer
from explorer import InputError, Property, metrics
from tests.support import blobs

COLUMNS = ["flip", "padding", "resolution", "fixing_helps", "continuity"]
# The largest changes that an independent implementation found on 72 sample pairs at a third of their size.
KNOWN = {
    "dice": [0, 0, 0, 0, 0],
    "mae": [0, 0.23, 0, 0, 1e-6],
    "s_measure": [0.022, 0.077, 0.033, 5e-4, 0.12],
    "weighted_f": [0.002, 0.001, 0.027, 0, 3e-4],
    "mean_e": [0, 0.12, 6e-5, 0.002, 1e-5],
    "auc": [0, 0.13, 0, 0, 0],
}


def check(*arguments, **options):
    return explorer.check_properties(*arguments, progress=False, **options)


@pytest.fixture(scope="module")
def study():
    return check(list(KNOWN))


def test_the_generated_shapes_find_the_known_violations_and_no_others(study):
    found = study.summary.pivot(index="measure", columns="property", values="violation").loc[list(KNOWN), COLUMNS]
    assert ((found > 0) == (np.array(list(KNOWN.values())) > 0)).all(axis=None)
    holds = study.summary.pivot(index="measure", columns="property", values="holds")
    assert sorted(holds.index[holds["sees_position"]]) == ["s_measure", "weighted_f"]
    assert holds["best_at_truth"].all() and list(holds.index[~holds["defined"]]) == ["auc"]
    assert list(holds.index[~holds["continuity"]]) == ["s_measure"]


def test_the_known_table_reproduces_on_sample_pairs(monkeypatch):
    def thirds(folder):
        return [
            np.array(Image.open(file).convert("L"))[::3, ::3]
            for file in sorted((explorer.samples() / folder).iterdir())
        ]

    monkeypatch.setattr("explorer.studies.lab.search.generated_pairs", lambda *_, **__: [])
    preds = {name: thirds(f"pred/{name}") for name in ("simulated-soft", "region-contrast", "boundary-prior")}
    summary = check(list(KNOWN), thirds("gt"), ["padding", "resolution"], preds=preds, sample=None).summary
    # The other columns hang on the random patches and pixels, or on which mirrors are tried.
    for row in summary.itertuples():
        known = KNOWN[row.measure][COLUMNS.index(row.property)]
        assert float(f"{row.violation:.{1 if known < 0.002 else 2}g}") == known, row


def test_every_counterexample_can_be_checked_by_hand(study):
    violations = study.summary.set_index(["measure", "property"])["violation"]
    assert len(study.examples) == (~study.summary["holds"]).sum()
    for example in study.examples:
        options = {"threshold": 0.5} if example.measure == "dice" else {}
        scores = [metrics.get_measure(example.measure)(pair.pred, pair.gt, **options) for pair in example.pairs]
        np.testing.assert_allclose(scores, [pair.scores[example.measure] for pair in example.pairs], atol=1e-12)
        if example.topic in COLUMNS:
            assert np.ptp(scores) == pytest.approx(violations[example.measure, example.topic])


def test_distances_keep_their_unit_when_pixels_double_or_axes_swap():
    gt = np.pad(np.ones((6, 6, 2), np.uint8), 4)
    data = {"preds": {"A": [np.roll(gt, 2, axis=0)]}, "protocol": "medical", "spacing": (1, 2, 3)}
    summary = check(["hd", "dice"], [gt], **data).summary.set_index(["measure", "property"])
    assert "continuity" not in summary.index.levels[1] and summary.loc[("hd", "flip"), "holds"]
    assert summary.loc[("hd", "resolution"), "violation"] < 1.5  # Surface voxels' centres move by part of a voxel.
    assert check("hd", properties="resolution").summary["violation"].item() < 1


def test_the_users_pairs_are_searched_and_named():
    pred, gt = blobs(0, (30, 50))
    odd = {"odd": lambda pred, gt: float(gt.shape == (30, 50))}
    row = check(odd, {"mine": gt}, "flip", preds={"A": {"mine": pred}}).summary.iloc[0]
    assert (row["image"], row["failures"], row["violation"]) == ("mine, A", 1, 1)


def test_a_measure_that_raises_on_an_empty_mask_is_undefined_there():
    def fragile(pred, gt):
        return pred[gt].max()

    with pytest.warns(explorer.ExplorerWarning, match="fragile raised an error on 3 pairs"):
        summary = check([fragile, "mae"], properties="defined").summary
    assert summary["failures"].tolist() == [3, 0]


def test_a_property_of_ones_own_follows_the_measures_direction():
    sharpened = Property("sharpened", lambda pred, gt, rng: ((pred + gt) / 2, gt), "no worse")
    faded = Property("faded", lambda pred, gt, rng: (pred / 2, gt), "no worse")
    assert check("mae", properties=[sharpened, faded]).summary["holds"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"properties": "kindness"}, "no property named"),
        ({"properties": {"half": lambda pred, gt, rng: pred}}, r"\(pred, gt\)"),
        ({"properties": "continuity", "protocol": "semantic"}, "needs greys"),
        ({"preds": {"A": []}}, "no GT"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        check("dice", **options)


def test_a_distance_on_label_maps_without_a_spacing_keeps_its_unit():
    gt = np.zeros((60, 60), np.uint8)
    gt[5:15, 5:15] = 1
    options = {"protocol": "semantic", "properties": "resolution", "progress": False}
    found = explorer.check_properties("hd95", [gt], preds={"far": [np.roll(gt, 40, 1)]}, **options)
    assert found.summary["violation"].max() < 2
