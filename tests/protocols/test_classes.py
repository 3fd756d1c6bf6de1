"""Image-level classification from tables, end to end."""

import random

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import explorer
from explorer import InputError
from explorer.metrics.catalogue import measures
from explorer.metrics.classes import calibration, classification
from explorer.metrics.classes.predictions import Predictions
from explorer.synthetic.samples import classes as sample
from tests.support import cli, cli_table

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
ALL = [entry.name for entry in measures("classes")]
GT = "image,label\na,cat\nb,dog\nc,dog\nd,cat\n"


def scored(folder, pred, gt=GT, **options):
    for name, text in (("gt.csv", gt), ("m.csv", pred)):
        (folder / name).write_text(text, encoding="utf-8")
    return explorer.evaluate(folder / "gt.csv", folder / "m.csv", "classification", **options)


def generated(folder, count, size=150, **options):
    draw = np.random.default_rng(count)
    true = draw.integers(count, size=size)
    tenths = np.array([draw.multinomial(10, (1 + 2 * (np.arange(count) == each)) / (count + 2)) for each in true])
    table = pd.DataFrame(tenths / 10, columns=[f"p_{k}" for k in range(count)]).assign(label=true)
    table.to_csv(folder / "both.csv", index=False)
    return true, tenths / 10, explorer.evaluate(folder / "both.csv", folder / "both.csv", "classification", **options)


@pytest.mark.parametrize(("count", "costs"), [(2, [[0, 1], [5, 0]]), (3, None), (4, "quadratic")])
def test_every_measure_equals_its_function_under_any_weights(tmp_path, count, costs):
    true, scores, result = generated(tmp_path, count, measures=ALL, costs=costs, beta=2)
    (run,) = result._runs
    table = np.subtract(*np.indices((count, count))) ** 2 if costs == "quadratic" else costs
    functions = vars(classification) | vars(calibration) | {"normalised_cost": classification.expected_cost}
    for name, peer in {"accuracy": sk.accuracy_score, "mcc": sk.matthews_corrcoef}.items():
        functions[name] = lambda cases, peer=peer: peer(cases.true, cases.predicted, sample_weight=cases.weights)
    options = {
        "expected_cost": {"costs": table},
        "normalised_cost": {"costs": table, "normalised": True},
        "weighted_kappa": {"costs": table},
        "class_f_beta": {"beta_squared": 4},
    }
    weights = np.vstack([np.ones(len(true)), np.random.default_rng(0).poisson(1, (3, len(true)))])
    cases = [Predictions.from_scores(scores, true, weights=row) for row in weights]
    for entry in run.entries:
        expected = [functions[entry.name](each, **options.get(entry.name, {})) for each in cases]
        if entry.name == "nll":
            expected = [sk.log_loss(true, scores, sample_weight=row) for row in weights]
        assert run.average(entry).resampled(weights) == pytest.approx(expected, abs=1e-12, nan_ok=True), entry.name
        assert run.scores[entry.name] == pytest.approx(expected[0], abs=1e-12), entry.name
    expected = [sk.roc_auc_score(true == k, scores[:, k]) for k in range(count)]
    assert result.per_class["auroc"].tolist() == pytest.approx(expected)
    direct = explorer.score(scores, true, "classification", measures=ALL, costs=costs, beta=2)
    assert (direct, direct.signature) == (pytest.approx(run.scores), run.protocol.signature)


def test_curves_are_those_of_scikit_learn(tmp_path):
    true, scores, result = generated(tmp_path, 2)
    curves = result.curves()
    fpr, tpr, _ = sk.roc_curve(true, scores[:, 1], drop_intermediate=False)
    assert curves[["fpr", "recall"]].dropna().to_numpy()[::-1] == pytest.approx(np.column_stack([fpr, tpr]))
    bins = curves.dropna(subset="observed").set_index("threshold")
    assert bins["observed"][0.8] == pytest.approx((scores.argmax(axis=1) == true)[scores.max(axis=1) == 0.8].mean())


def test_the_kernel_error_of_a_long_table_estimates_the_exact_one(tmp_path):
    true, scores, result = generated(tmp_path, 3, 4500, measures="kce")
    assert result.summary["kce"][0] == pytest.approx(calibration.kce(scores, true), rel=0.15)


@pytest.mark.parametrize(
    ("pred", "options", "sensitivity", "auroc"),
    [
        ("image,p_cat,p_dog\nd,.4,.6\nc,.6,.4\nb,.1,.9\na,.8,.2\n", {}, 0.5, 0.75),
        ("Run 3\n\nFile;Cat;DOG\nd.png;0,4;0,6\nc.png;0,6;0,4\nB.png;10%;90%\na.png;0,8;0,2\n", {}, 0.5, 0.75),
        ("image,p_dog\na,.2\nb,.9\nc,.4\nd,.6\n", {"threshold": 0.3}, 1, 0.75),
        ("image,p_cat\na,.8\nb,.1\nc,.6\nd,.7\n", {}, 1, 1),
        ("image,score\na,.8\nb,.1\nc,.6\nd,.7\n", {"positive": "Cat"}, 1, 1),
        ("image,label,p_dog\na,cat,.2\nb,dog,.9\nc,dog,.4\nd,cat,.6\n", {}, 0.5, 0.75),
        ("image,label\na,cat\nb,Dog\nc,cat\nd,cat\n", {}, 0.5, np.nan),
        ("image,predicted\na,cat\nb,dog\nd,cat\n", {"missing": "skip"}, 1, np.nan),
    ],
)
def test_tables_as_people_write_them(tmp_path, pred, options, sensitivity, auroc):
    result = scored(tmp_path, pred, **options)
    assert result.summary[["class_sensitivity", "auroc"]].iloc[0].tolist() == pytest.approx(
        [sensitivity, auroc], nan_ok=True
    )
    assert ("no probability" in str(result.notices)) == np.isnan(auroc)
    assert "|positive:" in result.signatures[0]
    again = explorer.evaluate(tmp_path / "gt.csv", tmp_path / "m.csv", result.signatures[0])
    assert again.summary.equals(result.summary)


@pytest.mark.parametrize(
    ("pred", "options", "message"),
    [
        ("image,score\na,.8\nb,.1\nc,.6\nd,.7\n", {}, "probability of cat or of dog"),
        ("image,pred,score\na,cat,.8\nb,dog,.9\nc,dog,.6\nd,cat,.7\n", {"positive": "dog"}, "predicted class's"),
        ("image,label,score\na,cat,.8\nb,dog,.9\nc,dog,.6\nd,cat,.7\n", {"positive": "dog"}, "predicted class's"),
        ("image,p_cat,p_dog\na,.5,.9\n", {}, "line 2.*sum to 1.4"),
        ("image,p_dog\na,2.5\n", {}, "line 2.*softmax"),
        ("image,p_dog\na,nan\n", {}, "line 2.*not a probability"),
        ("image,p_0,p_1\na,.5,.5\n", {}, "none of the GT's classes"),
        ("image,predicted\na,0\nb,1\nc,1\nd,0\n", {}, "Spell the classes alike"),
        ("image,predicted\na,0.7\n", {}, "no class"),
        ("image,predicted\na,cat\na,dog\n", {}, "line 3.*second row"),
        ("image,predicted\na,cat\n", {}, "no prediction for b, c, d.*--missing skip"),
        ("image,predicted\nx,cat\n", {}, "no image matches"),
        ("image,notes\na,cat\n", {}, "no predictions"),
        (GT, {"costs": "0,1,1/1,0,1/1,1,0"}, "costs has 3 rows"),
        (GT, {"positive": "bird"}, "names one of two"),
        (GT, {"classes": "cat,bird"}, "dog, which --classes does not list"),
        (GT, {"missing": "empty"}, "no empty answer"),
    ],
)
def test_refusals(tmp_path, pred, options, message):
    with pytest.raises(InputError, match=message):
        scored(tmp_path, pred, **options)


CAT, PETS = np.array([0.9, 0.1, 0.8, 0.2]), ["cat", "dog", "cat", "dog"]


@pytest.mark.parametrize(
    ("pred", "options"),
    [
        (1 - CAT, {}),
        (CAT, {"positive": "cat"}),
        (CAT, {"classes": ["dog", "cat"]}),
        (np.column_stack([CAT, 1 - CAT]), {"positive": "cat"}),
        (np.column_stack([1 - CAT, CAT]), {"classes": ["dog", "cat"], "positive": "dog"}),
        (np.column_stack([1 - CAT, 0 * CAT, CAT]), {"classes": ["dog", "emu", "cat"]}),
        (pd.DataFrame({"dog": 1 - CAT, "cat": CAT}), {}),
        (pd.DataFrame({"p_dog": 1 - CAT, "p_cat": CAT}), {"positive": "cat"}),
    ],
)
def test_an_arrays_probabilities_go_to_the_classes_that_they_name(pred, options):
    found = explorer.score(pred, PETS, "classification", measures="accuracy,auroc,brier", **options)
    assert found == pytest.approx({"accuracy": 1, "auroc": 1, "brier": 0.05})
    assert explorer.score(pred, PETS, found.signature) == found


def test_grades_keep_their_distance_or_their_order_is_stated(tmp_path):
    pred, gt, asked = [0, 1, 4, 4], [0, 1, 1, 4], {"measures": "weighted_kappa", "costs": "quadratic"}
    found = explorer.score(pred, gt, "classification", classes=range(5), **asked)["weighted_kappa"]
    assert found == pytest.approx(sk.cohen_kappa_score(pred, gt, labels=range(5), weights="quadratic"))
    assert explorer.score([0.9, 0.1], [0, 1], "classification", positive=0)["auroc"] == 1
    for grades, warns in (("none mild severe", True), ("0 1 4", True), ("1 2 3", False)):
        table = "image,label\n" + "".join(f"{index},{grade}\n" for index, grade in enumerate(grades.split()))
        assert ("in the order" in str(scored(tmp_path, table, table, **asked).notices)) == warns
        assert "in the order" not in str(scored(tmp_path, table, table, classes=grades.split(), **asked).notices)


@pytest.mark.parametrize("pred", ["image,p_-1\na,.8\nb,.1\n", "image,-1,1\na,.8,.2\nb,.1,.9\n"])
def test_a_negative_class_keeps_its_sign(tmp_path, pred):
    assert scored(tmp_path, pred, "image,label\na,-1\nb,1\n").summary["auroc"][0] == 1


def test_damaged_tables_are_read_or_refused(tmp_path):
    draw, read = random.Random(0), 0
    pieces = [*',;\n"-.01 %\0', "nan", "p_", "cat", "label", "score", "1e999", "²", "٣", ""]
    for _ in range(400):
        texts = ["image,predicted,p_cat,p_dog\na,cat,.8,.2\nb,dog,.1,.9\nc,cat,.6,.4\nd,dog,.4,.6\n", GT]
        for side in draw.choices(range(2), k=draw.randint(1, 2)):
            at = draw.randrange(len(texts[side]))
            texts[side] = texts[side][:at] + draw.choice(pieces) + texts[side][at + draw.randrange(5) :]
        try:
            read += len(scored(tmp_path, *texts, missing="skip", measures=ALL).per_class) > 0
        except InputError:
            continue
    assert 20 < read < 380


def test_the_samples_through_every_command(tmp_path):
    root, saved = (explorer.samples("classes"), "--protocol", "classification"), tmp_path / "saved.zip"
    summary = cli_table("score", *root, "--save", saved).set_index("method")
    truth = pd.read_csv(root[0] / "gt/labels.csv")["label"]
    called = pd.read_csv(root[0] / "pred/logistic.csv", index_col=0).idxmax(axis=1).str[2:]
    assert summary["mcc"]["logistic"] == pytest.approx(sk.matthews_corrcoef(truth, called))
    assert cli_table("score", saved).set_index("method").equals(summary)
    assert set(cli_table("check", *root)["status"]) == {"ok"}
    assert cli_table("score", *root, "--per-image").groupby("method")["brier"].mean().tolist() == pytest.approx(
        summary["brier"].tolist()
    )
    assert len(cli_table("score", *root, "--per-class")) == 9
    assert len(cli_table("score", *root, "--by", "group")) == 90
    assert set(cli_table("score", *root, "--by", "size")["size"]) == {"unknown"}
    pairs = cli_table("compare", *root, "--measure", "auroc")
    assert ((pairs["low"] < pairs["difference"]) & (pairs["difference"] < pairs["high"])).all()
    assert cli("report", saved, "-o", tmp_path / "report.html").exit_code == 0
    assert "Share right" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_generator_rebuilds_the_samples(tmp_path):
    sample.write(tmp_path)
    ours, shipped = (
        explorer.evaluate(root, protocol="classification") for root in (tmp_path, explorer.samples("classes"))
    )
    assert ours.summary["brier"].tolist() == pytest.approx(shipped.summary["brier"].tolist(), abs=1e-3)


def test_mcc_is_undefined_when_one_class_is_always_predicted():
    assert np.isnan(explorer.score([1, 1, 1], [0, 1, 1], "classification", measures="mcc")["mcc"])
