import re
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from explorer.lessons.course import LESSONS, screens_of
from tests.browser import served, slide, slow_link
from tests.support import save

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def url():
    with served() as address:
        yield address


def drag(page, start, end, on=".canvas:visible"):
    box = page.locator(on).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2 + start[0], box["y"] + box["height"] / 2 + start[1])
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + end[0], box["y"] + box["height"] / 2 + end[1], steps=4)


def test_every_screen_has_an_address_asks_first_and_fits_a_projector(page, url):
    page.set_viewport_size({"width": 1024, "height": 768})
    page.goto(f"{url}?page=learn&lesson=counts")
    for address, screen in screens_of(*LESSONS).items():
        expect(page.locator(".question")).to_have_text(screen.question)
        expect(page).to_have_url(re.compile(rf"\?page=learn&lesson={address}(&answers|$)"))
        if screen.choices:
            expect(page.locator(".score:visible")).to_have_count(0)
            page.keyboard.press("r")
        expect(page.locator(".takeaway:visible")).to_be_in_viewport(ratio=0.99)
        page.keyboard.press("ArrowRight")


def test_a_drag_and_an_answer_outlive_a_search_back_and_a_reload(page, url, tmp_path):
    gt = np.zeros((40, 40), np.uint8)
    gt[4:14, 4:14] = gt[26:36, 26:36] = 255
    faint = gt.copy()
    faint[5, 35] = 1
    for name, pixels in {"gt/a": gt, "gt/b": gt, "pred/mine/a": gt, "pred/mine/b": faint}.items():
        save(tmp_path / f"{name}.png", pixels)
    page.goto(f"{url}?page=learn&lesson=blind.2&data={tmp_path}")
    page.get_by_role("button", name="Dice").click()
    expect(page.get_by_text("You said “Dice”")).to_be_visible()
    drag(page, (60, -60), (-60, -60), ".plate")
    page.mouse.up()
    expect(page.get_by_text("You found where the claim turns.")).to_be_visible()
    page.get_by_role("button", name="In your data").click()
    expect(page.get_by_text("Such blocks score 0")).to_be_visible()
    expect(page.get_by_text("flat-block cliff: the").first).to_be_attached()  # Audit finds it too.
    page.go_back()
    expect(page.get_by_text("Such blocks score 0")).to_be_hidden()
    page.reload()
    expect(page.locator(".takeaway")).to_contain_text(re.compile("You said “Dice”.* top left"), use_inner_text=True)
    page.get_by_role("link", name="7 Size").click()
    page.get_by_role("button", name="Show me").click()
    page.get_by_role("button", name="In your data").click()
    expect(page.get_by_text("There is no example")).to_be_in_viewport()


def test_a_phone_shows_the_header_and_the_scores_while_painting(page, url):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{url}?page=learn&lesson=sandbox")
    expect(page.get_by_role("button", name="Light or dark")).to_be_in_viewport(ratio=1)
    page.locator(".canvas").evaluate("canvas => canvas.scrollIntoView({block: 'end'})")
    expect(page.locator(".tiles")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_scores_follow_a_stroke_and_a_challenge_checks_itself(page, url):
    page.goto(f"{url}?page=learn&lesson=sandbox")
    dice = page.locator(".tile:visible", has_text="Dice").locator("b")
    expect(dice).to_have_text("1.0000")
    drag(page, (-200, 150), (200, 150))
    expect(dice).not_to_have_text("1.0000")  # The button is still down.
    page.mouse.up()
    page.get_by_role("button", name="Undo").click()
    expect(dice).to_have_text("1.0000")
    page.locator(".start select").select_option(index=6)
    expect(page.get_by_text("Leave the GT as it is")).to_be_visible()
    slide(page.locator(".tall:visible"), 0.15, index=5)
    expect(page.get_by_text("✓ Solved")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("Download", exact=True).click()
    assert "gt/sandbox.png" in zipfile.ZipFile(download.value.path()).namelist()


def test_undo_never_overtakes_a_stroke_on_a_slow_link(page, url):
    stalled = slow_link(page)
    page.goto(f"{url}?page=learn&lesson=sandbox")
    dice = page.locator(".tile:visible", has_text="Dice").locator("b")
    expect(dice).to_have_text("1.0000")
    with stalled():
        drag(page, (-200, 150), (200, 150))
        page.mouse.up()
        page.get_by_role("button", name="Undo").click()
    page.wait_for_timeout(1000)  # Any part of the stroke that was held back would be painted by now.
    with page.expect_download() as download:
        page.get_by_text("Download", exact=True).click()
    files = zipfile.ZipFile(download.value.path())
    assert files.read("pred/painted/sandbox.png") == files.read("gt/sandbox.png")
