"""The manual as a site: `make docs`."""

from typing import Any

from sphinx.application import Sphinx

import explorer

project = "Segmentation Explorer"
release = explorer.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
myst_heading_anchors = 3

autodoc_default_options = {"members": True}
autodoc_typehints = "none"  # The docstrings give the types in words.
napoleon_use_ivar = True
napoleon_use_rtype = False
default_role = "code"  # Docstrings quote names with single backticks, as the pages do.
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_show_copyright = False


def skip_modules(_: Sphinx, what: str, name: str, member: Any, skip: bool, options: Any) -> bool | None:
    """The public modules have pages of their own."""
    return True if name in ("metrics", "synthetic", "figures", "__version__") and what == "module" else None


def setup(app: Sphinx) -> None:
    app.connect("autodoc-skip-member", skip_modules)
