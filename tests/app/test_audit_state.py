"""Audit's loss maps, image order and address, checked without a browser."""

import re
from urllib.parse import parse_qs

import numpy as np
import pytest

import explorer
from explorer.app.audit.page import Page
from explorer.app.components import Markup, PanelHeader
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.plots.layers import loss as scale
from tests.app.test_audit_frame import visible_html
from tests.support import make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    make_root(folder, 4, {"A": 0.3, "B": 0.1, "C": 0.5})
    return folder


def opened(query):
    workspace = Workspace(Start())
    workspace.restore(query)
    return workspace, Page(workspace)


def texts(page, name):
    panes = [each for each in page.layout.select(Markup) if name in each.css_classes]
    return [" ".join(re.sub("<[^>]+>", " ", each.html).replace("−", "-").split()) for each in panes]


def number_after(words, text):
    return float(re.search(rf"{words} ([-+\d.]+\d)", text)[1])


def test_the_sums_on_the_page_are_the_scores(root):
    workspace, page = opened(f"data={root}&method=A&versus=B&measure=weighted_f&beside=mae")
    a, b = (explorer.score(workspace.case.preds[each], workspace.case.gt) for each in "AB")
    assert [number_after("Lost", each) for each in texts(page, "sum-loss")] == pytest.approx(
        [1 - a["weighted_f"], 1 - b["weighted_f"]], abs=5e-5
    )
    assert number_after("Lost", texts(page, "sum-loss-beside")[0]) == pytest.approx(a["mae"], abs=5e-5)
    lead = a["weighted_f"] - b["weighted_f"]
    assert number_after("Net gain", texts(page, "sum-lead")[0]) == pytest.approx(lead, abs=5e-5)
    assert f"Points lost {1 - a['weighted_f']:.4f} {a['mae']:.4f}" in texts(page, "cause")[0]
    halves = []
    for region in ("0,20,0,999", "20,999,0,999"):
        workspace.restore(f"data={root}&method=A&versus=B&measure=weighted_f&region={region}")
        halves.append(number_after("In the box", texts(page, "sum-lead")[0]))
    assert all(halves)
    assert sum(halves) == pytest.approx(lead, abs=1e-4)
    assert "estimated" not in texts(page, "sum-loss")[0]
    workspace.go(measure="auc")
    assert "estimated" in texts(page, "sum-loss")[0]


def test_an_undefined_score_has_a_reason_for_a_map(tmp_path):
    save(tmp_path / "gt/a.png", np.zeros((20, 20), bool))
    save(tmp_path / "pred/a.png", np.eye(20, dtype=np.uint8) * 200)
    _, page = opened(f"data={tmp_path}&measure=auc")
    assert "AUC is undefined" in texts(page, "sum-loss")[0]


def test_one_faint_pixel_in_a_flat_block_is_ringed_and_darkens_nothing_else():
    gt = np.zeros((200, 200), bool)
    gt[10:50, 10:50] = gt[150:190, 150:190] = True
    pred = gt * 0.7
    pred[5, 190] = 1 / 255
    loss = explorer.metrics.loss_map(pred, gt)
    top = scale.scale_top(loss)
    shades = scale.shades(loss, top)
    assert scale.heavy_pixels(loss, top).tolist() == [[5, 190]]
    assert shades[5, 190] > 1
    assert shades[gt].min() > 0.5
    np.testing.assert_allclose(top * shades * abs(shades), loss, rtol=1e-6)


def test_the_address_holds_the_whole_view_and_gives_it_back(root):
    view = "threshold=0.3&overlay=Contour&error_map=Signed&alpha=0.7&beside=mae&zoom=4,20,6,30&split.enlarged=1"
    workspace, page = opened(f"data={root}&measure=max_f&{view}")
    held, shown = workspace.query, visible_html(page.layout)
    assert parse_qs(f"measure=max_f&{view}").items() <= parse_qs(held).items()
    assert "threshold 0.300" in shown
    assert [each.panel for each in page.layout.select(PanelHeader) if each.enlarged] == ["split"]
    workspace.step("image", 1)
    assert "threshold=0.3" in workspace.query
    assert "zoom" not in workspace.query
    workspace.restore(f"data={root}")
    assert set(parse_qs(workspace.query)) == {"page", "data", "image", "method"}
    workspace.restore(held)
    assert (workspace.query, visible_html(page.layout)) == (held, shown)
    for wrong in ("threshold=7", "alpha=nan", "lam=-1", "overlay=Plaid", "zoom=1,2", "order=up", "measure=dyce"):
        workspace.restore(f"data={root}&{wrong}")
        assert wrong.partition("=")[2] in workspace.problem
        assert wrong not in workspace.query


@pytest.mark.parametrize(
    ("data", "view"),
    [
        ("samples:boxes&protocol=coco", "score=0.6"),
        ("samples:volumes&protocol=medical", "tolerance=0.5"),
        ("samples:parcels&protocol=parcels", "tolerance=4&zoom=10,60,10,60"),
        ("samples:ridges&protocol=gtpbd-edges", "rule=Fixed&threshold=0.35"),
    ],
)
def test_other_families_keep_their_sliders_in_the_address(data, view):
    workspace, page = opened(f"data={data}&{view}")
    assert workspace.query.endswith(view)
    shown = visible_html(page.layout)
    workspace.restore(f"data={data}")
    assert visible_html(page.layout) != shown


@pytest.mark.parametrize(
    ("name", "table"), [("maps", "why"), ("parcels", "faults"), ("boxes", "objects"), ("instances", "objects")]
)
@pytest.mark.parametrize("side", [0, 1])
def test_the_address_holds_the_chosen_row(name, table, side, root):
    data = f"data={root}" if name == "maps" else f"data=samples:{name}&protocol={SAMPLE_SETS[name].protocol}"
    data += f"&versus={opened(data)[0].current.methods[1]}"
    key = "versus.row" if side else "row"

    def listing(page):
        [frame] = page._views.values()
        return next(each for row in frame.shown[side].rows for each in row.select(Markup) if table in each.css_classes)

    workspace, page = opened(data)
    plain = listing(page).html
    row = re.findall(r'<tr[^>]* data-key="([^"]+)"', plain)[-1]
    listing(page)._handle_msg(row)
    held, marked = workspace.query, listing(page).html
    assert (parse_qs(held)[key], marked != plain) == ([row], True)
    again, reloaded = opened(held)
    assert (again.query, listing(reloaded).html) == (held, marked)
    workspace.step("image", 1)
    assert key not in parse_qs(workspace.query)
    workspace.restore(held)
    assert (workspace.query, listing(page).html) == (held, marked)
    workspace.go(versus="")
    assert "row" not in workspace.query
    for unknown in ("x", "9999 9999", "fault 9999", "-3 -3", "1 2 3"):
        workspace.restore(f"{data}&{key}={unknown}")
        assert listing(page).html == plain


def test_a_row_without_pixels_marks_nothing(tmp_path):
    for folder in ("gt", "pred"):
        save(tmp_path / folder / "a.png", np.eye(20, dtype=bool))
    [view] = opened(f"data={tmp_path}&protocol=saliency&row=kind+2")[1]._views.values()
    assert "chosen" not in view.shown[0].why.markup.html


def test_images_step_in_the_order_chosen(root):
    workspace, page = opened(f"data={root}&method=A&versus=B&measure=mae")
    workspace.result = result = explorer.evaluate(root, measures=["mae"], progress=False)
    mae = result.per_image.pivot(index="image", columns="method", values="mae")
    gap = mae["A"] - mae["B"]
    for order, first_largest in {"worst": mae["A"], "gap": gap.abs(), "ahead": -gap, "behind": gap}.items():
        page.images.choice.widget.value = order
        seen = []
        for _ in mae.index:
            seen.append(workspace.image)
            page._step("image", 1)
        assert seen == list(first_largest.sort_values(ascending=False).index)


def test_stepping_through_methods_keeps_the_comparison(root):
    workspace = Workspace(Start())
    workspace.restore(f"data={root}&method=A&versus=B")
    workspace.step("method", 1)
    assert (workspace.method, workspace.versus) == ("C", "B")
    workspace.go(method="B")
    assert (workspace.method, workspace.versus) == ("B", "C")


def test_volumes_side_by_side_share_class_and_slice_and_never_go_blank(tmp_path):
    gt = np.zeros((12, 14, 16), np.uint8)
    gt[2:8, 2:8, 2:8], gt[9:11, 10:13, 10:14] = 1, 2
    lacking, confused = np.where(gt == 2, 0, gt), np.where(np.roll(gt, 1, 2) == 2, 1, gt)
    for name, volume in {"gt": gt, "pred/A": lacking, "pred/B": confused}.items():
        save(tmp_path / name / "case.npy", volume.astype(np.uint8))
    workspace, page = opened(f"data={tmp_path}&protocol=medical&method=A&versus=B&mode=Distance")
    first, second = page._views["labels"].shown
    assert "no distances" in texts(page, "key")[0]
    assert all(panel._sources["paint"].data["image"][0].any() for panel in first._planes)
    assert "Confused with class 1 (100%)" in texts(page, "why")[1]
    second._planes[1]._slider.value = 3
    assert first._planes[1].index == 3
    workspace.restore(f"data={tmp_path}&protocol=medical&method=A&versus=B&label=1&voxel=1,2,99&mode=Gain")
    assert [[panel.index for panel in each._planes] for each in (first, second)] == [[1, 2, 15]] * 2
    dice = 2 * 216 / (2 * 216 + 24)
    assert number_after("class 1", texts(page, "key")[0]) == pytest.approx(1 - dice, abs=5e-5)


def test_a_label_map_is_explained_by_class_and_a_wide_matrix_names_its_columns(tmp_path):
    gt = np.repeat(np.arange(15, dtype=np.uint8), 4)[None].repeat(20, axis=0)
    save(tmp_path / "gt/a.npy", gt)
    save(tmp_path / "pred/a.npy", np.roll(gt, 1, axis=1))
    workspace, page = opened(f"data={tmp_path}&protocol=semantic")
    assert number_after("Lost", texts(page, "sum-loss")[0]) == pytest.approx(1 - 3 / 5)
    assert texts(page, "matrix")[0].count("class 14") == 2
    workspace.restore(f"data={tmp_path}&protocol=semantic&label=7")
    assert "Confused with class 6 (50%), class 8 (50%)" in texts(page, "why")[0]


def test_a_volume_has_a_map_of_its_whole_score_and_sums_a_box(tmp_path):
    gt = np.zeros((12, 14, 16), np.uint8)
    gt[2:8, 2:8, 2:8], gt[9:11, 10:13, 10:14] = 1, 2
    a, b = np.roll(gt, 1, 2), np.roll(gt, 2, 0)
    for name, volume in {"gt": gt, "pred/A": a, "pred/B": b}.items():
        save(tmp_path / name / "case.npy", volume)
    lost_a, lost_b = (explorer.metrics.loss_map(each, gt, "dice") for each in (a, b))
    place = f"data={tmp_path}&protocol=medical&method=A&versus=B"
    workspace, page = opened(f"{place}&all_classes=1&mode=Loss")
    focus = page._views["labels"]._focus
    assert number_after("Dice lost", texts(page, "key")[0]) == pytest.approx(lost_a.sum(), abs=5e-5)
    focus.narrow_box({1: (4, 12), 2: (0, 11)})
    assert number_after("In the box", texts(page, "key")[0]) == pytest.approx(lost_a[:, 4:12, :11].sum(), abs=5e-5)
    focus.narrow_box({0: (3, 10)})
    held = workspace.query.replace("mode=Loss", "mode=Gain")
    workspace.restore(place)
    assert (focus.label, focus.box) == ("2", None)
    workspace.restore(held)
    gained = (lost_b - lost_a)[3:10, 4:12, :11].sum()
    assert number_after("In the box", texts(page, "key")[0]) == pytest.approx(gained, abs=5e-5)
    for index, region in ((9, (4, 12, 0, 11)), (10, None)):
        focus.go({0: index})
        options = page._views["labels"].shown[0].figure_options("plane-0")
        assert (options["label"], options["region"]) == ("all", region)


@pytest.mark.parametrize("name", ["boxes", "instances", "targets", "volume"])
def test_objects_side_by_side_are_at_one_place_which_the_address_holds(name, tmp_path):
    view, place = "zoom=2,9,3,12", [(2, 9, 3, 12)]
    if name == "volume":
        ids = np.arange(12 * 14 * 16).reshape(12, 14, 16) // 700
        for folder, shift in {"gt": 0, "pred/A": 1, "pred/B": 3}.items():
            save(tmp_path / folder / "case.npy", np.roll(ids, shift, 0))
        data, view, place = f"data={tmp_path}&protocol=panoptic", f"plane=2&slice=13&{view}", [2, 13, *place]
    else:
        data = f"data=samples:{name}&protocol={SAMPLE_SETS[name].protocol}"
    data += f"&versus={opened(data)[0].current.methods[1]}"
    workspace, page = opened(f"{data}&{view}")
    [frame] = page._views.values()

    def places():
        return [[getattr(owner, name) for owner, name, _ in panels.place()][-len(place) :] for panels in frame.shown]

    assert (places(), workspace.query.endswith(view)) == ([place] * 2, True)
    frame.shown[1].place()[-1].owner.zoom = (1, 5, 1, 5)
    assert workspace.query.endswith("zoom=1,5,1,5")
    workspace.restore(data)
    assert {"zoom", "plane", "slice"}.isdisjoint(parse_qs(workspace.query))
    workspace.restore(f"{data}&{view}")
    assert places() == [place] * 2


def test_a_notebook_offers_no_page_that_it_lacks(root, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_DATA_DIR", str(tmp_path))
    view = explorer.audit(root / "pred/A", root / "gt").__panel__()
    for name, key in (("review-button", "review"), ("flag-kinds", "bad GT")):
        next(each for each in view.select(Markup) if name in each.css_classes)._handle_msg(key)
    assert "scores without the 1 bad GT" in visible_html(view)
    assert "Benchmark" not in visible_html(view)
