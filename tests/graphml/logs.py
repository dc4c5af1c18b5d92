"""Event logs as plain lists: written by hand, or drawn at random with ties, late rows, blanks and changes."""

from dataclasses import dataclass, replace

import numpy as np
from hypothesis import strategies as st

from graphml.clock import DAY, HOUR
from graphml.history.events import (
    BAD,
    COMPLETED,
    DECLINED,
    ENTITY_LABEL,
    GOOD,
    LABEL,
    NO_ENTITY,
    PENDING,
    UNKNOWN,
    UPDATE,
    Amendments,
    Facts,
    Transactions,
)
from graphml.history.index import History
from graphml.history.schema import Link, Schema, Source

START = 19_800 * DAY  # 18 March 2024, shortly before Europe's clocks change

SHOP = Schema((Link("buyer", "user", "payer"), Link("device", "device"), Link("shop", "shop", "payee")), ("status",))
BANK = Schema(
    (Link("from", "account", "payer"), Link("to", "account", "payee")),
    (),
    "Europe/Berlin",
    (Source(legitimate_after=3 * DAY),),
)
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
SIGN_INS = (
    Link("s.device", "device", source="s"),
    Link("s.phone", "phone", source="s"),
    Link("s.user", "user", "payer", source="s"),
)
TRANSFERS = (
    Link("t.device", "device", source="t"),
    Link("t.from", "user", "payer", source="t"),
    Link("t.to", "user", "payee", source="t"),
)
EVENTS = Source("s", moves_money=False, kind="kind")
KINDS = ("sign_in", "password_reset", None)
SHOP_AND_SIGN_INS = Schema((SHOP.links[0], SHOP.links[2], *SIGN_INS), ("status",), sources=(Source(), EVENTS))
THREE_SOURCES = Schema((*SHOP.links, *SIGN_INS, *TRANSFERS), sources=(Source(), EVENTS, Source("t", True, 3 * DAY)))
JOINED_SCHEMAS = [SHOP_AND_SIGN_INS, THREE_SOURCES]
SCHEMAS = [SHOP, BANK, NO_ROLES, BOTH_SIDES, Schema((Link("card", "card"),)), NO_PAYER]


@dataclass(frozen=True)
class Row:
    seq: int
    time: int
    entities: tuple
    amount: float = 10.0
    result: int = COMPLETED
    source: int = 0
    kind: str | None = None


@dataclass(frozen=True)
class Amendment:
    """It gives the row whose seq is `target` these values."""

    seq: int
    target: int
    entities: tuple
    amount: float = 10.0
    result: int = COMPLETED
    voided: bool = False
    cause: int = UPDATE
    kind: str | None = None


@dataclass(frozen=True)
class Fact:
    seq: int
    known_at: int
    target: int
    value: int
    channel: int = LABEL


def append(history, events):
    rows, facts, amendments = ([each for each in events if isinstance(each, kind)] for kind in (Row, Fact, Amendment))

    def column(items, name):
        if name == "kind":
            return [item.kind for item in items]
        values = np.array([getattr(item, name) for item in items], {"amount": float, "voided": bool}.get(name, int))
        return values.reshape(len(items), len(history.schema.links)) if name == "entities" else values

    def arrays(kind, items):
        return kind(**{name: column(items, name) for name in kind.__dataclass_fields__})

    history.append(arrays(Transactions, rows), arrays(Facts, facts), arrays(Amendments, amendments))
    return history


def index_of(schema, events):
    return append(History(schema), events)


def random_log(schema, seed, length, entities_per_type=4, amended=0.0):
    """`amended` is the share of events that amend, void or restore a row."""
    rng = np.random.default_rng(seed)
    types = sorted({link.type for link in schema.links})
    step = int(rng.choice([HOUR // 2, 6 * HOUR, DAY]))
    events, rows, latest = [], [], {}

    def entity(link):
        return int(rng.integers(entities_per_type)) * len(types) + types.index(link.type)

    def values(number):
        source = schema.sources[number]
        entities = tuple(
            NO_ENTITY if link.source != source.name or rng.random() < 0.1 else entity(link) for link in schema.links
        )
        amount = float(rng.choice([0, -12.5, 20, 20, 99.99, round(rng.lognormal(3, 2), 2)]))
        result = [*[COMPLETED] * 7, PENDING, PENDING, DECLINED][int(10 * rng.random())]
        kind = KINDS[rng.integers(len(KINDS))] if source.kind else None
        drawn = {"entities": entities, "amount": amount * source.moves_money, "result": result}
        return drawn | ({"kind": kind} if source.kind else {})

    def amendment(seq, row):
        first = Amendment(0, row.seq, row.entities, row.amount, row.result, kind=row.kind)
        before = replace(latest.get(row.seq, first), seq=seq)
        if before.voided or rng.random() < 0.25:
            return replace(before, voided=not before.voided)
        news = values(row.source) | {"result": int(rng.choice([COMPLETED, DECLINED]))}
        return replace(before, **{name: value for name, value in news.items() if rng.random() < 0.5})

    for seq in range(1, length + 1):
        if amended and rows and rng.random() < amended:
            events.append(amendment(seq, rows[rng.integers(len(rows))]))
            latest[events[-1].target] = events[-1]
        elif not rows or rng.random() < 0.5:
            source = int(rng.integers(len(schema.sources))) if len(schema.sources) > 1 else 0
            drawn = values(source) | {"source": source}
            rows.append(Row(seq, START + step * int(rng.integers(45)), **drawn))
            events.append(rows[-1])
        else:
            about = rows[rng.integers(len(rows))]
            channel = int(rng.choice([ENTITY_LABEL, LABEL, LABEL, LABEL, *range(1, len(schema.outcomes) + 1)]))
            target = entity(schema.links[0]) if channel == ENTITY_LABEL else about.seq
            value = int(rng.choice([BAD, BAD, GOOD, GOOD, UNKNOWN]))
            events.append(Fact(seq, about.time + step * int(rng.integers(-1, 14)), target, value, channel))
    return events


@st.composite
def logs(draw, longest=120, schemas=SCHEMAS):
    schema = draw(st.sampled_from(schemas))
    seed, length, entities = draw(st.integers(0, 10**6)), draw(st.integers(1, longest)), draw(st.integers(1, 8))
    return schema, random_log(schema, seed, length, entities, draw(st.sampled_from([0.2, 0.4, 0])))


def settled(events):
    """A log without amendments that reads the same: each row has its last values, and voided ones never came."""
    latest = {each.target: each for each in events if isinstance(each, Amendment)}
    voided, log = {seq for seq, each in latest.items() if each.voided}, []
    for event in events:
        if isinstance(event, Row) and event.seq not in voided:
            last = latest.get(event.seq, event)
            log.append(Row(event.seq, event.time, last.entities, last.amount, last.result, event.source, last.kind))
        elif isinstance(event, Fact) and (event.channel < LABEL or event.target not in voided):
            log.append(event)
    return log


def standing_rows(events):
    return [event for event in settled(events) if isinstance(event, Row)]


def past_of(events, row):
    """The row with all that it may see, and nothing else. That leaves out its own result."""
    rows = {each.seq: each for each in standing_rows(events) if (each.time, each.seq) <= (row.time, row.seq)}
    rows[row.seq] = replace(rows[row.seq], result=PENDING)

    def visible(fact):
        about_earlier = fact.channel == ENTITY_LABEL or (fact.target in rows and rows[fact.target].time < row.time)
        return fact.known_at <= row.time and about_earlier

    facts = [event for event in events if isinstance(event, Fact) and visible(event)]
    return sorted([*rows.values(), *facts], key=lambda event: event.seq)
