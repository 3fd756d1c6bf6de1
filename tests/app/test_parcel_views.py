"""The Audit views of parcels and edges, and the Benchmark page on their samples."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import explorer
from explorer.metrics.parcels.objects import Faults
from explorer.metrics.parcels.pair import ParcelPair
from explorer.plots.layers import outlines as layers
from tests.browser import model, served
from tests.support import blobs, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


def test_each_fault_gets_its_colour():
    gt = np.array([[1, 1, 0, 1, 1, 0, 1, 1, 1, 0, 1, 0, 0, 0, 1]], bool)
    pred = np.array([[1, 1, 1, 1, 1, 0, 1, 0, 1, 0, 0, 0, 1, 0, 1]], bool)
    evidence = ParcelPair(pred, gt, None, "whole").parcels
    names = [layers.FAULTS.names[code] for code in layers.fault_codes(evidence, Faults(evidence), None)[0]]
    assert names[::2] == ["Merged"] * 3 + ["Split", "Split", "Missed", "Invented", "Other"]
    assert evidence.errors_of(evidence.faults()[0]) == pytest.approx((0, 3 / 5))


def test_a_tiled_scene_is_drawn_as_it_is_scored():
    pred, gt = np.random.default_rng(0).random((2, 20, 30)) < 0.4
    pair = ParcelPair(pred, gt, None, 8)
    tiles = [ParcelPair(pred[tile], gt[tile], None, "whole") for tile in pair.tiles]
    assert pair.parcels.uc.tolist() == [error for tile in tiles for error in tile.parcels.uc]
    assert pair.matched_within(1).totals[0] == sum(tile.boundaries[0].tp[0] for tile in tiles)


def benchmark_tabs(page):
    page.locator("header nav").get_by_text("Benchmark").click()
    tabs = {"Leaderboard": "95% interval", "Compare": "Every pair", "Images": "Worst images", "Breakdowns": "By group"}
    for tab, sign in tabs.items():
        page.locator("nav.steps:visible").get_by_text(tab).click()
        expect(page.get_by_text(sign).first).to_be_visible()
        expect(page.locator(".notice.error:visible")).to_have_count(0)


@pytest.mark.browser
def test_faults_zoom_and_the_tolerance_changes_the_matches(page):
    root = explorer.samples("parcels")
    expected = explorer.score(
        root / "image/pred/simulated-merger/terrace_01.png", root / "gt/terrace_01.png", "parcels"
    )
    with served(root, "--protocol", "parcels") as url:
        page.goto(url + "?method=simulated-merger")
        expect(page.locator(".tile b").nth(10)).to_have_text(f"{expected['guc']:.4f}")
        page.locator(".faults tbody tr").last.click()
        expect(page.locator(".faults tr.chosen")).to_contain_text("became one")
        page.wait_for_function("(r => r.start - r.end < 140)(Bokeh.documents[0].get_model_by_name('overlay').y_range)")
        row = page.locator(".tolerances tbody tr").first
        row.click()
        matched = row.locator("td").nth(1).inner_text()
        expect(page.locator(".legend", has_text="GT, matched")).to_contain_text(f"Matched {matched}")
        page.locator(".versus select").select_option("beside simulated-splitter")
        expect(page.locator(".faults:visible")).to_have_count(2)
        page.locator(".versus select").select_option("Side by side…")
        expect(page.locator(".faults:visible")).to_have_count(1)
        benchmark_tabs(page)


@pytest.mark.browser
def test_the_threshold_follows_the_best_until_it_is_fixed(page):
    with served(explorer.samples("edges"), "--protocol", "edges", "--thresholds", 9) as url:
        page.goto(url)
        chosen = page.locator(".thresholds tr.chosen:visible")
        expect(chosen).to_contain_text("best")
        page.locator(".thresholds tbody tr", has_text=re.compile("^0.80")).click()
        expect(chosen).to_contain_text(re.compile("^0.80"))
        page.keyboard.press("ArrowRight")
        expect(page).to_have_url(re.compile("image=02"))
        expect(page.locator("h2", has_text=re.compile("^Matches"))).to_contain_text("at 0.8,")
        page.locator(".noUi-base:visible").click()
        expect(chosen).to_contain_text(re.compile("^0.50"))
        assert model(page, "matches", "m.renderers[1].data_source.data.image[0].shape") == [168, 224]
        page.goto(url + "?data=samples:ridges&protocol=gtpbd-edges")
        expect(page.locator("h2", has_text="Ground truth")).to_contain_text("outer 3 px")
        expect(chosen.locator("td").last).to_have_text(page.locator(".tile b").first.inner_text())


@pytest.mark.browser
@pytest.mark.parametrize("protocol", ["parcels", "gtpbd-edges", "semantic", "saliency"])
def test_warnings_and_nodata_are_explained_on_the_first_screen(page, tmp_path, protocol):
    pred, gt = blobs(1)
    save(tmp_path / "pred/A/a.png", pred[::2, ::2] > 127)
    save(tmp_path / "gt/a.png", np.where(np.arange(56) < 9, 255, gt).astype(np.uint8))
    with served(tmp_path, "--protocol", protocol, "--ignore", 255) as url:
        page.goto(url)
        expect(page.locator(".notice", has_text="resized")).to_be_in_viewport()
        expect(page.locator(".legend:visible", has_text=re.compile("Nodata|Void|Ignored")).first).to_be_in_viewport()


@pytest.mark.browser
def test_an_image_without_data_shows_no_scores(page, tmp_path):
    pred, gt = blobs(1)
    for name, truth in (("a", np.full_like(pred, 255)), ("b", gt.astype(np.uint8))):
        save(tmp_path / f"pred/A/{name}.png", pred)
        save(tmp_path / f"gt/{name}.png", truth)
    with served(tmp_path, "--protocol", "saliency", "--ignore", 255) as url:
        page.goto(url)
        expect(page.locator(".notice:visible")).to_contain_text("a.png: every pixel is nodata or ignored")
        expect(page.locator(".tile:visible")).to_have_count(0)
        page.get_by_role("button", name="›").first.click()
        expect(page.locator(".tile b").first).to_have_text(f"{explorer.score(pred, gt)['s_measure']:.4f}")
        ink = page.locator(".tile b").first.evaluate("each => getComputedStyle(each).color")
        page.get_by_role("button", name="‹").first.click()  # By now Panel's own colours have loaded.
        expect(page.locator(".notice.error:visible")).to_have_css("color", ink)
