"""Why the activity is unusual for its parties: how it differs from what they did in the days before."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from graphml.data.entity_kinds import entity_kind
from investigations.activity import ActivityRow, Party, by_party
from investigations.reports.composer import figures
from investigations.reports.composer.names import Names
from investigations.reports.composer.statements import Slot, SlotKind, Statement, infer, say
from investigations.reports.evidence import EarlierActivity, Evidence, LookBack, Side
from investigations.reports.evidence_items import MOST_LISTED, earlier_id, party_id, row_id

LARGER = 2  # times the largest earlier payment
FASTER = 4  # times the earlier rate, in as many payments at least
MOST_CONTRASTS = {"payer": 2, "payee": 1}
LEAD = "the activity is out of keeping with the recent history of {parties}"
THEN = "in those {days}"


class History(NamedTuple):
    """Only those who have a past can depart from it."""

    changes: list[Statement]
    absences: list[Statement]  # of any payments


def history(sheet: Evidence, names: Names) -> History:
    """Only what differs is told. Among payees that is only of subjects, since a shop's takings are no ground."""
    if not sheet.look_back:
        return History([], [])
    payers, payees = _Side(sheet, sheet.look_back, "payer", names), _Side(sheet, sheet.look_back, "payee", names)
    changes = [*payers.contrasts(), *payers.new_identifier()]
    changes += [*(payers.new_payees() if changes else ()), *payees.contrasts()]
    changed = names.of([*payers.told, *payees.told])
    lead = infer(LEAD, *(id for each in changes for id in each.evidence), parties=changed)
    if set(payers.idle) == set(payees.idle):
        received = (earlier_id(each.id, "payee") for each in payees.idle[:MOST_LISTED])
        absences = [*payers.no_payments("made or received", *received)]
    else:
        absences = [*payers.no_payments("made"), *payees.no_payments("received")]
    return History(changes and [lead, *_dated(changes)], _dated(absences))


def _dated(statements: Sequence[Statement]) -> list[Statement]:
    """The first says which days are meant."""
    opened = (each.template.replace("n those {days}", "n the {days} before the activity") for each in statements[:1])
    return [*(replace(statements[0], template=template) for template in opened), *statements[1:]]


class _Side:
    """The payers or the payees, each with its reported transactions and its earlier activity."""

    def __init__(self, sheet: Evidence, look_back: LookBack, side: Side, names: Names) -> None:
        self.sheet, self.side, self.names, self.days = sheet, side, names, look_back.days
        self.rows = by_party(sheet.transactions, side)
        if side == "payee":
            subjects = {member.party for member in sheet.subjects}
            self.rows = {party: rows for party, rows in self.rows.items() if party in subjects}
        known = {each.party: each for each in look_back.parties if each.side == side}
        self.earlier = {party: known[party.id] for party in self.rows if party.id in known}
        self.active = {party: each for party, each in self.earlier.items() if each.payments}
        self.idle = [party for party in self.earlier if party not in self.active]
        self.told: list[Party] = []  # those of whom something has been said

    def no_payments(self, verb: str, *evidence: str) -> Iterator[Statement]:
        if self.idle:
            yield self._deny(f"{{parties}} had not {verb} any recorded payments {THEN}", self.idle, *evidence)

    def contrasts(self) -> list[Statement]:
        found = filter(None, (self._contrast(party, earlier) for party, earlier in self.active.items()))
        return list(islice(found, MOST_CONTRASTS[self.side]))

    def new_identifier(self) -> Iterator[Statement]:
        """The one that was new to most payers. People change IP addresses daily, so one counts only as a tie."""
        ties, widely_used = self.sheet.ties(), set(self.sheet.widely_used)
        newcomers: dict[Party, dict[Party, None]] = defaultdict(dict)
        for party, earlier in self.active.items():
            familiar = set(earlier.familiar)
            for row in self.rows[party]:
                for each in row.identifiers:
                    tells = each in ties or (each.id not in widely_used and entity_kind(each.type) != "ip")
                    if tells and each.id not in familiar and party in row.holders(each):
                        newcomers[each][party] = None
        if newcomers:
            identifier = max(newcomers, key=lambda each: len(newcomers[each]))
            template, named = f"{{parties}} had not used {{identifier}} {THEN}", self.names.of([identifier])
            yield self._deny(template, list(newcomers[identifier]), party_id(identifier), identifier=named)

    def new_payees(self) -> Iterator[Statement]:
        strangers = [
            party
            for party, earlier in self.active.items()
            if all(row.payee and row.payee.id not in (party.id, *earlier.familiar) for row in self.rows[party])
        ]
        payees = {row.payee for party in strangers for row in self.rows[party]}
        if strangers:
            whom = "{payee}" if len(payees) == 1 else "any of the payees on their reported transactions"
            yield self._deny(f"{THEN}, {{parties}} had not paid {whom}", strangers, payee=self.names.of(payees))

    def _contrast(self, party: Party, earlier: EarlierActivity) -> Statement | None:
        rows = figures.paid(self.rows[party])
        if not (rows and earlier.largest):
            return None
        before = f"{THEN}, {{parties}} had {'made' if self.side == 'payer' else 'received'} {{earlier_count}}"
        slots = {"earlier_count": figures.count(earlier.payments, "payment")}
        largest = max(rows, key=lambda row: row.base_amount)
        if largest.currency == earlier.currency and largest.amount >= LARGER * earlier.largest:
            bound = "of" if earlier.payments == 1 else "none above"
            template = f"{before}, {bound} {{earlier_amount}}, compared with a payment of {{amount}} on {{date}}"
            slots["earlier_amount"] = figures.amount(earlier.largest, earlier.currency)
            slots |= {"amount": figures.total([largest]), "date": figures.day(largest.time)}
            return self._say(template, [party], row_id(largest), **slots)
        if self._is_faster(rows, earlier):
            template = f"{before}, compared with {{count}} {{period}}"
            slots |= {"count": figures.count(len(rows), "payment"), "period": figures.period(rows)}
            return self._say(template, [party], party_id(party), **slots)
        return None

    def _is_faster(self, rows: Sequence[ActivityRow], earlier: EarlierActivity) -> bool:
        days = (rows[-1].time.date() - rows[0].time.date()).days + 1
        is_many = len(rows) >= max(FASTER, earlier.payments / FASTER)
        return is_many and len(rows) / days >= FASTER * earlier.payments / self.days

    def _deny(self, template: str, parties: Sequence[Party], *evidence: str, **slots: Slot) -> Statement:
        """Says "none of the five subjects had", since "all five had not" leaves room for some."""
        named = self.names.of(parties, self.side)
        if named.kind is SlotKind.COUNT and named.text.startswith("all "):
            template = template.replace("{parties} had not", "none of the {parties} had")
            slots["parties"] = replace(named, text=named.text.removeprefix("all "))
        return self._say(template, parties, *evidence, **slots)

    def _say(self, template: str, parties: Sequence[Party], /, *evidence: str, **slots: Slot) -> Statement:
        named = self.names.of(parties, self.side)
        if named.kind is SlotKind.COUNT and len(self.earlier) < len(self.rows):
            named = replace(named, text=f"at least {named.text}")  # not all were looked up
        self.told += parties
        ids = [earlier_id(party.id, self.side) for party in parties[:MOST_LISTED]]
        slots = {"parties": named, "days": Slot(SlotKind.DURATION, f"{self.days} days")} | slots
        return say(template, *ids, *evidence, **slots)
