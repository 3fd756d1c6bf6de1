"""The lab's tabs of the Meta-measures page, driven in a real browser."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import explorer
from explorer.app.meta.page import Page
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.evaluation.inputs import open_inputs
from tests.app.test_meta import MARKUP, press, tab
from tests.browser import served
from tests.support import blobs, make_root, save


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name, exact=True).first.click()
    return Path(download.value.path())


@pytest.mark.browser
def test_the_studies_run_open_in_audit_and_download(page, tmp_path):
    root = make_root(tmp_path / "set", 5, {MARKUP: 0.5, "poor": 0.55})
    with served(root, "--measures", "mae,dice") as address:
        page.goto(f"{address}?page=meta")
        tab(page, "properties")
        press(page, "Run the study")
        expect(page.locator(".findings")).to_contain_text("MAE breaks padding")
        expected = explorer.check_properties("mae,dice", root, progress=False).summary
        assert pd.read_csv(downloaded(page, "Summary, CSV"))["violation"].tolist() == pytest.approx(
            expected["violation"]
        )
        page.locator('.pairs [data-key="open 0 1"]').click()
        expect(page.locator(".threshold")).to_be_attached()
        press(page, "‹ Examples")
        page.locator('.chip[data-key="flip"]').click()
        expect(page.get_by_text("The settings have changed")).to_be_visible()

        saved = shutil.copy(downloaded(page, "Save the study"), tmp_path / "properties.zip")
        page.reload()
        expect(page.locator(".findings")).to_contain_text("MAE breaks padding")
        assert explorer.load_study(saved).summary["violation"].tolist() == expected["violation"].tolist()

        tab(page, "card")
        press(page, "Make the card")
        expect(page.locator(".opening")).to_contain_text("paired tests, and has counterexamples to 2 of the 8")
        assert "Report card: MAE" in downloaded(page, "The whole card, HTML").read_text("utf-8")
        tab(page, "agreement")  # The card has filled it.
        expect(page.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
        assert downloaded(page, "PDF").read_bytes().startswith(b"%PDF")
        tab(page, "mm4")  # And the tests' tabs.
        expect(page.get_by_text("Is the lead real?")).to_be_visible()
        assert page.evaluate("window.ran") is None


def opened(root, query=""):
    datasets = tuple(open_inputs(root))
    workspace = Workspace(Start(datasets=datasets))
    workspace.restore(f"page=meta&{query}")
    return workspace, Page(workspace)


def test_results_are_found_again_only_by_their_tab_and_for_the_same_files(tmp_path):
    root = make_root(tmp_path / "set", 3)
    workspace, page = opened(root)
    page._design.seed = 4
    page._finished.stages = [study := explorer.meta_study(root, "mae", "mm2", progress=False)]
    page._keep()
    again = opened(root, workspace.query)[1]
    assert again._study is study and again._design.seed == 4
    assert opened(root)[1]._study is None
    save(root / "pred" / "good" / "00.png", blobs(9)[0])
    assert opened(root, workspace.query)[1]._study is None


def test_the_apps_exclusion_holds_for_the_studies_and_outdates_their_results(tmp_path):
    workspace, page = opened(make_root(tmp_path / "set", 3), "exclude=01")
    assert [case.name for case in page._lab.datasets[0].cases] == ["00", "02"]
    before = page._design.values(), page._lab.tab("cost")._settings()
    workspace.exclude = "02"
    assert page._lab.datasets[0].excluded == ["02"]
    assert page._design.values() != before[0] and page._lab.tab("cost")._settings() != before[1]


def test_a_saved_study_that_cannot_be_read_is_named_and_closed(tmp_path):
    workspace, page = opened(make_root(tmp_path / "set", 2))
    page.saved = str(tmp_path / "gone.zip")
    assert page.saved == "" and "gone.zip" in workspace.problem


@pytest.mark.browser
def test_a_saved_study_is_served_without_its_files(page, tmp_path):
    def darker(pred, gt, rng):
        return pred, pred / 2

    root = make_root(tmp_path / "set", 6)
    study = explorer.meta_study(root, ["mae", "auc"], ["mm2", darker], progress=False)
    study.save(tmp_path / "study.zip")
    shutil.rmtree(root)
    with served(tmp_path / "study.zip") as address:
        page.goto(address)
        expect(page.get_by_text("This is the saved study study.zip")).to_be_visible()
        tab(page, "darker")
        expect(page.get_by_text("Is the lead real?")).to_be_visible()
        expect(page.get_by_text("Counterexamples for")).to_be_visible()
        page.get_by_text("Back to the open data").click()
        expect(page.get_by_text("Which measure can you trust?")).to_be_visible()
