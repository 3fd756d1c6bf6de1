"""The Meta-measures page, driven in a real browser. The votes here are a script's, made to exercise the page."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import explorer
from explorer.app.meta.counterexamples import audited, gallery
from explorer.app.meta.page import Page
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.evaluation.running.workers import Workers
from explorer.studies.meta.study import run_study
from explorer.studies.meta.votes import read_votes
from tests.browser import model, new_page, served
from tests.support import blobs, make_root, save

MARKUP = "<img src=x onerror=window.ran=1>$$x"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_root(tmp_path_factory.mktemp("set"), 8, {MARKUP: 1.5, "fair": 1.8, "poor": 9})
    for index in range(8):
        pred, gt = blobs(index, noise=1.5)
        save(root / "pred" / "fair" / f"{index:02d}.png", np.roll(pred, 2, axis=1) // 2 + gt * np.uint8(9))
        speckle = np.random.default_rng(index).integers(0, 120, (*gt.shape, 3))
        save(root / "images" / f"{index:02d}.png", (speckle + gt[..., None] * [70, 30, 0]).astype(np.uint8))
    return root


@pytest.fixture(scope="module")
def url(root):
    with served(root) as address:
        yield f"{address}?page=meta"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tab(page, name):
    page.locator(f'nav a[data-key="{name}"]').click()


def fill(page, label, value):
    page.get_by_label(label, exact=True).fill(value)
    page.keyboard.press("Tab")


def test_a_setting_changed_during_a_run_is_noticed_until_it_is_put_back(monkeypatch):
    workspace = Workspace(Start())
    workspace.open({})
    page, finishes = Page(workspace), []
    page._design.param.update(tests=("mm2",), measures=("mae",))
    monkeypatch.setattr(page._running, "start", lambda _, work, done: finishes.append(lambda: done(work(Workers()))))
    page._run()
    page._design.size = 0.4
    finishes[0]()
    assert "settings have changed" in page._problem.html
    page._design.size = 0.25
    assert page._problem.html == ""


@pytest.mark.browser
def test_a_study_its_counterexamples_and_their_audit(page, url, root, tmp_path):
    study = explorer.meta_study(root, ["s_measure", "weighted_f", "pixel_ap", "auc", "mae"], good_fraction=1)
    page.goto(url)
    expect(page.get_by_text("SOD (paper)")).to_be_visible()
    press(page, "Settings")
    press(page, "More…")
    expect(page.get_by_role("button", name="Precision", exact=True)).to_be_visible()
    press(page, "MAE")
    fill(page, "Fraction", "7")
    press(page, "Run the tests")
    expect(page.get_by_role("alert")).to_contain_text("good_fraction is 7")
    fill(page, "Fraction", "1")
    press(page, "Run the tests")
    expect(page.get_by_text(study.signature)).to_be_visible()
    for test in study.tests:
        charted = model(page, test, "Array.from(m.renderers[0].data_source.data.right)")
        assert charted == pytest.approx(study.table()[test].tolist())

    tab(page, "export")
    with page.expect_download() as download:
        page.get_by_text("Intervals and counts, CSV").click()
    download.value.save_as(tmp_path / "summary.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "summary.csv"), study.summary)

    worst = study.counterexamples("mm3", "mae").iloc[0]
    tab(page, "mm3")
    page.locator('tr[data-key="mae"]').click()
    expect(page.get_by_text("Counterexamples for MAE")).to_be_visible()
    expect(page.get_by_text("Does the verdict depend")).to_be_visible()
    varied = study.sensitivity("mm3").query("measure == 'mae'")["value"].tolist()
    assert model(page, "sensitivity", "[...m.renderers.at(-1).data_source.data.value]") == pytest.approx(varied)
    page.locator(".trials figure").first.click()
    expect(page.locator(".tile", has_text="MAE").locator("b")).to_have_text(f"{worst['rival']:.4f}")
    assert page.evaluate("window.ran") is None
    press(page, "Open the image in Audit")
    expect(page).to_have_url(re.compile(f"page=audit&image={worst['image']}"))


@pytest.mark.parametrize("test", ["mm1", "mm2", "mm4"])
def test_a_trial_is_drawn_and_audited_with_the_scores_that_it_had(root, tmp_path, test):
    root = shutil.copytree(root, tmp_path / "set")
    for index in range(8):
        save(root / "gt" / f"{index:02d}.png", np.where(np.arange(56) < 9, 7, blobs(index)[1]).astype(np.uint8))
    study = explorer.meta_study(root, ["mae"], [test], foreground=1, ignore=7, generic="disc", progress=False)
    rows = study.counterexamples(test, count=1)
    row, drawn = rows.iloc[0], gallery(study, rows, Workers())
    assert "<img src=x" not in drawn
    scores = study.evidence(row).scores
    assert all(f"<b>{score:.3f}</b>" in drawn for score in scores["score"])
    shown = "".join(getattr(each, "html", "") for each in audited(study, row, Workspace(Start()), print)[1].select())
    assert all(f">{score:.4f}<" in shown for score in scores["score"][scores["truth"] == scores["truth"].iloc[-1]])


@pytest.mark.browser
def test_two_people_vote_blind_and_one_resumes(page, browser, url):
    def begin(page, name):
        page.goto(url)
        tab(page, "mm5")
        page.get_by_label("Against").select_option(label="AUC")
        fill(page, "Your name or initials", name)
        press(page, "Start voting")

    def vote(page, number, answer):
        expect(page.locator(".ballot")).to_contain_text(f"Pair {number} of")
        assert not re.search(r"fair|poor|onerror|S-measure|AUC", page.locator(".ballot .pictures").inner_html())
        page.wait_for_timeout(350)  # Any sooner counts as a double click.
        press(page, answer)

    other = new_page(browser)
    begin(page, MARKUP)
    begin(other, "second")
    vote(page, 1, "The left one")
    vote(other, 1, "Can’t tell")
    expect(other.locator(".ballot")).to_contain_text("Pair 2 of")
    other.context.close()
    expect(page.locator(".ballot")).to_contain_text("Pair 2 of")
    begin(page, MARKUP)
    total = int(re.search(r"of (\d+)", page.locator(".ballot .hint").inner_text())[1])
    for number in range(2, total + 1):
        vote(page, number, "The left one")
    expect(page.get_by_text(f"Thank you, {MARKUP}.")).to_be_visible()
    votes = read_votes(Path(os.environ["EXPLORER_DATA_DIR"], "votes.csv"))
    own = votes[votes["voter"] == MARKUP]
    assert (len(votes), own["image"].nunique(), set(own["left"])) == (total + 1, total, {"a", "b"})
    assert own["choice"].equals(own["left"])
    share = (100 * (own["choice"] == "a").mean() + 50) / 2
    expect(page.locator("tr", has_text="against AUC")).to_contain_text(f"{share:.1f}%")
    assert page.evaluate("window.ran") is None


@pytest.mark.browser
def test_a_long_study_can_be_cancelled(page, url, tmp_path):
    for source, target in (("gt", "gt"), ("pred/boundary-prior", "pred/a")):
        (tmp_path / target).mkdir(parents=True)
        for copy in range(2000):
            (tmp_path / target / f"{copy}.png").symlink_to(explorer.samples() / source / "01_horses.png")
    page.goto(f"{url}&data={tmp_path}")
    press(page, "Run the tests")
    expect(page.get_by_role("status").filter(has_text="Running")).to_contain_text(re.compile(r"about \d+ \w+ left"))
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Run again")).to_be_visible()


def test_the_design_follows_the_kind_of_data_and_a_trial_of_labels_opens_in_audit():
    workspace = Workspace(Start())
    workspace.open({})
    page = Page(workspace)
    workspace.open({"data": ["samples:labels"]}, explorer.get_protocol("semantic", measures="miou,boundary_f"))
    assert (page._design.measures, page._design.generic) == (("miou", "boundary_f"), "mean-gt")
    settings = replace(page._design.settings(workspace), tests=("mm3",), wrong_gts=1)
    study = run_study(workspace.datasets, workspace.protocol, settings, Workers())
    row = study.trials.iloc[0]
    shown = [getattr(each, "html", "") for each in audited(study, row, workspace, print)[1].select()]
    assert any(f"{row['rival']:.4f}" in each for each in shown)


def test_other_kinds_of_data_get_an_empty_state():
    workspace = Workspace(Start())
    workspace.open({}, page="meta")
    workspace.protocol = explorer.get_protocol("coco")
    shown = [getattr(each, "html", "") for each in Page(workspace).layout.select() if each.visible]
    assert any("need grey maps, masks, label maps or volumes" in each for each in shown)
