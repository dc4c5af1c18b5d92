"""The graph's schema: its sources, links and outcomes, which follow from their mappings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

Role = Literal["payer", "payee", "identifier"]

FIRST_SOURCE = "transactions"  # what the first source is called unless its mapping names it
NO_SOURCE = -1  # in place of a row's source, where the schema lacks it

# The kinds of near link, which `graphml.identity` finds. A near link's name and type end in "~" and its kind.
MAILBOX, DOORSTEP, CONNECTION, NETWORK = NEAR_KINDS = "mailbox", "doorstep", "connection", "network"
KEY_ENDINGS = tuple(f"~{kind}" for kind in NEAR_KINDS)


@dataclass(frozen=True)
class Source:
    """One stream of rows with its own mapping. The first source's name is None."""

    name: str | None = None
    moves_money: bool = True
    legitimate_after: int | None = None  # microseconds
    kind: str | None = None  # for events, the feature that says what happened


@dataclass(frozen=True)
class Link:
    """One entry under a mapping's `[entities]`: it ties a row of one source to an entity of one type."""

    name: str  # unique among all sources: see `link_name`
    type: str
    role: Role = "identifier"
    of: Literal["payer", "payee"] = "payer"  # whose identifier it is
    source: str | None = None
    near: str | None = None  # the name of the written link that a near link is derived from

    @property
    def key(self) -> str:
        """Its name in its own mapping."""
        return self.name.removeprefix(link_name(self.source, ""))

    @property
    def near_kind(self) -> str | None:
        return self.type.rpartition("~")[2] if self.near else None

    @property
    def is_hint(self) -> bool:
        """Whether strangers often share it."""
        return self.near_kind == NETWORK

    def near_link(self, kind: str) -> "Link":
        """The link from this one's rows to the keys of its values."""
        return Link(f"{self.name}~{kind}", key_type(self.type, kind), "identifier", self.of, self.source, self.name)


def key_type(entity_type: str, kind: str) -> str:
    """The type of the entities that are keys of a type's values."""
    return f"{entity_type}~{kind}"


def is_key_type(entity_type: str) -> bool:
    return entity_type.endswith(KEY_ENDINGS)


def link_name(source: str | None, key: str) -> str:
    return key if source is None else f"{source}.{key}"


@dataclass(frozen=True)
class Schema:
    """All that the history and a model need of the mappings. A link's or a source's number is its place here."""

    links: tuple[Link, ...]
    outcomes: tuple[str, ...] = ()
    timezone: str = "UTC"
    sources: tuple[Source, ...] = (Source(),)

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Schema":
        """From what `asdict` made of one."""
        links, sources = (Link(**each) for each in fields["links"]), (Source(**each) for each in fields["sources"])
        return cls(tuple(links), tuple(fields["outcomes"]), fields["timezone"], tuple(sources))

    @property
    def written_links(self) -> tuple[Link, ...]:
        """Those that a mapping names, so without near links."""
        return tuple(link for link in self.links if link.near is None)

    @cached_property
    def near_links(self) -> dict[int, int]:
        """By the number of each near link, that of the written link which it is derived from."""
        numbers = {link.name: number for number, link in enumerate(self.links)}
        return {number: numbers[link.near] for number, link in enumerate(self.links) if link.near}

    def without_near_links(self) -> "Schema":
        return replace(self, links=self.written_links)

    @property
    def money_links(self) -> tuple[Link, ...]:
        """Those of the sources whose rows have an amount."""
        paying = {source.name for source in self.sources if source.moves_money}
        return tuple(link for link in self.links if link.source in paying)

    @property
    def legitimate_after(self) -> int | None:
        """That of the schema's first source."""
        return self.sources[0].legitimate_after

    def source(self, name: str | None) -> Source:
        """None is the schema's first, whatever its name."""
        return self.sources[0] if name is None else {each.name: each for each in self.sources}[name]

    def links_of(self, source: str | None) -> tuple[Link, ...]:
        return tuple(link for link in self.links if link.source == source)

    def link_numbers(self, source: str | None) -> list[int]:
        return [number for number, link in enumerate(self.links) if link.source == source]

    def source_number(self, source: str | None) -> int:
        names = [each.name for each in self.sources]
        return names.index(source) if source in names else NO_SOURCE
