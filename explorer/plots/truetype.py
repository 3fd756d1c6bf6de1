"""TrueType copies of fonts that have PostScript outlines, as most Chinese, Japanese and Korean ones do.

Matplotlib embeds such a font as Type 3, which publishers reject, or mislabelled as TrueType, which readers garble.
"""

import io
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_Face = tuple[str, int]
"""A file, and the font's place in it."""


@contextmanager
def in_truetype(figure: Figure) -> Iterator[None]:
    """Within it, the figure's texts are set in such copies, which hold only the characters that they use."""
    users: dict[_Face, list[tuple[Text, str]]] = defaultdict(list)
    for text in figure.findobj(Text):
        for family in text.get_fontfamily() if text.get_text() else ():
            if (face := _face_of(text, family)) and not _is_truetype(face):
                users[face].append((text, family))
    with ExitStack() as undo:
        for face, texts in users.items():
            copy = undo.enter_context(_installed(_copy(face, frozenset("".join(each.get_text() for each, _ in texts)))))
            for text, family in texts:
                undo.callback(text.set_fontfamily, families := text.get_fontfamily())
                text.set_fontfamily([copy if each == family else each for each in families])
        yield


def _face_of(text: Text, family: str) -> _Face | None:
    wanted = text.get_fontproperties().copy()
    wanted.set_family(family)
    with suppress(ValueError):  # It is not installed.
        found = font_manager.findfont(wanted, fallback_to_default=False)
        return str(getattr(found, "path", found)), getattr(found, "face_index", 0)
    return None


@lru_cache(maxsize=64)
def _is_truetype(face: _Face) -> bool:
    from fontTools.ttLib import TTFont

    with TTFont(face[0], fontNumber=face[1], lazy=True) as font:
        return "glyf" in font


@lru_cache(maxsize=8)
def _copy(face: _Face, characters: frozenset[str]) -> bytes:
    from fontTools import subset
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.cu2quPen import Cu2QuPen
    from fontTools.pens.ttGlyphPen import TTGlyphPen
    from fontTools.ttLib import TTFont

    with TTFont(face[0], fontNumber=face[1], lazy=True, recalcTimestamp=False) as font:
        cutter = subset.Subsetter(subset.Options(name_IDs=["*"]))
        cutter.populate(text="".join(characters))
        cutter.subset(font)
        glyphs = {}
        for name, outline in font.getGlyphSet().items():
            pen = TTGlyphPen(None)
            outline.draw(Cu2QuPen(pen, max_err=1, reverse_direction=True))  # The two kinds wind opposite ways.
            glyphs[name] = pen.glyph()
        for table in {"CFF ", "CFF2", "VORG"} & set(font.keys()):
            del font[table]
        font.sfntVersion = "\0\1\0\0"
        builder = FontBuilder(font=font)
        builder.isTTF = True
        builder.setupGlyf(glyphs)
        builder.setupMaxp()
        builder.setupPost(keepGlyphNames=False)
        font.save(written := io.BytesIO())
    return written.getvalue()


@contextmanager
def _installed(font: bytes) -> Iterator[str]:
    """The family under which Matplotlib finds it meanwhile."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # Windows keeps an open font's file.
        file = Path(folder, "copy.ttf")
        file.write_bytes(font)
        entry = font_manager.FontEntry(str(file), name=f"Copy {zlib.crc32(bytes(file)):x}")
        font_manager.fontManager.ttflist.append(entry)
        try:
            yield entry.name
        finally:
            font_manager.fontManager.ttflist.remove(entry)
