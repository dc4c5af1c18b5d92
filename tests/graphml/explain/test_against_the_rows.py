from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from graphml.clock import DAY
from graphml.explain.context import TransactionContext
from graphml.explain.sentences import statement_on
from graphml.explain.topics import topics_of
from graphml.history.events import BENIGN, GOOD, UNKNOWN
from graphml.history.features import feature_names
from graphml.history.schema import Link, Schema
from tests.graphml.explain.reference import Past, claim
from tests.graphml.explain.test_sentences import MAPPING
from tests.graphml.logs import BANK, SCHEMAS, START, Fact, Row, index_of, random_log, standing_rows

WALLET = Schema((*BANK.links, Link("device", "device"), Link("till", "device", of="payee")), ("status",))
NAMES = {entity: f"#{entity}" for entity in range(1000)}


def eventful_log(schema, seed):
    """Every eighth has a hub, and every second has benign marks, of which one is lifted."""
    rng = np.random.default_rng(seed)
    has_hub = seed % 8 == 0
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


def check_all_sentences(seeds):
    for seed in seeds:
        schema = [*SCHEMAS, WALLET][seed % 7]
        events, mapping = eventful_log(schema, seed), MAPPING.model_copy(update={"timezone": schema.timezone})
        history, rows = index_of(schema, events), sorted(standing_rows(events), key=lambda row: row.time)
        for seq in {rows[len(rows) // 3].seq, rows[-2].seq, rows[-1].seq}:
            context = TransactionContext(history, mapping, history.rows_of(np.array([seq]))[0], NAMES, pl.DataFrame())
            past = Past(schema, events, seq)
            for topic in dict.fromkeys(topics_of(schema, feature_names(schema))):
                for statement in filter(None, (statement_on(context, topic, raises) for raises in (True, False))):
                    past.check(statement.text, set(history.seqs[statement.rows].tolist()))


@pytest.mark.slow
def test_every_sentence_is_true_of_the_rows():
    check_all_sentences(range(1, 15))


@pytest.mark.slow
def test_every_kind_of_sentence_is_true_of_the_rows_of_many_logs():
    claim.seen.clear()
    check_all_sentences(range(15, 127))
    assert not claim.unseen()


def test_a_sentence_that_has_no_check_fails():
    with pytest.raises(AssertionError, match="0 patterns read this sentence"):
        Past(BANK, [Row(1, START, (1, 2))], 1).check("Account #1 looks odd", set())
