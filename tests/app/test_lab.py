"""The lab's tabs of the Meta-measures page, driven in a real browser."""

from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import explorer
from tests.app.test_meta import MARKUP, press, tab
from tests.browser import served
from tests.support import make_root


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

        tab(page, "card")
        press(page, "Make the card")
        expect(page.locator(".opening")).to_contain_text("paired tests, and has counterexamples to 2 of the 8")
        assert "Report card: MAE" in downloaded(page, "The whole card, HTML").read_text("utf-8")
        tab(page, "agreement")  # The card has filled it.
        expect(page.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
        assert downloaded(page, "PDF").read_bytes().startswith(b"%PDF")
        assert page.evaluate("window.ran") is None
