"""A grey map under audit, and the traps of the S-measure that it sets off."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from explorer.app.audit.subject import Subject
from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Case
from explorer.data.notes import Notice
from explorer.metrics.loss.maps import Loss, UndefinedLossError, loss_of
from explorer.metrics.maps.breakdown import Breakdown, break_down
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.structure import StructureEvidence, cliff_blocks
from explorer.metrics.measure import Measure

_REGIONS = 5


class MapSubject(Subject):
    also_shown = ("auc", "pixel_ap", "dice", "iou", "precision", "recall", "specificity", "accuracy")

    def __init__(self, workspace: Workspace, case: Case | None = None) -> None:
        super().__init__(workspace, case)
        # What `work_out` has left. Each is handed over once, and is then the view's to keep or to free.
        self._losses: dict[tuple[str, str], Loss] = {}
        self._breakdowns: dict[tuple[object, ...], Breakdown] = {}

    def loss(self, method: str, measure: Measure) -> Loss:
        ready = self._losses.pop((method, measure.name), None)
        return ready or loss_of(self.read(method).pair, measure, self.protocol.conventions)

    def breakdown(self, method: str, cut: float, explained: Sequence[Measure], losses: Mapping[str, Loss]) -> Breakdown:
        """`losses` has the maps of those `explained` that have one."""
        if ready := self._breakdowns.pop((method, cut, *(each.name for each in explained)), None):
            return ready
        scored = list({each.name: each for each in (*self.measures, *explained)}.values())
        values = {name: loss.values for name, loss in losses.items()}
        return break_down(self.read(method).pair, cut, scored, self.protocol.conventions, _REGIONS, values)

    def work_out(
        self, methods: Sequence[str], explained: Sequence[Measure], cut_of: Callable[[MapPair], float]
    ) -> None:
        """Have the loss maps and the breakdowns ready, at the first method's cut."""
        cut = cut_of(self.read(methods[0]).pair)
        for method in methods:
            losses = {}
            for measure in explained:
                with suppress(UndefinedLossError):
                    losses[measure.name] = self._losses[method, measure.name] = self.loss(method, measure)
            key = method, cut, *(each.name for each in explained)
            self._breakdowns[key] = self.breakdown(method, cut, explained, losses)

    def notices_of(self, method: str) -> list[Notice]:
        pair, notices = self.read(method).pair, super().notices_of(method)
        if self.protocol.stretch and (pair.low, pair.span) not in ((0, 1), (0, 255), (0, 65535)):
            notices.append(Notice(f"{method}: stretched from {pair.low:.4g}–{pair.low + pair.span:.4g} to 0–1."))
        return notices


def cliff_notices(evidence: StructureEvidence, method: str) -> list[Notice]:
    """Blocks without foreground, whose score jumps between 0 and 1 on a single pixel."""
    notices = []
    for flat in (False, True):
        if blocks := cliff_blocks(evidence, flat=flat):
            names = " and ".join(block.name for block in blocks) + (" blocks have" if blocks[1:] else " block has")
            stake = (1 - evidence.alpha) * sum(block.weight for block in blocks)
            outcome = (
                f"the map is exactly flat there, which scores 1. Stray pixels would cost S-measure {stake:.3f}."
                if flat
                else f"the map is almost but not exactly flat there, which scores 0. That costs S-measure {stake:.3f}."
            )
            notices.append(Notice(f"{method}, flat-block cliff: the {names} no foreground, and {outcome}", True))
    return notices
