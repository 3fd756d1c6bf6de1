"""From a fingerprint and some answers to a pool of measures, and from that to a protocol."""

import textwrap
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from explorer._files import write_atomically
from explorer._lazy import cached
from explorer.data.formats.decode import PathLike, is_path
from explorer.data.formats.text_files import read_json
from explorer.data.notes import listed
from explorer.errors import InputError
from explorer.evaluation.inputs import Groups, open_inputs
from explorer.evaluation.running.workers import Progress, open_workers
from explorer.evaluation.suggest import suggest_protocol
from explorer.metrics.catalogue import FAMILIES, get_measure
from explorer.protocols.protocol import Protocol, names
from explorer.protocols.signature import get_protocol
from explorer.studies.advice.answers import answers_from, answers_json
from explorer.studies.advice.fingerprint import SURVEYS, Fingerprint, fingerprint
from explorer.studies.advice.methods import methods_text
from explorer.studies.advice.questions import QUESTIONS, read_answers, settle
from explorer.studies.advice.rule import BASES, Rule
from explorer.studies.advice.rules import STARTS, rules_for

# Options that say what the files mean, and so outlast a change of measures.
_OF_FILES = names("ignore resize missing spacing headers foreground logits scale max_megapixels max_megavoxels")
_OF_FAMILY = ("classes", "positive", "task", "void", "objects", "divisor", "scores", "corners")


class Advice:
    """Which measures suit a problem, and why. Get one from `explorer.advise`, and print it to read it all.

    Attributes
    ----------
    protocol : Protocol
        The recommended measures and their parameters, ready for `evaluate`.
    fingerprint : pandas.DataFrame
        The questions that apply, with their answers and the evidence for those that were measured.
    recommendations : pandas.DataFrame
        The rules that apply, with their reasons and pitfalls.
    methods : str
        A paragraph for a paper's methods section.

    Examples
    --------
    >>> from explorer import advise
    >>> advice = advise(answers={"category": "semantic", "tubular": "yes"})
    >>> advice.protocol.measures
    ('cldice', 'nsd')
    >>> advice.fingerprint.set_index("name").loc[["tubular", "tiny"], "origin"].tolist()
    ['answered', 'assumed']
    """

    def __init__(self, measured: Fingerprint, answers: Mapping[str, Any]) -> None:
        self._measured, self._answers = measured, read_answers(answers)
        found = {key: finding.value for key, finding in measured.findings.items()}
        self._values: dict[str, Any] = settle(found | self._answers)
        self._rules = rules_for(self._values)
        self._options = {name: value for rule in self._rules for name, value in rule.sets.items()}
        for question in (QUESTIONS[key] for rule in self._rules for key in rule.asks.split()):
            default = self._options.get(question.option, question.default)
            self._options[question.option] = self._values[question.key] = self._answers.get(question.key, default)

    @cached
    def protocol(self) -> Protocol:
        """The pool and its parameters, for `explorer.evaluate`. Its `save` writes a file for `--protocol`."""
        name, options = STARTS[self._values["category"]]
        start, read = get_protocol(name, **options), self._measured.protocol
        if read is not None:
            kept = (*_OF_FILES, *_OF_FAMILY) if read.family == start.family else _OF_FILES
            start = start._with(
                {key: value for key, value in read.options.items() if key in kept and key in start.options}
            )
            # A binary mask has no ids to tell objects apart.
            if read._family.scores_grey_maps and self._values["category"] == "instances":
                start = start.override(objects="components")
        pool = start.override(measures=[name for rule in self._rules for name in rule.adds.split()], **self._options)
        return pool._with(pool._unread_overrides())  # A rule may set an option that no measure of this pool reads.

    @property
    def fingerprint(self) -> pd.DataFrame:
        """A row for each question that applies. Its answer's `origin` is "answered", "measured" or "assumed"."""
        rows = []
        for key, value in self._values.items():
            question, finding = QUESTIONS[key], self._measured.findings.get(key)
            rows.append(
                {"name": key, "question": question.text, "answer": question.write(value), "origin": self._origin(key)}
                | {"evidence": finding.evidence if finding else "", "choices": ", ".join(question.choices)}
            )
        return pd.DataFrame(rows)

    @property
    def recommendations(self) -> pd.DataFrame:
        """A row for each rule that applies. Its `basis` is "paper", "quoted", "reading" or "ours"."""
        return pd.DataFrame(
            {"advice": self._title(rule), "measures": ",".join(rule.adds.split()), "rule": rule.why}
            | {"because": self._because(rule), "basis": rule.basis, "pitfalls": " ".join(self._pitfalls(rule))}
            | {"lesson": rule.lesson}
            for rule in self._ordered
        )

    @cached
    def methods(self) -> str:
        """A paragraph for a paper, with the citations, the parameters and the empty-case rules."""
        protocol, dataset = self.protocol, self._measured.dataset
        if dataset is not None and not self._misfit:
            with suppress(InputError):  # A run would explain it.
                protocol = protocol._settled(dataset)
        grouped = self._values.get("groups") == "yes"
        return methods_text(protocol, self._values["category"], self._measured.dataset, grouped=grouped)

    def save_answers(self, path: PathLike) -> Path:
        """Write what was measured and answered, as a JSON file that `advise` takes in place of the data.

        Parameters
        ----------
        path : path
            The file to write. One that exists is replaced.

        Returns
        -------
        pathlib.Path
            The file.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from explorer import advise
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = advise(answers={"tubular": "yes"}).save_answers(pathlib.Path(folder, "answers.json"))
        ...     advise(answers=path).protocol.measures
        ('cldice', 'nsd')
        """
        return write_atomically(path, self._answers_json())

    def __repr__(self) -> str:
        lines = [self._misfit, ""] if self._misfit else []
        lines.append(f"Fingerprint. {self._measured.about}")
        for row in self.fingerprint.itertuples():
            choices = "" if row.choices in ("", "no, yes", "yes, no") else f"One of: {row.choices}."
            question = row.question.rstrip("?") + ("?" if row.choices else ":")
            lines += _wrapped(f"{question} {row.evidence or choices}", f"{row.name}={row.answer} ({row.origin})")
        lines += ["", "Advice"]
        for rule in self._ordered:
            pitfalls = " ".join(self._pitfalls(rule))
            parts = [rule.why, pitfalls and f"Pitfalls: {pitfalls}"]
            lines += _wrapped(" ".join([*filter(None, parts), f"[{BASES[rule.basis]}]"]), self._title(rule))
        # Unbroken, so that the signature in it can be copied.
        methods = textwrap.indent(
            textwrap.fill(self.methods, 114, break_long_words=False, break_on_hyphens=False), "  "
        )
        return "\n".join([*lines, "", "Methods", methods, "", f"Protocol: {self.protocol.signature}"])

    @property
    def _ordered(self) -> list[Rule]:
        return sorted(self._rules, key=lambda rule: (not rule.warns, not rule.adds))

    @property
    def _misfit(self) -> str:
        """Why the pool cannot be run on the data that was measured, if so."""
        read, category = self._measured.protocol, self._values["category"]
        if read is None:
            return ""
        if read.family not in SURVEYS:
            return f"Metrics Reloaded does not cover {FAMILIES[read.family]}. Score this data with {read.name} instead."
        if category not in SURVEYS[read.family].categories:
            return f"The data holds {FAMILIES[read.family]}, which this pool cannot score."
        if category == "instances" and self._values["greys"] == "yes":
            return "The predictions are grey maps, which cannot be read as instances."
        cases = self._measured.dataset.cases if self._measured.dataset else ()
        if self.protocol.average == "group" and not all(case.group for case in cases):
            return (
                "Averaging by group needs each image's group. Put each group's files in a sub-folder, or give a table "
                "of image and group: --groups, or Groups table under Data."
            )
        for name in ("foreground", "logits", "scale"):
            if read.options.get(name) and name not in self.protocol.options:
                return f"The data needs --{name}, which {self.protocol.name} does not take. Save plain masks."
        return ""

    def _origin(self, key: str) -> str:
        return "answered" if key in self._answers else "measured" if key in self._measured.findings else "assumed"

    def _answers_json(self) -> str:
        return answers_json({key: value for key, value in self._values.items() if self._origin(key) != "assumed"})

    def _title(self, rule: Rule) -> str:
        return rule.title or ", ".join(get_measure(name, self.protocol.family).label for name in rule.adds.split())

    def _because(self, rule: Rule) -> str:
        return ", ".join(f"{key}={self._values[key]}" for key in rule.when)

    def _pitfalls(self, rule: Rule) -> list[str]:
        entries = [get_measure(name, self.protocol.family) for name in rule.adds.split()]
        texts, said = [rule.pitfall], set[str]()
        for entry in entries:
            new = [each for each in entry.pitfalls if each not in said]
            said.update(new)
            if new:
                texts.append(" ".join([f"{entry.label}:", *new] if len(entries) > 1 else new))
        return list(filter(None, texts))


def _wrapped(text: str, head: str) -> list[str]:
    first = f"  {head:<34}  "
    return textwrap.wrap(text, 116, initial_indent=first, subsequent_indent=" " * 38)


def advise(
    gt: Any = None,
    preds: Any = None,
    protocol: str | Protocol | None = None,
    *,
    answers: Mapping[str, Any] | PathLike | None = None,
    groups: Groups = None,
    progress: bool | Progress = True,
    **options: Any,
) -> Advice:
    """Choose measures as Metrics Reloaded does, from one data set, from answers, or from both.

    The data answers what can be measured, such as whether structures are tiny. A question that is neither
    measured nor answered takes its default.

    Parameters
    ----------
    gt : path, optional
        One data set: a folder that holds gt/ and pred/, or the GT alone if `preds` is given. Without it, only
        `answers` count.
    preds : path, list or mapping, optional
        The methods' predictions, as for `evaluate`.
    protocol : str or Protocol, optional
        The protocol under which the files are read. By default, the one that suits them.
    answers : mapping or path, optional
        Answers by question, as in ``{"errors": "misses"}``, or a file from `Advice.save_answers`. They overrule
        what is measured. `Advice.fingerprint` lists the questions that apply, and their choices.
    groups : path, pandas.DataFrame or mapping, optional
        Each image's patient, video or site. By default, its sub-folder.
    progress : bool or callable, default True
        False for silence, or a function of (done, total).
    **options
        Options of `protocol` that say how the files are read. The advised protocol keeps these, where it has
        them: `foreground`, `ignore`, `logits`, `scale`, `resize`, `missing`, `spacing`, `headers`,
        `max_megapixels` and `max_megavoxels`. If it scores the same kind of data, it also keeps `classes`,
        `positive`, `task`, `void`, `objects`, `divisor`, `scores` and `corners`. See `get_protocol` for their values.

    Returns
    -------
    Advice
        The measures as a protocol, the reasons for them, and a paragraph for a paper.

    References
    ----------
    Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods, 2024.

    Examples
    --------
    >>> from explorer import advise
    >>> advise(answers={"category": "semantic", "errors": "misses"}).protocol.measures
    ('f_beta', 'nsd')
    >>> advise(answers={"category": "detection", "scores": True}).protocol.measures
    ('object_f', 'box_ap', 'froc')
    """
    given = load_answers(answers)
    if gt is None:
        if preds is not None or protocol is not None or groups is not None or options:
            raise InputError("Those arguments say how to read data, and no GT was given. Answers go in answers={...}.")
        return Advice(Fingerprint(), given)
    reading = get_protocol(protocol or reading_protocol(gt, preds, given), **options)
    datasets = open_inputs(gt, preds, groups=groups, protocol=reading)
    with open_workers("Looking", progress=progress) as workers:
        return Advice(fingerprint(only_one(datasets), reading, workers), given)


def load_answers(answers: Mapping[str, Any] | PathLike | None) -> dict[str, Any]:
    if is_path(answers):
        return answers_from(read_json(answers), answers)
    if not isinstance(answers, Mapping | None):
        raise InputError('answers must be a mapping, as in {"tubular": "yes"}, or the path of an answers file.')
    return read_answers(answers or {})


def reading_protocol(gt: Any, preds: Any, answers: Mapping[str, Any]) -> Protocol:
    """The one that suits the files, unless the category says what their values are."""
    category = answers.get("category")
    if category == "classification":
        return get_protocol("classification")
    suggested = suggest_protocol(gt, preds)
    is_settled = category in ("semantic", "instances") and suggested._family.holds_ids
    return get_protocol(STARTS[str(category)][0]) if is_settled else suggested


def only_one(datasets: list[Any]) -> Any:
    if len(datasets) > 1:
        found = listed([each.name for each in datasets])
        raise InputError(
            f"Advice is for one data set, and there are {found}. Give one's folder, or its GT and methods."
        )
    return datasets[0]
