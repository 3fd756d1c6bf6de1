"""Dropping, the address and narrow screens, in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import explorer
from explorer.app.address import PAGES
from tests.app.data.driving import BrowserTab, make_volumes
from tests.browser import served
from tests.support import make_root

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with served(make_root(tmp_path_factory.mktemp("start") / "a_data_set_with_a_rather_long_name", 9)) as address:
        yield address


def press(page, key):
    page.locator(f'[data-key="{key}"]').first.click()


def test_from_a_faulty_drop_to_two_data_sets(page, url, tmp_path):
    root, tab, rows = make_root(tmp_path / "set", 3), BrowserTab(page), page.locator(".leaderboard tbody tr")
    lost = (root / "pred/poor/01.png").rename(tmp_path / "01.png")
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{url}?page=benchmark")
    tab.drop("gt", root / "gt")
    expect(page.get_by_text("Now drop its predictions")).to_be_visible()
    page.locator(".drop").last.scroll_into_view_if_needed()
    tab.drop("pred", root / "pred")
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("poor (pred/poor) has no prediction for 01")
    expect(alert).to_be_in_viewport()
    assert "--" not in alert.inner_text()
    page.set_viewport_size({"width": 1440, "height": 900})
    tab.press("Set Missing to skip")
    expect(page.get_by_text("1 image skipped")).to_be_visible()

    page.locator(".entry span", has_text="Predictions").click()
    tab.press("Add pred/poor")
    expect(page.locator(".drop:visible")).to_contain_text(["add to pred/poor"])
    expect(page.locator(".drop:visible")).to_have_count(1)
    page.locator(".drop:visible input").set_input_files(lost)
    shutil.copy(lost, root / "pred/poor/01.png")  # The browser may not have read it yet.
    expect(rows.last).to_contain_text(f"{explorer.evaluate(root, progress=False).summary['mae'][1]:.4f}")
    tab.press("Remove pred/poor")
    expect(rows).to_have_count(1)

    tab.drop("pred", make_volumes(tmp_path / "scans", (1, 1, 3)))
    expect(rows.first).to_contain_text("near")
    tab.apply(spacing="1,1,1")
    expect(page.get_by_text("header's spacing is overridden")).to_be_visible()
    page.reload()
    tab.press("Clear Spacing")
    expect(page.locator(".leaderboard .signature")).not_to_contain_text("spacing")
    tab.choose("Dropped files")
    expect(rows).to_contain_text(["good"])


def test_a_saved_result_is_pointed_at_its_files(page, url, tmp_path):
    saved = explorer.evaluate(make_root(tmp_path / "set", 3), progress=False).save(tmp_path / "result.zip")
    page.goto(f"{url}?page=benchmark&data={saved}")
    expect(page.locator(".leaderboard")).to_be_visible()
    moved = (tmp_path / "set").rename(tmp_path / "moved")
    press(page, "Images")
    page.locator(".new-place input").fill(str(moved))
    page.keyboard.press("Tab")
    page.get_by_role("button", name="Find the files").click()
    expect(page.locator(".gallery img")).to_have_count(3)
    (moved / "pred/good").with_name("newer").symlink_to(moved / "pred/good")
    page.get_by_role("button", name="Rescore").click()
    press(page, "Leaderboard")
    expect(page.locator(".leaderboard tbody tr")).to_have_count(3)


def test_benchmark_and_choose_keep_their_place(page, url):
    page.goto(f"{url}?page=benchmark")
    page.locator('.leaderboard [data-key="mae"]').click()
    expect(page).to_have_url(re.compile("measure=mae"))
    press(page, "Images")
    press(page, "sort max_f")
    expect(page).to_have_url(re.compile("sort=max_f"))
    page.get_by_placeholder("Filter by image").fill("poor")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Rows 1–9 of 9, rising")).to_be_visible()
    table = page.locator(".per-image").inner_text()

    press(page, "choose")
    press(page, "category=semantic")  # It overrules what was measured.
    press(page, "errors=misses")
    expect(page).to_have_url(re.compile("errors:misses"))
    advice = page.locator(".methods").text_content()
    press(page, "Measure reference")
    page.get_by_placeholder("Search all measures").click()
    page.keyboard.type("brier")
    expect(page).to_have_url(re.compile("search=brier"))

    page.reload()
    expect(page.get_by_placeholder("Search all measures")).to_have_value("brier")
    expect(page.locator(".reference tbody code").first).to_have_text("brier")
    page.go_back()
    expect(page.locator(".methods")).to_have_text(advice)
    page.go_back()
    expect(page.get_by_text("by MAE; click one")).to_be_visible()
    expect(page.get_by_placeholder("Filter by image")).to_have_value("poor")
    assert page.locator(".per-image").inner_text() == table
    page.go_back()
    expect(page.locator(".leaderboard")).to_be_visible()


_WIDEST = """() => {
  const all = (root) => [...root?.querySelectorAll("*") ?? []].flatMap((each) => [each, ...all(each.shadowRoot)])
  const {scrollWidth, clientWidth} = document.documentElement
  const beyond = (each) => each.getBoundingClientRect().right > clientWidth + 1 && !each.closest(".scroll *")
  if (scrollWidth <= clientWidth) return []
  return [scrollWidth, ...all(document).filter(beyond).slice(0, 5).map((each) => each.className)]
}"""


def test_no_page_scrolls_sideways_on_a_phone(page, url):
    too_wide = {}

    def look(name):
        # The page is still once its height has been the same for a while, and nothing is being prepared.
        page.wait_for_function(
            """() => {
              const now = [document.documentElement.scrollHeight, location.search].join()
              if (window.last !== now) [window.last, window.since] = [now, performance.now()]
              return performance.now() - since > 400
            }"""
        )
        expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
        too_wide[name] = page.evaluate(_WIDEST)

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(url)
    for name in PAGES:
        press(page, name)
        expect(page.locator(f'header [data-key="{name}"]')).to_have_attribute("aria-current", "page")
        if first := {"benchmark": "Leaderboard", "choose": "Advice", "meta": "overview"}.get(name):
            expect(page.locator(f'nav.steps [data-key="{first}"]')).to_be_visible()
        if name == "learn":  # Until it is built, the last page's tabs are still there.
            expect(page.locator("nav.lessons")).to_be_visible()
        look(name)
        steps = page.locator("nav.steps:visible").first.locator("a")
        for index in range(1, steps.count()):
            steps.nth(index).click()
            expect(steps.nth(index)).to_have_attribute("aria-current", "page")
            if name == "benchmark":
                expect(page.locator(".card:visible h2, .card:visible .lead").first).to_be_visible()
            look(f"{name}, {steps.nth(index).inner_text()}")
    BrowserTab(page).drawer()
    look("data")
    assert len(too_wide) > 20
    assert {name: found for name, found in too_wide.items() if found} == {}
