"""Evidence in plain words: one line for the queue, and a few sentences for a page."""

from collections.abc import Mapping, Sequence

from django.utils.text import capfirst

from graphml.humanize import count, noun, sentence, were
from investigations import activity
from investigations.activity import ActivityRow, Party, ReviewStatus, by_party, count_parties, moved, period

MOST_NAMED = 3
MOST_FLOWS = 2
COMMON = 5  # times as many uses outside the alert as in it
PAST = {
    ReviewStatus.KNOWN_FRAUD: "already known as fraud",
    ReviewStatus.FRAUD: "decided as fraud",
    ReviewStatus.LEGITIMATE: "decided as legitimate",
    ReviewStatus.INCONCLUSIVE: "reviewed without a conclusion",
}


def summary(entries: Sequence[ActivityRow], subject_id: int | None, known: int, uses: Mapping[int, int]) -> str:
    """Such as "6 users paid 2 suppliers · 5 users share one device · 3 known frauds". The subject goes unnamed.

    `uses` counts all transactions of each entity. A line has no room to qualify an identifier that is mostly used by
    others, and omits it.
    """
    payers, payees, passing = by_party(entries, "payer"), by_party(entries, "payee"), activity.passing_on(entries)
    who, whom = (_others(list(parties), subject_id) for parties in (payers, payees))
    verb, by = ("paying", "being paid by") if _all_pending(entries) else ("paid", "paid by")
    if passing and not subject_id:
        some = "which all" if 1 < len(passing) == len({*payers, *payees}) else f"of which {len(passing):,}"
        route = f"{count_parties([*payers, *payees])}, {some} passed money on"
    elif who and whom:
        route = f"{who} {verb} {whom}"
    elif who or whom:
        route = f"{by} {who}" if who else f"{verb} {whom}"
    else:
        route = count(len(entries), "transaction")
    parts = [capfirst(route)]
    here = by_party(entries, "identifier")
    for party, sharers in activity.shared_identifiers(entries).items():
        if party.id in uses and not is_common(len(here[party]), uses[party.id] - len(here[party])):
            parts.append(f"{sharers} share one {noun(party.type)}")
            break
    outcomes = activity.by_outcome(entries)
    if "pending" in outcomes:
        parts.append(f"{len(outcomes['pending']):,} pending")
    if "attempted" in outcomes:
        parts.append(count(len(outcomes["attempted"]), "attempt"))
    if known:
        parts.append(count(known, "known fraud"))
    return " · ".join(parts)


def _all_pending(entries: Sequence[ActivityRow]) -> bool:
    return all(entry.pending for entry in entries)


def is_common(here: int, elsewhere: int) -> bool:
    return elsewhere > COMMON * here


def _others(parties: Sequence[Party], subject_id: int | None) -> str:
    if len(parties) == 1:
        return "" if parties[0].id == subject_id else str(parties[0])
    return count_parties(parties) if parties else ""


def evidence_sentences(entries: Sequence[ActivityRow], elsewhere: Mapping[Party, int]) -> list[str]:
    """`elsewhere` is how many other transactions each shared identifier is on."""
    sentences = []
    if fresh := [entry for entry in entries if entry.standing == ReviewStatus.FRESH]:
        sentences.append(f"{count(len(fresh), 'transaction')} to review, made {period(fresh)}, worth {moved(fresh)}")
    for standing, words in PAST.items():
        if group := [entry for entry in entries if entry.standing == standing]:
            sentences.append(f"{count(len(group), 'transaction')} {words}, made {period(group)}, worth {moved(group)}")

    sentences += _sharing(entries, elsewhere)
    for party, (received, sent) in list(activity.passing_on(entries).items())[:MOST_FLOWS]:
        sentences.append(f"{party} received {activity.total(received)} and paid on {activity.total(sent)}")
    sentences += _fans(entries)
    outcomes, of_all = activity.by_outcome(entries), f"of {count(len(entries), 'transaction')}"
    if pending := len(outcomes.get("pending", ())):
        sentences.append(f"{pending:,} {of_all} {'is' if pending == 1 else 'are'} still pending")
    if attempts := len(outcomes.get("attempted", ())):
        sentences.append(f"{attempts:,} {of_all} {were(attempts)} only attempted")
    return [sentence(each) for each in sentences]


def _sharing(entries: Sequence[ActivityRow], elsewhere: Mapping[Party, int]) -> list[str]:
    """One that is mostly used by others, like a carrier's IP address, proves little. It comes last, and says so."""
    shared, here = activity.shared_identifiers(entries), by_party(entries, "identifier")
    common = {party for party in shared if is_common(len(here[party]), elsewhere[party])}
    ranked, sentences = sorted(shared, key=common.__contains__), []
    for party in ranked[:MOST_NAMED]:
        caveat = f", but so do {count(elsewhere[party], 'other transaction')}" if party in common else ""
        sentences.append(f"{shared[party]} share {party}{caveat}")
    if rest := ranked[MOST_NAMED:]:
        sentences.append(f"they also share {count_parties(rest, 'identifier')}")
    return sentences


def _fans(entries: Sequence[ActivityRow]) -> list[str]:
    """The payee with the most payers, and the payer with the most payees."""
    payers_of = {payee: {e.payer for e in group if e.payer} for payee, group in by_party(entries, "payee").items()}
    payees_of = {payer: {e.payee for e in group if e.payee} for payer, group in by_party(entries, "payer").items()}
    sentences = []
    receives, pays = ("is being paid by", "is paying") if _all_pending(entries) else ("was paid by", "paid")
    for others_of, verb, role in [(payers_of, receives, "payer"), (payees_of, pays, "payee")]:
        party, others = max(others_of.items(), key=lambda item: len(item[1]), default=(None, set()))
        if len(others) > 2:
            sentences.append(f"{party} {verb} {count_parties(others, role)}")
    return sentences
