"""What every Matplotlib figure shares."""

import io
import pickle
import re
import warnings
import zlib

import matplotlib as mpl
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.ttLib import TTFont
from matplotlib import font_manager
from PIL import Image

from explorer.errors import ExplorerWarning
from explorer.plots import fonts, paper

SIGNATURE = "saliency|stretch:minmax|v:0.1"


@paper.styled
def titled(title):
    figure = paper.new_figure(paper.COLUMN, 1, signatures=[SIGNATURE], caption="A caption.")
    figure.subplots().barh([title], [1])
    return figure


def pixels(figure):
    return np.asarray(Image.open(io.BytesIO(paper.to_bytes(figure, "png", dpi=60))))


def test_a_figures_own_savefig_keeps_text_and_writes_the_signature_as_metadata(tmp_path):
    figure = pickle.loads(pickle.dumps(titled("$a_b$")))
    for kind in paper.FORMATS:
        figure.savefig(tmp_path / f"a.{kind}")
    drawing, metadata = (tmp_path / "a.svg").read_text("utf-8").split("</metadata>")[::-1]
    assert ">$a_b$</text>" in drawing and SIGNATURE in metadata and SIGNATURE not in drawing
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and SIGNATURE.encode() in pdf
    with Image.open(tmp_path / "a.png") as png:
        assert (png.info["Signature"], png.info["Description"], png.width) == (SIGNATURE, "A caption.", 975)


def test_the_users_dark_style_does_not_reach_a_figure():
    with mpl.style.context(["dark_background", {"text.usetex": True}]):
        dark = pixels(titled("a_b"))
    assert np.array_equal(dark, pixels(titled("a_b"))) and dark[0, 0].tolist() == [255] * 4


def test_a_png_has_a_pixel_for_each_of_a_pictures():
    figure = paper.new_figure(2, 2)
    figure.subplots(2, 2)[0, 0].imshow(np.zeros((400, 400)))
    assert Image.open(io.BytesIO(paper.to_bytes(figure, "png"))).width >= 800


def test_a_chinese_name_is_set_in_a_font_that_has_it():
    if not any("CJK" in each.name for each in font_manager.fontManager.ttflist):
        pytest.skip("no CJK font is installed")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not np.array_equal(pixels(titled("模型")), pixels(titled("方法")))  # Boxes would be alike.


def test_a_font_with_postscript_outlines_is_embedded_as_truetype(tmp_path, monkeypatch):
    pen = T2CharStringPen(1000, None)
    pen.moveTo((100, 0))
    pen.curveTo((100, 900), (900, 900), (900, 0))
    pen.closePath()
    builder, names = FontBuilder(1000, isTTF=False), [".notdef", "arch"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({ord("한"): "arch"})
    builder.setupCFF("Arches", {}, dict.fromkeys(names, pen.getCharString()), {})
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Arches", "styleName": "Regular", "psName": "Arches"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "arches.otf")
    own = [each for each in font_manager.fontManager.ttflist if each.fname.startswith(mpl.get_data_path())]
    listed = [*own, font_manager.FontEntry(str(tmp_path / "arches.otf"), name="Arches", weight=400, size="scalable")]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(listed))
    monkeypatch.setattr(fonts, "_search", fonts._search.__wrapped__)
    figure = titled("A 한")
    pdf = paper.to_bytes(figure, "pdf")
    assert b"/Type3" not in pdf and pdf == paper.to_bytes(titled("A 한"), "pdf")
    streams = re.findall(rb"/Length1 [^>]*>>\s*stream\n(.*?)endstream", pdf, re.DOTALL)
    embedded = {
        font["name"].getDebugName(6): font for font in (TTFont(io.BytesIO(zlib.decompress(s))) for s in streams)
    }
    glyphs = embedded["Arches"]["glyf"]
    assert glyphs[glyphs.glyphOrder[-1]].xMax == 900
    assert font_manager.fontManager.ttflist == listed and b"'Arches'" in paper.to_bytes(figure, "svg")


def test_without_such_a_font_one_warning_says_what_to_install(monkeypatch):
    own = [each for each in font_manager.fontManager.ttflist if each.fname.startswith(mpl.get_data_path())]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    monkeypatch.setattr(fonts, "_search", fonts._search.__wrapped__)
    with pytest.warns(ExplorerWarning, match="型模.*fonts-noto-cjk") as caught:
        paper.to_bytes(titled("模型"), "pdf")
    assert len(caught) == 1
