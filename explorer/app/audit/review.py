"""Reviewing in Audit: flagging the open image, finding suspect GTs, and stepping through only those."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import param

from explorer.app import messages, ui
from explorer.app.components import Markup
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.data.datasets.flags import BAD_GT, KINDS, LONGEST_NOTE, Flag, flags_of, set_flag
from explorer.data.notes import Notice, plural
from explorer.errors import ExplorerError
from explorer.report import html
from explorer.report.table import show

if TYPE_CHECKING:
    import pandas as pd

KEYS = dict(zip("bfi", KINDS, strict=True))
_MOST_LISTED = 200
_ALL, _FLAGGED, _UNFLAGGED, _SUSPECTS = "all", "flagged", "unflagged", "suspects"


class Review(param.Parameterized):
    """A `button` for the toolbar, which shows the open image's flag, and the panel that it opens.

    `on_change` is called when `narrowed` would give another list. Outside the app it is `alone`: letters are the
    notebook's commands, and there is no Benchmark page.
    """

    review = param.Boolean(doc="Whether the panel is open.")
    only = param.Selector(objects=[_ALL, _FLAGGED, *KINDS, _UNFLAGGED, _SUSPECTS])
    note = param.String()

    def __init__(self, workspace: Workspace, on_change: Callable[[], None], *, alone: bool) -> None:
        super().__init__()
        self._workspace, self._on_change, self._alone = workspace, on_change, alone
        self._data: tuple = ()
        self._flags: dict[str, Flag] = {}
        self._suspects: pd.DataFrame | None = None
        self._notices: list[Notice] = []
        self._was_searched = self._opens_first = False
        self._searched_at = 0.0
        self.button = Markup(on_key=self._toggle, sizing_mode=None, css_classes=["review-button"])
        self.layout = ui.box("card review", visible=False)
        self.param.watch(lambda _: self._changed(), ["review", "only"])
        self.param.watch(lambda _: self._noted(), "note")
        workspace.param.watch(lambda _: self._read_flags(), "page")

    def narrowed(self, names: list[str], *, keep_order: bool) -> list[str]:
        """The images to step through. Suspects come most suspect first, unless another order was chosen."""
        if self.only == _ALL or (self.only == _SUSPECTS and self._suspects is None):
            return names
        if self.only == _SUSPECTS:
            suspects = dict.fromkeys(self._with_a_reason()["image"])
            return [name for name in names if name in suspects] if keep_order else list(suspects)
        wanted = {_FLAGGED: KINDS, _UNFLAGGED: ("",)}.get(self.only, (self.only,))
        return [name for name in names if self._kind(name) in wanted]

    def flag(self, kind: str) -> None:
        """Flag the open image. The flag that it has already is cleared, unless a note would go with it."""
        if kind == self._kind(self._workspace.image) and self.note and not self.review:
            self.review = True
        else:
            self._save("" if kind == self._kind(self._workspace.image) else kind)

    def refresh(self) -> None:
        """Follow the workspace."""
        workspace = self._workspace
        if not self._data or self._data[0] is not workspace.current or self._data[1] != workspace.protocol:
            is_other_set = bool(self._data) and self._data[2] != workspace.opened.key_of(workspace.dataset)
            self._data = workspace.current, workspace.protocol, workspace.opened.key_of(workspace.dataset)
            self._forget_suspects()
            self._read_flags()
            if is_other_set:  # Its flags and suspects are others.
                self.only = _ALL
        elif self._suspects is not None and self._has_changed():
            self._forget_suspects()
        flag = self._flags.get(workspace.image)
        self.note = flag.note if flag else ""
        self.button.show(self._button_html(flag))
        self.layout.visible = self.review
        if self.review or self.only == _SUSPECTS:
            self._show_panel()

    def _forget_suspects(self) -> None:
        self._suspects, self._notices, self._was_searched = None, [], False
        if self.layout.objects:
            self._task.drop()

    def _has_changed(self) -> bool:
        """Whether the open image's files were written since the search, as when its GT has been mended."""
        from explorer.evaluation.running.freshness import last_written

        return self._searched_at < last_written(self._workspace.case) <= time.time()

    def _kind(self, image: str) -> str:
        return self._flags[image].flag if image in self._flags else ""

    def _changed(self) -> None:
        with ui.batched(self.layout):
            self._on_change()

    def _toggle(self, _: str) -> None:
        self._read_flags()  # Another tab may have set some.
        self.review = not self.review

    def _read_flags(self) -> None:
        try:
            self._flags = flags_of(self._workspace.current)
        except ExplorerError as error:
            self._flags, self._workspace.problem = {}, str(error)

    def _noted(self) -> None:
        flag = self._flags.get(self._workspace.image)
        if self.note != (flag.note if flag else ""):
            self._save(flag.flag if flag else KINDS[-1])

    def _save(self, kind: str) -> None:
        workspace = self._workspace
        try:
            set_flag(workspace.current, workspace.image, kind, self.note, workspace.method)
        except ExplorerError as error:
            workspace.problem = str(error)
        else:
            self._read_flags()
            self._changed()

    def _button_html(self, flag: Flag | None) -> html.Html:
        keys = "" if self._alone else " Keys: " + ", ".join(f"{key.upper()} {kind}" for key, kind in KEYS.items())
        return html.chip(
            "⚑ ",
            _title(flag.flag) if flag else "Review",
            html.small(" · filtered") if self.only != _ALL else None,
            key="review",
            class_={"flagged": flag is not None},
            title=flag.note if flag and flag.note else f"Flags and suspect GTs.{keys}",
            aria_expanded=self.review,
        )

    def _build_panel(self) -> None:
        """Only when it is first opened, as most visits need none."""
        workspace, self._task = self._workspace, Task(self._search)
        self._kinds = Markup(on_key=self.flag, sizing_mode=None, css_classes=["flag-kinds"])
        self._filter = ui.Choice(self._choose, 260, css_classes=["only"])
        self._lists = [Markup(on_key=self._open, css_classes=[name]) for name in ("flags", "suspects")]
        self._find = ui.button("Find suspects", self._search, primary=True)
        self._exports = [
            ui.download(f"Export {name}", f"{name}.csv", partial(self._csv, name), workspace)
            for name in ("flags", "suspects")
        ]
        size = {"max_length": LONGEST_NOTE, "css_classes": ["grow", "note"]}
        note = ui.field(self, "note", "", "A note on this image, then Enter", **size)
        flags = ui.box("stack", self._lists[0], ui.box("row", self._exports[0]))
        suspects = ui.box("stack", self._lists[1], self._task.layout, ui.box("row", self._find, self._exports[1]))
        self.layout.objects = [
            ui.box("row roomy", self._kinds, note, self._filter.widget),
            ui.box("halves", flags, suspects),
        ]

    def _show_panel(self) -> None:
        from explorer.evaluation.review.suspects import can_find_suspects

        if not self.layout.objects:
            self._build_panel()
        own, searchable = self._kind(self._workspace.image), can_find_suspects(self._workspace.protocol)
        chips = (
            html.chip(
                _title(kind), None if self._alone else (" ", html.small(key.upper())), key=kind, pressed=kind == own
            )
            for key, kind in KEYS.items()
        )
        self._kinds.show(html.join(chips, between=" "))
        self._filter.show(self._filters(searchable), self.only if searchable or self.only != _SUSPECTS else _ALL)
        self._lists[0].show(self._flags_html())
        self._lists[1].show(self._suspects_html() if searchable else "")
        self._exports[0].visible, self._exports[1].visible = bool(self._flags), self._suspects is not None
        self._find.visible = searchable and not self._was_searched
        if self._find.visible and self.only == _SUSPECTS:
            self._search()

    def _filters(self, searchable: bool) -> dict[str, str]:
        kinds = [flag.flag for flag in self._flags.values()]
        options = {"Step through all images": _ALL, f"Only the flagged ({len(kinds)})": _FLAGGED}
        options |= {f"Only {kind} ({kinds.count(kind)})": kind for kind in KINDS} | {"Only the unflagged": _UNFLAGGED}
        return options | ({"Only the suspects": _SUSPECTS} if searchable else {})

    def _choose(self, only: str) -> None:
        self._opens_first = True
        self.only = only
        self._open_first()

    def _open_first(self) -> None:
        """Once the list is known, leave an image that is not on it."""
        if self._opens_first and (self.only != _SUSPECTS or self._suspects is not None):
            self._opens_first = False
            names = self.narrowed([case.name for case in self._workspace.current.cases], keep_order=False)
            if names and (self._workspace.image not in names or self.only == _SUSPECTS):
                self._workspace.go(image=names[0])

    def _open(self, key: str) -> None:
        action, _, image = key.partition(" ")
        if action == "open":
            self._workspace.go(image=image)
        else:
            self._workspace.param.update(page="benchmark", exclude=_FLAGGED)

    def _search(self) -> None:
        from explorer.evaluation.review.suspects import rank_suspects

        def found(done: "tuple[pd.DataFrame, list[Notice]]") -> None:
            self._suspects, self._notices = done
            self._changed()
            self._open_first()

        self._was_searched, self._find.visible, self._searched_at = True, False, time.time()
        self._task.start("Looking for suspects", partial(rank_suspects, [self._data[0]], self._data[1]), found)

    def _with_a_reason(self) -> "pd.DataFrame":
        from explorer.evaluation.review.suspects import with_a_reason

        return with_a_reason(self._suspects)

    def _flags_html(self) -> html.Html:
        if not self._flags:
            how = "The buttons above" if self._alone else "The keys B, F and I"
            advice = f"{how} flag the open image. Flags are saved at once, and never among your files."
            return html.heading("Flags") + html.hint(advice)
        open_ones = {case.name for case in self._workspace.current.cases}
        rows = [
            html.row(
                image,
                _title(flag.flag) if image in open_ones else f"{_title(flag.flag)}, excluded",
                html.cell(flag.note, class_="wrap"),
                key=f"open {image}" if image in open_ones else None,
            )
            for image, flag in list(self._flags.items())[:_MOST_LISTED]
        ]
        bad = sum(flag.flag == BAD_GT for flag in self._flags.values())
        without = f"without the {plural(bad, 'bad GT')}"
        in_code = f'evaluate(…, exclude="flagged") scores {without}.'
        link = html.hint(in_code if self._alone else html.a(f"Benchmark {without} ›", key="exclude"), spaced=True)
        table = self._table(["Image", "Flag", "Note"], rows, len(self._flags))
        return html.join(html.heading("Flags", plural(len(self._flags), "image")), table, link if bad else None)

    def _suspects_html(self) -> html.Html:
        if self._suspects is None:
            about = "Ranks the images whose GT is inverted, mirrored, turned, shifted, a duplicate or empty"
            several = len(self._workspace.current.methods) > 1
            return html.heading("Suspect GTs") + html.hint(
                about, ", or that the methods agree against." if several else "."
            )
        found = self._with_a_reason()
        rows = [
            html.row(
                row.image,
                html.cell(_title(row.reason), class_="wrap plain"),
                f"⚑ {_title(self._kind(row.image))}" if row.image in self._flags else "",
                show(row.suspicion, decimals=2),
                key=f"open {row.image}",
            )
            for row in found.head(_MOST_LISTED).itertuples()
        ]
        aside = f"{len(found):,} of {plural(len(self._suspects), 'image')}; a list to look at, not a verdict"
        table = self._table(["Image", "Reason", "Flag", "Suspicion"], rows, len(found))
        return html.join(
            html.heading("Suspect GTs", aside),
            table if rows else html.hint("No GT shows a sign of being wrong."),
            messages.notices(self._notices),
        )

    def _table(self, head: list[str], rows: list[html.Row], count: int) -> html.Html:
        table = html.table(head, rows, "dense", chosen=f"open {self._workspace.image}", text_columns=(0, 1, 2))
        rest = html.hint(f"The first {len(rows)}. The export has all.") if count > len(rows) else None
        return html.div(table, rest, class_="follows", style="--longest:150px")

    def _csv(self, name: str) -> str | bytes:
        from explorer.evaluation.review.flagged import flags_table
        from explorer.report.export import render

        table = flags_table([self._workspace.current]) if name == "flags" else self._suspects
        return render(table, Path(f"{name}.csv"))


def _title(text: str) -> str:
    return text[:1].upper() + text[1:]
