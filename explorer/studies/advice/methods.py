"""The paragraph for a paper's methods section, before there is a run to describe."""

from explorer.data.datasets.dataset import Dataset
from explorer.evaluation.wording.paragraph import protocol_text
from explorer.evaluation.wording.setting import Setting, holds_pictures
from explorer.protocols.protocol import Protocol

_TASKS = {
    "classification": "image-level classification",
    "semantic": "semantic segmentation",
    "instances": "instance segmentation",
    "detection": "object detection",
}


def methods_text(protocol: Protocol, category: str, dataset: Dataset | None, *, grouped: bool) -> str:
    text = protocol_text(Setting(protocol, grouped=grouped, is_flat=holds_pictures(dataset)))
    if category not in _TASKS:
        return text
    return (
        f"We treated the task as {_TASKS[category]}, and chose measures following Metrics Reloaded "
        f"(Maier-Hein et al., Nature Methods 2024). {text}"
    )
