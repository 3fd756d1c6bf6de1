"""One method's parcel edge map: an edge map that is compared with one boundary mask, pixel for pixel."""

from explorer.app.audit.edges.panels import Description, EdgePanels
from explorer.app.audit.subject import Subject
from explorer.plots.layers import outlines as layers
from explorer.report import html


class RidgePanels(EdgePanels):
    truth_key, truth_photo, pixelwise = layers.TRUE_EDGES, 0.8, True
    truth_legend = html.legend(layers.TRUE_EDGES.legend)

    def describe(self, subject: Subject, method: str) -> Description:
        pair, width = subject.read(method).pair, subject.protocol.conventions.width
        truth = "as given" if width == "given" else f"the outer {width} px of each parcel"
        rule = "The map is cut at the threshold and compared pixel for pixel, without thinning or tolerance."
        return Description(layers.coded([pair.gt], pair.void), truth, method, rule)
