"""The composer, which writes a narrative from the evidence sheet by templates, with no language model."""

import re
from collections.abc import Sequence
from datetime import time
from zoneinfo import ZoneInfo

from graphml import humanize
from graphml.humanize import count, listed, sentence, were
from investigations import activity
from investigations.activity import ActivityRow, Party, ReviewStatus, by_party, count_parties, period, total
from investigations.models import Verdict
from investigations.reports.composer.statements import Paragraph, Slot, SlotKind, Statement, Topic
from investigations.reports.evidence import Evidence, EvidenceMember
from investigations.reports.evidence_items import ALL, MOST_LISTED, notable, outcome_id, party_id, row_id
from investigations.reports.fact_check import FactChecker
from investigations.reports.fact_check.gazetteer import short_name
from investigations.reports.narrative_text import LONGEST_NARRATIVE, Cited, Narrative

ROOM = LONGEST_NARRATIVE - 500  # an amendment adds a sentence of its own
NAMES_IN_A_SENTENCE = 20
IN_FULL = {"completed": "completed", "pending": "still pending", "attempted": "attempted but not completed"}
FINDINGS = {
    Verdict.FRAUD.value: "found the activity to be fraud",
    Verdict.INCONCLUSIVE.value: "could neither confirm nor rule out fraud",
}


def compose(sheet: Evidence) -> Narrative:
    return Narrative.of(paragraph.cited for paragraph in plan(sheet))


def plan(sheet: Evidence) -> list[Paragraph]:
    """The narrative's paragraphs (who, how, when and why), in as much detail as fits in a filing."""
    checker = FactChecker(sheet)
    for most in (8, 4, 2, 1):
        parts = [
            (Topic.SUMMARY, _introduction(sheet)),
            (Topic.SUBJECTS, _people(sheet, most)),
            (Topic.MOVEMENT, _flow_of_funds(sheet.transactions, "payer", most)),
            (Topic.MOVEMENT, _flow_of_funds(sheet.transactions, "payee", most)),
            (Topic.LINKS, _method(sheet, most)),
            (Topic.MOVEMENT, _chronology(sheet)),
            (Topic.OUTSIDE_FACTS, _outside_facts(sheet, checker, most)),
            (Topic.GROUNDS, _grounds(sheet) + _reviews(sheet, checker, most)),
            (Topic.RECORDS, _conclusion(sheet)),
        ]
        if len(Narrative.of(sentences for _, sentences in parts).text) <= ROOM:
            break
    return [Paragraph.of(topic, map(_statement, sentences)) for topic, sentences in parts if sentences]


_FIGURES = re.compile(
    r"(?P<period>(?:on|between) \d[\w ]*? \d{4}(?: and \d+ \w+ \d{4})?)|(?P<amount>(?:[A-Z]{3} )?-?[\d,]+\.\d\d+)"
    r"|(?P<count>\b[\d,]+ (?:transaction|account|user|shop|payer|payee)s?)"
)


def _statement(cited: Cited) -> Statement:
    text, ids = cited
    slots = {f"{found.lastgroup}{found.start()}": found for found in _FIGURES.finditer(text)}
    template = _FIGURES.sub(lambda found: f"{{{found.lastgroup}{found.start()}}}", text)
    if "{" in text or "}" in text or not ids or ids[0][0] in "ETRF":
        return Statement("{words}", {"words": Slot(SlotKind.QUOTE, text)}, tuple(ids))
    return Statement(template, {name: Slot(SlotKind(str(at.lastgroup)), at[0]) for name, at in slots.items()}, (*ids,))


def _cited(text: str, *ids: str) -> Cited:
    return sentence(text), ids


def _named(party: Party) -> str:
    return f"{humanize.noun(party.type)} {short_name(party.name)}"


def _all_named(parties: Sequence[Party]) -> str:
    if len(parties) > 1 and len({party.type for party in parties}) == 1:
        return (
            f"{humanize.plural(humanize.noun(parties[0].type))} {listed([short_name(each.name) for each in parties])}"
        )
    return listed([_named(party) for party in parties])


def _introduction(sheet: Evidence) -> list[Cited]:
    entries = sheet.transactions
    payers, payees = by_party(entries, "payer"), by_party(entries, "payee")
    route = f" from {count_parties(payers, 'payer')}" if payers else ""
    route += f" to {count_parties(payees, 'payee')}" if payees else ""
    complete = all(bool(entry.payer) == bool(payers) and bool(entry.payee) == bool(payees) for entry in entries)
    concerns = f"{count(len(entries), 'transaction')}{route if complete else ''} {period(entries)}"
    sentences = [_cited(f"this report concerns {concerns}", ALL)]
    if not sheet.tells_outcomes:
        return [*sentences, _cited(f"{'it totals' if len(entries) == 1 else 'they total'} {total(entries)}", ALL)]
    outcomes = activity.by_outcome(entries)
    openings = ["of these,", *["another"] * (len(outcomes) - 2), "the other"]
    for opening, (outcome, rows) in zip(openings, outcomes.items(), strict=False):
        if len(rows) == len(entries):
            start = "it was" if len(rows) == 1 else "both were" if len(rows) == 2 else "all were"
        else:
            start = f"{opening} {len(rows):,} {were(len(rows))}".replace("other 1 ", "other one ")
        sentences.append(_cited(f"{start} {IN_FULL[outcome]}, for a total of {total(rows)}", outcome_id(outcome)))
    return sentences


def _people(sheet: Evidence, most: int) -> list[Cited]:
    sentences = [] if sheet.subjects else [_cited("no subject has been identified", ALL)]
    sentences += _members(sheet.subjects[: most * 25], "subject", whole=len(sheet.subjects) <= NAMES_IN_A_SENTENCE)
    if len(sheet.subjects) > most * 25:
        sentences.append(_cited(f"there are {count(len(sheet.subjects), 'subject')} in all", ALL))
    names = {each.entity: each.names[0] for each in sheet.particulars if each.names}
    for party in [member.party for member in sheet.subjects if member.party.id in names][: most * 2]:
        sentences.append(
            _cited(f"{_named(party)} is held in the name of {short_name(names[party.id])}", party_id(party))
        )
    for role, decided in dict.fromkeys((each.role, each.decided) for each in sheet.subjects if each.role):
        parties = [each.party for each in sheet.subjects if (each.role, each.decided) == (role, decided)]
        noun = humanize.plural(role) if len(parties) > 1 else f"an {role}" if role[0] in "aeiou" else f"a {role}"
        how = "acted" if decided else "appear to have acted" if len(parties) > 1 else "appears to have acted"
        who = _all_named(parties) if len(parties) <= most else ""
        text = f"{who} {how} as {noun}" if who else f"the activity involves {count(len(parties), role)}"
        sentences.append(_cited(text, *map(party_id, parties[:most])))
    if len(sheet.victims) > most:
        sentences.append(_cited(f"the activity affected {count(len(sheet.victims), 'victim')}", ALL))
    return sentences + _members(sheet.victims[:most], "victim", whole=len(sheet.victims) <= most)


def _members(members: Sequence[EvidenceMember], noun: str, whole: bool) -> list[Cited]:
    sentences = []
    for start in range(0, len(members), NAMES_IN_A_SENTENCE):
        parties = [member.party for member in members[start : start + NAMES_IN_A_SENTENCE]]
        opening = f"the {noun} is" if len(members) == 1 else f"the {noun}s are"
        opening = opening if whole else f"the {noun}s also include" if start else f"the {noun}s include"
        sentences.append(_cited(f"{opening} {_all_named(parties)}", *map(party_id, parties)))
    return sentences


def _flow_of_funds(entries: Sequence[ActivityRow], role: str, most: int) -> list[Cited]:
    """Where the funds came from, or where they went."""
    paying = role == "payer"
    groups = by_party(entries, "payer" if paying else "payee")
    if not groups:
        return [_cited(f"the records do not say where the funds {'came from' if paying else 'went'}", ALL)]
    opening = "the transactions originated from" if paying else "the transactions were directed to"
    party, rows = next(iter(groups.items()))
    if len(rows) == len(entries):
        if len(rows) == 1:
            opening = opening.replace("transactions", "transaction").replace("were", "was")
        return [_cited(f"{opening} {_named(party)}", party_id(party))]
    sentences = [
        _cited(f"{opening} {_all_named(list(groups)) if len(groups) <= most else count_parties(groups, role)}", ALL)
    ]
    for party, rows in list(groups.items())[:most]:
        outcomes = activity.by_outcome(rows)
        done = outcomes.pop("completed", [])
        if len(rows) == 1 and len(entries) <= MOST_LISTED:
            continue  # the chronology says as much
        if done:
            text = f"{total(done)} in {count(len(done), 'transaction')} {period(done)}"
            sentences.append(_cited(f"{_named(party)} {'paid' if paying else 'received'} {text}", party_id(party)))
        for outcome, some in outcomes.items():
            text = f"{count(len(some), 'transaction')} {'from' if paying else 'to'} {_named(party)}, for {total(some)}"
            opening = "in all" if len(some) == len(rows) else "in addition" if done else "separately"
            sentences.append(_cited(f"{opening}, {text}, {were(len(some))} {IN_FULL[outcome]}", party_id(party)))
    return sentences


def _method(sheet: Evidence, most: int) -> list[Cited]:
    entries, widely_used, sentences = sheet.transactions, set(sheet.widely_used), []
    uses = by_party(entries, "identifier")
    for party in (list(sheet.ties()) or [each for each in uses if each.id not in widely_used])[: min(most, 5)]:
        payers = list(by_party(uses[party], "payer"))
        who = f" by {count_parties(payers, 'payer') if len(payers) > most else _all_named(payers)}" if payers else ""
        text = f"{_named(party)} was used{who} in {count(len(uses[party]), 'transaction')} {period(uses[party])}"
        if not all(entry.payer for entry in uses[party]):
            text = text.replace(who, "", 1)
        sentences.append(_cited(text, party_id(party)))
    for party, (received, sent) in list(activity.passing_on(entries).items())[: min(most, 5)]:
        text = f"received {total(received)} {period(received)}, and paid out {total(sent)} {period(sent)}"
        completed = sum(entry.completed and party in (entry.payer, entry.payee) for entry in entries)
        if len(received) + len(sent) == completed:
            sentences.append(_cited(f"{_named(party)} {text}", party_id(party)))
    return sentences


def _chronology(sheet: Evidence) -> list[Cited]:
    entries, chosen = sheet.transactions, notable(sheet.transactions, MOST_LISTED)
    opening = "the activity is set out below in order" if len(chosen) == len(entries) else "notable transactions follow"
    sentences = [_cited(f"{opening}, in {sheet.timezone} time", ALL)]
    # A file with dates alone has no time of day to report.
    timed = any(entry.time.time() != time.min for entry in entries)
    for previous, entry in zip([None, *chosen], chosen, strict=False):
        same_day = previous is not None and previous.time.date() == entry.time.date()
        when = "the same day" if same_day else f"on {humanize.day(entry.time)}"
        when += f" at {entry.time:%H:%M}" if timed else ""
        sentences.append(_cited(f"{when}, {_payment(entry)} (transaction {short_name(entry.id)})", row_id(entry)))
    return sentences


def _payment(entry: ActivityRow) -> str:
    whom = f" to {_named(entry.payee)}" if entry.payee else ""
    if entry.pending:
        whose = f" from {_named(entry.payer)}" if entry.payer else ""
        return f"a payment of {entry.money}{whose}{whom} was pending"
    if entry.payer:
        return f"{_named(entry.payer)} {'paid' if entry.completed else 'attempted to pay'} {entry.money}{whom}"
    return f"a payment of {entry.money} was {'made' if entry.completed else 'attempted'}{whom}"


def _if_it_holds(checker: FactChecker, *sentences: Cited) -> list[Cited]:
    """Analysts' own words are quoted only if the evidence bears out their figures and names."""
    return [] if checker.check(Narrative.of([sentences])).contradicted else list(sentences)


def _outside_facts(sheet: Evidence, checker: FactChecker, most: int) -> list[Cited]:
    sentences = []
    for fact in sheet.facts[:most]:
        text, source = (" ".join(each.split()).rstrip(".") for each in (fact.text, fact.source))
        claim, credit = (_cited(each, f"F{fact.id}") for each in (text, f"this information is taken from {source}"))
        sentences += _if_it_holds(checker, claim, credit) or _if_it_holds(checker, claim)
    return sentences


def _grounds(sheet: Evidence) -> list[Cited]:
    entries, sentences = sheet.transactions, []
    for words in dict.fromkeys(each.words for each in sheet.patterns if each.words):
        rings = [f"P{each.ring}" for each in sheet.patterns if each.words == words]
        sentences.append(_cited(f"the activity is suspicious because it is consistent with {words}", *rings))
    if (shared := sheet.ties()) and (payers := by_party(entries, "payer")):
        types = {payer.type for payer in payers}
        several = humanize.plural(humanize.noun(types.pop())) if len(types) == 1 else "payers"
        text = "the sharing of identifiers suggests that the same person or group operated, or misused, several"
        sentences.append(_cited(f"{text} {several}", *map(party_id, list(shared)[:5])))
    if passing := activity.passing_on(entries):
        text = "receiving funds and paying them on is consistent with moving money through intermediaries"
        sentences.append(_cited(text, *map(party_id, list(passing)[:5])))
    if known := [entry for entry in entries if entry.standing == ReviewStatus.KNOWN_FRAUD]:
        text = f"the activity is {'also ' if sentences else ''}suspicious because fraud was already known for"
        sentences.append(_cited(f"{text} {count(len(known), 'transaction')}", *map(row_id, known[:MOST_LISTED])))
    if not sentences and any(entry.score is not None for entry in entries):
        sentences.append(_cited("the activity was examined because transaction monitoring raised an alert on it", ALL))
    return sentences


def _reviews(sheet: Evidence, checker: FactChecker, most: int) -> list[Cited]:
    sentences = []
    for review in [each for each in sheet.reviews if each.verdict in FINDINGS][: min(most, 4)]:
        id, zone = f"R{review.alert}", ZoneInfo(sheet.timezone)
        when = f" on {humanize.day(review.decided_at.astimezone(zone))}" if review.decided_at else ""
        sentences.append(_cited(f"a review of alert {review.alert}{when} {FINDINGS[review.verdict]}", id))
        if reason := " ".join(review.reason.split()).rstrip("."):
            sentences += _if_it_holds(checker, (f'The reason given was: "{reason}."', [id]))
    return sentences


def _conclusion(sheet: Evidence) -> list[Cited]:
    parts = [f"{total(rows)} was {outcome}" for outcome, rows in activity.by_outcome(sheet.transactions).items()]
    summed = ", and ".join(parts) if sheet.tells_outcomes else f"the activity involves {total(sheet.transactions)}"
    sentences = [_cited(f"in total, {summed}", ALL)]
    if len(sheet.transactions) > MOST_LISTED:
        sentences.append(_cited("the transactions are listed in the attached CSV file", ALL))
    return [
        *sentences,
        _cited(f"the supporting records are kept with case {sheet.case}, and are available on request", ALL),
    ]
