from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from graphml.clock import DAY
from graphml.data.mapping_parts import NO_AMOUNT
from graphml.explain.context import TransactionContext
from graphml.explain.sentences import statement_on
from graphml.explain.topics import topics_of
from graphml.history.events import BAD, BENIGN, FIRST_OUTCOME, GOOD, UNKNOWN
from graphml.history.features import feature_names
from graphml.history.schema import Link, Schema
from tests.graphml.explain.reference import Past, claim
from tests.graphml.explain.test_sentences import MAPPING
from tests.graphml.history.test_features import scope_of
from tests.graphml.history.test_near_links import NEAR, WRITTEN, with_keys
from tests.graphml.logs import (
    BANK,
    JOINED_SCHEMAS,
    SCHEMAS,
    SHOP_AND_SIGN_INS,
    START,
    Fact,
    Row,
    index_of,
    random_log,
    standing_rows,
)

WALLET = Schema((*BANK.links, Link("device", "device"), Link("till", "device", of="payee")), ("status",))
NAMES = {entity: f"#{entity}" for entity in range(1000)}


def eventful_log(schema, seed):
    """Every eighth has a hub, and every second has benign marks, of which one is lifted."""
    rng = np.random.default_rng(seed)
    has_hub = seed % 8 == 0 and len(schema.sources) == 1
    length, entities = (520, 30) if has_hub else (int(rng.integers(10, 160)), int(rng.choice([3, 6, 15])))
    events = random_log(schema, seed, length, entities, amended=0 if has_hub else 0.15)
    rows = [each for each in events if isinstance(each, Row)]

    def changed(event):
        if not isinstance(event, Row):
            return event
        if has_hub:
            return replace(event, entities=(*event.entities[:-1], rows[0].entities[-1]))
        return replace(event, time=event.time - 60 * DAY) if seed % 3 == 0 and rng.random() < 0.3 else event

    used = sorted({entity for row in rows for entity in row.entities} - {-1})
    first, second = rng.choice(used, 2).tolist()
    marks = [(first, GOOD), (second, GOOD), (first, UNKNOWN)] if seed % 2 else []
    return [*map(changed, events), *(Fact(seq, START, *mark, BENIGN) for seq, mark in enumerate(marks, length + 1))]


def mapping_of(schema, source):
    keys = {"timezone": schema.timezone, "source": source.name} | ({} if source.moves_money else {"amount": NO_AMOUNT})
    return MAPPING.model_copy(update=keys)


def check_all_sentences(seeds, schemas=(*SCHEMAS, WALLET)):
    for seed in seeds:
        schema = schemas[seed % len(schemas)]
        check_sentences_of(schema, eventful_log(schema, seed))


def check_sentences_of(schema, events):
    history, rows = index_of(schema, events), sorted(standing_rows(events), key=lambda row: row.time)
    for row in {rows[len(rows) // 3], rows[-2], rows[-1]}:
        seq, mapping, scope = row.seq, mapping_of(schema, schema.sources[row.source]), scope_of(schema, row.source)
        context = TransactionContext(history, mapping, history.rows_of(np.array([seq]))[0], NAMES, pl.DataFrame())
        past = Past(schema, events, seq)
        for topic in dict.fromkeys(topics_of(schema, feature_names(schema, scope), (), scope)):
            for statement in filter(None, (statement_on(context, topic, raises) for raises in (True, False))):
                past.check(statement.text, set(history.seqs[statement.rows].tolist()))


@pytest.mark.slow
def test_every_sentence_is_true_of_the_rows():
    check_all_sentences(range(1, 15))
    check_all_sentences(range(4), JOINED_SCHEMAS)


@pytest.mark.slow
def test_every_kind_of_sentence_is_true_of_the_rows_of_many_logs():
    claim.seen.clear()
    check_all_sentences(range(15, 127))
    check_all_sentences(range(4, 60), JOINED_SCHEMAS)
    sign_ins = [Row(2 * user, START + user, (-1, -1, 9, -1, user), 0, source=1) for user in (1, 2, 3)]
    orders = [Row(2 * user + 1, START + user, (user, 8, -1, -1, -1)) for user in (1, 2, 3)]
    returned = [Fact(seq + 10, START, seq, BAD, FIRST_OUTCOME) for seq in (3, 5)]
    rows = sorted([*sign_ins, *orders[:2], replace(orders[2], time=START + DAY)], key=lambda row: row.seq)
    check_sentences_of(SHOP_AND_SIGN_INS, [*rows, *returned])
    assert not claim.unseen()


@pytest.mark.slow
def test_sentences_on_near_links_are_true_of_the_rows():
    for seed in range(12):
        check_sentences_of(NEAR, with_keys(random_log(WRITTEN, seed, 120, 6, amended=0.1)))


def test_a_sentence_that_has_no_check_fails():
    with pytest.raises(AssertionError, match="0 patterns read this sentence"):
        Past(BANK, [Row(1, START, (1, 2))], 1).check("Account #1 looks odd", set())
