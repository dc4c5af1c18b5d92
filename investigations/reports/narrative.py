"""Composes a report's narrative from its evidence: introduction, who, where, how, when, why, conclusion.

The data can't tell a fraudster from the victim whose account was used, or a colluding shop from an ordinary one.
So the text says what each party did, and calls nobody a suspect.
"""

from collections.abc import Sequence
from datetime import time
from zoneinfo import ZoneInfo

from investigations import wording
from investigations.activity import (
    Entry,
    Party,
    Standing,
    by_party,
    count_parties,
    moved,
    passing_on,
    period,
    shared_identifiers,
    total,
)
from investigations.models import Verdict
from investigations.reports.evidence import Evidence
from investigations.reports.text import Narrative
from investigations.wording import count, listed, sentence, some_of, were

MOST_PARTIES = 8
MOST_LINKS = 5
MOST_TRANSACTIONS = 10
MOST_REVIEWS = 4
LONGEST_NAME = 70
FINDINGS = {
    Verdict.FRAUD.value: "found the activity to be fraud",
    Verdict.INCONCLUSIVE.value: "could neither confirm nor rule out fraud",
}


def compose(evidence: Evidence) -> Narrative:
    entries = evidence.transactions
    paragraphs = [
        _introduction(entries),
        _payers(entries),
        _payees(entries),
        _method(entries),
        _chronology(entries, evidence.timezone),
        _grounds(evidence),
        [
            f"in all, this report covers {count(len(entries), 'transaction')} for {moved(entries)}",
            f"the record of each, and of the review, is kept with case {evidence.case}",
        ],
    ]
    return Narrative.of([(sentence(each), []) for each in paragraph] for paragraph in paragraphs)


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 3]}..."


def _named(party: Party) -> str:
    return _short(str(party))


def _introduction(entries: Sequence[Entry]) -> list[str]:
    payers, payees = by_party(entries, "payer"), by_party(entries, "payee")
    route = f" from {count_parties(payers, 'payer')}" if payers else ""
    route += f" to {count_parties(payees, 'payee')}" if payees else ""
    said = [f"this report concerns {count(len(entries), 'transaction')} made{route} {period(entries)}"]
    completed = [entry for entry in entries if entry.completed]
    attempts = [entry for entry in entries if not entry.completed]
    if completed and attempts:
        said.append(
            f"of these, {len(completed):,} {were(len(completed))} completed, for a total of {total(completed)}, and "
            f"{len(attempts):,} {were(len(attempts))} attempted but not completed, for a total of {total(attempts)}"
        )
    else:
        outcome = "completed" if completed else "attempted but not completed"
        subject = {1: "it was", 2: "both were"}.get(len(entries), "all were")
        said.append(f"{subject} {outcome}, for a total of {total(entries)}")

    grounds = []
    if shared_identifiers(entries):
        grounds.append(f"{'different payers' if payers else 'the transactions'} used the same identifiers")
    if passing_on(entries):
        grounds.append("funds were received and then paid on")
    if any(entry.standing == Standing.KNOWN_FRAUD for entry in entries):
        grounds.append("part of it was already known to be fraud")
    if any(entry.standing == Standing.FRAUD for entry in entries):
        grounds.append("a review confirmed fraud")
    reasons = listed(f"because {ground}" for ground in grounds or ["transaction monitoring flagged it"])
    return [*said, f"the activity is reported {reasons}"]


def _shares(groups: dict[Party, list[Entry]]) -> str:
    if len(groups) == 1:
        return _named(next(iter(groups)))
    alike = len({party.type for party in groups}) == 1
    parties = list(groups)
    shares = [(_short(party.name) if alike else _named(party), groups[party]) for party in parties[:MOST_PARTIES]]
    if rest := parties[MOST_PARTIES:]:
        shares.append((count(len(rest), "other"), [entry for party in rest for entry in groups[party]]))
    *first, last = (f"{name}, with {moved(group)} in {count(len(group), 'transaction')}" for name, group in shares)
    return f"{count_parties(groups)}: {'; '.join(first)}; and {last}"


def _payers(entries: Sequence[Entry]) -> list[str]:
    payers = by_party(entries, "payer")
    if not payers:
        return ["the records name no payer"]
    said = [f"the activity came from {_shares(payers)}"]
    if unnamed := sum(entry.payer is None for entry in entries):
        said.append(f"the records name no payer for {count(unnamed, 'transaction')}")
    holder = "its holder" if len(payers) == 1 else "their holders"
    return [*said, f"the records do not establish whether {holder} made or authorised the activity"]


def _payees(entries: Sequence[Entry]) -> list[str]:
    payees = by_party(entries, "payee")
    if not payees:
        return []
    said = [f"the funds were directed to {_shares(payees)}"]
    if unnamed := sum(entry.payee is None for entry in entries):
        said.append(f"the records name no payee for {count(unnamed, 'transaction')}")
    return said


def _method(entries: Sequence[Entry]) -> list[str]:
    shared, uses = shared_identifiers(entries), by_party(entries, "identifier")
    said = []
    for party, sharers in list(shared.items())[:MOST_LINKS]:
        names = [_short(payer.name) for payer in by_party(uses[party], "payer")]
        who = f"by {sharers}: {some_of(names, MOST_PARTIES)}" if names else f"in {sharers}"
        said.append(f"{period(uses[party])}, {_named(party)} was used {who}")
    if rest := list(shared)[MOST_LINKS:]:
        said.append(f"a further {count_parties(rest, 'identifier')} {were(len(rest))} shared in the same way")
    if uses and not shared:
        said.append(f"the activity involved {some_of([_named(party) for party in uses], MOST_PARTIES)}")
    for party, (received, sent) in list(passing_on(entries).items())[:MOST_LINKS]:
        said.append(
            f"{_named(party)} received {total(received)} {period(received)}, and paid out {total(sent)} {period(sent)}"
        )
    return said


def _chronology(entries: Sequence[Entry], timezone: str) -> list[str]:
    said, chosen = [f"the activity is set out below in order, in {timezone} time"], list(entries)
    if len(entries) > MOST_TRANSACTIONS:
        largest = sorted(entries[1:-1], key=lambda entry: -abs(entry.base_amount))[: MOST_TRANSACTIONS - 2]
        chosen = [entries[0], *sorted(largest, key=lambda entry: (entry.time, entry.seq)), entries[-1]]
        said = [
            f"the first and last transactions and the {len(largest)} largest between them follow, in {timezone} time"
        ]
    # A file with dates alone has no time of day to report.
    timed = any(entry.time.time() != time.min for entry in entries)
    for previous, entry in zip([None, *chosen], chosen, strict=False):
        same_day = previous is not None and previous.time.date() == entry.time.date()
        when = "the same day" if same_day else f"on {wording.day(entry.time)}"
        when += f" at {entry.time:%H:%M}" if timed else ""
        if entry.payer:
            what = f"{_named(entry.payer)} {'paid' if entry.completed else 'attempted to pay'} {entry.money}"
        else:
            what = f"a payment of {entry.money} was {'made' if entry.completed else 'attempted'}"
        whom = f" to {_named(entry.payee)}" if entry.payee else ""
        said.append(f"{when}, {what}{whom} (transaction {_short(entry.id)})")
    return said


def _grounds(evidence: Evidence) -> list[str]:
    entries, said = evidence.transactions, []
    if known := [entry for entry in entries if entry.standing == Standing.KNOWN_FRAUD]:
        said.append(
            f"fraud was already known for {count(len(known), 'transaction')}, made {period(known)}, for {moved(known)}"
        )
    scores = [entry.score for entry in entries if entry.score is not None and entry.standing != Standing.KNOWN_FRAUD]
    if scores:
        low, high = (
            wording.percent(score).replace(">", "over ").replace("<", "under ") for score in (min(scores), max(scores))
        )
        scored = count(len(scores), "other transaction" if known else "transaction")
        said.append(
            f"transaction monitoring gave {scored} "
            f"a risk score of {high if low == high else f'between {low} and {high}'}"
        )
    if shared_identifiers(entries) and by_party(entries, "payer"):
        said.append(
            "the shared identifiers are consistent with one person or group operating, or misusing, several payers"
        )
    if passing_on(entries):
        said.append("receiving funds and paying them on is consistent with moving money through intermediaries")
    for review in [each for each in evidence.reviews if each.verdict in FINDINGS][:MOST_REVIEWS]:
        when = (
            f" on {wording.day(review.decided_at.astimezone(ZoneInfo(evidence.timezone)))}" if review.decided_at else ""
        )
        reason = f', noting: "{review.reason.rstrip(".")}"' if review.reason else ""
        said.append(f"a review of alert {review.alert}{when} {FINDINGS[review.verdict]}{reason}")
    return said
