import re
import shutil
import subprocess

import pandas as pd
import pytest

import explorer
from explorer import InputError
from tests.support import cli, cli_table, make_root

NAME = "<b>R&D_$1 {x}"
SMALL = {"errors": "erode,specks", "properties": "padding", "sample": 3, "wrong_gts": 3, "progress": False}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_root(tmp_path_factory.mktemp("card") / "set", 6, {NAME: 0.5, "poor": 0.55})


@pytest.fixture(scope="module")
def card(root):
    tests = ["mm2", "mm3", "mm4", {"backwards": lambda pred, gt, rng: (~gt, gt)}]
    return explorer.report_card(root, ["mae", "dice"], tests, **SMALL)


@pytest.fixture(scope="module")
def saved(card, tmp_path_factory):
    return card.save(tmp_path_factory.mktemp("out") / "my card.html")


def test_the_page_is_offline_escaped_and_opens_with_the_findings(card, saved):
    page = saved.read_text("utf-8")
    assert not re.search(r"<script|(src|href)=\"(?!data:|#)", page)
    assert NAME not in page and "&lt;b&gt;R&amp;D" in page
    assert page.index(card.sentences()[0]) < page.index("Is the lead real?")
    assert "Not run: MM1." in page and "only a large lead can be significant" in page


def test_the_folder_compiles_and_holds_the_counterexamples(card, saved, need):
    folder = saved.with_name("my card_files")
    assert (folder / "examples/properties-01-padding-mae.pdf").read_bytes().startswith(b"%PDF")
    assert pd.read_csv(folder / "data/meta-summary.csv")["value"].tolist() == pytest.approx(card.meta.summary["value"])
    need(shutil.which("pdflatex"), "pdflatex")
    for name in ("card.tex", "tables/properties.tex"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout[-1500:]


def test_a_test_that_no_measure_fails_is_not_passed_off_as_a_tie(card):
    failures = card.meta.summary.groupby("test")["failures"].sum()
    assert failures["mm3"] == 0 < failures["backwards"]
    assert card.sentences()[0].endswith(f"{(failures == 0).sum()} ties are in tests that no measure fails.")
    assert not any(text.startswith("In MM3") for text in card.sentences())
    assert list(card._contents.studies["meta"]._exhibit("paired", None).cells.index) == ["backwards, Dice"]


def test_the_card_defines_its_terms_and_its_tables_keep_their_labels(saved):
    for file in (saved, saved.with_name("my card_files") / "card.tex"):
        text = file.read_text("utf-8")
        assert "Each meets up to 3 wrong GTs" in text and "The object shrinks by a disc" in text
    assert "\\label{tab:meta-tests}" in (saved.with_name("my card_files") / "tables/meta-tests.tex").read_text("utf-8")


def test_every_exhibit_is_a_chart_too_and_examples_open_in_audit(card):
    import holoviews as hv

    for study in card.studies.values():
        for exhibit in study._exhibits(study._datasets[0]):
            assert hv.render(study.chart(exhibit.name), backend="bokeh") is not None
        assert study.kind == "agreement" or study.examples[0].audit().__panel__() is not None  # It has no twins here.
    with pytest.raises(InputError, match="Choose from: severity"):
        card.studies["response"].chart("nothing")


def test_a_lone_measure_gets_baselines_and_several_sets_are_kept_apart(root):
    def mine(pred, gt):
        return 1 - abs(pred - gt).mean()

    card = explorer.report_card({"one": root, "two": root}, mine, "noise", **SMALL)
    assert list(card.meta.measures) == ["mine", "s_measure", "weighted_f", "pixel_ap", "auc"]
    assert all(any(f" on {name}" in text for text in card.sentences()) for name in ("one", "two"))


def test_a_card_of_volumes(tmp_path):
    root = explorer.samples() / "volumes"
    data = {"preds": {name: root / "pred" / name / "case_0[12]*" for name in ("simulated-careful", "simulated-timid")}}
    options = SMALL | {"sample": 1, "errors": "erode", "protocol": "medical"}
    tests = ["mm2", {"backwards": lambda pred, gt, rng: (pred, gt)}]  # Its failures are cropped to be shown.
    card = explorer.report_card(root / "gt" / "case_0[12]*", ["nsd", "dice"], tests, **data, **options)
    assert card.meta.examples[0].pairs[1].scores == {"nsd": 1}
    page = card.save(tmp_path / "card.html", folder=False).read_text("utf-8")
    assert "Report card: NSD at 2 mm" in page and "This form for label maps is ours." in page
    assert [each.name for each in tmp_path.iterdir()] == ["card.html"]
    assert "NSD at 2 mm" in explorer.export(card.meta, tmp_path / "meta.md").read_text("utf-8")


def test_the_commands_give_what_python_does(card, root, tmp_path):
    table = cli_table(
        "study", "response", "--gt", root / "gt", "--measures", "mae,dice", "--errors", "erode,specks", "--sample", 3
    )
    assert table["score"].tolist() == pytest.approx(card.studies["response"].summary["score"].tolist())
    twins = cli_table("study", "agreement", root, "--measures", "mae,dice", "--show", "twins")
    assert len(twins) == len(card.studies["agreement"].tables["twins"]) > 0
    assert "MAE breaks padding" in cli("study", "properties", "--measures", "mae", "--properties", "padding").stdout
    assert cli("study", "cost", root, "--sample", 1, "-o", tmp_path / "cost.svg").exit_code == 0
    assert "milliseconds a pair" in (tmp_path / "cost.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["card", "-o", "card.pdf"], "End its name in .html"),
        (["card", "--errors", "melt"], "no error named"),
        (["study", "speed"], "no study named"),
        (["study", "cost", "--errors", "erode"], "--errors has no effect"),
    ],
)
def test_refusals(root, arguments, message):
    done = cli(*arguments, root)
    assert done.exit_code == 2 and message in done.stderr
