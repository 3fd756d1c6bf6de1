"""Reading a protocol back from its name, its signature or its file."""

import os
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from explorer.data.formats.decode import PathLike
from explorer.data.formats.text_files import read_json
from explorer.errors import InputError
from explorer.protocols.protocol import FILE_FORMAT, FILE_VERSION, VERSION, Protocol, named


def get_protocol(protocol: "str | Protocol | PathLike" = "saliency", **options: object) -> Protocol:
    """Get a protocol, with any of its options overridden.

    Parameters
    ----------
    protocol : str, Path or Protocol, default "saliency"
        A name that ``seg-explorer protocols`` lists, a signature, a saved .json file, or a protocol.
    **options
        ``measures``, ``average``, options for reading files such as ``ignore`` or ``resize``, and those of the
        family's measures, such as `metrics.Conventions` for grey maps. `Protocol.options` has them all.

    Returns
    -------
    Protocol

    Examples
    --------
    >>> import explorer
    >>> protocol = explorer.get_protocol("medical", measures="dice,nsd", tolerance=1)
    >>> protocol.measures
    ('dice', 'nsd')
    >>> explorer.get_protocol(protocol.signature) == protocol
    True
    """
    if isinstance(protocol, Protocol):
        return protocol.override(**options)
    if isinstance(protocol, os.PathLike) or (str(protocol).lower().endswith(".json") and "|" not in str(protocol)):
        return _load(protocol).override(**options)
    return _from_signature(str(protocol)).override(**options)


def _from_signature(signature: str) -> Protocol:
    name, *parts = (part.strip() for part in signature.split("|"))
    base = named(name)
    return base._with(read_parts(base, parts)) if parts else base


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


def _load(path: PathLike) -> Protocol:
    saved = read_json(path)
    if not isinstance(saved, dict) or saved.get("format") != FILE_FORMAT or "signature" not in saved:
        raise InputError(f"{path}: it is not a saved protocol. Write one with `seg-explorer advise` or Protocol.save.")
    if str(saved.get("version")) != str(FILE_VERSION):
        raise InputError(f"{path}: it has format version {saved.get('version')}. Upgrade Segmentation Explorer.")
    try:
        return _from_signature(str(saved["signature"]))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
