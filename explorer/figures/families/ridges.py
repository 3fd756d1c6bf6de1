"""A parcel edge map's panels: those of any edge map, against one boundary mask."""

from matplotlib.axes import Axes

from explorer.figures import coded, marks
from explorer.figures.families import edges
from explorer.figures.marks import Drawn
from explorer.figures.scene import Scene
from explorer.plots import colours
from explorer.plots.layers import outlines as layers


def truth(ax: Axes, scene: Scene) -> Drawn:
    codes = layers.coded([scene.pair.gt], scene.pair.void)
    shown = coded.show(ax, scene, codes, layers.Key.of("", (colours.FN, "")).colours, photo=0.6, thin=True)
    marks.legend(ax, [(colours.FN, "True boundary"), *coded.nodata(scene)])
    return Drawn("Ground truth", f"The true parcels' boundaries{shown.note}.", scene.pair.gt)


PANELS = edges.PANELS | {"truth": truth}
DEFAULT = edges.DEFAULT
