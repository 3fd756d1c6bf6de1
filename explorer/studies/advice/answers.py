"""The answers file."""

import json
from collections.abc import Mapping
from typing import Any

from explorer.errors import InputError
from explorer.studies.advice.questions import QUESTIONS, read_answers

_FORMAT, _VERSION = "segmentation-explorer-answers", 1


def answers_json(answers: Mapping[str, Any]) -> str:
    written = {
        key: value if isinstance(value, int | float) else QUESTIONS[key].write(value) for key, value in answers.items()
    }
    return json.dumps({"format": _FORMAT, "version": _VERSION, "answers": written}, indent=2) + "\n"


def answers_from(saved: Any, name: object) -> dict[str, Any]:
    """The checked answers in a parsed file."""
    is_ours = isinstance(saved, dict) and saved.get("format", _FORMAT) == _FORMAT
    if not is_ours or not isinstance(saved.get("answers"), dict):
        raise InputError(f'{name}: it is not an answers file. Write {{"version": 1, "answers": {{"tubular": "yes"}}}}.')
    if "version" not in saved:
        raise InputError(f'{name}: it has no version. Add "version": {_VERSION}.')
    if saved["version"] != _VERSION:
        raise InputError(f"{name}: it has version {saved['version']!r}, not {_VERSION}. Upgrade Segmentation Explorer.")
    try:
        return read_answers(saved["answers"])
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
