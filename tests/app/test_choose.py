"""The Choose page and a classifier's pages, driven in a real browser."""

import json

import pytest
from playwright.sync_api import expect

import explorer
from tests.browser import model, served

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def url():
    with served(explorer.samples("classes"), "--protocol", "classification") as address:
        yield address


def press(page, key):
    page.locator(f'[data-key="{key}"]').first.click()


@pytest.mark.filterwarnings("ignore:The costs take the classes")
def test_from_a_question_to_a_leaderboard(page, url, tmp_path):
    page.goto(f"{url}?page=choose")
    expect(page.get_by_text("90 images lie in 30 groups.")).to_be_visible()
    expect(page.get_by_text("in order, are blight, healthy, rust.")).to_be_visible()
    press(page, "unequal=yes")
    costs = page.locator(".costs input")
    costs.fill("dear")
    costs.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("costs is 'dear'")
    costs.fill("0,5,1/1,0,1/1,5,0")
    costs.press("Enter")
    expect(page.locator(".methods")).to_contain_text("costs of 0,5,1/1,0,1/1,5,0")
    with page.expect_download() as download:
        page.get_by_text("Save protocol").click()
    download.value.save_as(tmp_path / "pool.json")
    expected = explorer.evaluate(explorer.samples("classes"), protocol=tmp_path / "pool.json").summary["expected_cost"]
    page.get_by_role("button", name="Run this pool").click()
    expect(page.locator(".leaderboard tbody tr").first).to_contain_text(f"{expected.min():.4f}")
    for tab, text in {
        "Compare": "Every pair",
        "Classes": "blight",
        "Breakdowns": "plant30",
        "Export": "toprule",
    }.items():
        press(page, tab)
        expect(page.get_by_text(text).last).to_be_visible()

    press(page, "choose")
    page.get_by_role("button", name="Without data").click()
    content = json.dumps({"version": 1, "answers": {"tubular": "yes"}}).encode()
    page.locator("input[accept='.json']").set_input_files(
        {"name": "a.json", "mimeType": "text/json", "buffer": content}
    )
    expect(page.locator(".methods:visible")).to_contain_text("(clDice; Shit et al.")
    press(page, "Measure reference")
    page.get_by_placeholder("Search all measures").click()  # Typing alone would not wait for it to be shown.
    page.keyboard.type("brier")
    expect(page.locator(".reference tbody code").first).to_have_text("brier")


def test_a_confusion_leads_to_its_images(page, url):
    page.goto(url)
    expect(page.locator(".header-errors h2")).to_contain_text("8 images")
    assert sum(model(page, "reliability", "[...m.renderers[0].data_source.data.count]")) == 90
    press(page, "2,1")
    expect(page.locator(".header-errors h2")).to_contain_text("rust predicted as healthy")
    page.locator(".errors figure").first.click()
    expect(page.get_by_text("logistic says healthy: wrong")).to_be_visible()
