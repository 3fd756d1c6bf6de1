import numpy as np
import pytest

import explorer
from explorer import metrics
from explorer.errors import InputError
from tests.support import blobs, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.errors.ExplorerWarning")
MEASURES = ["s_measure", "mae", "max_f", "mean_e", "adaptive_f", "max_f_of_means", "iou", "auc"]


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    root = make_root(tmp_path_factory.mktemp("maps"), 4)
    for side, pixels in {"gt": np.zeros((40, 56), bool), "pred/good": blobs(8)[0], "pred/poor": blobs(9)[0]}.items():
        save(root / side / "empty.png", pixels)
    return root


@pytest.fixture(scope="module")
def label_maps(tmp_path_factory):
    root = tmp_path_factory.mktemp("labels")
    for index in range(3):
        gt = np.digitize(blobs(index, noise=0)[0], [60, 200][: 1 + index]).astype(np.uint8)
        save(root / "gt" / f"{index}.png", gt)
        for method, noise in {"good": 0.3, "poor": 1.2}.items():
            pred = np.digitize(blobs(index, noise=noise)[0], [60, 200]).astype(np.uint8)
            pred[0, 0] = 7 if method == "poor" else 0
            save(root / "pred" / method / f"{index}.png", pred)
    return root


def assert_adds_up(result, measure):
    lead = result.explain_lead("good", "poor", measure, jobs=1)
    good, poor = result.summary.set_index("method")[measure][["good", "poor"]]
    total = good - poor if result._entry(measure).higher_is_better else poor - good
    assert "Unexplained" not in set(lead.by_kind["kind"]), measure
    assert [lead.total, lead.by_kind["lead"].sum(), lead.by_image["lead"].sum()] == pytest.approx([total] * 3, abs=1e-9)
    return lead


@pytest.mark.parametrize("average", ["image", "pooled", "group", "score"])
def test_a_lead_adds_up_however_the_set_is_averaged(maps, average):
    groups = {"00": "a", "01": "a", "02": "a", "03": "b", "empty": "c"}
    result = explorer.evaluate(maps, measures=MEASURES, average=average, groups=groups)
    for measure in MEASURES:
        assert_adds_up(result, measure)


def test_a_mean_over_images_splits_as_their_loss_maps_do(tmp_path):
    lead = assert_adds_up(explorer.evaluate(make_root(tmp_path, 3), measures=["s_measure"]), "s_measure")
    for column, noise in {"lost_a": 0.3, "lost_b": 1.2}.items():
        fixes = [metrics.error_breakdown(*blobs(index, noise=noise), regions=0).by_kind for index in range(3)]
        expected = np.mean([[fix.lost["s_measure"] for fix in each] for each in fixes], axis=0)
        np.testing.assert_allclose(lead.by_kind[column], expected, atol=1e-12)
    np.testing.assert_allclose(lead.by_image["lead"], (lead.by_image["score_a"] - lead.by_image["score_b"]) / 3)
    assert lead.by_image["lead"].is_monotonic_decreasing


def test_max_f_splits_at_the_sets_best_threshold(tmp_path):
    result = explorer.evaluate(make_root(tmp_path, 3), measures=["max_f"])
    curve = result.curves().query("method == 'poor'")
    cut = curve["threshold"][curve["f"].idxmax()]
    lost = [(1 - metrics.f_beta(*blobs(index, noise=1.2), threshold=cut)) / 3 for index in range(3)]
    np.testing.assert_allclose(assert_adds_up(result, "max_f").by_image.sort_values("image")["lost_b"], lost)


def test_pooled_iou_splits_by_wrong_pixels(tmp_path):
    lead = assert_adds_up(explorer.evaluate(make_root(tmp_path, 3), measures=["iou"], average="pooled"), "iou")
    masks = [(pred >= 128, gt) for pred, gt in (blobs(index, noise=1.2) for index in range(3))]
    lost = np.array([(pred != gt).sum() for pred, gt in masks]) / sum((pred | gt).sum() for pred, gt in masks)
    np.testing.assert_allclose(lead.by_image.sort_values("image")["lost_b"], lost)


@pytest.mark.parametrize("protocol", ["semantic", "medical", "surgical"])
def test_a_lead_on_label_maps_adds_up(label_maps, protocol):
    measures = ["dice", "macc", "accuracy", "masd"]
    result = explorer.evaluate(label_maps, protocol=protocol, measures=measures)
    for measure in measures:
        assert len(assert_adds_up(result, measure).by_kind) == 5


def test_refusals(maps, label_maps):
    result = explorer.evaluate(maps, measures=["mae"])
    with pytest.raises(InputError, match="no method 'bad'"):
        result.explain_lead("good", "bad")
    with pytest.raises(InputError, match="dataset is 'other'"):
        result.explain_lead("good", "poor", dataset="other")
    with pytest.raises(InputError, match="no loss maps"):
        explorer.evaluate(label_maps, protocol="surgical").explain_lead("good", "poor", "dice_sd")


@pytest.mark.parametrize("measure", ["s_measure", "max_f"])
def test_after_an_exclusion_the_lead_is_split_with_those_images_too(maps, measure):
    result = explorer.evaluate(maps, measures=measure, exclude=["01", "empty"])
    lead, whole = assert_adds_up(result, measure), assert_adds_up(explorer.evaluate(maps, measures=measure), measure)
    assert (len(lead.by_image), set(lead.by_image["excluded"]), set(lead.by_kind["excluded"])) == (3, {2}, {2})
    for column in ("lost_a", "lost_b", "lead"):
        np.testing.assert_array_equal(lead.by_kind[f"{column}_with_excluded"], whole.by_kind[column])
