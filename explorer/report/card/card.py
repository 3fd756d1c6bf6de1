"""The report card: one call from a measure to what its paper has to show."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from explorer._files import user_path, write_atomically
from explorer.data.datasets.exclusion import Exclusion
from explorer.data.formats.decode import PathLike
from explorer.data.notes import Notice, listed
from explorer.errors import InputError
from explorer.evaluation.inputs import Groups, open_inputs
from explorer.evaluation.running.workers import Progress, open_workers
from explorer.evaluation.single import warn_of
from explorer.protocols.protocol import Protocol
from explorer.report import html
from explorer.report.card import opening
from explorer.report.card.contents import Contents, run_card
from explorer.studies.lab.errors import Errors, Severities
from explorer.studies.lab.properties import Properties
from explorer.studies.lab.study import Study
from explorer.studies.meta.result import MetaStudy
from explorer.studies.meta.scored import study_protocol
from explorer.studies.meta.settings import TESTS, OwnTest, StudySettings, usual_generic


def report_card(
    root: Any,
    measures: Any = None,
    tests: str | Iterable[str | OwnTest | Mapping[str, OwnTest]] = tuple(TESTS),
    seed: int = 0,
    *,
    preds: Any = None,
    images: Any = None,
    errors: Errors | None = None,
    severities: Severities | None = None,
    properties: Properties | None = None,
    sample: int | None = None,
    protocol: str | Protocol = "saliency",
    groups: Groups = None,
    exclude: Exclusion = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: bool | Progress = True,
    cancel: threading.Event | None = None,
    **options: Any,
) -> "ReportCard":
    """Run the meta-measures and all the lab's studies, and say where a measure wins, ties and fails.

    Parameters
    ----------
    root : path, array, list or mapping
        One or more data sets, as `evaluate` takes its `gt`.
    measures : str, callable, list or mapping, optional
        As for `meta_study`. The card is about the first of your own, or else the first. A lone measure is set beside
        the protocol's usual ones.
    tests : str or list, optional
        As for `meta_study`. MM1 takes far longer than all the rest together, so leave it out of a first look.
    seed : int, default 0
        Seeds every random draw.
    preds, images : optional
        The methods' predictions and the photos, if `root` is the GT alone.
    errors, severities : optional
        As for `error_response`.
    properties : optional
        As for `check_properties`.
    sample : int, optional
        How many objects or pairs of each data set the response, property and cost studies draw. By default, each
        one's own number. The meta-measures and the agreement always use all.
    protocol, groups, exclude, jobs, cache, progress, cancel, **options
        As for `meta_study`, with its settings such as ``wrong_gts`` among the options.

    Returns
    -------
    ReportCard
        It shows itself in a notebook, prints as its opening, and `save` writes it out.

    Examples
    --------
    >>> import explorer
    >>> card = explorer.report_card(explorer.samples(), ["dice", "mae"], "mm2", sample=1, progress=False)
    >>> list(card.studies)
    ['response', 'properties', 'agreement', 'cost']
    """
    own = {each.name: options.pop(each.name) for each in fields(StudySettings) if each.name in options}
    protocol = study_protocol(protocol, measures, **options)
    settings = StudySettings(tests=tests, seed=seed, **{"generic": usual_generic(protocol)} | own)  # type: ignore[arg-type]
    datasets = open_inputs(root, preds, images=images, groups=groups, protocol=protocol, exclude=exclude)
    design = {"errors": errors, "severities": severities, "properties": properties, "sample": sample}
    with open_workers("Studying", jobs=jobs, cache=cache, progress=progress, cancel=cancel) as workers:
        given = {name: value for name, value in design.items() if value is not None}
        card = ReportCard(run_card(datasets, protocol, settings, workers, **given))
    warn_of(card.notices)
    return card


class ReportCard:
    """Every study of some measures. Get one from `report_card`.

    Attributes
    ----------
    studies : dict of str to Study
        By kind: "response", "properties", "agreement" and "cost".
    meta : MetaStudy or None
        The meta-measures, unless the data supports none of them.
    notices : tuple of Notice
        How the files were read, and what was left out.
    failed : bool
        Whether some files could not be read.

    Examples
    --------
    >>> import explorer
    >>> card = explorer.report_card(explorer.samples(), ["dice", "mae"], "mm2", sample=1, progress=False)
    >>> card.sentences()[0]
    'Dice wins ... of 1 paired test, and has counterexamples to 1 of the 8 properties tried.'
    """

    studies: Mapping[str, Study]
    meta: MetaStudy | None
    notices: tuple[Notice, ...]
    failed: bool

    def __init__(self, _contents: Contents) -> None:
        self._contents, self.meta, self.notices = _contents, _contents.meta, _contents.notices
        self.studies = {kind: study for kind, study in _contents.studies.items() if kind != "meta"}
        self.failed = any(study.failed for study in _contents.studies.values())

    def sentences(self, measure: str | None = None) -> list[str]:
        """Say where a measure wins, ties and fails, as the card's opening does.

        Parameters
        ----------
        measure : str, optional
            By default, the one that the card is about.

        Returns
        -------
        list of str
        """
        card = self._contents
        if (measure := measure or card.subject) not in card.measures:
            raise InputError(f"The card does not cover {measure!r}. Choose from: {listed(card.measures, 12)}.")
        found = opening.findings(card.studies, measure).values()
        return [opening.headline(card.studies, measure), *(text for texts in found for text in texts)]

    def save(self, path: PathLike, folder: PathLike | bool = True) -> Path:
        """Write the card as one HTML file that opens offline, and a folder of files for a paper.

        The folder holds LaTeX ``tables/``, PDF ``figures/`` and ``examples/``, the ``data/`` as CSV, and ``card.tex``,
        which sets them all. Files of those names are replaced, and no others are touched.

        Parameters
        ----------
        path : path
            The page, whose name ends in .html.
        folder : path or bool, default True
            By default ``card_files`` beside ``card.html``. False writes the page alone.

        Returns
        -------
        pathlib.Path
            The page.
        """
        from explorer.report.card.folder import card_files
        from explorer.report.card.page import card_html

        target = folder_beside(path) if folder is True else folder
        written = write_atomically(require_page(path), card_html(self._contents))
        if target is not False:
            for name, content in card_files(self._contents).items():
                write_atomically(user_path(target) / name, content)
        return written

    def __repr__(self) -> str:
        return "\n".join([self._contents.title, self._contents.scope, *self.sentences()])

    def _repr_html_(self) -> str:
        from explorer.report.card.page import card_html

        page, size = card_html(self._contents, framed=True), "width:100%;height:80vh;min-height:600px;border:0"
        return html.tag("iframe", srcdoc=page, title=self._contents.title, style=size, sandbox="")


def require_page(path: PathLike) -> Path:
    if user_path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report card is an HTML file. End its name in .html.")
    return user_path(path)


def folder_beside(page: PathLike) -> Path:
    return require_page(page).with_name(f"{user_path(page).stem}_files")
