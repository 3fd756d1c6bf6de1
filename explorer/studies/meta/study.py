"""Meta-measures: tests of the measures themselves (Margolin et al., CVPR 2014; Fan et al., ICCV 2017)."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.exclusion import Exclusion
from explorer.data.formats.decode import Source
from explorer.data.formats.tables import TableSource
from explorer.data.notes import Notice, plural
from explorer.errors import InputError
from explorer.evaluation.inputs import Groups, Photos, Predictions, Truths, open_inputs
from explorer.evaluation.results.caveats import direction_notices
from explorer.evaluation.running.workers import Progress, Workers, open_workers
from explorer.evaluation.single import warn_of
from explorer.metrics.choosing import Measures
from explorer.protocols.protocol import Protocol
from explorer.studies.meta.annotation import annotation_trials
from explorer.studies.meta.application import application_trials
from explorer.studies.meta.findings import Findings
from explorer.studies.meta.generic import Generic, generic_of, generic_trials, own_map
from explorer.studies.meta.own_tests import own_trials
from explorer.studies.meta.result import MetaStudy
from explorer.studies.meta.scored import ScoredDataset, require_pixels, score_dataset, study_protocol
from explorer.studies.meta.settings import TESTS, Application, OwnTest, StudySettings, usual_generic
from explorer.studies.meta.switch import good_maps, switch_trials


def meta_study(
    root: Truths,
    measures: Measures | None = None,
    tests: str | Iterable[str | OwnTest | Mapping[str, OwnTest]] = tuple(TESTS),
    seed: int = 0,
    *,
    preds: Predictions = None,
    images: Photos = None,
    protocol: str | Protocol = "saliency",
    generic: Source | None = None,
    size: float = 0.25,
    wrong_gts: int = 100,
    good_fraction: float = 0.418,
    good_score: float | None = None,
    radius: int = 2,
    application: Application | None = None,
    ranking: TableSource | None = None,
    salcut_side: int = StudySettings.salcut_side,
    groups: Groups = None,
    exclude: Exclusion = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: bool | Progress = True,
    cancel: threading.Event | None = None,
    **options: Any,
) -> MetaStudy:
    """Test measures on the maps of some methods, as the S-measure paper does.

    Parameters
    ----------
    root : path, list, array or mapping
        The data sets, as `evaluate` takes its `gt`: usually a folder that holds gt/, pred/<method>/ and images/.
        With `preds`, arrays in memory will do.
    measures : str, callable, list or mapping, optional
        Names, functions of (pred, gt), partials, or mappings from a name to a function. A function counts as
        higher-is-better unless `register_measure` says otherwise. By default, the paper's four, or those
        of a protocol other than "saliency".
    tests : str or list of str, default the five below
        Any of "mm1" (application ranking), "mm2" (generic map), "mm3" (wrong GT), "mm4" (annotation error) and
        "noise". One that the data cannot support is left out with a warning. A test of your own is a
        ``function(pred, gt, rng) -> (better, worse)``, or a mapping from its name: from each real prediction it makes
        two, or returns None to skip it, and a measure fails where it prefers the worse. "all" also takes those that
        `register_meta_measure` has added.
    seed : int, default 0
        Seeds the wrong GTs and the noise.
    preds : path, list or mapping, optional
        The methods' maps, if `root` is the GT alone.
    images : path or mapping, optional
        The photos, if `root` is the GT alone. SalCut needs them.
    protocol : str or Protocol, default "saliency"
        How the maps are read and scored. It must be one for grey maps, masks, label maps or volumes.
    generic : str, path or array, optional
        MM2's map: "gaussian", "disc", "mean-gt" (of the other images), or your own. By default the Gaussian,
        and for label maps and volumes the mean GT, which is there an atlas.
    size : float, default 0.25
        The Gaussian's σ as a share of each side, or the disc's radius as a share of the shorter.
    wrong_gts : int, default 100
        How many other images' GTs each good map meets in MM3.
    good_fraction : float, default 0.418
        The share of maps, best first by each measure, that MM3 calls good.
    good_score : float, optional
        A score that makes a map good, in place of the fraction.
    radius : int, default 2
        The radius in pixels of the disc that erodes and dilates the GT in MM4.
    application : callable, optional
        MM1's ``function(photo, map) -> mask``, in place of SalCut. On label maps and volumes it receives the labels,
        and takes the place of volumetry.
    ranking : path or pandas.DataFrame, optional
        MM1's order as a table, in place of an application: image, method, and rank or score.
    salcut_side : int, default 500
        SalCut shrinks a photo's longer side to this many pixels.
    groups : path, DataFrame, mapping or list, optional
        Each image's patient or video, as for `evaluate`. The paired tests then take whole groups as their units.
    exclude : list of str, path, DataFrame or "flagged", optional
        Images to leave out, as for `evaluate`. Every table counts them in `excluded`, and a notice names them.
    jobs : int, optional
        How many threads to use.
    cache : bool, default True
        Reuse and store per-image scores and SalCut's masks.
    progress : bool or callable, default True
        False for silence, or a function of (done, total).
    cancel : threading.Event, optional
        Set it to stop the study, which then raises `CancelledError`.
    **options
        Overrides of the protocol. For reading files: `foreground`, `ignore`, `logits`, `scale`, `resize`,
        `interpolation`, `missing` and `max_megapixels`. For scoring: `stretch`, `thresholds`, `threshold`,
        `compare` and `empty`, and the measures' own parameters, such as `alpha`, `lam`, `beta_squared` and `ap`.
        See `get_protocol` for their values.

    Returns
    -------
    MetaStudy
        How each measure fared in each test, and every trial behind that.

    References
    ----------
    Margolin, Zelnik-Manor and Tal, "How to Evaluate Foreground Maps?", CVPR 2014.

    Fan, Cheng, Liu, Li and Borji, "Structure-measure: A New Way to Evaluate Foreground Maps", ICCV 2017.

    Examples
    --------
    A measure that rewards marking many pixels prefers noise to the models on every image:

    >>> import explorer
    >>> measures = ["s_measure", {"coverage": lambda pred, gt: pred.mean()}]
    >>> study = explorer.meta_study(explorer.samples(), measures, "noise", cache=False, progress=False)
    >>> study.table()[["measure", "noise"]].round()
         measure  noise
    0  s_measure    0.0
    1   coverage  100.0
    """
    protocol = study_protocol(protocol, measures, **options)
    settings = StudySettings(
        tests=tests,  # type: ignore[arg-type]
        seed=seed,
        generic=usual_generic(protocol) if generic is None else generic,
        size=size,
        wrong_gts=wrong_gts,
        good_fraction=good_fraction,
        good_score=good_score,
        radius=radius,
        application=application,
        ranking=ranking,
        salcut_side=salcut_side,
    )
    datasets = open_inputs(root, preds, images=images, groups=groups, protocol=protocol, exclude=exclude)
    with open_workers("Testing", jobs=jobs, cache=cache, progress=progress, cancel=cancel) as workers:
        study = run_study(datasets, protocol, settings, workers)
    warn_of(study.notices)
    return study


def obstacle(
    test: str, dataset: Dataset, settings: StudySettings, readable: int | None = None, *, of_labels: bool = False
) -> str | None:
    """Why a test cannot run on a data set, or None if it can. By default, all its images count as `readable`."""
    images = len(dataset.cases) if readable is None else readable
    label = TESTS[test].label
    if test in ("mm1", "mm4") and len(dataset.methods) < 2:
        return f"{label} compares orders of methods, so it needs at least 2 methods. Add another's maps."
    if images < 2 and (test == "mm3" or (test == "mm2" and settings.generic_kind == "mean-gt")):
        return f"{label} uses other images' GTs, so it needs at least 2 images. Add more."
    if of_labels:
        is_own = test == "mm2" and settings.generic_kind == "own"
        return "MM2 takes a map of your own only for grey maps. Choose gaussian, disc or mean-gt." if is_own else None
    by_salcut = settings.application is None and settings.ranking is None
    if test == "mm1" and by_salcut and not any(case.image for case in dataset.cases):
        return "MM1 runs SalCut on the photos, and there are none. Add images/, or pass an application or a ranking."
    return None


def run_study(datasets: Sequence[Dataset], protocol: Protocol, settings: StudySettings, workers: Workers) -> MetaStudy:
    """Test the protocol's measures. It is refused only if no test can run on any data set."""
    require_pixels(protocol)
    signature = _signature(protocol, settings)
    of_labels = protocol._family.scores_label_maps
    obstacles = [
        obstacle(test, dataset, settings, of_labels=of_labels) for dataset in datasets for test in settings.tests
    ]
    _require_a_test(obstacles)
    workers.expect(sum(len(each.cases) * len(each.methods) for each in datasets) * len(settings.tests))
    findings: list[Findings] = []
    notices = direction_notices(protocol._entries()) + protocol._unread_notices()
    obstacles = []
    for dataset in datasets:
        scored, found = score_dataset(dataset, protocol, workers)
        for test in settings.tests:
            reason = obstacle(test, dataset, settings, len(scored.cases), of_labels=of_labels)
            obstacles.append(reason)
            if reason:
                found.append(Notice(reason, warning=True))
            else:
                findings.append(_run_test(test, scored, settings, workers))
                found += _remarks(findings[-1], settings)
            workers.advance((len(dataset.cases) - (0 if reason else len(scored.cases))) * len(dataset.methods))
        prefix = f"{dataset.name}: " if len(datasets) > 1 else ""
        notices += [Notice(prefix + notice.text, notice.warning) for notice in found]
    _require_a_test(obstacles)
    settled = {each.scored.scorer.protocol for each in findings}
    if settled != {protocol} and len(settled) == 1:  # Such as with the unit that the headers give.
        signature = _signature(settled.pop(), settings)
    return MetaStudy(findings, settings, signature, notices, cache=workers.cache)


def joined(studies: Sequence[MetaStudy]) -> MetaStudy:
    """Studies that differ only in their tests, as one."""
    first = studies[0]
    settings = replace(first.settings, tests=tuple(test for study in studies for test in study.settings.tests))
    findings = sorted((each for study in studies for each in study._findings), key=lambda each: each.test)
    notices = dict.fromkeys(notice for study in studies for notice in study.notices)
    return MetaStudy(findings, settings, _signature(first.protocol, settings), notices, cache=first._cache)


def _signature(protocol: Protocol, settings: StudySettings) -> str:
    of_labels = protocol._family.scores_label_maps
    return f"{protocol.signature} {settings.signature(None if of_labels else own_map(settings), of_labels=of_labels)}"


def _require_a_test(obstacles: list[str | None]) -> None:
    if all(obstacles):
        raise InputError(" ".join(dict.fromkeys(filter(None, obstacles))) or "No data set was given.")


def _run_test(test: str, scored: ScoredDataset, settings: StudySettings, workers: Workers) -> Findings:
    if test not in TESTS:
        return Findings(test, scored, own_trials(test, scored, settings, workers))
    if test == "mm1":
        return Findings(test, scored, application_trials(scored, settings, workers))
    if test == "mm3":
        good = good_maps(scored, settings.good_fraction, settings.good_score)
        return Findings(test, scored, switch_trials(scored, settings, good, workers))
    if test == "mm4":
        return Findings(test, scored, annotation_trials(scored, settings.radius, workers))
    generic = generic_of(scored, settings, workers) if test == "mm2" else Generic("noise", seed=settings.seed)
    return Findings(test, scored, generic_trials(scored, [generic], workers)[0], generic)


def _remarks(findings: Findings, settings: StudySettings) -> list[Notice]:
    test, label, scored = findings.test, TESTS[findings.test].label, findings.scored
    notices = []
    if test in ("mm1", "mm4") and len(scored.dataset.methods) == 2:
        notices.append(Notice(f"{label}: with 2 methods, each order either agrees (0) or is reversed (2)."))
    if test == "mm1" and (lacking := findings.without_reference()):
        cause = "the ranking does not cover them" if settings.ranking is not None else "no output for the GT"
        cause += ", or no readable photo" if findings.trials[0].names == ["SalCut"] else ""
        notices.append(Notice(f"MM1: {plural(lacking, 'image')} skipped: {cause}.", 2 * lacking > len(scored.cases)))
    if test == "mm3" and (others := len(scored.cases) - 1) < settings.wrong_gts:
        notices.append(Notice(f"MM3: each map met {plural(others, 'wrong GT')}, as there are no more images."))
    for trials in findings.trials:
        if not trials.usable:
            cause = "every trial is undefined or its order all tied" if len(trials.image) else "no map counts as good"
            notices.append(Notice(f"{label} has no value for {trials.measure.name}: {cause}.", warning=True))
    return notices
