"""Each panel shows the evidence behind the scores, and fits its place."""

import io
import itertools
import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import explorer
from explorer import figures, metrics
from explorer.errors import InputError
from explorer.evaluation.inputs import open_inputs
from explorer.figures import compose, picture
from explorer.figures.scene import View, read_scenes
from explorer.plots import colours, paper
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
PRED, GT = blobs(1)
OTHER = blobs(1, noise=1.5)[0]
SAMPLES = {
    "saliency": "saliency",
    "labels": "semantic",
    "volumes": "medical",
    "edges": "edges",
    "ridges": "gtpbd-edges",
    "parcels": "parcels",
    "instances": "panoptic",
    "boxes": "coco",
    "targets": "muse",
    "classes": "classification",
}


@paper.styled
def assert_legible(figure):
    """All type is 7 pt or more, and each panel with its title and legend lies on the page, clear of the others."""
    figure.set_dpi(300)  # As it is saved.
    assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) >= 7
    boxes = [ax.get_tightbbox().padded(-0.5) for ax in figure.axes]
    titles = [ax.get_title() for ax in figure.axes]
    outside = [name for name, box in zip(titles, boxes, strict=True) if figure.bbox.count_contains(box.corners()) < 4]
    pairs = itertools.combinations(zip(titles, boxes, strict=True), 2)
    assert (outside, [(a, b) for (a, first), (b, second) in pairs if first.overlaps(second)]) == ([], [])


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_panel_of_every_family_is_drawn_and_fits(sample):
    protocol = explorer.get_protocol(SAMPLES[sample])
    root = explorer.samples() if sample == "saliency" else explorer.samples() / sample
    dataset = open_inputs(root, protocol=protocol)[0]
    scenes, _ = read_scenes(dataset, dataset.cases[1].name, dataset.methods[:2], protocol, View())
    absent = {"labels": "slices", "volumes": "image"}.get(sample)
    cells = [compose.cell_of(name, scenes[0]) for name in compose.family_of(scenes[0]).PANELS if name != absent]
    figure, drawn = compose.compose(compose.in_rows(cells, 4), paper.PAGE)
    assert_legible(figure)
    assert all(each.values is not None and each.caption in figure.caption for each in drawn)
    assert figure.signatures == (scenes[0].protocol.signature,)


@pytest.mark.parametrize("shape", [(3, 200), (200, 3), (1, 1)])
def test_odd_shapes_and_long_names_fit_a_column(shape):
    gt = np.indices(shape).sum(axis=0) > 60
    figure = figures.audit({"a_very_long_name_" * 5: gt, "$b$": ~gt}, gt, None, "loss,split,difference", width="column")
    assert figure.get_figwidth() == paper.COLUMN
    assert_legible(figure)


def test_the_loss_panels_show_the_loss_maps():
    drawing = figures.loss(PRED, GT, measure="weighted_f")
    assert np.array_equal(drawing.values, metrics.loss_map(PRED, GT, "weighted_f"))
    assert f"{1 - metrics.weighted_f(PRED, GT):.4f} in all" in drawing.axes.child_axes[0].get_xlabel()
    is_white = (drawing.axes.images[0].get_array() == 255).all(axis=-1)
    assert is_white[drawing.values == 0].all() and not is_white[drawing.values > drawing.values.mean()].any()
    lead = metrics.s_measure(PRED, GT) - metrics.s_measure(OTHER, GT)
    assert figures.difference({"A": PRED, "B": OTHER}, GT).values.sum() == pytest.approx(lead, abs=1e-12)
    assert figures.panel("why", PRED, GT).values.sum() == pytest.approx(1 - metrics.s_measure(PRED, GT), abs=1e-12)


def test_methods_share_one_scale():
    figure = figures.audit({"A": PRED, "B": OTHER}, GT, panels=["loss"])
    first, second = ([tick.get_text() for tick in ax.child_axes[0].get_xticklabels()] for ax in figure.axes)
    assert first == second != [tick.get_text() for tick in figures.loss(OTHER, GT).axes.child_axes[0].get_xticklabels()]


def test_one_faint_pixel_on_a_cliff_is_ringed():
    gt = np.zeros((400, 400), bool)
    gt[:100, :200] = gt[:200, :100] = True
    pred = gt.astype(float)
    pred[390, 380] = 0.01
    rings = figures.loss(pred, gt).axes.lines[0].get_xydata()
    assert rings.tolist() == [[380.5, 390.5]]


def test_the_zoom_and_the_threshold_reach_the_pixels():
    drawing = figures.panel("outcome", PRED, GT, threshold=0.2, zoom=(10, 30, 20, 50))
    image = drawing.axes.images[0]
    left, right, bottom, top = image.get_extent()
    false = (image.get_array() == colours.rgb_table([colours.FP])).all(axis=-1)
    assert false.any() and np.array_equal(false, ((PRED >= 51) & ~GT)[top:bottom, left:right])
    assert (drawing.axes.get_xlim(), drawing.axes.get_ylim()) == ((20, 50), (30, 10))
    assert "at threshold 0.2" in drawing.caption


def test_a_huge_picture_keeps_its_one_wrong_pixel(monkeypatch):
    monkeypatch.setattr(picture, "MOST_PIXELS_A_SIDE", 16)
    pred = GT.copy()
    pred[1, 1] ^= True
    drawing = figures.errors(pred, GT)
    assert (drawing.axes.images[0].get_array() != 255).any(axis=-1).sum() == 1
    assert "worst pixel of each 4×4" in drawing.caption


def test_a_volume_opens_on_the_first_methods_worst_slice_in_true_proportions():
    gt = np.zeros((10, 30, 30), np.uint8)
    gt[2:8, 10:20, 10:20] = 1
    first, second = gt.copy(), gt.copy()
    first[6, 10:15], second[3] = 0, 0
    options = {"protocol": "medical", "spacing": (3, 1, 1)}
    figure = figures.audit({"A": first, "B": second}, gt, panels=["errors"], **options)
    assert figure.caption.count("slice 6") == 2
    drawing = figures.loss(first, gt, plane="coronal", slice=12, **options)
    assert drawing.axes.get_aspect() == 3 and np.array_equal(drawing.values > 0, (first != gt)[:, 12])
    assert drawing.axes.get_title().endswith("Dice loss, slice 12") and "rings" not in drawing.caption
    assert "no distances" in figures.panel("distances", 0 * gt, gt, **options).caption


def test_panels_join_the_users_own_figure(tmp_path):
    figure = Figure(layout="constrained")
    left, right = figure.subplots(1, 2)
    drawing = figures.overlay(PRED, GT, ax=left)
    figures.panel("confusion", GT.astype(int), GT.astype(int), ax=right, protocol="semantic", classes="$x$=1")
    assert (drawing.axes, drawing.figure, figure.axes) == (left, figure, [left, right])
    svg = figures.save(figure, tmp_path / "own.svg").read_text("utf-8")
    assert all(each in svg for each in (">$x$</text>", drawing.signature, "semantic|"))


def test_a_figure_and_a_drawing_show_in_a_notebook():
    from IPython.core.formatters import DisplayFormatter

    for shown in (figures.audit(PRED, GT, panels=["errors"]), figures.sweep(PRED, GT)):
        png = DisplayFormatter().format(shown)[0]["image/png"]
        assert Image.open(io.BytesIO(png)).width == 650


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"panels": ["nope"]}, "no panel named 'nope'.*overlay"),
        ({"panels": ["errors:nope"]}, "no variant 'nope'.*signed"),
        ({"panels": ["loss:nope"]}, "nope"),
        ({"panels": []}, "from 1 to"),
        ({"panels": ["difference"]}, "two methods"),
        ({"panels": ["image"]}, "no photo"),
        ({"zoom": (100, 200, 0, 5)}, "40 rows and 56 columns"),
        ({"zoom": (1, 2, 3)}, "4 numbers"),
        ({"opacity": 7}, "from 0 to 1"),
        ({"width": "wide"}, "column, page"),
        ({"columns": 30}, "from 1 to 6"),
    ],
)
def test_a_wrong_option_is_refused_with_its_remedy(options, words):
    with pytest.raises(InputError, match=words):
        figures.audit(PRED, GT, **options)


def test_a_figure_fits_the_column_of_a_two_column_page(need, tmp_path):
    need(shutil.which("pdflatex"), "pdflatex")
    figures.audit(PRED, GT, panels=["errors", "sweep"]).savefig(tmp_path / "a.pdf")
    (tmp_path / "page.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{graphicx}\textwidth=6.875in\columnsep=0.375in"
        r"\begin{document}\noindent\includegraphics{a}\end{document}"
    )
    log = subprocess.run(["pdflatex", "-halt-on-error", "page"], cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"a.pdf" in log and b"Overfull" not in log


@pytest.mark.parametrize("protocol", ["saliency", "semantic"])
def test_methods_side_by_side_share_the_scale_of_their_bars(protocol):
    gt = np.indices((30, 40)).sum(axis=0) > 35
    preds = {"near": np.roll(gt, 1, 0), "far": np.roll(gt, 9, 0)}
    near, far = figures.audit(preds, gt, panels="why", protocol=protocol).axes
    assert near.get_xlim() == far.get_xlim() == (0, max(bar.get_width() for bar in far.patches))


def test_the_last_panels_of_two_methods_share_a_row():
    def rows(count):
        grid = [[compose.Cell(f"{panel}{method}", None) for method in "ab"] for panel in range(count)]
        return [" ".join(cell.panel for cell in row) for row in compose.in_grid(grid, "page", 4)[0]]

    assert rows(6) == ["0a 1a 2a 3a", "0b 1b 2b 3b", "4a 4b 5a 5b"]
    assert rows(7)[2:] == ["4a 5a 6a", "4b 5b 6b"]
