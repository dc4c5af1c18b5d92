"""Evidence in plain words: one line for the queue, and a few sentences for a page."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

from django.utils.text import capfirst

from graphml.history.queries import HistoryQueries
from graphml.history.schema import Role
from graphml.humanize import count, noun, sentence, were
from investigations import activity
from investigations.activity import (
    ActivityRow,
    Party,
    ReviewStatus,
    by_party,
    count_parties,
    only_events,
    period,
    total,
    without_events,
    worth,
)
from investigations.shared_keys import Keys, SharedKey, shared_keys
from investigations.sources import count_rows

MOST_NAMED = 3
MOST_FLOWS = 2
COMMON = 5  # times as many uses outside the alert as in it
PAST = {
    ReviewStatus.KNOWN_FRAUD: "already known as fraud",
    ReviewStatus.FRAUD: "decided as fraud",
    ReviewStatus.LEGITIMATE: "decided as legitimate",
    ReviewStatus.SUSPICIOUS: "decided as suspicious",
    ReviewStatus.INCONCLUSIVE: "reviewed without a conclusion",
}

Words = TypeVar("Words")


class Lent(NamedTuple):
    """An identifier that a transaction borrows from an event."""

    id: int
    type: str
    holders: int  # how many parties use it, in this alert or not


def summary(
    entries: Sequence[ActivityRow],
    subject_id: int | None,
    known: int,
    uses: Mapping[int, int],
    borrowed: Mapping[int, Collection[Lent]],
    keys: Keys,
) -> str:
    """Such as "6 users paid 2 suppliers · 5 users share one device · 3 known frauds". The subject goes unnamed.

    `uses` counts all transactions of each entity that isn't benign. A line has no room to qualify an identifier that
    is benign or mostly used by others, and omits it.
    """
    paying, events = without_events(entries), only_events(entries)
    parts = [capfirst(_route(paying, subject_id))] if paying or not events else []
    if events:
        whose = "" if paying else _others(list(by_party(events, "payer")), subject_id)
        parts.append(count_rows(events) + (whose and f" of {whose}"))
    here = by_party(entries, "identifier")
    ties = [
        (party.id, len(here[party]), _holders(party, here[party]), f"{sharers} share one {noun(party.type)}")
        for party, sharers in activity.shared_identifiers(entries).items()
    ]
    ties += [(each.id, each.uses, len(each.holders), _share_key(each)) for each in shared_keys(entries, keys)]
    telling = [(width, words) for id, own, width, words in ties if id in uses and not is_common(own, uses[id] - own)]
    if telling:
        parts.append(max(telling, key=lambda tie: tie[0])[1])
    else:
        parts += _shared_through_events(entries, borrowed)
    outcomes = activity.by_outcome(entries)
    if "pending" in outcomes:
        parts.append(f"{len(outcomes['pending']):,} pending")
    if "attempted" in outcomes:
        parts.append(count(len(outcomes["attempted"]), "attempt"))
    if known:
        parts.append(count(known, "known fraud"))
    return " · ".join(parts)


def _shared_through_events(entries: Sequence[ActivityRow], borrowed: Mapping[int, Collection[Lent]]) -> list[str]:
    """The widest such tie, if there is one."""
    payers = defaultdict[Lent, set[Party]](set)
    for entry in entries:
        for identifier in borrowed.get(entry.seq, ()):
            payers[identifier].update(filter(None, [entry.payer]))
    own = [each for each, its in payers.items() if len(its) > 1 and not is_common(len(its), each.holders - len(its))]
    own.sort(key=lambda each: (-len(payers[each]), each.holders, each.id))
    return [f"{count_parties(payers[each])} share one {noun(each.type)}" for each in own[:1]]


def _holders(identifier: Party, rows: Sequence[ActivityRow]) -> int:
    return len({holder for row in rows for holder in row.holders(identifier)} or rows)


def _share_key(shared: SharedKey) -> str:
    return f"{count_parties(shared.holders)} share one {shared.kind}"


def _route(entries: Sequence[ActivityRow], subject_id: int | None) -> str:
    """Who paid whom. Attempts are told only where there is no payment."""
    told = activity.payments(entries) or activity.by_outcome(entries).get("attempted", [])
    payers, payees, passing = by_party(told, "payer"), by_party(told, "payee"), activity.passing_on(told)
    if passing and not subject_id:
        some = "which all" if 1 < len(passing) == len({*payers, *payees}) else f"of which {len(passing):,}"
        return f"{count_parties([*payers, *payees])}, {some} passed money on"
    who, whom = (_others(list(parties), subject_id) for parties in (payers, payees))
    verb, by = _by_result(told, ("paid", "paid by"), ("paying", "being paid by"), ("tried to pay", "attempts by"))
    if who and whom:
        return f"{who} {verb} {whom}"
    if who or whom:
        return f"{by} {who}" if who else f"{verb} {whom}"
    return count(len(entries), "transaction") if entries else "no transactions"


def _by_result(entries: Sequence[ActivityRow], paid: Words, pending: Words, attempted: Words) -> Words:
    """The words for some payments, or for some attempts."""
    if not activity.payments(entries):
        return attempted
    return pending if all(entry.pending for entry in entries) else paid


def is_common(here: int, elsewhere: int) -> bool:
    return elsewhere > COMMON * here


def telling_keys(entries: Sequence[ActivityRow], keys: Keys, queries: HistoryQueries) -> list[SharedKey]:
    """The shared keys, without those that are mostly used by others."""
    found = shared_keys(entries, keys)
    return [each for each in found if not is_common(each.uses, queries.count(each.id) - each.uses)]


def _others(parties: Sequence[Party], subject_id: int | None) -> str:
    if len(parties) == 1:
        return "" if parties[0].id == subject_id else str(parties[0])
    return count_parties(parties) if parties else ""


def evidence_sentences(
    entries: Sequence[ActivityRow],
    elsewhere: Mapping[Party, int],
    benign: Collection[int],
    related_events: Sequence[ActivityRow] = (),
    respelt: Sequence[SharedKey] = (),
) -> list[str]:
    """`elsewhere` is how many other rows each shared identifier is on, and `benign` has the marked ids."""
    sentences = []
    if fresh := [entry for entry in entries if entry.standing == ReviewStatus.FRESH]:
        sentences.append(f"{count_rows(fresh)} to review, made {period(fresh)}{worth(fresh)}")
    for standing, words in PAST.items():
        if group := [entry for entry in entries if entry.standing == standing]:
            sentences.append(f"{count_rows(group)} {words}, made {period(group)}{worth(group)}")

    sentences += _sharing([*entries, *related_events], elsewhere, benign)
    sentences += [f"{_share_key(each)}, written in {len(each.values):,} ways" for each in respelt[:MOST_NAMED]]
    for party, (received, sent) in list(activity.passing_on(entries).items())[:MOST_FLOWS]:
        sentences.append(f"{party} received {total(received)}, and paid {total(sent)} after the first of it came")
    outcomes, of_all = activity.by_outcome(entries), f"of {count_rows(without_events(entries))}"
    sentences += _fans(activity.payments(entries)) + _fans(outcomes.get("attempted", []))
    if pending := len(outcomes.get("pending", ())):
        sentences.append(f"{pending:,} {of_all} {'is' if pending == 1 else 'are'} still pending")
    if attempts := len(outcomes.get("attempted", ())):
        sentences.append(f"{attempts:,} {of_all} {were(attempts)} only attempted")
    return [sentence(each) for each in sentences]


def _sharing(entries: Sequence[ActivityRow], elsewhere: Mapping[Party, int], benign: Collection[int]) -> list[str]:
    """One that is benign, or mostly used by others like a carrier's IP, proves little. It comes last, and says so."""
    shared, here = activity.shared_identifiers(entries), by_party(entries, "identifier")

    def caveat(party: Party) -> str:
        if party.id in benign:
            return ", which is marked benign"
        if not is_common(len(here[party]), elsewhere[party]):
            return ""
        if only_events(here[party]):
            return f", but it has {count(elsewhere[party], 'other use')}"
        return f", but so do {count(elsewhere[party], 'other transaction')}"

    def where(party: Party) -> str:
        return "" if without_events(here[party]) else f" in {count_rows(here[party])}"

    ranked = sorted(shared, key=lambda party: bool(caveat(party)))
    sentences = [f"{shared[party]} share {party}{where(party)}{caveat(party)}" for party in ranked[:MOST_NAMED]]
    if rest := ranked[MOST_NAMED:]:
        sentences.append(f"they also share {count_parties(rest, 'identifier')}")
    return sentences


def _fans(entries: Sequence[ActivityRow]) -> list[str]:
    """Of some payments or some attempts, the payee with the most payers, and the payer with the most payees."""
    return [
        *_fan(entries, "payee", "payer", ("was paid by", "is being paid by", "had attempts from")),
        *_fan(entries, "payer", "payee", ("paid", "is paying", "tried to pay")),
    ]


def _fan(entries: Sequence[ActivityRow], role: Role, other: Role, verbs: tuple[str, str, str]) -> list[str]:
    groups = by_party(entries, role)
    others = {party: by_party(group, other) for party, group in groups.items()}
    widest = max(groups, key=lambda party: len(others[party]), default=None)
    if widest is None or len(others[widest]) <= 2:
        return []
    return [f"{widest} {_by_result(groups[widest], *verbs)} {count_parties(others[widest], other)}"]
