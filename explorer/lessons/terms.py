"""What a student must know to read a screen. The measures' meanings are the catalogue's."""

from explorer._version import __version__
from explorer.metrics.catalogue import get_measure
from explorer.report import html

_WORDS = {
    "GT": "The ground truth: the mask that marks where the object really is.",
    "Map": "A prediction, with a value from 0 (black) to 1 (white) for each pixel. A threshold cuts it into a mask.",
    "Missed": "An object pixel that the map lacks. A false alarm is a background pixel that it has.",
    "↑ and ↓": "Higher is better, or lower is. The best score in a row is green.",
    "Block": "One of the four parts into which the S-measure cuts an image, at the object's centre.",
    "MM": "A meta-measure: a test that any good measure should pass.",
    "SSIM": "Structural similarity, a measure of how alike two photos look.",
}
_MEASURES = (
    *("dice", "iou", "f_beta", "mae", "auc", "pixel_ap", "s_measure", "weighted_f", "e_measure"),
    *("betti_error", "cldice", "boundary_f", "hd", "hd95", "nsd", "guc", "goc"),
)


def glossary() -> html.Html:
    """A button, and the list that it opens over the screen."""
    terms = _WORDS | {entry.label: entry.meaning for entry in map(get_measure, _MEASURES)}
    sheet = html.div(
        html.tag("button", "Close", class_="chip", popovertarget="terms"),
        html.tag("h2", "Terms"),
        html.tag("dl", (html.div(html.tag("dt", term), html.tag("dd", meaning)) for term, meaning in terms.items())),
        html.hint(f"Segmentation Explorer {__version__} computed every number in these lessons."),
        id="terms",
        popover="auto",
    )
    return html.tag("button", "Terms", class_="chip", popovertarget="terms") + sheet
