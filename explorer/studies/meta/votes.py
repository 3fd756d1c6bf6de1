"""MM5's votes: an append-only CSV that survives crashes and concurrent voters, and its analysis.

A vote is one line, which ends with the format's version. A line that was cut short lacks it, and
is never parsed together with the next.
"""

import csv
import io
import os
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
from filelock import FileLock

from explorer._files import data_folder, user_path
from explorer.data.formats.decode import PathLike
from explorer.data.formats.tables import as_text_cell, read_table
from explorer.data.formats.text_files import require_small_text
from explorer.data.notes import Notice, plural
from explorer.errors import InputError
from explorer.evaluation.results.intervals import bootstrap_weights, caution_of, interval
from explorer.evaluation.single import warn_of
from explorer.studies.meta.ballot import Question, VotePair, voter_name

VERSION = "v1"
COLUMNS = ("time", "voter", *VotePair._fields, "left", "choice", "version")
_HEADER = ",".join(COLUMNS).encode()
_BOM = b"\xef\xbb\xbf"


def votes_file() -> Path:
    return data_folder() / "votes.csv"


def record_vote(path: PathLike, voter: str, question: Question, choice: str) -> None:
    """Append "left", "right" or "same", and return once it is on the disk."""
    left, right = ("a", "b") if question.a_on_left else ("b", "a")
    chosen = {"left": left, "right": right, "same": "same"}.get(choice)
    if chosen is None:
        raise InputError(f"choice is {choice!r}. Use left, right or same.")
    cells = [as_text_cell(cell) for cell in (voter_name(voter), *question.pair)]
    line = io.StringIO()
    now = datetime.now(UTC).isoformat(timespec="seconds")
    csv.writer(line, lineterminator="\n").writerow([now, *cells, left, chosen, VERSION])
    target = user_path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("a+b") as file, FileLock(f"{target.resolve()}.lock"):
            lead = _lead(file, target)
            file.write(lead + line.getvalue().encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(
            f"{target}: the vote was not saved ({error.strerror or error}). Choose another place."
        ) from error


def _lead(file: BinaryIO, path: Path) -> bytes:
    """What must precede the next vote: the rest of the header, or the end of a torn line."""
    file.seek(0)
    start = file.read(len(_BOM + _HEADER) + 1).removeprefix(_BOM)
    if not _has_header(start):
        raise InputError(
            f"{path}: it is not a file of {VERSION} votes as the app writes them, so no vote is added to it. "
            "Choose another file. One that a spreadsheet has saved can still be analysed."
        )
    if len(start) <= len(_HEADER):
        return _HEADER[len(start) :] + b"\n"
    file.seek(-1, os.SEEK_END)
    return b"" if file.read(1) == b"\n" else b"\n"


def _has_header(start: bytes) -> bool:
    return _HEADER.startswith(start) or start.startswith((_HEADER + b"\n", _HEADER + b"\r"))


def read_votes(path: PathLike) -> pd.DataFrame:
    """Every whole vote in the order cast, as text. `attrs["damaged"]` lists the numbers of other lines."""
    target = user_path(path)
    try:
        require_small_text(str(target), target.stat().st_size)
        content = target.read_bytes().removeprefix(_BOM)
    except OSError as error:
        raise InputError(f"{target}: the votes cannot be read ({error.strerror or error}). Check the path.") from error
    rows, damaged = [], []
    for number, cells in _own_lines(content) if _has_header(content) else _spreadsheet_lines(target):
        if len(cells) == len(COLUMNS) and cells[-1] == VERSION and cells[-2] in ("a", "b", "same"):
            rows.append([cell.removeprefix("'") for cell in cells])
        else:
            damaged.append(number)
    votes = pd.DataFrame(rows, columns=list(COLUMNS), dtype=str)
    votes.attrs["damaged"] = damaged
    return votes


def _own_lines(content: bytes) -> Iterator[tuple[int, list[str]]]:
    """Each line is parsed alone, so that one torn by a crash cannot swallow the next."""
    for number, line in enumerate(content.splitlines(), 1):
        if number > 1 and line not in (b"", _HEADER):  # Files that were joined repeat the header.
            try:
                yield number, next(csv.reader([line.decode()], strict=True))
            except (csv.Error, UnicodeDecodeError):
                yield number, []


def _spreadsheet_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    for row in read_table(path, dict.fromkeys(COLUMNS, ())):
        yield int(row.where.rpartition(" ")[2]), [row.cells.get(column, "") for column in COLUMNS]


def _person(voter: str) -> str:
    """One person may type their name in another case or spacing the next day."""
    return " ".join(unicodedata.normalize("NFKC", voter).casefold().split()).rstrip(".")


def answered(path: PathLike, voter: str) -> set[VotePair]:
    """The pairs that a voter has voted on, either way round, for `Poll.ballot` to resume from."""
    if not user_path(path).exists():
        return set()
    votes = read_votes(path)
    own = votes.loc[votes["voter"].map(_person) == _person(voter_name(voter)), list(VotePair._fields)]
    pairs = {VotePair(*row) for row in own.to_numpy().tolist()}
    return pairs | {VotePair(*pair[:2], *pair[4:6], *pair[2:4], pair.signature) for pair in pairs}  # a and b swapped.


def vote_summary(path: PathLike, *, seed: int = 0) -> pd.DataFrame:
    """For each two measures, the mean over voters of the percentage of votes for `measure`'s map over `against`'s.

    A vote of "same" counts half. Only a voter's last vote on a pair counts.

    Parameters
    ----------
    path : path
        The CSV file of votes that the app writes for MM5, also as a spreadsheet saves it again. Damaged lines
        are left out with a warning.
    seed : int, default 0
        Seeds the bootstrap.

    Returns
    -------
    pandas.DataFrame
        A row for each `dataset`, `measure`, `against` and `signature`. `value` is the percentage, and `low` and
        `high` bound a 95% bootstrap interval over the `n` voters, for these pairs. `votes`, `pairs` and `ties`
        count the votes, the images voted on, and the votes of "same".

    Examples
    --------
    Two made-up votes, one for S-measure's map and one undecided:

    >>> import pathlib, tempfile
    >>> from explorer import vote_summary
    >>> lines = [
    ...     "time,voter,dataset,image,measure_a,method_a,measure_b,method_b,signature,left,choice,version",
    ...     "2026-01-01,tester,demo,cat,s_measure,A,mae,B,demo,a,a,v1",
    ...     "2026-01-01,tester,demo,dog,s_measure,B,mae,A,demo,b,same,v1",
    ... ]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "votes.csv")).write_text("\\n".join(lines))
    ...     vote_summary(path)[["measure", "against", "value", "ties"]]
         measure against  value  ties
    0  s_measure     mae   75.0     1
    """
    votes = read_votes(path)
    if damaged := votes.attrs["damaged"]:
        warn_of([Notice(f"{path}: {plural(len(damaged), 'damaged line')} left out, from line {damaged[0]}.", True)])
    return summarise_votes(votes, seed=seed)


def summarise_votes(votes: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """`vote_summary` of a frame from `read_votes`."""
    votes = votes.assign(voter=votes["voter"].map(_person))
    votes = _one_way_round(votes).drop_duplicates(["voter", *VotePair._fields], keep="last")
    rows = []
    for (dataset, a, b, signature), cast in votes.groupby(["dataset", "measure_a", "measure_b", "signature"]):
        shares = cast["choice"].map({"a": 100.0, "same": 50.0, "b": 0.0}).groupby(cast["voter"]).mean().to_numpy()
        n = len(shares)
        low, high = interval(np.concatenate([weights @ shares / n for weights in bootstrap_weights(n, seed)]), n)
        pairs, ties = cast["image"].nunique(), int((cast["choice"] == "same").sum())
        caution = caution_of(n, "voter", shares - shares.mean())
        rows.append((dataset, a, b, "mm5", shares.mean(), low, high, n, len(cast), pairs, ties, caution, signature))
    columns = "dataset measure against test value low high n votes pairs ties caution signature"
    return pd.DataFrame(rows, columns=columns.split())


def _one_way_round(votes: pd.DataFrame) -> pd.DataFrame:
    """Votes on (b, a) restated as votes on (a, b), where that order came first."""
    first: dict[frozenset[str], str] = {}
    names = zip(votes["measure_a"], votes["measure_b"], strict=True)
    turned = np.array([first.setdefault(frozenset((a, b)), a) != a for a, b in names], bool)
    votes = votes.copy()
    for columns in (["measure_a", "measure_b"], ["method_a", "method_b"]):
        votes.loc[turned, columns] = votes.loc[turned, columns[::-1]].to_numpy()
    votes.loc[turned, "choice"] = votes.loc[turned, "choice"].replace({"a": "b", "b": "a"})
    return votes
