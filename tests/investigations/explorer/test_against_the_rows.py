"""Every figure, group, bar, page and CSV line of the explorer, worked out again from plain rows."""

import csv
import io
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from investigations.explorer import exploration
from investigations.explorer.exploration import Exploration
from investigations.explorer.filters import narrowed, widenings, without
from investigations.explorer.query import RANKS, Query
from investigations.explorer.saved_views import read_filter
from investigations.explorer.table import export_rows, table_rows
from scoring.conditions.rows import all_rows
from scoring.events.clock import newest_time
from tests.desk import seq_of
from tests.scoring.files import store

MAPPING = """
id = "id"
time = "time"
timezone = "Europe/London"
amount = "amount"
currency = { column = "currency", base = "USD", rates = { EUR = 2.0 } }
completed = { column = "result", values = ["completed"], pending = ["pending"], declined = ["declined"] }
label = "fraud"
label_delay = "0s"
features = ["Ship to", "items"]
%s
[entities]
user = { type = "user", role = "payer" }
card = { type = "card" }
"""
ZONE = ZoneInfo("Europe/London")
CLOCKS_GO_BACK = datetime(2019, 10, 27, 1, tzinfo=UTC)
CARDS = {"4242424242424242": "•••• 4242", "5555555555554444": "•••• 4444", "": ""}
FILTERS = {
    "": lambda row: True,
    "amount > 15 or is_blank(card)": lambda row: row["base"] > 15 or not row["card"],
    'result != "pending" and not items > 2': lambda row: row["result"] != "pending" and int(row["items"] or 0) <= 2,
}
GROUPS = {
    "user": lambda row: row["user"],
    "card": lambda row: row["card"],
    "Ship_to": lambda row: row["Ship to"].casefold(),
    "amount": lambda row: row["base"],
    "time": lambda row: row["local"].date(),
    "hour": lambda row: row["local"].hour,
    "weekday": lambda row: row["local"].weekday(),
    "label": lambda row: row["fraud"],
    "score": lambda row: row["score"] is not None and f"{min(int(Decimal(str(row['score'])) * 10), 9)}",
}
SORTS = {
    "amount": lambda row: row["base"],
    "items": lambda row: int(row["items"]) if row["items"] else None,
    "Ship_to": lambda row: row["Ship to"].lower() or None,
    "score": lambda row: row["score"],
}


def stored_rows(desk, seed, span, waits):
    draw, rows = random.Random(seed), []
    for number, offset in enumerate(sorted(draw.randrange(span) for _ in range(60))):
        cells = {
            "time": (CLOCKS_GO_BACK + timedelta(seconds=offset - span // 2)).isoformat(),
            "amount": draw.choice(["0", "0.1", "4.35", "10", "20", "-7.5", "9500.01"]),
            "currency": draw.choice(["USD", "EUR"]),
            "result": draw.choice(["completed", "completed", "pending", "declined"]),
            "fraud": draw.choice(["fraud", "legitimate", ""]),
            "user": draw.choice(["Ann", "ann", 'B "or" <b>', "=1+1", "c\\d # e"]),
            "card": draw.choice(list(CARDS)),
            "Ship to": draw.choice(["GB", "gb", "IE", "", "*", "@home"]),
            "items": draw.choice(["1", "2", "10", "-3", ""]),
        }
        rows.append({"id": f"t{number}", **cells})
    store(desk.folder, *rows, mapping=MAPPING % (f'legitimate_after = "{span // 2}s"' if waits else ""))
    for row in rows:
        row["local"] = datetime.fromisoformat(row["time"]).astimezone(ZONE)
        row["base"] = Decimal(row["amount"]) * (2 if row["currency"] == "EUR" else 1)
        row["score"] = draw.choice([None, 0.0, 0.1, 0.3, 0.35, 0.7, 1.0])
    now = newest_time()
    for row in rows:
        is_old = waits and (now - row["local"]).total_seconds() >= span // 2
        row["counts as"] = row["fraud"] or ("legitimate" if is_old else "")
    desk.scores = {row["id"]: row["score"] for row in rows if row["score"] is not None}
    desk.store()
    return rows


def check(figures, rows):
    declined = [row for row in rows if row["result"] == "declined"]
    paid = [row for row in rows if row["result"] != "declined" and row["base"] >= 0]
    refunds = [row for row in rows if row["result"] != "declined" and row["base"] < 0]
    labels = [row["counts as"] for row in rows if row["counts as"]]
    counts = figures.count, figures.declined, figures.fraud, figures.legitimate
    assert counts == (len(rows), len(declined), labels.count("fraud"), labels.count("legitimate"))
    assert figures.rate == (labels.count("fraud") / len(labels) if labels else None)
    parts = paid, declined, refunds, [row for row in paid if row["fraud"] == "fraud"]
    sums = [float(sum(abs(row["base"]) for row in part)) for part in parts]
    assert [figures.paid, figures.attempted, figures.refunded, figures.fraud_paid] == sums


@pytest.mark.parametrize(("seed", "hours", "waits"), [(1, 1.5, False), (2, 20, True), (3, 90, False), (4, 9000, True)])
def test_every_figure_is_true_of_the_rows_and_every_click_finds_just_its_rows(desk, monkeypatch, seed, hours, waits):
    monkeypatch.setattr(exploration, "MOST_GROUPS", 4)
    everything = stored_rows(desk, seed, int(hours * 3600), waits)
    by_seq = {seq_of(row["id"]): row for row in everything}
    when, test = list(FILTERS.items())[seed % len(FILTERS)]
    rows, stored = list(filter(test, everything)), all_rows()

    def explored(**asked):
        return Exploration(desk.ana, Query(when, **asked), read_filter(desk.ana, when))

    def rows_under(text):
        return [by_seq[seq] for seq in stored.seqs[read_filter(desk.ana, text).hits(stored)].tolist()]

    check(explored().figures(), rows)
    bars = [(rows_under(narrowed(when, period.clause)), each) for period, each in explored().periods() if each.count]
    assert [row for under, _ in bars for row in under] == rows
    for under, figures in bars:
        check(figures, under)

    for number, (name, key) in enumerate(GROUPS.items()):
        groups, rank = defaultdict(list), list(RANKS)[(seed + number) % len(RANKS)]
        for row in rows:
            groups[key(row)].append(row)
        grouping = explored(group=name, rank=rank).grouping()
        assert grouping.total == len(groups)
        for group in grouping.groups:
            under = rows_under(narrowed(when, group.clause))
            assert under == groups.pop(key(under[0]))
            assert rows_under(without(when, group.clause)) == [row for row in rows if row not in under]
            check(group.figures, under)
        check(grouping.rest, [row for group in groups.values() for row in group])
        if rank != "value":
            keys = [-1 if (key := getattr(group.figures, rank)) is None else key for group in grouping.groups]
            assert keys == sorted(keys, reverse=True)

    for name, key in SORTS.items():
        filled, blanks = ([row for row in rows[::-1] if (key(row) is None) == blank] for blank in (False, True))
        for sign in ("", "-"):
            found = explored(sort=sign + name)
            expected = sorted(filled, key=key, reverse=bool(sign)) + blanks
            assert [row.id for row in table_rows(found, found.order)] == [row["id"] for row in expected]

    text = b"".join(export_rows(desk.ana, explored(sort="time")).streaming_content).decode("utf-8-sig")
    for line, row in zip(csv.DictReader(io.StringIO(text)), rows, strict=True):
        assert (line["id"], line["time"], line["label"]) == (row["id"], row["local"].isoformat(), row["fraud"])
        assert (Decimal(line["amount"]), float(line["base_amount"])) == (Decimal(row["amount"]), float(row["base"]))
        assert (line["card"], line["items"], line["result"]) == (CARDS[row["card"]], row["items"], row["result"])
        for name in ("user", "Ship to"):
            assert line[name] == "'" * row[name].startswith(("=", "@")) + row[name]


def test_a_clause_joins_the_whole_filter_once_and_can_be_dropped_again():
    when = narrowed("a > 1 or b > 1", 'c == "x"')
    assert when == narrowed(when, 'c == "x"') == '(a > 1 or b > 1) and c == "x"'
    assert widenings(when) == [("a > 1 or b > 1", 'c == "x"'), ('c == "x"', "a > 1 or b > 1")]
    assert narrowed("(a > 1) or (b > 1)", "c or d") == "((a > 1) or (b > 1)) and (c or d)"
    assert [without("", each) for each in ('c == "x"', "is_blank(c)", "1 <= a < 2")] == [
        *('c != "x"', "not is_blank(c)", "not (1 <= a < 2)")
    ]
