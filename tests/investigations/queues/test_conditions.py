from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.urls import reverse

from graphml.errors import InputError
from investigations.models import AlertItem, Queue
from investigations.queues.actions import save_queue
from investigations.queues.budgets import open_alerts
from investigations.queues.routing import route_alerts
from investigations.queues.simple_conditions import SimpleConditions
from tests.desk import MAPPING, audited
from tests.investigations.queues.test_actions import payers_in

ENTITIES = "".join(f'{name} = {{ type = "{name}" }}\n' for name in ("card", "ip", "email", "phone"))
NOBODY = dict.fromkeys(("card", "ip", "email", "phone", "size"), "")


@pytest.fixture
def stocked(desk, monkeypatch):
    monkeypatch.setattr("tests.desk.MAPPING", f'features = ["size"]\n{MAPPING}')
    desk.entities += ENTITIES
    known = {"card": "4242424242424242", "ip": "203.0.113.5", "email": "ann@mail.example", "phone": "+442079460958"}
    desk.pay("ann", 0.9, amount="10", shop="Corner", **NOBODY | known)
    desk.pay("ann", 0.9, amount="9500", **NOBODY | {"size": "XL"})
    desk.pay("bob", 0.4, amount="50", **NOBODY)
    desk.run()
    return desk


def test_an_alert_meets_a_condition_if_one_of_its_transactions_does(stocked):
    queue = save_queue(stocked.pia, name="Special", when="true")
    for when, expected in [
        ("amount > 9000", ["ann"]),
        ("amount > 9000 and not is_blank(card)", []),
        ("amount < 20 and at_stake > 9000 and size == 2", ["ann"]),
        ('risk < 0.5 or col("size") == "xl"', ["ann", "bob"]),
        ('pattern == "payer" and expected_loss < 100 and result == "completed"', ["bob"]),
        ('ends_with(card, "4242")', ["ann"]),
        ('in_range(ip, "203.0.113.0/24")', ["ann"]),
        ('domain(email) == "mail.example"', ["ann"]),
    ]:
        assert payers_in(save_queue(stocked.pia, queue, when=when)) == expected, when


def test_an_alert_with_no_transaction_is_judged_by_its_own_figures(stocked):
    AlertItem.objects.filter(alert=stocked.alert_of("t3")).delete()
    assert payers_in(save_queue(stocked.pia, name="A", when='weekday == "friday" and risk < 0.5')) == []
    assert payers_in(save_queue(stocked.pia, name="B", when="amount > 10000 or risk < 0.5")) == ["bob"]


@pytest.mark.parametrize(
    ("column", "value"),
    [("phone", "020 7946 0958"), ("card", "4242"), ("email", "*@mail.example"), ("ip", "203.0.113.0/24")],
)
def test_a_value_that_would_match_nothing_is_refused_however_it_is_given(stocked, column, value):
    for settings in [
        {"when": f'{column} == "{value}"'},
        {"when": f'lower({column}) in ["{value}"]'},
        {"column": f"entity:{column}", "values": [value]},
    ]:
        with pytest.raises(InputError):
            save_queue(stocked.pia, name="New", **settings)


def test_the_released_fields_read_and_set_parts_of_the_condition(stocked, api):
    pia = api(stocked.pia)
    fields = {"patterns": ["payer"], "min_amount": 5.5, "max_amount": None, "min_score": None, "max_score": 0.95}
    fields |= {"column": "entity:shop", "values": ["corner", 'a "b"']}
    made = pia.post("queues", {"name": "Shop"} | fields).json()
    address, queue = f"queues/{made['id']}", Queue.objects.get(pk=made["id"])

    def sent_back():
        return {name: value for name, value in pia.get(address).json().items() if name != "today"}

    assert ({name: made[name] for name in fields}, payers_in(queue)) == (fields, ["ann"])
    assert pia.patch(address, sent_back() | {"min_amount": 10_000}).json()["min_amount"] == 10_000
    assert (pia.patch(address, {"values": ["x"]}).json()["column"], payers_in(queue)) == ("entity:shop", [])

    typed = "risk >= 0.3 and (amount > 9000 or amount == 50)"
    assert pia.patch(address, sent_back() | {"when": typed}).json()["when"] == typed
    changed = pia.patch(address, {"min_score": None, "max_amount": 100}).json()
    assert (changed["when"], payers_in(queue)) == ("at_stake < 100 and (amount > 9000 or amount == 50)", ["bob"])
    refused = pia.patch(address, {"when": "amont > 5"})
    assert (refused.status_code, "`amount`" in refused.text) == (400, True)


def test_the_form_keeps_a_card_only_as_its_hash_and_shows_a_mistake(stocked, client):
    client.force_login(stocked.pia)
    form = {"name": "Card", "budget": 5, "budget_unit": "alerts", "minutes_per_alert": 5, "deadline_hours": 8}
    form |= {"sample_share": 10, "min_score": 50}
    assert "At character 8" in client.post(reverse("save_queue"), form | {"rest": "amount = 5"}).text
    typed = 'card == "4242 4242 4242 4242" or amount == 50'
    assert "•••• 4242" in client.post(reverse("save_queue"), form | {"rest": typed}, follow=True).text
    queue = Queue.in_use()[0]
    assert payers_in(queue) == ["ann"]
    assert "42424242" not in str([queue.when, audited("queue.added")[0].details]).replace(" ", "")
    shown = client.get(reverse("edit_queue", args=[queue.pk])).context["form"].initial
    client.post(reverse("save_queue", args=[queue.pk]), form | {"rest": shown["rest"]})
    assert (shown["min_score"], Queue.in_use()[0].when) == ("50", queue.when)


def test_a_queue_whose_column_is_gone_takes_nothing_and_says_so(stocked, client):
    queue = save_queue(stocked.pia, name="Special", when="not is_blank(ip)")
    stocked.entities = stocked.entities.replace('ip = { type = "ip" }\n', "")
    stocked.pay("cy", **NOBODY)
    stocked.store(accept_change=True)
    stocked.run()
    route_alerts(open_alerts())
    assert payers_in(save_queue(stocked.pia, queue, budget=3)) == []
    assert payers_in(Queue.in_use()[-1]) == ["ann", "bob", "cy"]
    client.force_login(stocked.pia)
    assert "No alerts. There is no column &#x27;ip&#x27;." in client.get(reverse("settings")).text


def test_stored_queues_keep_their_alerts(stocked):
    migration = import_module("investigations.migrations.0012_queue_conditions")
    queue = save_queue(stocked.pia, name="Special", when="true")
    for fields, expected in [
        ({"patterns": ["payer", "cycle"], "min_amount": 50.0, "max_score": 0.9}, ["bob"]),
        ({"max_amount": 1e300, "min_score": 0.9}, ["ann"]),
        ({"column": "entity:shop", "values": ["CORNER", 'it\'s "x"\n']}, ["ann"]),
        ({"column": "entity:phone", "values": ["+44 (20) 7946-0958"]}, ["ann"]),
        ({"column": "entity:card", "values": ["•••• 4242"]}, []),
        ({"column": "feature:size", "values": ["xl"]}, ["ann"]),
        ({"column": "currency", "values": ["usd"]}, ["ann", "bob"]),
    ]:
        old = SimpleNamespace(**vars(SimpleConditions(**fields)), save=lambda update_fields: None)
        table = SimpleNamespace(objects=SimpleNamespace(all=lambda old=old: [old]))
        models = {"Queue": table, "MappingVersion": apps.get_model("scoring", "MappingVersion")}
        migration.write_conditions(SimpleNamespace(get_model=lambda app, name, models=models: models[name]), None)
        Queue.objects.filter(pk=queue.pk).update(when=old.when)
        route_alerts(open_alerts())
        assert payers_in(queue) == expected, old.when
