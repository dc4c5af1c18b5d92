"""An invented shop's payments, to be written out in any layout, and what each file of them must read as."""

import json
import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from graphml.data.proposal.preview import preview
from graphml.data.proposal.propose import propose_mapping
from graphml.data.summary_output import summary_json
from tests.graphml.data.samples import csv_text


@dataclass(frozen=True)
class Payment:
    number: int
    id: str
    at: datetime
    cents: int
    buyer: int
    fate: str  # paid, declined, refunded, fraud, late (disputed for delivery) or inquiry

    @property
    def amount(self):
        return Decimal(self.cents).scaleb(-2)

    @property
    def comma(self):
        return f"{self.amount:,}".translate(str.maketrans(",.", ".,"))

    @property
    def email(self):
        return f"buyer{self.buyer}@example.com"

    @property
    def customer(self):
        return f"cus_{self.buyer * 7919:x}Q"

    @property
    def card(self):
        return f"fp{self.buyer * 104729:x}Zk"

    @property
    def declined(self):
        return self.fate == "declined"

    @property
    def epoch(self):
        return int(self.at.timestamp())

    @property
    def disputed_at(self):
        return self.at + timedelta(days=9) if self.fate in ("fraud", "late", "inquiry") else None

    def local(self, zone, pattern="%Y-%m-%d %H:%M:%S", later=0):
        return (self.at + timedelta(hours=later)).astimezone(ZoneInfo(zone)).strftime(pattern)

    def say(self, otherwise="", **by_fate):
        return by_fate.get(self.fate, otherwise)

    def parts(self):
        """Its items' cents."""
        return [self.cents] if self.number % 2 else [self.cents // 3, self.cents - self.cents // 3]


def payments(seed=0, count=120):
    """Over the weeks in which both Europe and America change their clocks."""
    chance, start = random.Random(seed), datetime(2025, 3, 1, tzinfo=UTC)
    fates = ["paid"] * 6 + ["declined", "declined", "refunded", "fraud", "late", "inquiry"]
    return [
        Payment(
            number,
            "".join(chance.choices("ABCDEFGHJKLMNPQRSTUVWXYZ", k=11)) + str(chance.randrange(10, 99)),
            start + timedelta(hours=8 * number, seconds=chance.randrange(20_000)),
            chance.randrange(500, 200_000),
            1 + chance.randrange(30),
            fates[number % len(fates)],
        )
        for number in range(count)
    ]


def paid(rows):
    return [row for row in rows if not row.declined]


def truth(rows, **others):
    return {
        "rows": len(rows),
        "rejected": 0,
        "attempts": sum(row.declined for row in rows),
        "amount_total": float(sum(row.amount for row in rows)),
        "first_time": rows[0].at.isoformat(),
        "last_time": rows[-1].at.isoformat(),
        "payers": len({row.buyer for row in rows}),
    } | others


def write(path, rows, layout, delimiter=","):
    """`layout` gives a payment's line, or a list of its lines."""
    lines = [line for each in map(layout, rows) for line in (each if isinstance(each, list) else [each])]
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    else:
        columns = {name: [line.get(name, "") for line in lines] for name in lines[0]}
        path.write_text(csv_text(columns, delimiter), encoding="utf-8")
    return path


def totals(summary, mapping, names):
    found = summary_json(summary, mapping)
    found |= {"fraud": found["labels"]["fraud"], "amount_total": round(found["amount_total"], 2)}
    return {name: found[name] for name in names}


def read_right(path, expected, sides=()):
    """The proposal and its mapping, after checking that it asks nothing and gives the expected totals."""
    proposal = propose_mapping(path, sides=sides)
    read = preview(proposal, path)
    assert [question.text for question in proposal.questions] == []
    mapping, summary = read
    expected = {name: value for name, value in expected.items() if value is not None}
    assert totals(summary, mapping, expected) == expected, summary.first_rejections
    return proposal, mapping
