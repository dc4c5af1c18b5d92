"""Named lists, and what conditions read of them."""

import random

import pytest
from django.core.exceptions import PermissionDenied

from graphml.errors import InputError
from graphml.expressions.values import Texts
from investigations.list_readers import delete_list
from investigations.models import Queue
from scoring.conditions.named_lists import NEWEST_CHANGE, lists_as_of, on_list
from scoring.conditions.parsing import parse_condition
from scoring.conditions.rows import all_rows
from scoring.db import bulk_sql
from scoring.decisions.named_lists import change_list, create_list
from scoring.models import NamedValue, Rule, RuleState, RuleVersion, Transaction
from scoring.rules.periods import start_period
from tests.desk import audited, desk  # noqa: F401

CARD = "4242424242424242"
ENTITIES = 'user = { type = "user", role = "payer" }\ncard = { type = "card" }\nip = { type = "ip" }'


def hits(when, hindsight=False):
    rows = all_rows()
    found = rows.seqs[parse_condition(when, hindsight).hits(rows)].tolist()
    return set(Transaction.objects.filter(seq__in=found).values_list("external_id", flat=True))


def run_rule(when, state):
    version = RuleVersion.objects.create(rule=Rule.objects.create(name="Listed"), number=1, when=when, action="alert")
    start_period(None, version, state)


def test_values_are_spelt_as_imports_spell_them(desk):  # noqa: F811
    desk.entities = ENTITIES
    ann = desk.pay("Ann", card=CARD, ip="203.0.113.9")
    bo = desk.pay("bo", card="5555555555554444", ip="2001:db8::1")
    desk.store()
    change_list(desk.ana, create_list(desk.ana, "Cards", "card"), ["4242 4242 4242 4242"])
    addresses = create_list(desk.ana, "Addresses", "ip")
    change_list(desk.ana, addresses, ["203.0.113.0/24", "2001:DB8:0::1"])
    assert change_list(desk.ana, create_list(desk.ana, "Names"), ["ANN", "ann "]) == (1, 0)
    assert hits('card in list("cards")') == hits('user in list("Names")') == {ann}
    assert hits('ip in list("Addresses")') == {ann, bo}
    change_list(desk.ana, addresses, remove=["203.0.113.0/24"])
    assert hits('ip not in list("Addresses")') == {ann}
    stored = [*NamedValue.objects.values(), *(entry.details for entry in audited("named_list.changed"))]
    assert CARD not in str(stored).replace(" ", "")
    with pytest.raises(InputError, match="holds text values"):
        hits('card in list("Names")')
    with pytest.raises(InputError, match="Did you mean 'Cards'"):
        hits('card in list("Crads")')
    with pytest.raises(InputError, match="'4242': A few digits"):
        change_list(desk.ana, create_list(desk.ana, "More", "card"), [CARD, "4242"])


@pytest.mark.slow
def test_a_backtest_sees_a_list_as_each_row_did_once_a_rule_has_run_on_it(desk):  # noqa: F811
    chance, when, users = random.Random(1), 'user in list("Mules")', ["a", "b", "c"]
    expected = {desk.pay("a")}
    desk.pay("b")
    desk.store()
    named, present = create_list(desk.ana, "Mules", "user"), {"a"}
    change_list(desk.ana, named, ["b", "a"])
    change_list(desk.ana, named, remove=["b"])
    assert hits(when) == expected
    run_rule(when, RuleState.SHADOW)
    for _ in range(6):
        user = chance.choice(users)
        change_list(desk.ana, named, **{"remove" if user in present else "add": [user]})
        present ^= {user}
        paid = {user: desk.pay(user) for user in users}
        desk.store()
        expected |= {paid[user] for user in present}
    assert hits(when) == expected
    assert hits(when, hindsight=True) == hits(f"user in {sorted(present)}" if present else "amount < 0") != expected


def test_a_list_in_use_is_guarded(desk, django_assert_num_queries):  # noqa: F811
    desk.pay("a")
    desk.store()
    named, routed = create_list(desk.ana, "Mules", "user"), create_list(desk.ana, "Large customers")
    run_rule('user in list("mules")', RuleState.LIVE)
    Queue.objects.create(name="Key accounts", when='user in list("Large customers")')
    with pytest.raises(PermissionDenied):
        change_list(desk.ana, named, ["a"])
    change_list(desk.pia, named, ["a"])
    for each, reader in [(named, "the rule Listed"), (routed, "the queue Key accounts")]:
        with pytest.raises(InputError, match=reader):
            delete_list(desk.admin, each)
    assert on_list("Mules", Texts.of(["a"]), None)[0]
    with lists_as_of(bulk_sql.fetch(NEWEST_CHANGE, [])[0][0]), django_assert_num_queries(0):
        assert on_list("Mules", Texts.of(["b", "a", None]), None).tolist() == [False, True, False]
