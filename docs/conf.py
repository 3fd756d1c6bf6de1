"""The manual as a site: `make docs`."""

import re
from typing import Any

from sphinx.application import Sphinx

import explorer

project = "Segmentation Explorer"
release = explorer.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
myst_heading_anchors = 3

autodoc_default_options = {"members": True}
autodoc_typehints = "none"  # The docstrings give the types in words.
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False
default_role = "code"  # Docstrings quote names with single backticks, as the pages do.
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_show_copyright = False


def skip_modules(_: Sphinx, what: str, name: str, member: Any, skip: bool, options: Any) -> bool | None:
    """The public modules have pages of their own."""
    return True if name in ("metrics", "synthetic", "figures", "__version__") and what == "module" else None


def as_written(_: Sphinx, what: str, name: str, member: Any, options: Any, lines: list[str]) -> None:
    """Each docstring numbers its own references, and |x| is an absolute value: neither is markup on a shared page."""
    text = re.sub(
        r"(?m)^\.\. (\[\d+\] .*(?:\n {3}.*)*)", lambda found: f"\n{' '.join(found[1].split())}\n", "\n".join(lines)
    )
    text = re.sub(r"(\[\d+\])_", r"\1", text)
    text = re.sub(r"(?m)^ *(?:>>>|\.\.\.).*|`[^`]*`|(\|)", lambda found: r"\|" if found[1] else found[0], text)
    lines[:] = text.split("\n")


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", as_written, priority=400)  # Before Napoleon's.
    app.connect("autodoc-skip-member", skip_modules)
