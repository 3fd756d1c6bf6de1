"""Flags, suspects, exclusions and the account of a lead, driven in a real browser."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import explorer
from tests.browser import served
from tests.support import blobs, make_root, save

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore::explorer.errors.ExplorerWarning")]
NOTE = "<img src=x onerror=window.ran=1> if bif"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_root(tmp_path_factory.mktemp("set"), 8, {"good": 0.2, "poor": 0.5})
    save(root / "gt/04.png", blobs(4)[1][:, ::-1])
    return root


@pytest.fixture(scope="module")
def url(root):
    with served(root) as address:
        yield address


def test_a_suspect_is_flagged_with_one_key_and_left_out(page, url, root):
    page.goto(url)
    button = page.locator(".review-button button")
    button.click()
    page.get_by_role("button", name="Find suspects").click()
    page.locator(".suspects tbody tr", has_text="Mirrored left to right").click()
    expect(page).to_have_url(re.compile("image=04"))
    page.keyboard.press("b")
    expect(button).to_contain_text("Bad GT")
    page.locator(".note input").press_sequentially(f"{NOTE}\n")
    expect(page.locator(".flags tbody tr")).to_contain_text(NOTE)
    for key in ("ArrowRight", "i", "ArrowRight", "f", "f"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("image=06"))
    expect(page.locator(".flags tbody tr")).to_have_count(2)

    page.locator(".only select").select_option(label="Only the flagged (2)")
    expect(page).to_have_url(re.compile("image=04.*only=flagged"))
    page.reload()
    expect(page.locator(".image option")).to_have_text(["04", "05"])
    expect(page.locator(".note input")).to_have_value(NOTE)
    with page.expect_download() as download:
        page.get_by_text("Export flags").click()
    exported = pd.read_csv(download.value.path(), dtype=str)
    assert exported[["image", "flag"]].to_numpy().tolist() == [["04", "bad GT"], ["05", "interesting"]]
    assert page.evaluate("window.ran") is None

    page.get_by_text("Benchmark without the 1 bad GT").click()
    scores = explorer.evaluate(root, exclude=exported).summary.iloc[0]
    leaderboard = page.locator(".leaderboard")
    for text in (f"{scores['s_measure']:.4f}", f"({scores['s_measure_with_excluded']:.4f})", "every method: 1 image"):
        expect(leaderboard).to_contain_text(text)


def test_a_list_is_left_out_and_a_lead_opens_its_images(page, url, root):
    page.goto(f"{url}?page=benchmark&exclude=01,99")
    expect(page.get_by_text("no image named 99")).to_be_visible()
    page.locator(".excluded input").fill("01, 02")
    page.keyboard.press("Enter")
    expect(page.locator(".leaderboard")).to_contain_text("every method: 2 images")
    expect(page.get_by_text("no image named 99")).to_have_count(0)
    for tab in ("Images", "Breakdowns", "Conventions", "Compare"):
        page.locator(f'nav a[data-key="{tab}"]').click()
        expect(page.locator("p:visible", has_text=re.compile("Excluded.*2 images")).first).to_be_visible()
    lead = explorer.evaluate(root, exclude="01,02").explain_lead("good", "poor")
    expect(page.get_by_text(f"leads poor by {lead.total:.4f} in S-measure")).to_be_visible()
    page.locator(".card.lead tr[data-key]").first.click()
    expect(page).to_have_url(re.compile(f"page=audit&image={lead.by_image['image'][0]}&method=good&versus=poor"))
