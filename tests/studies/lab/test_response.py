import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import explorer
from explorer import InputError, metrics, synthetic
from explorer.figures.exhibits import exhibit_figure
from explorer.studies.lab.errors import BOTH, ERRORS, EXTRA, MISSED, spoilt, tuned
from explorer.studies.lab.exhibits import Panel, Plot
from explorer.studies.lab.response_findings import ErrorResponse
from explorer.synthetic.errors import Shape
from tests.support import blobs, save

GTS = [synthetic.blob(64, radius=radius) for radius in (0.12, 0.2, 0.3)]
BALL = ((np.indices((30, 30, 12)).T - [15, 15, 6]) ** 2 @ [1, 1, 9]).T <= 100


def respond(*arguments, **options):
    return explorer.error_response(*arguments, progress=False, **options)


def made(name, mask, severity, spacing=()):
    return spoilt(name, ERRORS[name], Shape(mask, spacing), severity, (0,))


def parts(mask):
    return ndimage.label(mask, np.ones((3,) * mask.ndim))[1]


def test_scores_are_those_of_the_plain_operations():
    rows = respond(GTS, ["dice", "s_measure"], "dilate,erode", severities=[3]).summary.query("severity == 3")
    for row in rows.itertuples():
        scores = [metrics.get_measure(row.measure)(getattr(synthetic, row.error)(gt, 3), gt) for gt in GTS]
        assert row.score == pytest.approx(np.mean(scores), abs=1e-12)
    assert len(rows) == 4


def test_each_error_does_what_its_name_says():
    two = synthetic.blob(64, radius=0.25, centre=(0.4, 0.4)) | (
        small := synthetic.blob(64, radius=0.05, centre=(0.85, 0.85))
    )
    assert not made("miss", two, 0.1)[small].any() and parts(made("miss", two, 0.1)) == 1
    assert parts(made("false_object", GTS[1], 0.1)) == 2
    holed = made("holes", GTS[2], 0.1)
    assert np.array_equal(ndimage.binary_fill_holes(holed), GTS[2]) and holed.sum() < GTS[2].sum()
    severed = made("cut", vessel := synthetic.vessel(), 1)
    assert parts(severed) > parts(vessel) and (vessel & ~severed).sum() < 12
    assert np.array_equal(made("simplify", box := np.pad(np.ones((9, 20), bool), 4), 2), box)
    moved = np.subtract(*map(ndimage.center_of_mass, (made("shift", GTS[0], 8), GTS[0])))
    assert np.hypot(*moved) == pytest.approx(8, abs=0.71)
    assert np.abs(Shape(GTS[2]).depth[made("jitter", GTS[2], 3) != GTS[2]]).max() <= 3
    assert made("shift", GTS[0], 500).sum() == 0


def test_lengths_in_a_volume_are_in_its_spacing():
    grown = made("dilate", BALL, 2, (1, 1, 3))
    assert np.array_equal(grown.any(axis=(0, 1)), BALL.any(axis=(0, 1))) and grown.sum() > BALL.sum()
    assert all(made(name, BALL, each.severities[3], (1, 1, 3)).shape == BALL.shape for name, each in ERRORS.items())


@pytest.mark.parametrize("mask", [blobs(0)[1], synthetic.digit(64), BALL], ids=["blobs", "digit", "ball"])
def test_tuned_errors_have_exactly_equal_counts(mask):
    count = round(0.1 * mask.sum())
    for name, error in ERRORS.items():
        if error.wrong:
            pred = tuned(name, error, Shape(mask), 0.1, (0,), None)
            expected = {MISSED: (count, 0), EXTRA: (0, count), BOTH: (count, count)}[error.wrong]
            assert ((mask & ~pred).sum(), (pred & ~mask).sum()) == expected, name


def test_equal_counts_are_shown_on_an_object_that_reaches_them():
    def drop_rows(gt, rows, rng):
        gt[gt.any(axis=1).nonzero()[0][-rows:]] = False
        return gt

    squares = [np.pad(np.ones((side, side), bool), 4) for side in (10, 40, 50)]
    severities = {"drop_rows": [1, 2]}
    study = explorer.error_response(squares, "dice", ["erode", drop_rows], severities=severities, progress=False)
    assert (study.examples[0].topic, study.examples[0].pairs[0].gt.sum()) == ("equal_counts", 100)
    assert any("2 objects left out at equal counts, as not all of erode, drop_rows" in n.text for n in study.notices)


def test_too_few_objects_are_not_read_as_no_preference():
    study = explorer.error_response(GTS[:3], "weighted_f", "erode,specks", progress=False)
    assert study.sentences()[-1].endswith("on too few objects for a test.")


def test_at_equal_counts_only_a_counting_measure_is_blind():
    gts = [synthetic.blob(48, radius=0.2 + step / 100) for step in range(10)]
    study = respond(
        gts, ["dice", "weighted_f"], "erode,specks,miss", severities={"erode": [1], "specks": [0.1], "miss": [0.1]}
    )
    spread = study.tables["equal_counts"].groupby("measure")["score"].agg(np.ptp)
    assert spread["dice"] < 1e-12 < 0.02 < spread["weighted_f"]
    assert "At equal pixel counts, Dice cannot tell the errors apart." in study.sentences()
    assert "still tells errors apart" in study.sentences("weighted_f")[-1]


def test_a_fixed_width_costs_small_objects_most():
    rows = respond(GTS, "dice", "erode", severities=[2]).tables["by_size"].query("severity == 2")
    assert rows.sort_values("score")["size"].tolist() == ["small", "medium", "large"]


def test_a_seed_fixes_the_result_whatever_else_is_chosen_and_however_many_threads():
    first = respond(GTS, "dice", "jitter", seed=3, jobs=1).summary
    again = respond(GTS, "dice", "specks,jitter", seed=3, jobs=3).summary.query("error == 'jitter'")
    assert (
        first["score"].tolist() == again["score"].tolist() != respond(GTS, "dice", "jitter").summary["score"].tolist()
    )


def test_each_class_of_a_volume_is_an_object_with_distances_in_mm():
    volume = BALL * np.where(np.arange(30) < 12, 1, 2)[:, None, None].astype(np.uint8)
    study = respond([volume], ["hd", "dice"], "dilate", severities=[4], protocol="medical", spacing=(1, 1, 3))
    trials = study.tables["trials"].query("measure == 'hd' and severity == 4")
    assert trials[["label", "unit", "score"]].to_numpy().tolist() == [["1", "mm", 4], ["2", "mm", 4]]
    with pytest.raises(InputError, match="blur needs greys"):
        respond([volume], errors="blur", protocol="medical")


def test_a_folder_of_gts_is_enough_and_a_bad_file_is_named(tmp_path):
    for index, gt in enumerate([*GTS, np.zeros((8, 8), bool)]):
        save(tmp_path / f"{index}.png", gt)
    (tmp_path / "bad.png").write_bytes(b"nothing")
    with pytest.warns(explorer.ExplorerWarning) as told:
        study = respond(tmp_path, "dice", "erode")
    assert study.failed and any("bad.png" in str(each.message) for each in told)
    assert study.summary.drop(columns=["dataset", "signature"]).equals(
        respond(GTS, "dice", "erode").summary.drop(columns=["dataset", "signature"])
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"errors": "melt"}, "no error named 'melt'"),
        ({"errors": [lambda gt, severity, rng: gt]}, "needs a name"),
        ({"errors": {"crop": lambda gt, severity, rng: gt[1:]}}, "Your error 'crop'"),
        ({"errors": "holes", "severities": [2]}, "severity of holes"),
        ({"errors": "holes", "severities": {"cut": [2]}}, "severities for cut"),
        ({"sample": 0}, "sample"),
        ({"protocol": "coco"}, "scores detections"),
        ({"measures": [{"broken": lambda pred, gt: 1 / 0}], "errors": "erode"}, "ZeroDivisionError"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        respond(GTS, **options)


def test_gts_without_objects_are_refused():
    with pytest.raises(InputError, match="no GT with both an object and a background"):
        respond([np.zeros((8, 8), bool)])


def test_a_spacing_that_only_the_errors_read_is_signed():
    plain, fine = (respond(GTS, "dice", "erode", severities=[1], spacing=each) for each in (None, (0.25, 0.25)))
    assert fine.summary["score"].min() < plain.summary["score"].min()
    assert fine.signature == f"{plain.signature}|spacing:0.25,0.25"
    assert not any("changes no score" in each.text for each in fine.notices)


def test_a_class_is_scored_without_the_background():
    labels = np.zeros((64, 64), np.uint8)
    labels[10:20, 10:20] = 2
    study = respond([labels], "dice", "erode", severities=[16], protocol="semantic")
    assert study.summary["score"].tolist() == [1, 0]


def test_scores_that_differ_by_rounding_get_a_readable_axis():
    points = pd.DataFrame({"series": "a", "x": ["erode", "holes"], "y": [0.947364, 0.947368]})
    panel = Panel("Dice", "", "Dice", points.assign(low=points["y"], high=points["y"]))
    figure = exhibit_figure(Plot("equal", "", "", "dots", [panel], {"a": "a"}), "")
    assert np.ptp(figure.axes[0].get_xlim()) > 0.01


def test_a_score_that_is_infinite_at_the_truth_is_not_called_undefined():
    def psnr(pred, gt):
        return -10 * np.log10(np.square(pred - gt).mean())

    assert "no finite score" in " ".join(respond(GTS, psnr, "erode").sentences())


def test_a_small_response_that_improves_is_not_called_steady():
    lost = {"erode": [0, 500], "holes": [0, 2], "specks": [0, -1]}
    rows = pd.DataFrame(
        [(error, each, each) for error in lost for each in lost[error]], columns=["error", "lost", "score"]
    )
    assert ErrorResponse._of_severity("HD95", rows) == ["HD95 at times improves with more specks."]
