"""One broken ridge."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from explorer import synthetic
from explorer.lessons import examples, pictures
from explorer.lessons.scores import TIE, Comparison, scored
from explorer.lessons.screen import Conclusion, Control, Screen
from explorer.metrics.parcels import objects as parcels
from explorer.plots import colours
from explorer.report import html

_FIELDS = 4
_GT = synthetic.terraces(count=_FIELDS)


def _numbered(mask: np.ndarray) -> np.ndarray:
    return ndimage.label(mask, np.ones((3, 3)))[0]


class Ridge(Screen):
    title = "A broken ridge"
    question = "A gap of a few pixels opens in the ridge between two fields. Which map will IoU prefer?"
    choices = ("Ridge broken", "Every field too small", TIE)
    search = examples.twins("iou", "guc", "parcels")
    gap = Control("Width of each gap, in pixels", [0, 1, 2, 3, 5, 8, 12, 16, 20], 3)
    broken = Control("Ridges broken", range(1, _FIELDS), 1)

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        columns = np.arange(len(_GT))
        gaps = (_numbered(~_GT) <= self.broken) & (columns >= 60) & (columns < 60 + self.gap)
        return {"Ridge broken": _GT | gaps, "Every field too small": synthetic.erode(_GT, 2)}

    @cached_property
    def scores(self) -> Comparison:
        rows = {}
        for title, pred in self.preds.items():
            found = parcels.parcel_evidence(pred, _GT).vector
            rows[title] = scored(pred, _GT, ["iou"]) | {
                "guc": float(parcels.guc(found)),
                "goc": float(parcels.goc(found)),
            }
        return Comparison(rows, {"guc": "GUC, merging ↓", "goc": "GOC, splitting ↓"})

    def view(self) -> html.Html:
        tints = colours.rgb_table((colours.TN, *map(colours.series_colour, range(_FIELDS))))
        plates = {title: pictures.plate(tints[_numbered(pred)]) for title, pred in self.preds.items()}
        remark = "Each connected field has its own colour. GOC also charges for a field that is too small."
        return self.scores.table(plates, corner=pictures.truth(tints[_numbered(_GT)])) + html.hint(remark)

    def conclude(self) -> Conclusion:
        right, fields = self.scores.best("iou") or [TIE], _numbered(self.preds["Ridge broken"]).max()
        if fields == _FIELDS:
            return Conclusion(right, "With no gap, all four fields stand, and IoU is right to prefer that map.", True)
        iou, guc = (self.scores.shown(name)["Ridge broken"] for name in ("iou", "guc"))
        text = (
            f"By pixels, almost nothing is wrong: IoU rounds to {iou:.3f}. But {_FIELDS} fields have become {fields}, "
            "so counts, areas and owners are wrong. The under-segmentation error GUC sees that, and leaps from 0 to "
            f"{guc:.3f}."
        )
        return Conclusion(right, text)


SCREENS = (Ridge,)
