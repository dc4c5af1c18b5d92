"""Coordination: a claim with lists, such as "A and B paid $5 and $6", is taken apart into one for each item."""

from dataclasses import replace

from investigations.reports.fact_check.claims import Claim, Slots, is_party
from investigations.reports.fact_check.tokens import Tag, Token


def expand_lists(claim: Claim) -> list[Slots]:
    """One set of slots for each thing that the claim says."""
    slots = claim.slots
    lists = {key: token for key, token in slots.items() if token.listed}
    amounts = lists.get("amount")
    by_currency = amounts and len({each.value.currencies for each in amounts.listed}) == len(amounts.listed)
    leader = next((lists[key] for key in ("amount", "count", "row") if key in lists), None)
    if claim.has_cue("respectively") and len(lists) > 1:
        leader = leader or next(iter(lists.values()))
    elif by_currency:
        leader = None
    zipped = {key: t for key, t in lists.items() if leader and len(t.listed) == len(leader.listed)}
    if leader and len(zipped) > 1:
        shared = {
            key: token
            for key, token in slots.items()
            if key != "count" or token.listed or token.value.value != len(leader.listed)
        }
        return [shared | {key: _item(token, n) for key, token in zipped.items()} for n in range(len(leader.listed))]
    each = next((key for key in lists if is_party(key)), None) if claim.has_cue("each") else None
    if each:
        measures = {key: replace(t, marks={*t.marks, "per party"}) for key, t in slots.items() if key == "amount"}
        return [slots | measures | {each: _item(lists[each], n)} for n in range(len(lists[each].listed))]
    vias = [key for key in slots if key.startswith("via")]
    is_unmeasured = slots.keys().isdisjoint(("amount", "count", "row", "time"))
    if len(vias) > 1 and is_unmeasured and all(slots[via].tag is Tag.PARTY for via in vias):
        return [{key: token for key, token in slots.items() if key == via or key not in vias} for via in vias]
    return [slots]


def _item(token: Token, place: int) -> Token:
    return replace(token.listed[place], role=token.role)
