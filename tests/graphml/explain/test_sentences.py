import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings

from graphml.clock import DAY, HOUR
from graphml.data.mapping import parse_mapping
from graphml.explain import context as contexts
from graphml.explain import neighbour_sentences
from graphml.explain.context import TransactionContext
from graphml.explain.sentences import sentences, statement_on
from graphml.explain.topics import Theme, Topic, topics_of
from graphml.history.events import BAD, ENTITY_LABEL, GOOD
from graphml.history.features import feature_names
from graphml.history.schema import Schema, Source
from tests.graphml.logs import BANK, EVENTS, SHOP, SIGN_INS, START, Fact, Row, index_of, logs, past_of

BUYER, DEVICE, PAYEE = range(3)
NOW = START + 60 * DAY
MAPPING = parse_mapping(
    'time = "t"\namount = "n"\ncurrency = "EUR"\n[outcomes]\n'
    + "".join(f'{name} = {{ known_at = "{name}_at", bad = ["returned"] }}\n' for name in ("status", "a", "b"))
)


def context_of(schema, events, seq):
    history = index_of(schema, events)
    row = int(history.rows_of(np.array([seq]))[0])
    names = {entity: f"#{entity}" for entity in range(300)}
    return TransactionContext(history, MAPPING, row, names, pl.DataFrame({"feature:pay_method": ["cash"]}))


def stated(context, topic, raises):
    statement = statement_on(context, topic, raises)
    return statement and (statement.text, sorted(context.history.seqs[statement.rows].tolist()))


@pytest.fixture(scope="module")
def context():
    """User 1 has long used device 10 honestly, and now pays a lot on device 11, which three new users have abused."""
    rows = [Row(seq, START + seq * DAY, (1, 10, 20), 20.0) for seq in (1, 2, 3)]
    rows += [Row(seq, NOW - (7 - seq) * HOUR, (seq - 2, 11, 21)) for seq in (4, 5, 6)]
    rows += [Row(7, NOW, (1, 11, 20), 500.0), Row(8, NOW + 1, (5, 11, 20))]
    facts = [(START + 9 * DAY, seq, GOOD, 0) for seq in (1, 2, 3)]
    facts += [(NOW - 1, 4, BAD, 0), (NOW, 5, BAD, 0), (NOW + 1, 6, BAD, 0), (NOW - 1, 4, BAD, 1), (NOW - 1, 6, GOOD, 1)]
    facts += [(NOW - DAY, 20, GOOD, ENTITY_LABEL)]
    return context_of(SHOP, rows + [Fact(seq, *fact) for seq, fact in enumerate(facts, 9)], 7)


@pytest.mark.parametrize(
    ("theme", "link", "raises", "text", "seqs"),
    [
        (
            Theme.FRAUD,
            DEVICE,
            True,
            "shares device #11 with 2 other users that had fraud reported on it in the last 7 days",
            [4, 5],
        ),
        (
            Theme.FRAUD,
            BUYER,
            False,
            "user #1 made 3 transactions known to be legitimate, and none known as fraud",
            [1, 2, 3],
        ),
        (Theme.FRAUD, PAYEE, False, "shop #20 is itself reported as legitimate", []),
        (Theme.OUTCOMES, DEVICE, True, "1 of the last 2 settled transactions of device #11 had status “returned”", [4]),
        (
            Theme.AMOUNTS,
            BUYER,
            True,
            "the amount, EUR 500.00, is 25.0 times the usual EUR 20.00 for user #1",
            [1, 2, 3],
        ),
        (Theme.VELOCITY, DEVICE, True, "device #11 was on 3 other transactions in the last 24 hours", [4, 5, 6]),
        (Theme.VELOCITY, BUYER, True, "user #1 made no transaction for 57 days before this one", [3]),
        (Theme.AGE, DEVICE, True, "device #11 was first seen only 3 hours earlier", [4, 5, 6]),
        (Theme.AGE, BUYER, False, "user #1 has been known for 59 days, with 3 earlier transactions", [1, 2, 3]),
        (Theme.SHARING, DEVICE, True, "shares device #11 with 3 other users in the last 24 hours", [4, 5, 6]),
        (Theme.FAMILIARITY, DEVICE, True, "user #1 has never used device #11 before", [1, 2, 3]),
        (Theme.FAMILIARITY, PAYEE, False, "user #1 has paid shop #20 3 times before, going back 59 days", [1, 2, 3]),
        (
            Theme.NEIGHBOUR_FRAUD,
            DEVICE,
            True,
            "shares device #11 with 2 other users that had fraud reported in the last 7 days",
            [4, 5],
        ),
        (
            Theme.NEIGHBOURS,
            DEVICE,
            True,
            "shares device #11 with 3 other users first seen in the last 30 days",
            [4, 5, 6],
        ),
        (
            Theme.CLUSTER_FRAUD,
            -1,
            True,
            "tied to 3 other users by device #11, with 2 of 3 recent transactions among them reported as fraud",
            [4, 5],
        ),
    ],
)
def test_a_sentence_counts_what_was_known_and_names_its_rows(context, theme, link, raises, text, seqs):
    assert stated(context, Topic(theme, link, link), raises) == (text, seqs)


@pytest.mark.parametrize(
    ("theme", "link", "raises"),
    [
        (Theme.FRAUD, BUYER, True),
        (Theme.FRAUD, DEVICE, False),
        (Theme.AMOUNTS, BUYER, False),
        (Theme.AGE, DEVICE, False),
    ],
)
def test_nothing_is_stated_that_the_rows_do_not_bear_out(context, theme, link, raises):
    assert statement_on(context, Topic(theme, link, link), raises) is None


def test_the_named_ties_have_their_own_count():
    rows = [(2, 11, 20), (3, 11, 20), (1, 12, 20), (4, 12, 20), (1, 13, 20), (5, 13, 20), (5, 14, 20), (6, 14, 20)]
    events = [Row(seq, NOW + seq, each) for seq, each in enumerate([*rows, (1, 11, 20)], 1)]
    text, seqs = stated(context_of(SHOP, events, 9), Topic(Theme.CLUSTER, -1, -1), True)
    assert re.fullmatch(
        "tied in the last 30 days to 3 other users by device #11 and device #1[23], to 4 counting its other ties, "
        "and to 5 counting indirect ties",
        text,
    )
    assert seqs == [1, 2, 4, 6]


def test_known_fraud_is_neither_usual_nor_familiar():
    rows = [Row(1, START, (1, 10, 20), 20.0), *(Row(seq, START + seq, (1, 11, 20), 500.0) for seq in (2, 3))]
    events = [*rows, Fact(4, START + DAY, 2, BAD), Fact(5, START + DAY, 3, BAD), Row(6, NOW, (1, 11, 20), 500.0)]
    context = context_of(SHOP, events, 6)
    assert "25.0 times the usual EUR 20.00" in stated(context, Topic(Theme.AMOUNTS, BUYER, BUYER), True)[0]
    assert stated(context, Topic(Theme.FAMILIARITY, DEVICE, DEVICE), False) is None


def test_the_weightiest_topics_speak_once_each(context):
    weights = {
        Topic(Theme.FRAUD, BUYER, BUYER): 4.0,
        Topic(Theme.FRAUD, DEVICE, DEVICE): 3.0,
        Topic(Theme.NEIGHBOUR_FRAUD, DEVICE, DEVICE): 2.0,
        Topic(Theme.AGE, BUYER, BUYER): -1.5,
        Topic(Theme.COLUMN, column="pay_method"): 1.0,
        Topic(Theme.HOUR): 0.01,
    }
    assert [sentence.text[:28] for sentence in sentences(context, weights, True, 4)] == [
        "Shares device #11 with 2 oth",
        "Its pay method is “cash”, wh",
    ]
    weights[Topic(Theme.FAMILIARITY, PAYEE, PAYEE)] = 0.0
    assert [sentence.topic.theme for sentence in sentences(context, weights, False, 4)] == [
        Theme.AGE,
        Theme.FAMILIARITY,
    ]


def test_an_account_is_described_both_as_payer_and_as_payee():
    rows = [Row(seq, NOW - seq, (seq, 9)) for seq in (1, 2, 3)]
    context = context_of(BANK, [*rows, Row(4, NOW, (9, 8))], 4)
    (topic,) = topics_of(BANK, ("from as to/partners_1d",))
    assert stated(context, topic, True) == ("account #9 was paid by 3 other accounts in the last 24 hours", [1, 2, 3])


def test_an_order_is_explained_by_the_sign_ins_before_it():
    links = [replace(link, name=f"sign-ins.{link.key}", source="sign-ins") for link in SIGN_INS]
    schema = Schema((SHOP.links[BUYER], *links), sources=(Source(), replace(EVENTS, name="sign-ins")))

    def sign_in(seq, user, minutes, kind="sign_in"):
        return Row(seq, NOW - minutes * HOUR // 60, (-1, 11, -1, user), 0, source=1, kind=kind)

    rows = [sign_in(user, user, 100 - user) for user in (2, 3, 4, 5)]
    rows += [sign_in(6, 1, 13, "password_reset"), sign_in(7, 1, 3), Row(8, NOW, (1, -1, -1, -1))]
    context = context_of(schema, rows, 8)
    assert stated(context, Topic(Theme.SHARING, 1, 1), True) == (
        "user #1 had a sign-in event 3 minutes earlier, 10 minutes after a “password reset”, with device #11, "
        "which 4 other users used in the last 24 hours",
        [2, 3, 4, 5, 6, 7],
    )
    reset = stated(context, Topic(Theme.KIND, 0, 3, "password_reset"), True)
    assert reset == ("user #1 had a “password reset” 13 minutes earlier", [6])


def test_of_a_hub_only_the_newest_rows_are_read_and_the_numbers_stay_true(monkeypatch):
    for module in (contexts, neighbour_sentences):
        monkeypatch.setattr(module, "MOST_READ", 25)
    rows = [Row(seq, NOW - (101 - seq) * HOUR * 12, (100 + seq, 11, 20)) for seq in range(1, 102)]
    labels = [Fact(101 + row.seq, row.time + 1, row.seq, BAD if row.seq in (3, 4, 99) else GOOD) for row in rows[:-1]]
    hub = context_of(SHOP, rows + labels, 101)
    for theme, link, raises, text, seqs in [
        (Theme.AGE, PAYEE, False, "shop #20 has been known for 50 days, with 100 earlier transactions", range(76, 101)),
        (Theme.SHARING, PAYEE, False, "paid by at least 25 other users, too many to suggest a tie", range(76, 101)),
        (Theme.FRAUD, PAYEE, True, "received 1 transaction reported as fraud in the last 7 days", [99]),
    ]:
        sentence, behind = stated(hub, Topic(theme, link, link), raises)
        assert sentence.endswith(text) and behind == list(seqs)
    assert [hub.labelled(20, PAYEE, value).number for value in (BAD, GOOD)] == [3, 97]
    assert hub.labelled(20, PAYEE, GOOD, 30 * DAY).number == 59


@pytest.mark.parametrize(("apart", "ties"), [(DAY, (11,)), (HOUR, ())])
def test_a_device_ties_people_together_unless_it_had_over_200_uses_in_30_days(apart, ties):
    rows = [Row(seq, NOW - (251 - seq) * apart, (2, 11, 20)) for seq in range(1, 251)]
    # The two users also share a second device, so that they are in one cluster either way.
    rows += [Row(251, NOW - 2, (2, 12, 20)), Row(252, NOW - 1, (1, 12, 20)), Row(253, NOW, (1, 11, 20))]
    statement = statement_on(context_of(SHOP, rows, 253), Topic(Theme.CLUSTER), True)
    assert statement.entities == (*ties, 12)


def test_a_number_in_a_column_needs_no_quotes(context):
    numbered = TransactionContext(context.history, MAPPING, context.row, {}, pl.DataFrame({"feature:items": ["6"]}))
    assert statement_on(numbered, Topic(Theme.COLUMN, column="items"), True).text.startswith("its items is 6, which")


@pytest.mark.slow
@settings(max_examples=40)
@given(logs())
def test_no_sentence_looks_ahead_or_fails_on_blanks(log):
    schema, events = log
    row = [event for event in events if isinstance(event, Row)][-1]
    whole, past = context_of(schema, events, row.seq), context_of(schema, past_of(events, row), row.seq)
    for topic in set(topics_of(schema, feature_names(schema))):
        assert "{" not in topic.words(schema)
        for raises in (True, False):
            assert stated(whole, topic, raises) == stated(past, topic, raises)


def test_a_long_past_that_is_mostly_fraud_is_no_sign_of_innocence():
    rows = [Row(seq, NOW - (5 - seq) * HOUR * 300, (100 + seq, 11, 20)) for seq in range(1, 6)]
    frauds = [Fact(5 + row.seq, row.time + 1, row.seq, BAD) for row in rows[:3]]
    topic = Topic(Theme.AGE, PAYEE, PAYEE)
    assert stated(context_of(SHOP, rows, 5), topic, False)
    assert stated(context_of(SHOP, rows + frauds, 5), topic, False) is None


@pytest.mark.parametrize("theme", [Theme.AGE, Theme.VELOCITY])
@pytest.mark.parametrize(("known_at", "is_told"), [(NOW - 1, False), (NOW + 1, True)])
def test_a_past_that_is_known_as_fraud_speaks_for_nobodys_innocence(theme, known_at, is_told):
    rows = [Row(seq, NOW - days * DAY, (1, 10, 20)) for seq, days in enumerate((35, 20, 5, 0), 1)]
    context = context_of(SHOP, [*rows, Fact(5, known_at, 3, BAD, 0)], 4)
    assert bool(stated(context, Topic(theme, DEVICE, DEVICE), False)) == is_told
