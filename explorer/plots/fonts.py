"""Fonts for the characters that Matplotlib's own lacks, such as those of a name in Chinese."""

from functools import lru_cache
from typing import NamedTuple

from matplotlib import font_manager, get_cachedir
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.text import Text

_DEFAULT = "DejaVu Sans"


class Fonts(NamedTuple):
    """Installed families that add characters to the default font's, and the characters that none has."""

    families: tuple[str, ...] = ()
    missing: str = ""

    @property
    def warning(self) -> str:
        if not self.missing:
            return ""
        return (
            f"No installed font has the characters {self.missing[:20]}, so they show as boxes in a PNG or PDF figure. "
            "Install a font that has them (for Chinese, Japanese and Korean, Noto Sans CJK: fonts-noto-cjk on Debian "
            f"and Ubuntu), delete fontlist-*.json in {get_cachedir()} and start again; or save as SVG."
        )


def choose_fonts(drawn: Artist) -> Fonts:
    """Give each text in a figure or axes the fonts that it needs."""
    for axis in drawn.findobj(Axis):
        axis.get_ticklabels()  # They have no text until they are asked for.
    texts = [text for text in drawn.findobj(Text) if not text.get_text().isascii()]
    fonts = fonts_for("".join(text.get_text() for text in texts))
    for text in texts:
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), _DEFAULT, *fonts.families])))
    return fonts


def fonts_for(text: str) -> Fonts:
    default = font_manager.get_font(font_manager.findfont(_DEFAULT))
    lacking = (each for each in set(text) if each.isprintable() and not default.get_char_index(ord(each)))
    return _search("".join(sorted(lacking)))


@lru_cache(maxsize=64)
def _search(missing: str) -> Fonts:
    if not missing:
        return Fonts()
    # Last Resort has every character, as a box.
    installed = (each for each in font_manager.fontManager.ttflist if "lastresort" not in _squeezed(each.name))
    upright = [each for each in installed if each.style == "normal" and each.weight in range(300, 501)]
    families = []
    for entry in sorted(upright, key=lambda each: ("Sans" not in each.name, "Mono" in each.name, each.name)):
        try:
            font = font_manager.get_font(entry.fname)
        except (OSError, RuntimeError):  # It was removed after Matplotlib listed it.
            continue
        if (left := "".join(each for each in missing if not font.get_char_index(ord(each)))) != missing:
            families.append(entry.name)
            missing = left
        if not missing:
            break
    return Fonts(tuple(families), missing)


def _squeezed(name: str) -> str:
    return name.lower().replace(" ", "")
