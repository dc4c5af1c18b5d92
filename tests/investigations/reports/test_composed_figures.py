"""Every figure in a composed draft, worked out again from the rows with plain code."""

import re
from collections import Counter
from datetime import datetime
from decimal import Decimal
from itertools import pairwise

import pytest

from investigations.reports.composer import SlotKind, Topic, compose, grounds, movement, plan
from investigations.reports.evidence_items import describe
from investigations.reports.fact_check import check
from investigations.reports.narrative_text import LONGEST_NARRATIVE
from tests.investigations.reports.random_sheets import random_sheet

SMALL = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
WORDS = {"the": 1, "both": 2} | {word: number for number, word in enumerate(SMALL, 1)}
OUTCOME_WORDS = {"attempted but not completed": "attempted", "still pending": "pending"}


def number(text):
    word = text.removeprefix("all ").removeprefix("at least ").split()[0]
    return WORDS.get(word) or int(word.replace(",", ""))


def money(text):
    found = re.findall(r"(?:([A-Z]{3}) )?(-?[\d,]+\.\d+)", text)
    return {currency or None: Decimal(amount.replace(",", "")) for currency, amount in found}


def added(rows):
    return {c: sum(row.amount for row in rows if row.currency == c) for c in {row.currency for row in rows}}


def dates(text):
    """The first and last day of a date or a period."""
    ends = [each.split() for each in re.sub("^(on|between) ", "", text).split(" and ")]
    return [
        datetime.strptime(" ".join([*each, *ends[-1][len(each) :]]) + " Z", "%d %B %Y %z").date()
        for each in (ends[0], ends[-1])
    ]


def span(times):
    return [min(times).date(), max(times).date()]


class Audit:
    """One statement's slots, each struck off as it is found to be right."""

    def __init__(self, sheet, statement):
        self.sheet, self.rows, self.said = sheet, sheet.transactions, statement.template.lower()
        self.kinds = {re.sub(r"_\d+$", "", name): slot.kind for name, slot in statement.slots.items()}
        self.left = {re.sub(r"_\d+$", "", name): slot.text for name, slot in statement.slots.items()}
        self.ids = statement.evidence
        self.cited = [row for row in self.rows if f"T{row.seq}" in self.ids]
        self.parties = {f"E{p.id}": p for row in self.rows for p in row.parties.values()}

    def equal(self, slot, read, expected):
        if slot in self.left:
            assert read(self.left.pop(slot)) == expected, slot

    def names(self, slot, parties):
        if (text := self.left.pop(slot, None)) is None:
            return
        assert parties and None not in parties
        if self.kinds[slot] is SlotKind.COUNT:
            assert number(text) == len(set(parties))
        else:
            assert all(p.name[:60] in text or self.sheet.holders[p.id] in text for p in parties)

    def group(self, rows):
        self.equal("count", number, len(rows))
        self.equal("amount", money, added(rows))
        for slot in ("period", "date"):
            self.equal(slot, dates, span([row.time for row in rows]))
        self.equal("time", str, f"{rows[0].time:%H:%M}")
        self.equal("transaction", str, f"transaction {rows[0].id}")
        self.names("payer", [row.payer for row in rows])
        self.names("payee", [row.payee for row in rows])
        self.names("parties", [p for row in rows for p in (row.payer, row.payee)])

    def outcome(self):
        return next((outcome for words, outcome in OUTCOME_WORDS.items() if words in self.said), "completed")

    def completed(self, side, party):
        return [row for row in self.rows if row.completed and getattr(row, side) == party]

    def summary(self):
        is_part = "completed" in self.said or "pending" in self.said
        self.group([row for row in self.rows if not is_part or row.outcome == self.outcome()])

    def subjects(self):
        members = {f"E{m.party.id}": m for m in (*self.sheet.subjects, *self.sheet.victims)}
        self.equal("count", number, len(self.sheet.victims if "including" in self.said else self.sheet.subjects))
        named = [members[id] for id in self.ids if id in members]
        self.names("parties", [member.party for member in named])
        for word, role in {"mule": "mule", "organizer": "organiser", "victim": "victim"}.items():
            assert word not in self.said or all(m.role == role and m.decided != ("appear" in self.said) for m in named)

    def movement(self, told):
        """`told` has the rows of each stage and single payment so far."""
        if "round trip" in self.said:
            trip = sorted(self.cited, key=lambda row: row.seq)
            assert all(row.completed for row in trip)
            assert [row.payee for row in trip] == [row.payer for row in (*trip[1:], trip[0])]
            self.names("party", [trip[0].payer])
            self.names("others", [row.payer for row in trip[1:]])
            self.equal("sent", money, added(trip[:1]))
            self.equal("returned", money, added(trip[-1:]))
            self.group(trip)
        elif "illustrate" in self.said:
            self.group(self.cited)
        elif "overall" in self.said:
            side, party = "payer" if "source" in self.said else "payee", self.parties[self.ids[0]]
            sums = {p: sum(row.amount for row in self.completed(side, p)) for p in self.parties.values()}
            assert all(amount < sums[party] for p, amount in sums.items() if p != party)
            self.names("party", [party])
            self.group(self.completed(side, party))
        elif "each was" in self.said:
            assert all(added([row]) == added(told[-1][:1]) for row in told[-1])
            self.equal("amount", money, added(told[-1][:1]))
        elif "of these" in self.said:
            [row] = self.cited
            others = [each for each in told[-1] if each != row]
            assert len(others) < len(told[-1])
            assert "largest" not in self.said or all(
                o.amount < row.amount and o.currency == row.currency for o in others
            )
            self.group([row])
        elif self.cited:
            assert {row.outcome for row in self.cited} == {self.outcome()}
            assert self.outcome() != "completed" or {row.amount < 0 for row in self.cited} == {"refund" in self.said}
            assert "the same day" not in self.said or told[-1][-1].time.date() == self.cited[0].time.date()
            if "the same period" in self.said:
                assert span([row.time for row in told[-1]]) == span([row.time for row in self.cited])
            for row in self.cited if "back to" in self.said else ():
                assert any(each.seq < row.seq for each in self.completed("payer", row.payee))
            for row in self.cited if "in turn" in self.said else ():
                assert any(each.seq < row.seq for each in self.completed("payee", row.payer))
            self.group(self.cited)
            told.append(self.cited)
        else:
            assert not any(row.payer if "came from" in self.said else row.payee for row in self.rows)

    def links(self):
        identifiers = [self.parties[id] for id in self.ids]
        uses = [row for row in self.rows if set(identifiers) <= set(row.parties.values())]
        self.equal("count", number, len(uses))
        self.names("identifier", identifiers)
        self.names("identifiers", identifiers)
        side = "payee" if identifiers[0].type in self.rows[0].payee_links else "payer"
        assert "used by" not in self.said or all(getattr(row, side) == row.payer for row in uses)
        self.names("parties", list(filter(None, (getattr(row, side) for row in uses))))

    def grounds(self):
        if "days" in self.left:
            return self.history()
        if "out of keeping" in self.said:
            earlier = {f"H{each.party}{'PR'[each.side == 'payee']}": each for each in self.sheet.look_back.parties}
            changed = [earlier[id] for id in self.ids if id in earlier]
            assert changed and all(each.payments for each in changed)
            parties = [self.parties[f"E{each.party}"] for each in changed]
            self.equal("parties", lambda text: len(parties) >= 10 or self.is_of(text, parties), True)
        if "{limit" in self.said:
            [(currency, limit)] = money(self.left.pop("limit")).items()
            assert all(row.currency == currency and limit * 4 / 5 <= row.amount < limit for row in self.cited)
            self.group(self.cited)
        if "paid out" in self.said:
            parties = [self.parties[id] for id in self.ids]
            for party in parties:
                [came], [went] = (added(self.completed(side, party)).values() for side in ("payee", "payer"))
                assert came / 2 < went <= came
            self.equal("received", money, added(self.completed("payee", parties[0])))
            self.equal("sent", money, added(self.completed("payer", parties[0])))
            self.names("party", parties)
            self.equal("parties", lambda text: self.is_of(text, parties), True)
        if "smallest" in self.left:
            payees = {row.payee for row in self.rows} - {None}
            rows = [row for row in self.rows if "came in" not in self.said or row.payer not in payees]
            rows = self.cited if "{limit" in self.said else rows
            self.equal("smallest", money, {rows[0].currency: min(row.amount for row in rows)})
            self.equal("largest", money, {rows[0].currency: max(row.amount for row in rows)})
        self.equal("cards", number, sum(p.type == "card" for p in self.parties.values()))
        self.equal("count", number, len(self.rows))
        if text := self.left.pop("duration", None):
            taken = (self.rows[-1].time - self.rows[0].time).total_seconds() / (3600 if "hour" in text else 60)
            assert number(text) - 1 < taken <= number(text)
        return None

    def is_of(self, text, parties):
        self.left["parties"] = text
        self.names("parties", parties)
        return True

    def history(self):
        look_back = self.sheet.look_back
        self.equal("days", number, look_back.days)
        cited = [each for each in look_back.parties if f"H{each.party}{'PR'[each.side == 'payee']}" in self.ids]
        side = cited[0].side
        if "any recorded" in self.said:
            assert not any(each.payments for each in cited)
            cited = [each for each in look_back.parties if each.side == side and not each.payments]
            cited = [e for e in cited if side == "payer" or e.party in {m.party.id for m in self.sheet.subjects}]
        elif re.search("had (not )?used", self.said):
            identifier = self.parties[self.ids[-1]]
            users = {row.payer.id for row in self.rows if row.payer and identifier in row.identifiers}
            cited = [e for e in look_back.parties if e.side == side and e.payments and e.party in users]
            cited = [each for each in cited if identifier.id not in each.familiar]
            self.names("identifier", [identifier])
        elif re.search("had (not )?paid", self.said):
            cited = [each for each in look_back.parties if each.side == side and each.payments]
            payees = {e.party: [row.payee for row in self.rows if row.payer and row.payer.id == e.party] for e in cited}
            cited = [e for e in cited if all(p and p.id not in [e.party, *e.familiar] for p in payees[e.party])]
            self.names("payee", [p for each in cited for p in payees[each.party]])
        else:
            [earlier] = cited
            assert ("had made" in self.said) == (side == "payer")
            self.equal("earlier_count", number, earlier.payments)
            self.equal("earlier_amount", money, {earlier.currency: earlier.largest})
            own = [row for row in self.completed(side, self.parties[f"E{earlier.party}"]) if row.amount >= 0]
            assert all(row in own and row.amount > earlier.largest for row in self.cited)
            self.names("parties", [self.parties[f"E{earlier.party}"]])
            self.group(self.cited or own)
        self.names("parties", [self.parties[f"E{each.party}"] for each in cited])

    def response(self):
        if "screening" in self.said:
            decision = "review" if "review" in self.said else "block"
            self.equal("count", number, list(self.sheet.live_decisions.values()).count(decision))
        elif "independently" in self.said:
            self.equal("count", number, sum(row.standing == "known_fraud" for row in self.rows))
        elif "block list" in self.said:
            self.equal("period", dates, span([each.at for each in self.sheet.blocks]))
            if self.kinds["blocked"] is SlotKind.COUNT:
                counts = [number(part) for part in re.split(", | and ", self.left.pop("blocked"))]
                assert counts == list(Counter(each.party.type for each in self.sheet.blocks).values())
            self.names("blocked", [each.party for each in self.sheet.blocks])
        else:
            self.alerts([each for each in self.sheet.reviews if f"R{each.alert}" in self.ids])

    def alerts(self, reviews):
        self.equal("reason", str, reviews[0].reason.rstrip("."))
        for slot in ("alert", "alerts"):
            self.equal(slot, *((str, f"alert {reviews[0].alert}") if len(reviews) == 1 else (number, len(reviews))))
        if "fraud" in self.said:
            assert {each.verdict for each in reviews} == {"fraud" if "found" in self.said else "inconclusive"}
            self.equal("period", dates, span([each.decided_at for each in reviews]))
        elif "suspicious" in self.said:
            assert {each.verdict for each in reviews} == {"suspicious"}
            self.equal("period", dates, span([each.decided_at for each in reviews]))
        elif "period" in self.left:
            assert {each.by_hand for each in reviews} == {"staff" in self.said}
            self.equal("period", dates, span([each.raised_at for each in reviews]))

    def records(self):
        self.equal("case", str, f"case {self.sheet.case}")
        self.equal("zone", str, self.sheet.timezone)


def audit(sheet):
    told, examples, is_example = [], [], False
    for paragraph in plan(sheet):
        assert 1 <= len(paragraph.statements) <= 4
        for statement in paragraph.statements:
            assert not re.search(r"\d", re.sub(r"\{\w+\}", "", statement.template))
            assert list(describe(sheet, statement.evidence)) == list(statement.evidence) != []
            each = Audit(sheet, statement)
            is_example = is_example or "illustrate" in each.said
            if paragraph.topic is Topic.MOVEMENT:
                each.movement(examples if is_example else told)
            else:
                getattr(each, paragraph.topic.name.lower())()
            assert each.left == {}, statement.text
    assert sorted(row.seq for rows in told for row in rows) == [row.seq for row in sheet.transactions]
    for [earlier], [later] in pairwise(examples):
        assert earlier.payee == later.payer and earlier.seq < later.seq


@pytest.fixture
def whole_citations(monkeypatch):
    """A large stage cites only its ends, and the audit needs all its rows."""
    monkeypatch.setattr(movement, "MOST_LISTED", 10_000)
    monkeypatch.setattr(grounds, "MOST_LISTED", 10_000)


@pytest.mark.slow
def test_every_figure_is_true_of_the_rows_and_each_transaction_is_told_once(whole_citations):
    for seed in range(300):
        audit(random_sheet(seed))


@pytest.mark.parametrize("seed", range(60))
def test_the_checker_finds_no_fault_in_a_composed_draft(seed):
    sheet = random_sheet(seed)
    narrative = compose(sheet)
    checked = check(narrative, sheet)
    assert ([(each.text, each.problems) for each in checked.contradicted], checked.missing) == ([], [])
    assert ("completed" in narrative.text) <= sheet.tells_outcomes


@pytest.mark.slow
def test_a_draft_of_5000_transactions_and_1000_subjects_fits_a_filing():
    sheet = random_sheet(3, size=5000, people=2000)
    text = compose(sheet).text
    assert len(sheet.subjects) >= 1000 and len(text) <= LONGEST_NARRATIVE
    assert f"There are {len(sheet.subjects):,} subjects." in text and "named in the supporting records" in text
