"""An entity's rows are merged only as far as they are read. Any part of them equals that part of a plain list."""

import random

import pytest

from graphml.clock import to_micros
from investigations.graph.history_queries import history_queries
from investigations.graph.params import TableParams
from investigations.graph.transaction_table import TransactionTable
from scoring.events.benign import mark_benign, unmark_benign
from scoring.models import Entity, Transaction

ACCOUNTS = 'user = { type = "account", role = "payer" }\nshop = { type = "account", role = "payee" }'


def check(desk, dice):
    stored = list(Transaction.objects.order_by("time", "seq"))
    ids = list(Entity.objects.values_list("pk", flat=True))
    for entity in ids:
        own = [each for each in stored if entity in each.entities.values()]
        seqs, count, pivot = [each.seq for each in own], dice.randrange(1, 8), dice.choice(stored)
        with history_queries() as queries:
            rows, seqs_at = queries.rows(entity), queries.history.seqs
            assert (len(rows), seqs_at[rows.all()].tolist()) == (len(seqs), seqs)
            assert seqs_at[rows.newest(count)].tolist() == seqs[-count:]
            assert seqs_at[rows.oldest(count)].tolist() == seqs[:count]
            assert len(rows.between(to_micros(pivot.time), None)) == sum(each.time >= pivot.time for each in own)
            earlier, later = rows.split_after(int(queries.rows_of([pivot.seq])[0]))
            place = sum((each.time, each.seq) <= (pivot.time, pivot.seq) for each in own)
            assert (seqs_at[earlier.all()].tolist(), seqs_at[later.all()].tolist()) == (seqs[:place], seqs[place:])
            cells = [[each.entities[link.name] for link in queries.links] for each in own]
            assert queries.entities(rows.all()).tolist() == cells

        other = dice.choice(ids)
        paid = [each.seq for each in own if each.entities["user"] == entity and other in each.entities.values()]
        for view, expected in [
            ({}, seqs[::-1]),
            ({"sort": "time"}, seqs),
            ({"other": other, "link": "user"}, paid[::-1]),
        ]:
            table = TransactionTable(desk.ana, TableParams(entity=entity, **view))
            assert (len(table), [entry.seq for entry in table[1:count]]) == (len(expected), expected[1:count])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_with_late_rows_equal_times_payments_to_oneself_and_benign_marks(desk, seed):
    desk.entities, dice = ACCOUNTS, random.Random(seed)
    for act, name in [(mark_benign, "a"), (None, ""), (mark_benign, "b"), (unmark_benign, "a")]:
        for payer in "aaaabbbccd":
            desk.pay(payer, None, shop=dice.choice("aabcd"), time=f"2019-03-0{dice.randrange(1, 6)}T09:00:00Z")
        desk.store()
        if act:
            act(desk.ana, Entity.objects.get(value=name), "A reason")
        check(desk, dice)
