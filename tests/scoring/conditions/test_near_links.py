import random
import re

import numpy as np
import pytest

from graphml.expressions.errors import ExpressionError
from graphml.rule_search.search import find_conditions
from scoring.conditions import live_windows, store
from scoring.conditions.parsing import parse_condition, stored_condition, stored_vocabulary
from scoring.conditions.rows import all_rows
from scoring.decisions.named_lists import change_list, create_list
from scoring.events.near_links import reject_near_links, restore_near_links
from scoring.models import Entity
from scoring.rules.actions import RuleTerms, create_rule
from scoring.serving.live import answer_transactions
from scoring.serving.live_config import current_live_config
from tests.scoring import files
from tests.scoring.conditions.spellings import MAPPING, order
from tests.scoring.several_sources import sign_in, store_sign_ins

pytestmark = pytest.mark.django_db


def places(when):
    """Of the rows that meet it as it is stored."""
    return np.flatnonzero(stored_condition(parse_condition(when).text).hits(all_rows())).tolist()


@pytest.fixture
def spelt(tmp_path):
    rows = [
        order(user="a", email="kim.test@gmail.com", address="12 Mapelwood St #4", ip="192.0.2.7"),
        order(user="b", email="kimtest+2@googlemail.com", address="12 Maplewood Street Apt 4", ip="192.0.2.7:51544"),
        order(user="c", email="kim.test@example.com", address="12 Maplewood Street Apt 5", ip="192.0.2.8"),
        order(user="d", ip="2001:db8:0:1::7"),
    ]
    files.store(tmp_path, *rows, mapping=MAPPING)


@pytest.mark.slow
def test_a_near_link_goes_wherever_an_entity_does(spelt, tmp_path):
    store_sign_ins(tmp_path, sign_in("s", "2025-02-28T23:59:59", "z", ip="192.0.2.7, 10.0.0.1"))
    for of_type, values in [
        ("email", ["k.imtest@gmail.com"]),
        ("address", ["12 Maplewood St, Unit 4"]),
        ("ip", ["192.0.2.7", "2001:db8::/32"]),
    ]:
        change_list(None, create_list(None, of_type, of_type), values)
    for when, expected in [
        ('distinct(user, by=mailbox(email), within="7d") > 1', [1]),
        ('distinct(user, by=email, within="7d") > 1', []),
        ('count(by=doorstep(address), within="7d") > 1', [1]),
        ('distinct(connection(ip), by=network(ip), within="7d") > 1', [2]),
        ('count(by=connection(ip), within="7d", source="sign-ins") > 0', [0, 1]),
        ("age(mailbox(email)) > 0", [1]),
        ("cluster_size(network(ip)) > 1", [1, 2]),
        ("cluster_size(user) > 1", []),
        ('mailbox(email) == "KIM.test+7@gmail.com"', [0, 1]),
        ('doorstep(address) == "12 Maplewood St, Unit 4"', [0, 1]),
        ('connection(ip) in ["192.0.2.8:80", "2001:db8:0:1::9"]', [2, 3]),
        ('network(ip) == "192.0.2.0/24"', [0, 1, 2]),
        ("is_blank(mailbox(email))", [3]),
        ('mailbox(email) in list("email") and not email in list("email")', [0, 1]),
        ('doorstep(address) in list("address")', [0, 1]),
        ('connection(ip) in list("ip")', [0, 1, 3]),
    ]:
        assert places(when) == expected, when


def test_what_has_no_near_link_is_refused(spelt):
    for when, cause in [
        ('mailbox(user) == "a"', "That has no mailbox. These have: mailbox(email)."),
        ('mailbox(email) == "kim"', "has no mailbox, so it would never match"),
        ('connection(ip) == "192.0.2.0/24"', "in_range(ip"),
        ('count(by=mailbox(email), on=email, within="1d") > 1', "the same type"),
    ]:
        with pytest.raises(ExpressionError, match=re.escape(cause)):
            parse_condition(when)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))])
def test_live_rows_and_a_backtest_count_mailboxes_without_the_rejected_spellings(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(live_windows, "REST_FACTOR", 0)
    monkeypatch.setattr(store, "LONGEST_TAIL", 12)
    draw, rejected, window = random.Random(seed), set(), 'distinct(user, by=mailbox(email), within="20s")'
    files.store(tmp_path, first := order(email="kim+0@gmail.com"), mapping=MAPPING)
    create_rule(None, "Shared", RuleTerms(f"{window} > 2", "block"), "live")
    sent = [first]

    def users(place):
        rows = [row for row in sent[max(place - 19, 0) : place + 1] if row["email"] not in rejected]
        own = [row["user"] for row in rows if row["email"][:3] == sent[place]["email"][:3]]
        return np.nan if sent[place]["email"] in rejected else len(set(own))

    for step in range(40):
        if draw.random() < 0.25:
            entity = Entity.objects.get(type="email", value=draw.choice(sent)["email"])
            (restore_near_links if entity.value in rejected else reject_near_links)(None, entity, "Looked at it")
            rejected ^= {entity.value}
        if step % 9 == 0:  # as a new process would
            store.renew_snapshot()
            monkeypatch.setattr(store, "_current", None)
        current_live_config().rules.prepare()
        email = f"{draw.choice(['kim', 'lee'])}+{draw.randrange(3)}@gmail.com"
        sent.append(order(user=f"u{draw.randrange(5)}", email=email))
        assert (answer_transactions(None, sent[-1:])[0][1].decision == "block") == (users(len(sent) - 1) > 2)
    found = all_rows().history(stored_condition(f"{window} > 0").questions[0])
    np.testing.assert_array_equal(found, list(map(users, range(len(sent)))))


def test_a_suggestion_finds_a_ring_that_respells_one_mailbox_after_another(tmp_path):
    names = [f"{'abcdefghij'[n // 10]}{n // 10}+{n}" if n < 60 else f"k{n}+1" for n in range(200)]
    files.store(
        tmp_path, *(order(user=f"u{n}", email=f"{name}@gmail.com") for n, name in enumerate(names)), mapping=MAPPING
    )
    rows, chosen = all_rows(), np.arange(200) < 60
    assert "by=mailbox(email)" in find_conditions(rows, rows.take, chosen, 1.0 - chosen, stored_vocabulary())[0]
