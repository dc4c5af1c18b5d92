from datetime import UTC, datetime, timedelta

import pytest

from graphml.errors import InputError
from investigations.rules.backtest import backtest
from investigations.rules.templates import fitted_templates
from scoring.conditions.parsing import parse_condition
from scoring.decisions.named_lists import change_list, create_list
from scoring.models import Transaction
from tests.scoring.files import row, store

pytestmark = pytest.mark.django_db

BANK = """
id = "id"
time = "time"
amount = "amount"
currency = "USD"
features = ["Bank country", "ship_country", "kind", "Card BIN"]
[entities]
sender = { type = "account", role = "payer" }
receiver = { type = "account", role = "payee" }
card = { type = "card" }
device = { type = "device" }
"""
BLANKS = dict.fromkeys(["Bank country", "ship_country", "kind", "Card BIN", "card", "device"], "")


def pay(id, hours, amount, sender, receiver=None, **cells):
    time = (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=hours)).isoformat(timespec="seconds")
    parties = {"sender": sender, "receiver": receiver or f"to-{id}"}
    return {"id": id, "time": time, "amount": amount} | parties | BLANKS | cells


def hit(key, **typed):
    terms = fitted_templates()[key].terms(typed)
    assert (terms.action, terms.typology) == ("alert", key)
    test = backtest(parse_condition(terms.when))
    seqs = test.history.rows.seqs[test.places].tolist()
    return set(Transaction.objects.filter(seq__in=seqs).values_list("external_id", flat=True))


def test_structuring(tmp_path):
    rows = [pay(f"out{n}", n / 2, 9500, "ann") for n in range(6)]
    rows += [pay(f"in{n}", n, 9900, f"smurf{n}", "bob") for n in range(3)]
    rows += [pay(f"monthly{n}", 720 * n, 9500, "landlord") for n in range(4)]
    rows += [pay(f"over{n}", n, 10000, "firm") for n in range(4)] + [pay("coffee", 4, 5, "ann")]
    store(tmp_path, *rows, mapping=BANK)
    assert hit("structuring") == {"out2", "out3", "out4", "out5", "in2"}
    assert hit("structuring", party="payer", count="6") == {"out5"}
    for typed, cause in [({"least": "10000"}, "under the reporting"), ({"days": '1d") or ("'}, "whole number")]:
        with pytest.raises(InputError, match=cause):
            hit("structuring", **typed)


def test_pass_through(tmp_path):
    rows = [pay(f"to-{name}", 0, 8000, f"victim-{name}", name) for name in ("mule", "saver", "slow", "rich")]
    rows += [pay("part", 1, 4000, "mule"), pay("rest", 2, 3600, "mule"), pay("rent", 1, 900, "saver")]
    rows += [pay("late", 30, 8000, "slow"), pay("house", 1, 90000, "rich"), pay("own", 0, 9000, "me", "me")]
    store(tmp_path, *rows, mapping=BANK)
    assert hit("pass_through") == {"rest"}


def test_a_dormant_account(tmp_path):
    day = 24
    rows = [pay(f"first-{name}", 0, 20, name) for name in ("woken", "modest", "regular", "earner")]
    rows += [pay("probe", 120 * day, 1, "woken"), pay("drain", 121 * day, 5000, "woken")]
    rows += [pay("small", 120 * day, 50, "modest"), pay("newcomer", 120 * day, 5000, "new")]
    rows += [pay("between", 70 * day, 20, "regular", "earner")]
    rows += [pay("car", 120 * day, 5000, "regular"), pay("savings", 120 * day, 5000, "earner")]
    store(tmp_path, *rows, mapping=BANK)
    assert hit("dormant_account") == {"drain"}


def test_listed_countries(tmp_path):
    rows = [pay("bank", 0, 5, "a", **{"Bank country": "ir"}), pay("ship", 0, 5, "b", ship_country="KP")]
    store(tmp_path, *rows, pay("home", 0, 5, "c", ship_country="US"), pay("blank", 0, 5, "d"), mapping=BANK)
    assert hit("listed_country", countries="IR, KP") == {"bank", "ship"}
    assert hit("listed_country", countries="IR, KP", column="ship_country") == {"ship"}
    change_list(None, create_list(None, "Sanctioned"), ["IR"])
    assert hit("listed_country", list="Sanctioned") == {"bank"}
    with pytest.raises(InputError, match="Give either the countries"):
        hit("listed_country")


def test_card_testing(tmp_path):
    rows = [pay(f"bot{n}", n / 60, 1, f"guest{n}", card=f"c{n}", device="bot") for n in range(6)]
    rows += [pay(f"bin{n}", n / 60, 1, f"name{n}", card=f"b{n}", **{"Card BIN": "411111"}) for n in range(20)]
    rows += [pay(f"gamer{n}", n / 60, 1, "gamer", card="own", device="console") for n in range(8)]
    rows += [pay(f"till{n}", n / 60, 40, f"buyer{n}", card=f"t{n}", device="till") for n in range(8)]
    store(tmp_path, *rows, mapping=BANK)
    assert hit("card_testing") == {"bot4", "bot5", "bin19"}


@pytest.mark.parametrize("refund", [{"amount": -90}, {"kind": "Partial Refund"}])
def test_refund_abuse(refund, tmp_path):
    rows = [
        pay(f"{name}-buys{n}", n, 100, name) for name, times in (("abuser", 4), ("loyal", 20)) for n in range(times)
    ]
    rows += [pay(f"{name}{n}", 30 + n, 90, name) | refund for name in ("abuser", "loyal") for n in range(3)]
    store(tmp_path, *rows, pay("once", 0, 90, "unlucky") | refund, mapping=BANK)
    assert hit("refund_abuse") == {"abuser2"}


def test_a_template_that_cannot_apply_says_why(tmp_path):
    store(tmp_path, row("a"))
    templates = fitted_templates()
    assert [key for key, each in templates.items() if each.obstacle()] == ["pass_through", "refund_abuse"]
    with pytest.raises(InputError, match="a payer and a payee of one type"):
        templates["pass_through"].terms({})
    assert "an outcome of its payment" in templates["refund_abuse"].obstacle()
    with pytest.raises(InputError, match='Make a choice under "Country in"'):
        templates["listed_country"].terms({"countries": "IR"})
    assert hit("structuring") == hit("card_testing") == hit("dormant_account") == set()
