"""What the readers did or noticed.

A `FileNote` is a clause about one file. `group_notes` joins those of many files into a `Notice`, the sentence
that the user is shown.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from explorer._moved import moved_names

__getattr__ = moved_names(__name__)


class FileNote(NamedTuple):
    """Something about one file or pair, as a clause. It `warns` if it should change how the score is read."""

    value: str
    warns: bool = False


class CommonNotes:
    """The notes that several readers give. A note that only one reader gives stands beside that reader."""

    GREY_FROM_RGB = FileNote("equal colour channels were read as grey")
    ALPHA_DROPPED = FileNote("a constant alpha channel was dropped")
    ALPHA_USED = FileNote("the alpha channel varies, so it was read and the colours were not")
    ALPHA_OVER_GREYS = FileNote(
        "both the greys and the alpha channel vary, and the alpha was read; if the greys are meant, save them alone",
        True,
    )
    TRANSPARENT = FileNote("it is transparent all over, so it was read as empty")
    PALETTE_GREYS = FileNote("a grey palette was read as the greys it shows")
    PALETTE_INDICES = FileNote("a coloured palette was read as its indices")
    ONE_COLOUR = FileNote("one colour on black was read as foreground")
    ALL_ONE_COLOUR = FileNote("it is one colour all over, as a blank heat map is, and was read as all foreground", True)
    WHITE_IS_ZERO = FileNote("the TIFF stores white as 0, and was read as it is shown")
    REORIENTED = FileNote("the orientation tag was applied")
    SQUEEZED = FileNote("axes of length one were dropped")
    NODATA = FileNote("nodata pixels were left out")
    NODATA_IS_EMPTY = FileNote("its nodata pixels count as not predicted wherever the GT has data")
    NODATA_ONLY = FileNote("only 0 is left beside its nodata value; if that value is the object, remove the tag", True)
    ALL_VOID = FileNote("every pixel is nodata or ignored, so the image is left out of all scores", True)
    LOW_FOREGROUND = FileNote("the only non-zero value was read as foreground")
    GREYS_CUT = FileNote("it holds greys, so foreground is grey above 128 of 255")
    MUCH_GREY_CUT = FileNote(
        "much of it is grey, as in a label map or a prediction, but it was cut at 128; --foreground picks classes", True
    )
    IGNORED = FileNote("ignored pixels were left out")
    BINARY_METHOD = FileNote("all of the method's files stay within {0, 1}, so they were read as masks")
    SIXTEEN_BIT = FileNote("16-bit values were scaled by 65535")
    SIGMOID = FileNote("a sigmoid was applied to the logits")
    SIGMOID_TWICE = FileNote("its values lie in [0, 1], so they may be no logits, but a sigmoid was applied", True)
    NOTHING_PICKED = FileNote("it has labels but none of --foreground's, so it was scored as empty", True)
    FAINT = FileNote(
        "the map stays near 0; if it holds labels, use --protocol semantic, and if it has another scale, --scale", True
    )
    PARCEL_IDS = FileNote("each value was read as one parcel")
    PARCEL_PROBABILITIES = FileNote("it was read as a probability map")
    CLIPPED = FileNote("values just outside [0, 1] were clipped")
    RESIZED = FileNote("resized to the GT's size", True)
    ABSENT = FileNote("the file is missing, and was scored as an empty map", True)
    EMPTY_TRUTH = FileNote(
        "the GT is empty, so overlap scores follow the empty-case rule, and AUC and AP are undefined", True
    )
    NOISE_STRETCHED = FileNote(
        "the map spans only a few grey levels, so the stretch blows up what may be noise; if they number classes, "
        "use --protocol semantic",
        True,
    )
    LIKE_LABELS = FileNote(
        "its few values look like class numbers, but it was scored as one object's map; if they are classes, "
        "use --protocol semantic",
        True,
    )
    INVERTED = FileNote(
        "the inverse of the map fits far better; it was scored as it is, so check which colour is the object", True
    )
    ZERO_MAP_SELECTS_ALL = FileNote("the map is all zero, so the adaptive cut is 0 and selects every pixel", True)
    FREE_PRECISION = FileNote("nothing is predicted, which this protocol's code counts as precision 1", True)
    STRETCHED_UNLIKE_SALMETRIC = FileNote(
        "the map was stretched, which SalMetric does not do; --no-stretch gives that tool's max F and MAE", True
    )
    SPECIFICITY_ZEROED = FileNote(
        "a threshold finds no foreground, where this protocol's code also zeroes specificity", True
    )


# A weak method gets some images backwards or finds nothing in them; only a majority points at the files.
_ONLY_IF_MOST = (CommonNotes.INVERTED, CommonNotes.FAINT, CommonNotes.NOTHING_PICKED)
_IDS_AMONG_PROBABILITIES = FileNote(
    "read as parcel ids, though the method's other files were read as probabilities; "
    "pass --scale 255 if all are 8-bit probabilities, or --set objects=ids if all are ids",
    True,
)


@dataclass(frozen=True)
class Notice:
    """One sentence for the user about a run: how its files were read, or what to beware of.

    Results and studies list theirs in `notices`.

    Parameters
    ----------
    text : str
        The sentence. `str(notice)` gives it too.
    warning : bool, default False
        Whether it should change how the scores are read. These are also issued as an `ExplorerWarning`.

    Examples
    --------
    >>> from explorer import Notice
    >>> notices = [Notice("Masks were cut at 128."), Notice("2 images were resized.", warning=True)]
    >>> [str(notice) for notice in notices if notice.warning]
    ['2 images were resized.']
    """

    text: str
    warning: bool = False

    def __str__(self) -> str:
        return self.text


def group_notes(owner: str, noun: str, notes: Iterable[tuple[str, Sequence[FileNote]]]) -> list[Notice]:
    """One notice per kind of note, from (image, its notes) pairs."""
    images: dict[FileNote, list[str]] = {}
    total = 0
    for image, found in notes:
        total += 1
        for note in [CommonNotes.ALL_VOID] if CommonNotes.ALL_VOID in found else found:
            images.setdefault(note, []).append(image)
    told = worth_telling({note: len(names) for note, names in images.items()}, total)
    return [
        Notice(f"{owner}, {plural(len(names), noun)}{_which(names, total)}: {told[note].value}.", told[note].warns)
        for note, names in images.items()
        if note in told
    ]


def worth_telling(counts: Mapping[FileNote, int], total: int) -> dict[FileNote, FileNote]:
    """What to say for each note, given how many of one side's files have it."""
    told = {note: note for note, count in counts.items() if note not in _ONLY_IF_MOST or 2 * count > total}
    has_probabilities = any(note.value.startswith(CommonNotes.PARCEL_PROBABILITIES.value) for note in counts)
    if has_probabilities and CommonNotes.PARCEL_IDS in told:
        told[CommonNotes.PARCEL_IDS] = _IDS_AMONG_PROBABILITIES  # One method saves one kind of file.
    # An empty tile at a scene's edge is ordinary. It points at the tag only if no tile with nodata holds more.
    with_nodata = max(counts.get(CommonNotes.NODATA, 0), counts.get(CommonNotes.NODATA_IS_EMPTY, 0))
    if counts.get(CommonNotes.NODATA_ONLY, 0) < with_nodata:
        told.pop(CommonNotes.NODATA_ONLY, None)
    return told


def _which(names: list[str], total: int) -> str:
    return f" ({listed(names, 3)})" if len(names) < total else ""


def applicable(conditions: Mapping[FileNote, bool]) -> list[FileNote]:
    """The notes whose conditions hold."""
    return [note for note, holds in conditions.items() if holds]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 5) -> str:
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def in_words(items: Iterable[object], last: str = "and") -> str:
    """All of them, as in "a, b and c"."""
    *others, final = map(str, items)
    return f"{', '.join(others)} {last} {final}" if others else final
