"""The Audit view for parcel edge maps: that of edge maps, compared pixel for pixel."""

from explorer.app.audit.edges import view as edges


class View(edges.View):
    pixelwise = True
