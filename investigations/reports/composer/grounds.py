"""What ties the parties together, and why the activity is suspicious."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal

from graphml import humanize
from graphml.data.entity_kinds import entity_kind
from graphml.history.schema import CONNECTION, DOORSTEP, MAILBOX
from graphml.rings.enums import Pattern
from investigations.activity import ActivityRow, Party, by_party
from investigations.models import Verdict
from investigations.reports.composer import figures
from investigations.reports.composer.history import History
from investigations.reports.composer.movement import MOST_TOLD_SINGLY, impersonated, is_timed
from investigations.reports.composer.names import Names, counted
from investigations.reports.composer.stages import round_trips
from investigations.reports.composer.statements import Slot, SlotKind, Statement, infer, say
from investigations.reports.composer.summary import scheme_ids, schemes
from investigations.reports.evidence import Evidence
from investigations.reports.evidence_items import ALL, MOST_LISTED, party_id, row_id
from scoring.typologies import Typology

MOST_TIES = 3
SAME = {MAILBOX: "mailbox", DOORSTEP: "premises", CONNECTION: "internet connection"}
NEARLY_ALL = Decimal("0.8")  # of what a party received
BURST = timedelta(hours=12)
FEWEST_CARDS = 3
CARD_SCHEMES = {Typology.CARD_TESTING, Typology.STOLEN_CARDS}
ROUND = (10, 5, 3, 2)  # times a power of ten, the roundest first
JUST_UNDER = Decimal("0.8")  # of a round amount
# The patterns that say more than their typology does.
SHAPES = {
    *(Pattern.FAN_IN, Pattern.FAN_OUT, Pattern.CYCLE, Pattern.SCATTER_GATHER, Pattern.GATHER_SCATTER),
    *(Pattern.BIPARTITE, Pattern.IDENTITY_CHAIN),
}


def links(sheet: Evidence, names: Names) -> Iterator[Statement]:
    rows, ties = sheet.rows, list(sheet.ties())[: min(names.in_a_list, MOST_TIES)]
    uses, others, sharers = by_party(rows, "identifier"), impersonated(sheet), []
    for identifier in ties:
        own = uses[identifier]
        found = (each for row in own for each in (row.payer, row.payee) if each in row.holders(identifier))
        holders = list(dict.fromkeys(found))
        slots = {"identifier": names.of([identifier]), "count": figures.count_rows(own)}
        if not holders:
            template = "{identifier} appears on {count}"
        elif all(row.holders(identifier) == {row.payer} for row in own) and not set(holders) & others:
            template = "{identifier} was used by {parties} in {count}"
        else:
            template = "{identifier} links {parties}, and appears on {count}"
        sharers += [identifier] if holders else []
        yield say(template, party_id(identifier), parties=names.of(holders), **slots)
    for shared in sheet.respelt_ties()[: min(names.in_a_list, MOST_TIES)]:
        # Addresses are matched in spite of typos, which can't be certain.
        tell, verb = (infer, "appear to denote") if shared.kind == DOORSTEP else (say, "denote")
        template = f"{{identifiers}} {verb} the same {SAME[shared.kind]}, which connects {{parties}}"
        cited = shared.values[:MOST_LISTED]
        sharers += cited
        yield tell(
            template, *map(party_id, cited), identifiers=names.of(shared.values), parties=names.of(shared.holders)
        )
    if sharers:
        text = "this overlap suggests that one person or group was behind the activity of several parties"
        yield infer(text, *map(party_id, sharers))
    if not ties and (rows := sheet.transactions):
        uses = by_party(rows, "identifier")
        common = [each for each, own in uses.items() if len(own) == len(rows) and each.id not in sheet.widely_used]
        if common := common[: names.in_a_list]:
            slots = {"identifiers": names.in_full(common), "count": figures.share(len(rows), len(rows))}
            yield say("{count} involved {identifiers}", *map(party_id, common), **slots)


def red_flags(sheet: Evidence, names: Names) -> Iterator[Statement]:
    if not (rows := sheet.transactions):
        return
    shapes = SHAPES - {Pattern.CYCLE} if round_trips(rows) else SHAPES  # a round trip has shown it
    for words in dict.fromkeys(each.words for each in sheet.fitting_patterns() if each.pattern in shapes):
        rings = [f"P{each.ring}" for each in sheet.patterns if each.words == words]
        yield infer(f"the payments resemble {words}", *rings)
    yield from _pass_through(rows, names)
    yield from _sizes(sheet, names)
    if len(rows) > MOST_TOLD_SINGLY:
        yield from _burst(sheet)
    cards = [each for each in by_party(rows, "identifier") if entity_kind(each.type) == "card"]
    # One card for each payer is usual, and tells only where the scheme is about cards.
    is_about_cards = len(cards) > 1 and not CARD_SCHEMES.isdisjoint(sheet.typologies())
    if is_about_cards or len(cards) >= max(FEWEST_CARDS, len(by_party(rows, "payer")) + 1):
        yield say(
            "the transactions involved {cards}", *map(party_id, cards[:MOST_LISTED]), cards=counted(cards, "card")
        )


def conclusion(sheet: Evidence, history: History) -> Iterator[Statement]:
    """The reasons that the paragraphs before have shown, in one sentence."""
    rows, found = sheet.transactions, [name for name, _ in schemes(sheet)]
    uses = by_party(sheet.rows, "identifier")
    shared = [each for each in sheet.ties() if any(row.holders(each) for row in uses[each])]
    shared += [each.values[0] for each in sheet.respelt_ties()]
    signs = {
        "it departs from earlier behavior": [id for each in history.changes[:1] for id in each.evidence],
        "it involves parties with no recent record of such payments": [
            id for each in history.absences if not history.changes for id in each.evidence
        ],
        "payments were kept just under a round amount": [row_id(row) for row in _just_under(sheet)[1][:MOST_LISTED]],
        "money came back to where it set out": [row_id(row) for trip in round_trips(rows)[:1] for row in trip],
        "separate parties have identifiers in common": [party_id(each) for each in shared[:MOST_TIES]],
        "money was passed on almost in full": [party_id(each) for each in _passing_through(rows)][:MOST_LISTED],
    }
    if reasons := [words for words, ids in signs.items() if ids]:
        evidence = (id for ids in signs.values() for id in ids)
        fits = f"is consistent with {humanize.listed(found)}, and " if found else ""
        text = f"in sum, the activity {fits}is suspicious because {humanize.listed(reasons)}"
        yield infer(text, *evidence, *(scheme_ids(sheet) if found else ()))
    elif found:
        yield infer(
            f"the activity is suspicious because it is consistent with {humanize.listed(found)}", *scheme_ids(sheet)
        )
    elif fraud := [f"R{review.alert}" for review in sheet.reviews if review.verdict == Verdict.FRAUD]:
        yield say("the activity is reported because the institution's review points to fraud", *fraud)
    elif suspicious := [f"R{review.alert}" for review in sheet.reviews if review.verdict == Verdict.SUSPICIOUS]:
        yield say("the activity is reported because the institution's review found it suspicious", *suspicious)
    elif any(review.origin == "monitoring" for review in sheet.reviews if review.verdict != Verdict.LEGITIMATE):
        yield infer("the activity was examined because transaction monitoring raised an alert on it", ALL)


def _passing_through(rows: Sequence[ActivityRow]) -> dict[Party, tuple[list[ActivityRow], list[ActivityRow]]]:
    """Those who were paid first and then paid out nearly as much, with what came in and what went out."""
    completed = [row for row in rows if row.completed]
    outgoing, found = by_party(completed, "payer"), dict[Party, tuple[list[ActivityRow], list[ActivityRow]]]()
    for party, received in by_party(completed, "payee").items():
        sent = outgoing.get(party, [])
        if sent and figures.are_comparable([*received, *sent]) and not set(sent) & set(received):
            came, went = (sum(row.amount for row in each) for each in (received, sent))
            if received[0].time <= sent[0].time and NEARLY_ALL * came <= went <= came:
                found[party] = received, sent
    return found


def _pass_through(rows: Sequence[ActivityRow], names: Names) -> Iterator[Statement]:
    if not (found := _passing_through(rows)):
        return
    ids, (party, (received, sent)) = [party_id(each) for each in found][:MOST_LISTED], next(iter(found.items()))
    slots = {"party": names.of([party]), "received": figures.total(received), "sent": figures.total(sent)}
    if len(found) == 1:
        yield say("{party} received {received} and paid out {sent}", *ids, **slots)
    else:
        yield say("{parties} paid out most or all of what they received", *ids, parties=names.of(found))
        yield say("{party}, for instance, received {received} and paid out {sent}", ids[0], **slots)


def _paid_in(rows: Sequence[ActivityRow]) -> list[ActivityRow]:
    """Without what a payee then paid out, which would hide the sizes in which money arrived."""
    payees = by_party(rows, "payee")
    return [row for row in rows if row.payer not in payees] or list(rows)


def _just_under(sheet: Evidence) -> tuple[Decimal, list[ActivityRow]]:
    """In structuring, the round amount that most transactions stay just under, and those transactions."""
    rows = sheet.transactions if Typology.STRUCTURING in sheet.typologies() else []
    bands: dict[tuple[int, Decimal, str | None], list[ActivityRow]] = defaultdict(list)
    for row in rows:
        for factor in ROUND:
            limit = Decimal(factor).scaleb(row.amount.adjusted())
            if JUST_UNDER * limit <= row.amount < limit:
                bands[factor, limit, row.currency].append(row)
    best = max(bands, key=lambda band: (len(bands[band]), band[0]), default=None)
    if best is None or len(bands[best]) < 2 or 2 * len(bands[best]) <= len(_paid_in(rows)):
        return Decimal(), []
    return best[1], bands[best]


def _sizes(sheet: Evidence, names: Names) -> Iterator[Statement]:
    """Where the scheme lies in the size of the payments."""
    everything, (limit, rows) = sheet.transactions, _just_under(sheet)
    if rows:
        payees, ends = by_party(rows, "payee"), _range(rows)
        is_intake = len(rows) < len(everything) and rows == [row for row in everything if row.payee in payees]
        count = figures.share(len(rows), len(rows) if is_intake else len(everything))
        slots = {"count": count, "payee": names.of(payees), "limit": figures.amount(limit, rows[0].currency)}
        which = "{count}" + " to {payee}" * is_intake + ", completed or not," * any(not row.completed for row in rows)
        size = "{smallest}" if ends["smallest"] == ends["largest"] else "between {smallest} and {largest}"
        template = f"{which} were for {size} each, which is just under the {{limit}} mark"
        yield say(template, *map(row_id, rows[:MOST_LISTED]), **slots, **ends)
    elif len(everything) > MOST_TOLD_SINGLY and {Typology.STRUCTURING, Typology.CARD_TESTING} & {*sheet.typologies()}:
        rows = _paid_in(everything)
        if figures.are_comparable(rows) and len({row.amount for row in rows}) > 1:
            amounts = "the amounts" if len(rows) == len(everything) else "the amounts that came in"
            yield say(f"{amounts} ranged from {{smallest}} to {{largest}}", ALL, **_range(rows))


def _range(rows: Sequence[ActivityRow]) -> dict[str, Slot]:
    ranked = sorted(rows, key=lambda row: row.amount)
    return {"smallest": figures.total(ranked[:1]), "largest": figures.total(ranked[-1:])}


def _burst(sheet: Evidence) -> Iterator[Statement]:
    rows = sheet.transactions
    span = timedelta(seconds=rows[-1].time.timestamp() - rows[0].time.timestamp())
    if is_timed(sheet) and timedelta() < span <= BURST:
        minutes = math.ceil(span / timedelta(minutes=1))
        length = figures.count(minutes, "minute") if minutes < 120 else figures.count(math.ceil(minutes / 60), "hour")
        slots = {"count": figures.count(len(rows)), "duration": Slot(SlotKind.DURATION, length.text)}
        yield say("all {count} took place within {duration}", row_id(rows[0]), row_id(rows[-1]), **slots)
