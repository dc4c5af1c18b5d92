"""An alert's transactions as a graph that can be read at a glance. Whatever is not drawn is counted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from frontend.icons import GENERIC, icon_name, icon_url
from frontend.marks import FRAUD, Mark, Tie, node_id, tie_to
from investigations.activity import Entry, Party, count_parties, moved
from investigations.wording import count, listed, noun

MOST_NODES = 150
ROOMY = 22  # with more nodes, those that tie nothing together make way

Ties = dict[Tie, list[Entry]]


@dataclass(frozen=True)
class Crowd(Party):
    """Payees of one payer, or payers of one payee, that have no other tie. They share one node."""

    size: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Drawing:
    elements: dict[str, list[dict[str, Any]]]
    legend: list[dict[str, str]]
    omissions: list[str]

    @property
    def strokes(self) -> set[str]:
        edges = self.elements["edges"]
        return {e["kind"] for e in edges} | {key for key in ("known", "earlier", "marks") for e in edges if e[key]}


def draw(entries: Sequence[Entry], marks: Sequence[Mark] = ()) -> Drawing:
    ties: Ties = defaultdict(list)
    for entry in entries:
        # With no payee, an arrow would only lead to a node for each transaction.
        for party in filter(None, [entry.payee or (None if entry.identifiers else entry.payer), *entry.identifiers]):
            ties[tie_to(entry, party)].append(entry)
    own_ties, own_nodes = set(ties), set(_neighbours(ties))
    marked = {mark.tie: mark for mark in marks}
    # A marked transaction from outside the alert is drawn with its payment, and with whatever ties it to the alert.
    for entry in {entry.seq: entry for mark in marks for entry in mark.entries}.values():
        stranger = entry.payer not in own_nodes
        for tie in dict.fromkeys(tie_to(entry, party) for party in entry.parties.values()):
            if tie not in own_ties and (
                tie in marked or (stranger and (tie.kind == "money" or tie.target in own_nodes))
            ):
                ties[tie].append(entry)

    omissions = []
    if len(_neighbours(ties)) > ROOMY:
        omissions += _drop_unshared_identifiers(ties, marked)
    if len(_neighbours(ties)) > ROOMY:
        _fold_crowds(ties, marked, "target")
    if len(_neighbours(ties)) > 2 * ROOMY:
        _fold_crowds(ties, marked, "source")
    if len(_neighbours(ties)) > MOST_NODES:
        omissions += _keep_the_core(ties, marked)

    nodes = _nodes(ties, own_nodes)
    own_seqs = {entry.seq for entry in entries}
    edges = [
        _edge(tie, group, marked.get(tie), earlier=not any(entry.seq in own_seqs for entry in group))
        for tie, group in ties.items()
    ]
    return Drawing({"nodes": nodes, "edges": edges}, _legend(nodes), omissions)


def _neighbours(ties: Ties) -> dict[Party, list[Tie]]:
    at = defaultdict(list)
    for tie in ties:
        at[tie.source].append(tie)
        at[tie.target].append(tie)
    return at


def _by_type(parties: Sequence[Party]) -> str:
    return listed(count(number, noun(kind)) for kind, number in Counter(p.type for p in parties).most_common())


def _drop_unshared_identifiers(ties: Ties, marked: dict[Tie, Mark]) -> list[str]:
    at = _neighbours(ties)
    dropped = []
    for tie in list(ties):
        # A payer's last tie stays, or the payer would go with it.
        if tie.kind == "uses" and len(at[tie.target]) == 1 and len(at[tie.source]) > 1 and tie not in marked:
            del ties[tie]
            at[tie.source].remove(tie)
            dropped.append(tie.target)
    return [f"{_by_type(dropped)} that nobody else here used"] if dropped else []


def _fold_crowds(ties: Ties, marked: dict[Tie, Mark], end: str) -> None:
    at = _neighbours(ties)
    crowds: dict[tuple[Party, str], list[Tie]] = defaultdict(list)
    for tie in ties:
        leaf, centre = (tie.target, tie.source) if end == "target" else (tie.source, tie.target)
        if tie.kind == "money" and len(at[leaf]) == 1 and tie not in marked and not isinstance(centre, Crowd):
            crowds[centre, leaf.type].append(tie)
    for (centre, leaf_type), members in crowds.items():
        if len(members) > 1:
            leaves = [getattr(tie, end) for tie in members]
            crowd = Crowd(min(leaf.id for leaf in leaves), leaf_type, count_parties(leaves), len(leaves))
            folded = Tie("money", centre, crowd) if end == "target" else Tie("money", crowd, centre)
            ties[folded] = [entry for tie in members for entry in ties.pop(tie)]


def _keep_the_core(ties: Ties, marked: dict[Tie, Mark]) -> list[str]:
    """Marked ties, then those of the best connected nodes, with the most money first."""
    at = _neighbours(ties)

    def importance(tie: Tie) -> tuple[bool, int, float]:
        reach = max(len(at[tie.source]), len(at[tie.target]))
        return tie in marked, reach, sum(abs(entry.base_amount) for entry in ties[tie])

    kept: set[Party] = set()
    for tie in sorted(ties, key=importance, reverse=True):
        if len(kept | {tie.source, tie.target}) <= MOST_NODES:
            kept |= {tie.source, tie.target}
        else:
            del ties[tie]
    left = [party for party in at if party not in kept for _ in range(party.size if isinstance(party, Crowd) else 1)]
    return [f"{_by_type(left)} beyond the {MOST_NODES} nodes that fit"]


def _nodes(ties: Ties, own_nodes: set[Party]) -> list[dict[str, Any]]:
    nodes = []
    for party, at in _neighbours(ties).items():
        entries = list({entry.seq: entry for tie in at for entry in ties[tie]}.values())
        if isinstance(party, Crowd):
            role = "folded"
        elif party.id < 0:
            role = "transaction"
        elif any(tie.source == party for tie in at):
            role = "payer"
        else:
            role = "payee" if any(tie.kind == "money" for tie in at) else "identifier"
        known = {entry.seq for tie in at if tie.source == party for entry in ties[tie] if entry.standing in FRAUD}
        shared = role == "identifier" and len(at) > 1
        nodes.append(
            {
                "id": node_id(party),
                "label": str(party) if icon_name(party.type) == GENERIC else party.name,
                "type": noun(party.type),
                "icon": icon_url(party.type),
                "role": role,
                "size": min(28 + 3 * len(at), 46) if shared else 26 if role == "identifier" else 32,
                "shared": shared,
                "known": len(known),
                "earlier": role != "folded" and party not in own_nodes,
                "detail": f"{party}: {_described(entries)}",
            }
        )
    return nodes


def _described(entries: Sequence[Entry]) -> str:
    known = sum(entry.standing in FRAUD for entry in entries)
    return f"{count(len(entries), 'transaction')}, {moved(entries)}" + (f"; {known} known as fraud" if known else "")


def _edge(tie: Tie, entries: Sequence[Entry], mark: Mark | None, earlier: bool) -> dict[str, Any]:
    # Short enough to fit along an arrow. The exact amounts are in the detail.
    counted = [entry for entry in entries if entry.completed] or entries
    amount = sum(entry.base_amount for entry in counted)
    label = f"{amount:,.0f}" if abs(amount) >= 10 else f"{amount:.2f}"
    label += (f" in {len(counted)}" if len(counted) > 1 else "") + ("" if counted[0].completed else " attempted")
    return {
        "id": tie.id,
        "source": node_id(tie.source),
        "target": node_id(tie.target),
        "kind": tie.kind,
        "label": label if tie.kind == "money" else "",
        "count": len(entries),
        "known": sum(entry.standing in FRAUD for entry in entries),
        "earlier": earlier,
        "marks": str(mark.number) if mark else "",
        "weight": mark.weight if mark else 0,
        "detail": f"{tie}: {_described(entries)}",
    }


def _legend(nodes: Sequence[dict[str, Any]]) -> list[dict[str, str]]:
    order = ["payer", "payee", "identifier", "transaction", "folded"]
    suffix = {"payer": " (payer)", "payee": " (payee)", "folded": " group"}
    kinds = sorted({(order.index(node["role"]), node["type"], node["icon"]) for node in nodes})
    return [
        {"role": order[place], "icon": icon, "name": f"{name}{suffix.get(order[place], '')}"}
        for place, name, icon in kinds
    ]
