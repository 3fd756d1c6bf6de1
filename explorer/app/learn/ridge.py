"""One broken ridge."""

import numpy as np
import param
from scipy import ndimage

from explorer import synthetic
from explorer.app.learn import figures
from explorer.app.learn.scene import Scene, Scores, scored
from explorer.metrics.parcels import objects as parcels
from explorer.plots import colours
from explorer.report import html

_FIELDS = 4


class Ridge(Scene):
    title = "A broken ridge"
    question = "A gap of a few pixels opens in the ridge between two fields. How much has gone wrong?"
    takeaway = (
        "By pixels, almost nothing: IoU stays above 0.99. But two fields are now one, so every count, area and owner "
        "is wrong. The under-segmentation error GUC sees that at the first pixel."
    )
    gap = param.Integer(3, bounds=(0, 20), label="Width of each gap, in pixels")
    broken = param.Integer(1, bounds=(1, _FIELDS - 1), label="Ridges broken")

    def maps(self) -> dict[str, np.ndarray]:
        gt = synthetic.terraces(count=_FIELDS)
        ridges, columns = ndimage.label(~gt, np.ones((3, 3)))[0], np.arange(len(gt))
        gaps = (ridges <= self.broken) & (columns >= 60) & (columns < 60 + self.gap)
        return {"Ridge broken": gt | gaps, "Every field too small": synthetic.erode(gt, 2)}

    def scores(self) -> list[Scores]:
        maps, gt = self.maps(), synthetic.terraces(count=_FIELDS)
        found = [parcels.parcel_evidence(pred, gt) for pred in maps.values()]
        return [
            scored(pred, gt, ["iou"]) | {"guc": float(parcels.guc(each.vector)), "goc": float(parcels.goc(each.vector))}
            for pred, each in zip(maps.values(), found, strict=True)
        ]

    def render(self) -> html.Html:
        tints = colours.rgb_table((colours.TN, *map(colours.series_colour, range(_FIELDS))))
        pictures = {
            title: figures.plate(tints[ndimage.label(pred, np.ones((3, 3)))[0]]) for title, pred in self.maps().items()
        }
        labels = {"guc": "GUC, merging ↓", "goc": "GOC, splitting ↓"}
        remark = html.hint("Each connected field has its own colour. The GT has four.")
        return figures.compared(pictures, self.scores(), labels) + remark


SCENES = (Ridge,)
