"""What a change of data or protocol asks for."""

from collections.abc import Mapping
from dataclasses import dataclass

from explorer._lazy import cached
from explorer.app.data.sources import Found, Source
from explorer.protocols.protocol import Protocol


def in_full(protocol: Protocol) -> str:
    """As an address holds it. Two that are equal may still differ in their classes' names."""
    if ignored := getattr(protocol.options.get("classes"), "ignore", ()):  # The ignore label of a dataset.json.
        protocol = protocol._with({"ignore": tuple(dict.fromkeys((*protocol.reading.ignore, *ignored)))})
    return protocol._written(in_full=True)


def each_in_full(protocols: Mapping[str, Protocol]) -> dict[str, str]:
    return {name: in_full(each) for name, each in protocols.items()}


@dataclass(frozen=True, eq=False)
class Request:
    """Data with a protocol for each of its sets. `refused` names the set that could not be paired under its own."""

    source: Source
    found: Found
    protocols: Mapping[str, Protocol]
    refused: str = ""

    @property
    def suited(self) -> dict[str, Protocol]:
        return {each.name: each.suited for each in self.found.sets}

    @cached
    def chosen(self) -> dict[str, str]:
        """In full, the protocols that are not those which suit their sets."""
        suited = each_in_full(self.suited)
        return {name: text for name, text in each_in_full(self.protocols).items() if text != suited[name]}

    def key_of(self, name: str) -> str:
        """What tells a data set from others of its name, such as the same set in another saved result."""
        key = next(each.key for each in self.found.sets if each.name == name)
        return key or f"{self.source.get('data')}|{name}"
