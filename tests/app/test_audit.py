"""The Audit page, driven in a real browser."""

import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import explorer
from tests.browser import model, served, slow_link, until
from tests.support import blobs, make_root, save

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")]
MARKUP = "<img src=x onerror=window.ran=1>"
SAMPLES = explorer.samples()


@pytest.fixture(scope="module")
def url():
    with served() as address:
        yield address


def sample_score(method, image, name="s_measure", **options):
    return explorer.score(SAMPLES / f"pred/{method}/{image}.png", SAMPLES / f"gt/{image}.png", **options)[name]


def first_tile(page):
    return page.locator(".tile b").first


def view(page, name):
    return model(
        page, name, "[m.y_range.end, m.y_range.start, m.x_range.start, m.x_range.end, m.inner_height, m.inner_width]"
    )


def test_stepping_by_keyboard_and_the_address(page, url):
    page.goto(url)
    expect(first_tile(page)).to_have_text(f"{sample_score('boundary-prior', '01_horses'):.4f}")
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("image=02_balloons"))
    page.keyboard.press("Shift+ArrowRight")
    expected = f"{sample_score('frequency-tuned', '02_balloons'):.4f}"
    expect(first_tile(page)).to_have_text(expected)
    expect(page).to_have_url(re.compile("method=frequency-tuned"))
    page.locator(".versus select").select_option("beside simulated-soft")
    expect(page).to_have_url(re.compile("versus=simulated-soft"))
    page.reload()
    expect(first_tile(page)).to_have_text(expected)
    expect(page.locator(".why table")).to_have_count(2)


def test_a_choice_that_went_while_it_was_on_its_way_is_dropped(page, tmp_path):
    stalled = slow_link(page)
    with (tmp_path / "log").open("w") as log, served(stderr=log) as url:
        page.goto(url)
        expect(first_tile(page)).to_be_visible()
        with stalled():
            page.locator(".next-method button").click()
            page.locator(".versus select").select_option("beside frequency-tuned")
        expect(first_tile(page)).to_have_text(f"{sample_score('frequency-tuned', '01_horses'):.4f}")
        page.locator(".next-image button").click()
        expect(page).to_have_url(re.compile("image=02_balloons"))
        expect(page.locator(".versus option:checked")).to_have_text("Side by side…")
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_the_image_can_change_before_its_panels_have_a_size(page, url):
    def go(query):
        page.evaluate(f"history.pushState(null, '', '?{query}'); dispatchEvent(new Event('popstate'))")

    stalled = slow_link(page)
    page.goto(f"{url}?page=learn&lesson=size")
    expect(page.locator(".question")).to_be_visible()
    with stalled():
        for query in ("image=01_horses", "image=02_balloons", "page=learn&lesson=ridge"):
            go(query)
        page.wait_for_function("held.some(({data}) => String(data).includes('lesson=ridge'))")
    expect(page.get_by_role("button", name="Every field too small")).to_be_visible()
    go("image=02_balloons")
    until(page, "outcome", "m.x_range.start <= 0 && m.x_range.end >= 384")


def test_threshold_hover_breakdown_and_structure(page, url):
    page.goto(url)
    counts = page.locator(".legend", has_text="Dice").first
    expect(counts).to_contain_text(f"Dice {sample_score('boundary-prior', '01_horses', 'dice', measures='dice'):.3f}")
    for label, name in (("Adaptive", "adaptive_f"), ("Best F", "max_f")):
        page.get_by_role("button", name=label, exact=True).click()
        expect(counts).to_contain_text(f"F {sample_score('boundary-prior', '01_horses', name):.3f}")
    before, palette = counts.inner_text(), "m.renderers[0].glyph.color_mapper.palette.join()"
    colours = model(page, "outcome", palette)
    page.locator(".threshold .noUi-handle").hover()
    page.mouse.down()
    track = page.locator(".threshold").bounding_box()
    page.mouse.move(track["x"] + 40, track["y"] + 20, steps=3)
    expect(counts).not_to_have_text(before)  # The button is still down.
    assert model(page, "outcome", palette) != colours
    page.mouse.up()
    expect(page.locator(".why")).to_contain_text(f"threshold {model(page, 'threshold', 'm.value'):.3f}")

    well = page.locator(".well").nth(2).bounding_box()
    page.mouse.move(well["x"] + well["width"] * 0.4, well["y"] + well["height"] * 0.5, steps=3)
    expect(page.get_by_text(re.compile(r"row 14\d, column 15\d"))).to_be_visible()
    expect(page.get_by_text(re.compile(r"prediction 0\.\d{4}, GT 1, TP"))).to_be_visible()

    page.keyboard.press("ArrowRight")  # The slider still has the focus.
    expect(page).to_have_url(re.compile(r"image=02_balloons.*threshold=0\.\d"))
    page.go_back()
    expect(first_tile(page)).to_have_text(f"{sample_score('boundary-prior', '01_horses'):.4f}")

    page.get_by_role("button", name="0.5", exact=True).click()
    expect(page.locator(".why")).to_contain_text("threshold 0.500")
    page.locator('.why tr[data-key="kind 1"]').click()  # The missed foal, right of the horse.
    until(page, "kinds", "m.x_range.start > 250")
    top, bottom, left, right, height, width = view(page, "kinds")
    assert (bottom - top) / height == pytest.approx((right - left) / width, rel=0.01)
    assert view(page, "overlay")[:4] == [top, bottom, left, right]

    page.get_by_role("button", name="By foreground (paper)").click()
    expect(page.locator(".formula b")).to_have_text(
        f"{sample_score('boundary-prior', '01_horses', weighting='foreground'):.4f}"
    )


def test_the_first_screen_a_loss_map_under_the_pointer_and_an_enlarged_panel(page, url):
    def card(name):
        return page.locator(".card", has=page.locator(f".header-{name}"))

    page.goto(f"{url}?method=region-contrast")
    for name in ("overlay", "errors", "split", "sweep", "loss", "cause"):
        expect(card(name)).to_be_in_viewport(ratio=1)
    page.locator(".tile", has_text="MAE").click()
    expect(page.locator(".sum-loss")).to_contain_text(f"Lost {sample_score('region-contrast', '01_horses', 'mae'):.4f}")
    card("loss").get_by_role("button", name="Fill the window").click()
    until(page, "loss", "m.inner_height > 750")
    page.mouse.move(500, 300)
    page.mouse.down()
    page.mouse.move(900, 600, steps=2)
    page.mouse.up()
    expect(page).to_have_url(re.compile("region="))
    top, bottom, left, right = map(int, re.search(r"region=([\d,]+)", page.url)[1].split(","))
    assert (right - left) / (bottom - top) == pytest.approx(4 / 3, rel=0.03)  # Pixels stay square.
    pred, gt = (
        np.asarray(Image.open(SAMPLES / f"{each}/01_horses.png").convert("L"), float)
        for each in ("pred/region-contrast", "gt")
    )
    loss = np.abs((pred - pred.min()) / np.ptp(pred) - (gt > 128)) / gt.size
    expect(page.locator(".sum-loss")).to_contain_text(f"In the box {loss[top:bottom, left:right].sum():.4f}")
    page.mouse.move(720, 450)
    tip = page.locator(".bk-tooltip-content", has_text="loses").inner_text()
    row, column, lost = re.search(r"row (\d+), column (\d+)\s+loses (\S+),", tip).groups()
    assert float(lost) == pytest.approx(loss[int(row), int(column)], rel=0.01)
    page.keyboard.press("Escape")
    until(page, "loss", "m.inner_height < 300")
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("document.documentElement.scrollWidth <= 390")
    expect(page.locator(".threshold")).to_be_in_viewport(ratio=1)


def test_a_folder_with_markup_names_traps_and_a_bad_file(page, url, tmp_path):
    make_root(tmp_path, 3, {MARKUP: 0.3}, name=lambda index: f"{index}{MARKUP}")
    (tmp_path / f"pred/{MARKUP}/1{MARKUP}.png").write_bytes(b"\x89PNG")
    gt = np.zeros((40, 56), bool)
    gt[2:10, 2:10] = gt[30:38, 44:52] = True
    pred = gt * np.uint8(255)
    pred[0, 55] = 1
    save(tmp_path / f"gt/2{MARKUP}.png", gt)
    save(tmp_path / f"pred/{MARKUP}/2{MARKUP}.png", pred)
    page.goto(url)
    page.locator('[data-key=":data"]').click()
    folder = page.locator("input.bk-input").first
    folder.fill(str(tmp_path / "nowhere"))
    page.get_by_role("button", name="Open", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("no such folder")
    folder.fill(str(tmp_path))
    page.get_by_role("button", name="Open", exact=True).click()
    expect(page.locator("h2", has_text="Overlay")).to_contain_text(MARKUP)
    page.locator(".next-image button").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be decoded")
    page.locator(".next-image button").click()
    expect(page.locator(".notice", has_text="almost but not exactly flat")).to_be_visible()
    assert page.evaluate("window.ran") is None


def test_long_names_are_shown_to_their_ends(page, url, tmp_path):
    methods = {"SINet-V2-Res2Net-352": 0.3, "SINet-V2-Res2Net-704": 0.2}
    make_root(tmp_path, 2, methods, name=lambda index: f"COD10K-CAM-1-Aquatic-1-BatFish-{index}")
    page.set_viewport_size({"width": 1024, "height": 768})
    page.goto(url)
    page.locator('[data-key=":data"]').click()
    page.locator("input.bk-input").first.fill(str(tmp_path))
    page.get_by_role("button", name="Open", exact=True).click()
    expect(page.locator("h2", has_text="Overlay")).to_contain_text("SINet")
    spare_pixels = """select => {
        const style = getComputedStyle(select), pen = document.createElement("canvas").getContext("2d");
        pen.font = `${style.fontSize} ${style.fontFamily}`;
        const room = select.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
        return room - pen.measureText(select.selectedOptions[0].text).width;
    }"""
    for name, start in (("image", "COD10K"), ("method", "SINet")):
        expect(page.locator(f".{name} option:checked")).to_contain_text(start)
        assert page.locator(f".{name} select").evaluate(spare_pixels) > -1  # clientWidth is rounded.
    page.get_by_text("Benchmark", exact=True).click()
    page.locator('nav a[data-key="Images"]').click()
    method = page.locator("select:visible", has_text="SINet-V2-Res2Net-704").first
    expect(page.locator("h2", has_text="Overlay")).to_be_hidden()
    assert method.evaluate(spare_pixels) > -1


def test_dropped_files_and_the_option_that_a_refusal_names(page, url, tmp_path):
    pred, gt = blobs(0)
    logits = (pred - 128.0) / 20
    page.goto(url)
    page.locator('[data-key=":data"]').click()
    page.locator(".drop input").nth(0).set_input_files(save(tmp_path / "truth.png", gt))
    expect(page.locator(".dropped")).to_contain_text("truth.png")
    page.locator(".drop input").nth(1).set_input_files(
        [save(tmp_path / "a.npy", logits), save(tmp_path / "b.png", pred)]
    )
    expect(page.get_by_role("alert")).to_contain_text("“Logits: yes”")
    page.get_by_label("Logits").select_option("yes")
    page.get_by_role("button", name="Apply").click()
    expect(first_tile(page)).to_have_text(f"{explorer.score(logits, gt, logits=True)['s_measure']:.4f}")


def test_a_large_pair_keeps_thin_errors_and_sharpens_on_zoom(page, url, tmp_path):
    gt = np.zeros((3000, 3000), bool)
    gt[500:1500, 500:1500] = True
    pred = gt.copy()
    pred[2001, 2000:2200] = True  # Falls between the rows that striding would keep.
    save(tmp_path / "gt/a.png", gt)
    save(tmp_path / "pred/a.png", pred)
    page.goto(f"{url}?data={tmp_path}")
    expect(page.get_by_text("worst pixel of each 3×3")).to_be_visible()
    false_positives = "m.renderers[0].data_source.data.image[0].filter(code => code > 200 && code < 272).length"
    assert model(page, "outcome", false_positives) == 68
    page.locator('.why tr[data-key="region 1"]').click()
    until(page, "outcome", f"{false_positives} == 200")
    page.locator('.why tr[data-key="region 1"]').click()
    until(page, "outcome", f"{false_positives} == 34")  # Blocks of 6×6 fill the small panels.
    page.locator(".header-outcome .enlarge").click()
    until(page, "outcome", f"{false_positives} == 68")
