"""An explanation's link weights as numbered edges of the drawing.

The network weighs links between a transaction and its entities. The drawing merges transactions, so a link to the
payer or payee marks the payment's arrow, and a link to an identifier marks the line from the payer to it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from investigations.activity import Entry, Party, Standing, moved
from investigations.wording import listed

FRAUD = (Standing.KNOWN_FRAUD, Standing.FRAUD)


def node_id(party: Party) -> str:
    return f"e{party.id}"


class Tie(NamedTuple):
    kind: str  # "money" or "uses"
    source: Party
    target: Party

    @property
    def id(self) -> str:
        return f"{self.kind}:{node_id(self.source)}:{node_id(self.target)}"

    def __str__(self) -> str:
        return f"{self.source} {'paid' if self.kind == 'money' else 'used'} {self.target}"


def itself(entry: Entry) -> Party:
    """The transaction as a node, for where it lacks a payer or a payee. Negative ids are no entity's."""
    return Party(-entry.seq, "transaction", entry.id)


def tie_to(entry: Entry, party: Party) -> Tie:
    source = entry.payer or itself(entry)
    if party in (entry.payer, entry.payee):
        return Tie("money", source, entry.payee or itself(entry))
    return Tie("uses", source, party)


@dataclass
class Mark:
    number: int
    tie: Tie
    weight: float
    explained_seq: int
    entries: list[Entry] = field(default_factory=list)

    @property
    def occasions(self) -> str:
        earlier = [entry for entry in self.entries if entry.seq != self.explained_seq]
        parts = ["this transaction"] if len(earlier) < len(self.entries) else []
        if earlier:
            last = max(entry.time for entry in earlier)
            which = (
                earlier[0].id if len(earlier) == 1 else f"{len(earlier)} earlier {'ones' if parts else 'transactions'}"
            )
            when = f"{'on' if len(earlier) == 1 else 'up to'} {last.day} {last:%b}"
            parts.append(f"{which} {when} ({moved(earlier)})")
        return f"In {listed(parts)}"

    @property
    def known(self) -> int:
        return sum(entry.standing in FRAUD for entry in self.entries if entry.seq != self.explained_seq)


def marks_for(links: Iterable[Mapping[str, Any]], entries: Mapping[int, Entry], explained_seq: int) -> list[Mark]:
    """Links come strongest first, so each mark has the weight of its strongest."""
    marks: dict[Tie, Mark] = {}
    for link in links:
        entry = entries[link["transaction"]]
        tie = tie_to(entry, entry.parties[link["link"]])
        mark = marks.setdefault(tie, Mark(len(marks) + 1, tie, link["weight"], explained_seq))
        if entry not in mark.entries:
            mark.entries.append(entry)
    return list(marks.values())
