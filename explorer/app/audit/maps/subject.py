"""A grey map under audit, and the traps of the S-measure that it sets off."""

from explorer.app.audit.subject import Subject
from explorer.data.notes import Notice
from explorer.metrics.maps.structure import StructureEvidence, cliff_blocks


class MapSubject(Subject):
    also_shown = ("auc", "pixel_ap", "dice", "iou", "precision", "recall", "specificity", "accuracy")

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
