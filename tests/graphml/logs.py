"""Event logs as plain lists: written by hand, or drawn at random with ties, late rows, blanks and changed labels."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from graphml.clock import DAY, HOUR
from graphml.history.events import BAD, ENTITY_LABEL, GOOD, LABEL, NO_ENTITY, UNKNOWN, Facts, Transactions
from graphml.history.index import History
from graphml.history.schema import Link, Schema

START = 19_800 * DAY  # 18 March 2024, shortly before Europe's clocks change

SHOP = Schema((Link("buyer", "user", "payer"), Link("device", "device"), Link("shop", "shop", "payee")), ("status",))
BANK = Schema((Link("from", "account", "payer"), Link("to", "account", "payee")), (), "Europe/Berlin", 3 * DAY)
NO_ROLES = Schema((Link("billing", "address"), Link("card", "card"), Link("shipping", "address")), ("a", "b"))
BOTH_SIDES = Schema(
    (
        Link("buyer", "user", "payer"),
        Link("buyer_phone", "phone"),
        Link("shop", "shop", "payee"),
        Link("shop_phone", "phone", of="payee"),
    )
)
NO_PAYER = Schema((Link("merchant", "merchant", "payee"), Link("phone", "phone")))
SCHEMAS = [SHOP, BANK, NO_ROLES, BOTH_SIDES, Schema((Link("card", "card"),)), NO_PAYER]


@dataclass(frozen=True)
class Row:
    seq: int
    time: int
    entities: tuple
    amount: float = 10.0
    completed: bool = True


@dataclass(frozen=True)
class Fact:
    seq: int
    known_at: int
    target: int
    value: int
    channel: int = LABEL


def append(history, events):
    rows = [event for event in events if isinstance(event, Row)]
    facts = [event for event in events if isinstance(event, Fact)]

    def column(items, name, dtype=np.int64):
        return np.array([getattr(item, name) for item in items], dtype)

    entities = column(rows, "entities").reshape(len(rows), len(history.schema.links))
    amounts, completed = column(rows, "amount", float), column(rows, "completed", bool)
    history.append(
        Transactions(column(rows, "seq"), column(rows, "time"), amounts, completed, entities),
        Facts(*(column(facts, name) for name in ("seq", "known_at", "channel", "target", "value"))),
    )
    return history


def index_of(schema, events):
    return append(History(schema), events)


def random_log(schema, seed, length, entities_per_type=4):
    rng = np.random.default_rng(seed)
    types = sorted({link.type for link in schema.links})
    step = int(rng.choice([HOUR // 2, 6 * HOUR, DAY]))
    events, rows = [], []

    def entity(link):
        return int(rng.integers(entities_per_type)) * len(types) + types.index(link.type)

    for seq in range(1, length + 1):
        if not rows or rng.random() < 0.5:
            entities = tuple(NO_ENTITY if rng.random() < 0.1 else entity(link) for link in schema.links)
            amount = float(rng.choice([0, -12.5, 20, 20, 99.99, round(rng.lognormal(3, 2), 2)]))
            rows.append(Row(seq, START + step * int(rng.integers(45)), entities, amount, bool(rng.random() < 0.9)))
            events.append(rows[-1])
        else:
            about = rows[rng.integers(len(rows))]
            channel = int(rng.choice([ENTITY_LABEL, LABEL, LABEL, LABEL, *range(1, len(schema.outcomes) + 1)]))
            target = entity(schema.links[0]) if channel == ENTITY_LABEL else about.seq
            value = int(rng.choice([BAD, BAD, GOOD, GOOD, UNKNOWN]))
            events.append(Fact(seq, about.time + step * int(rng.integers(-1, 14)), target, value, channel))
    return events


@st.composite
def logs(draw, longest=120):
    schema = draw(st.sampled_from(SCHEMAS))
    return schema, random_log(
        schema, draw(st.integers(0, 10**6)), draw(st.integers(1, longest)), draw(st.integers(1, 8))
    )


def past_of(events, row):
    """The row with all that it may see, and nothing else."""
    rows = {each.seq: each for each in events if isinstance(each, Row) and (each.time, each.seq) <= (row.time, row.seq)}

    def visible(fact):
        about_earlier = fact.channel == ENTITY_LABEL or (fact.target in rows and rows[fact.target].time < row.time)
        return fact.known_at <= row.time and about_earlier

    return [event for event in events if (event.seq in rows if isinstance(event, Row) else visible(event))]
