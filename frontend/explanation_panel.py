"""The template context of the explanation panel, from a stored explanation or a what-if."""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from graphml.explain.methods import AttributionMethod
from graphml.explain.results import MOST_ROWS, Cell, contradicts
from investigations.activity import Party, named_parties
from investigations.models import Explanation
from scoring.events.benign import benign_marks
from scoring.models import Amendment, Score, Transaction

MOST_DECIMALS = 4


def fine_percent(share: float) -> str:
    """A percentage, with decimals near either end, where a test of a sure score would otherwise show no change."""
    decimals = max(0, math.ceil(-math.log10(max(min(share, 1 - share), 1e-12))) - 2)
    if decimals > MOST_DECIMALS:
        return f">99.{'9' * MOST_DECIMALS}%" if share > 0.5 else f"<0.{'0' * (MOST_DECIMALS - 1)}1%"
    text = f"{share:.{decimals}%}"
    return f"{text[:-1].rstrip('0').rstrip('.')}%" if decimals else text  # or 99.990% would differ from 99.99%


class PanelLink(NamedTuple):
    """A link of a transaction, or with no transaction an entity on all of them."""

    party: Party
    transaction: Transaction | None = None
    link: str = ""

    @property
    def key(self) -> str:
        return f"{self.transaction.pk}:{self.link}" if self.transaction else str(self.party.id)


def _links_as_scored(score: Score, rows: Collection[Transaction]) -> dict[int, dict[str, int]]:
    """By seq. A link that was filled in after the score has its present entity."""
    links = {row.seq: dict(row.entities) for row in rows}
    later = Amendment.objects.filter(transaction__in=[row.seq for row in rows if row.amended], seq__gt=score.cutoff)
    for seq, replaced in later.order_by("-seq").values_list("transaction", "entities"):
        links[seq] |= replaced
    return links


def _panel_links(score: Score, cells: Sequence[Cell]) -> list[PanelLink]:
    rows = Transaction.with_voided.defer("features").in_bulk({cell.transaction for cell in cells})
    links = _links_as_scored(score, rows.values())
    entities = [links[cell.transaction][cell.link] for cell in cells]
    parties = named_parties(set(entities))
    return [
        PanelLink(parties[each], rows[cell.transaction], cell.link) for each, cell in zip(entities, cells, strict=True)
    ]


def outcome_of(reason: dict[str, Any], before: float) -> dict[str, bool]:
    after = reason["test"]["score"] if reason["test"] else before
    unmoved = fine_percent(before) == fine_percent(after)
    return {"unmoved": unmoved, "outweighed": not unmoved and contradicts(reason["raises"], before, after)}


def explanation_context(score: Score) -> dict[str, Any]:
    stored = Explanation.objects.filter(score=score).first()
    context: dict[str, Any] = {"score": score, "explanation": stored, "marks": "[]"}
    if stored is None or stored.state != Explanation.State.READY:
        return context
    both = [*stored.links, *stored.attributions]
    cells = [Cell(link["transaction"], link["link"]) for link in both]
    shown = list(zip(both, _panel_links(score, cells), strict=True))
    parties = named_parties({reason["entity"] for reason in stored.reasons} - {None})
    reasons = [
        reason | {"party": parties.get(reason["entity"])} | outcome_of(reason, score.probability)
        for reason in stored.reasons
    ]
    return context | {
        "for_fraud": [reason for reason in reasons if reason["raises"]],
        "for_innocence": [reason for reason in reasons if not reason["raises"]],
        "most_rows": MOST_ROWS,
        "links": shown[: len(stored.links)],
        "attributions": shown[len(stored.links) :],
        "largest": max((abs(each["weight"]) for each in stored.contributions), default=1),
        "other_methods": [method for method in AttributionMethod if stored.method not in ("", method)],
        "marks": json.dumps([link | {"number": number} for number, link in enumerate(stored.links, 1)]),
    }


def what_if_context(score: Score, entities: Sequence[int] = (), links: Sequence[Cell] = ()) -> dict[str, Any]:
    """The transaction's own entities are always on offer, beside whatever else is discounted."""
    own = _links_as_scored(score, [score.transaction])[score.transaction_id]
    offered = list(dict.fromkeys([*own.values(), *entities]))
    parties, marks = named_parties(offered), benign_marks().filter(entity__in=offered)
    by_entity = {mark.entity_id: mark for mark in marks}
    return {
        "score": score,
        "choices": [(PanelLink(parties[entity]), entity in entities) for entity in offered]
        + [(each, True) for each in _panel_links(score, links)],
        "discounted": [(parties[entity], by_entity.get(entity)) for entity in entities],
    }


def benign_context(entity_id: int) -> dict[str, Any]:
    return {"party": named_parties([entity_id])[entity_id], "mark": benign_marks().filter(entity=entity_id).first()}
