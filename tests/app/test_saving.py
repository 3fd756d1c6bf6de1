"""Audit's Save buttons."""

import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import explorer
from explorer.app.audit.page import Page
from explorer.app.audit.saving import Saver
from explorer.app.components import PanelHeader
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.figures.compose import family_of
from tests.browser import served
from tests.figures.test_panels import SAMPLES
from tests.support import make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


def opened(sample, more=""):
    workspace = Workspace(Start())
    root = explorer.samples() if sample == "saliency" else explorer.samples() / sample
    workspace.restore(f"data={root}&protocol={SAMPLES[sample]}&{more}")
    return Page(workspace)


def press_save(page, card, side=0):
    [each for each in page.layout.select(PanelHeader) if each.panel == card][side]._handle_msg("save")
    return page._saver._figure


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_card_with_a_plot_can_be_saved(sample, monkeypatch):
    monkeypatch.setattr(Saver, "_draw", lambda *_: None)
    page = opened(sample)
    cards = page.layout.select(lambda each: "card" in each.css_classes and each.select(PanelHeader))
    plotted = [each.select(PanelHeader)[0] for each in cards if each.select(lambda part: hasattr(part, "object"))]
    assert plotted and [each.panel for each in plotted if 'data-key="save"' not in each.html] == []
    page._saver._open_view()
    assert page._saver._grid and all(cell.panel in family_of(cell.scene).PANELS for (cell,) in page._saver._grid)


def test_a_card_is_saved_as_its_controls_stand():
    state = "method=simulated-soft&versus=simulated-sharp&threshold=0.2&zoom=20,120,40,200&measure=mae&beside=max_f"
    page = opened("saliency", state)
    figure = press_save(page, "outcome", side=1)
    assert figure.caption.startswith("simulated-sharp on 01_horses") and "at threshold 0.2:" in figure.caption
    assert (figure.axes[0].get_ylim(), figure.axes[0].get_xlim()) == ((120, 20), (40, 200))
    assert press_save(page, "loss-beside").axes[0].get_title() == "Max F loss"
    assert "simulated-soft gained on simulated-sharp under MAE" in press_save(page, "lead").caption
    assert len(press_save(page, "sweep").axes) == 2


def test_a_plane_is_saved_with_its_class_slice_and_mode():
    figure = press_save(opened("volumes", "label=1&voxel=60,50,15&mode=Loss"), "plane-1")
    assert re.search("Where Dice of liver lost .* coronal slice 50 ", figure.caption)


@pytest.mark.browser
def test_files_and_the_caption_leave_the_page(page, tmp_path):
    make_root(tmp_path / "set", 2, {"模型 <b>$a$": 0.5})
    page.context.grant_permissions(["clipboard-read"])
    page.emulate_media(color_scheme="dark")
    with served(tmp_path / "set") as url:
        page.goto(f"{url}?threshold=0.2")
        page.locator(".header-outcome .save").click()
        dialog, files = page.locator("dialog"), {}
        expect(dialog.get_by_text("One column")).to_have_attribute("aria-pressed", "true", timeout=60_000)
        for kind in ("png", "svg", "pdf"):
            with page.expect_download() as download:
                dialog.get_by_role("button", name=kind.upper()).click()
            files[kind] = download.value.path()
            assert download.value.suggested_filename.endswith(f"_outcome.{kind}")
        dialog.get_by_text("Copy caption").click()
        caption = page.evaluate("navigator.clipboard.readText()")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Escape")
        expect(dialog).to_be_hidden()
        page.get_by_role("button", name="Save view").click()
        expect(dialog.locator("textarea")).to_have_value(re.compile(r"on 00: .*\(h\)"), timeout=60_000)
    assert caption.startswith("模型 <b>$a$ on 00") and "at threshold 0.2" in caption
    with Image.open(files["png"]) as png:
        assert (png.info["Description"], png.getpixel((0, 0))) == (caption, (255, 255, 255, 255))
    assert ">False alarm</text>" in files["svg"].read_text("utf-8") and b"/FontFile2" in files["pdf"].read_bytes()


def test_a_slice_of_instances_is_saved_in_voxels(tmp_path):
    gt = np.zeros((4, 20, 20), np.uint8)
    gt[1:3, 5:15, 5:15] = 1
    for folder in ("gt", "pred/A"):
        save(tmp_path / folder / "case.npy", gt)
    workspace = Workspace(Start(explorer.get_protocol("panoptic", spacing=(3, 1, 1))))
    workspace.restore(f"data={tmp_path}")
    page = Page(workspace)
    (panels,) = page._saver._view.shown
    panels.plane = [each.plane.name for each in panels._sections].index("Axis 1")
    panels.slice, panels._pictures.stage.zoom = 7, (3, 9, 2, 12)  # Its slices are stretched three times.
    figure = press_save(page, "outcome")
    assert "slice 7 of axis 1" in figure.caption
    assert (figure.axes[0].get_ylim(), figure.axes[0].get_xlim()) == ((3, 1), (2, 12))


def test_panels_are_left_out_of_a_view_that_is_taller_than_a_page():
    saver = opened("saliency", "method=simulated-soft&versus=simulated-sharp")._saver
    saver._open_view()
    assert "taller than a page" in saver.dialog.html
    kept = [cells[0].panel for cells in saver._grid].index("difference")
    saver._left_out = set(range(1, len(saver._grid))) - {kept}
    for place in (0, kept):  # The last one stays.
        saver._pressed(f"panel {place}")
    assert "taller than a page" not in saver.dialog.html
    assert "gained on" in saver._figure.caption and "(b)" not in saver._figure.caption
