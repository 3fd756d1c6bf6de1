"""Writing a protocol as one line or a file, and reading either back."""

import difflib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from explorer._files import write_atomically
from explorer.data.formats.decode import PathLike
from explorer.data.formats.text_files import read_json
from explorer.errors import InputError
from explorer.protocols.family import named_protocols
from explorer.protocols.protocol import Protocol

# Rises only when a definition changes, so that equal signatures mean comparable numbers.
VERSION = "0.1"
_FILE_FORMAT, _FILE_VERSION = "segmentation-explorer-protocol", 1


def write_signature(protocol: Protocol) -> str:
    """State what always matters, and whatever departs from the defaults or from the named protocol."""
    base, stated = _named(protocol.name), protocol._family.stated(protocol)
    parts = [protocol.name]
    for spec in protocol._specs():
        value = protocol.option(spec.name)
        usual = value == base.option(spec.name) and (spec.name == "measures" or value == spec.default)
        if spec.key and (spec.stated or spec.name in stated or not usual):
            parts.append(f"{spec.key}:{spec.kind.write(value).replace('%', '%25').replace('|', '%7C')}")
    return "|".join([*parts, f"v:{VERSION}"])


def get_protocol(protocol: "str | Protocol | PathLike" = "saliency", **options: Any) -> Protocol:
    """A protocol by name, signature or saved .json file, with any options overridden, such as `measures`."""
    if isinstance(protocol, Protocol):
        return protocol.override(**options)
    if isinstance(protocol, os.PathLike) or (str(protocol).lower().endswith(".json") and "|" not in str(protocol)):
        return _load(protocol).override(**options)
    return _from_signature(str(protocol)).override(**options)


def _from_signature(signature: str) -> Protocol:
    name, *parts = (part.strip() for part in signature.split("|"))
    base = _named(name)
    return base._with(read_parts(base, parts)) if parts else base


def _named(name: str) -> Protocol:
    for protocol in named_protocols():
        if protocol.name == name:
            return protocol
    known = [protocol.name for protocol in named_protocols()]
    hint = "".join(f"Did you mean {each}? " for each in difflib.get_close_matches(name.lower(), known, n=1))
    raise InputError(f"There is no protocol named {name!r}. {hint}Choose from: {', '.join(known)}.")


def read_parts(base: Protocol, parts: Iterable[str]) -> dict[str, Any]:
    """The options that a signature's `key:value` parts stand for."""
    names = {spec.key: spec.name for spec in base._specs() if spec.key}
    options: dict[str, Any] = {}
    for part in parts:
        key, _, text = part.partition(":")
        if key == "v":
            if text != VERSION:
                raise InputError(
                    f"The signature has version {text!r}, and this release knows {VERSION}. Use the release that "
                    "wrote it, or drop the v: part to use this release's definitions."
                )
        elif key not in names:
            raise InputError(f"The signature has an unknown part, {part!r}. The known keys are: {', '.join(names)}.")
        elif names[key] in options:
            raise InputError(f"The signature gives {key} twice. Keep one.")
        else:
            options[names[key]] = unquote(text)
    return options


def protocol_json(protocol: Protocol) -> str:
    return json.dumps({"format": _FILE_FORMAT, "version": _FILE_VERSION, "signature": protocol.signature}, indent=2)


def save_protocol(protocol: Protocol, path: PathLike) -> Path:
    if Path(path).suffix.lower() != ".json":
        raise InputError(f"{path}: a saved protocol is a JSON file. End its name in .json.")
    return write_atomically(path, protocol_json(protocol) + "\n")


def _load(path: PathLike) -> Protocol:
    saved = read_json(path)
    if not isinstance(saved, dict) or saved.get("format") != _FILE_FORMAT or "signature" not in saved:
        raise InputError(f"{path}: it is not a saved protocol. Write one with `seg-explorer advise` or Protocol.save.")
    if str(saved.get("version")) != str(_FILE_VERSION):
        raise InputError(f"{path}: it has format version {saved.get('version')}. Upgrade Segmentation Explorer.")
    try:
        return _from_signature(str(saved["signature"]))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
