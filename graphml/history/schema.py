"""The graph's schema: its links and outcomes, which follow from a mapping."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["payer", "payee", "identifier"]


@dataclass(frozen=True)
class Link:
    """One entry under a mapping's `[entities]`: it ties a transaction to an entity of one type."""

    name: str
    type: str
    role: Role = "identifier"
    of: Literal["payer", "payee"] = "payer"  # whose identifier it is


@dataclass(frozen=True)
class Schema:
    """All that the history and a model need of a mapping. A link's number is its place in `links`."""

    links: tuple[Link, ...]
    outcomes: tuple[str, ...] = ()
    timezone: str = "UTC"
    legitimate_after: int | None = None  # microseconds
