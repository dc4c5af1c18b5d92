from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied

from graphml.errors import InputError
from investigations.models import Policy, Queue
from investigations.queues.actions import remove_queue, save_queue, set_threshold
from investigations.queues.budgets import open_alerts
from tests import desk as desks
from tests.desk import MAPPING, audited

ODD_COLUMNS = ["0", 'a.b "c"', "x__y"]


def payers_in(queue):
    return sorted(alert.entity.value if alert.entity else "ring" for alert in open_alerts().filter(queue=queue))


def test_an_alert_is_in_the_first_queue_whose_conditions_it_meets(desk, monkeypatch):
    monkeypatch.setattr(desks, "MAPPING", f"features = {ODD_COLUMNS}\n{desks.MAPPING}")
    plain = dict.fromkeys(ODD_COLUMNS, "no")
    ring = desk.ring("farm", score=0.6, **plain)
    desk.pay("large", 0.3, amount="500", currency="EUR", **plain)
    desk.pay("sure", 0.95, shop="Corner", **plain)
    for column in ODD_COLUMNS:
        desk.pay(f"by {column}", 0.3, **plain | {column: "Gift Card"})
    desk.run()
    queue = save_queue(desk.pia, name="Special", min_amount=1000)
    blank = {"patterns": [], "min_amount": None, "max_amount": None, "min_score": None, "column": "", "values": []}
    for conditions, expected in [
        ({"min_amount": 1000}, ["large"]),
        ({"min_amount": 300, "max_amount": 1000}, ["ring"]),
        ({"min_score": 0.6}, ["ring", "sure"]),
        ({"min_score": 0.6, "patterns": ["payer"]}, ["sure"]),
        ({"patterns": [desk.alert_of(ring[0]).pattern, "cycle"]}, ["ring"]),
        ({"column": "currency", "values": ["eur"]}, ["large"]),
        ({"column": "entity:shop", "values": ["nobody"]}, []),
        ({"column": "entity:shop", "values": ["corner", "x' OR 1=1 --"]}, ["sure"]),
        *(({"column": f"feature:{name}", "values": ["gift card"]}, [f"by {name}"]) for name in ODD_COLUMNS),
    ]:
        save_queue(desk.pia, queue, **blank | conditions)
        assert payers_in(queue) == expected, conditions

    everything = save_queue(desk.pia, name="Everything", min_score=0)
    assert (len(payers_in(queue)), len(payers_in(everything))) == (1, 5)
    save_queue(desk.pia, everything, position=1)
    assert (len(payers_in(queue)), len(payers_in(everything))) == (0, 6)
    remove_queue(desk.pia, everything)
    assert (len(payers_in(queue)), len(payers_in(Queue.in_use()[-1]))) == (1, 5)


def test_an_alert_changes_queue_as_it_grows_and_its_deadline_counts_from_its_start(desk):
    large = save_queue(desk.admin, name="Large", min_amount=150, deadline_hours=4)
    id = desk.pay("u")
    desk.run()
    before = desk.alert_of(id)
    desk.pay("u")
    desk.run()
    after = desk.alert_of(id)
    assert (before.queue.name, before.due_at - before.created_at) == ("General", timedelta(hours=72))
    assert (after.queue, after.due_at - before.created_at) == (large, timedelta(hours=4))
    save_queue(desk.admin, large, deadline_hours=1.5)
    assert desk.alert_of(id).due_at - before.created_at == timedelta(minutes=90)
    assert audited("queue.changed")[0].details == {"deadline_hours": 1.5, "before": {"deadline_hours": 4}}


def test_a_queue_that_makes_no_sense_is_refused_with_the_cause(desk):
    for settings, cause in [
        ({"name": "general"}, "already a queue"),
        ({"name": " "}, "empty"),
        ({"min_score": None}, "Give the queue a condition"),
        ({"min_score": 50}, "from 0 to 1"),
        ({"max_score": 0.5}, "risk from 50% and below 50%"),
        ({"min_amount": float("inf")}, "An amount"),
        ({"budget": float("nan")}, "The budget"),
        ({"budget": 0}, "The budget"),
        ({"budget": 2.5}, "whole number"),
        ({"sample_share": 0.9}, "half"),
        ({"deadline_hours": 1e30}, "deadline"),
        ({"patterns": ["pyramid"]}, "no pattern 'pyramid'"),
        ({"column": "feature:x", "values": ["1"]}, "no column"),
        ({"values": ["1"]}, "together"),
    ]:
        with pytest.raises(InputError, match=cause):
            save_queue(desk.pia, **{"name": "New", "min_score": 0.5} | settings)
    (default,) = Queue.in_use()
    with pytest.raises(InputError, match="no conditions"):
        save_queue(desk.pia, default, min_score=0.5)
    with pytest.raises(InputError, match="can't be removed"):
        remove_queue(desk.pia, default)


def test_settings_need_their_role_and_a_threshold_in_range(desk):
    for threshold in (0, 1.1, float("nan")):
        with pytest.raises(InputError):
            set_threshold(desk.admin, threshold)
    queue = Queue.in_use()[0]
    for act, actor, target in [
        (set_threshold, desk.pia, 0.5),
        (save_queue, desk.ana, queue),
        (remove_queue, desk.ana, queue),
    ]:
        with pytest.raises(PermissionDenied):
            act(actor, target)
    assert Policy.current().threshold == 0.25


def test_a_condition_on_an_entity_is_read_as_imports_read_it(desk):
    spellings = {
        "phone": ("+442079460958", "+44 (20) 7946-0958"),
        "address": ("12 Rue Émile, Paris", "12  rue emile Paris."),
        "email": ("ann@example.com", "Ann <Ann@Example.com>"),
        "ip": ("2001:db8::1", "2001:0DB8:0:0:0:0:0:1"),
        "card": ("4242424242424242", "4242 4242 4242 4242"),
        "iban": ("GB82WEST12345698765432", "gb82 west 1234 5698 7654 32"),
    }
    desk.entities += "".join(f'{name} = {{ type = "{name}" }}\n' for name in spellings)
    desk.pay("ann", **{name: imported for name, (imported, _) in spellings.items()})
    desk.pay("bob", **dict.fromkeys(spellings, ""))
    desk.run()
    for name, (_, typed) in spellings.items():
        queue = save_queue(desk.pia, name=name, position=1, column=f"entity:{name}", values=[typed])
        assert (payers_in(queue), save_queue(desk.pia, queue, budget=5).when) == (["ann"], queue.when), name
        assert "42424242" not in str([queue.when, audited("queue.added")[-1].details]).replace(" ", "")
        assert payers_in(save_queue(desk.pia, queue, when=f'{name} == "{typed}"')) == ["ann"], name
    with pytest.raises(InputError, match="'n/a' as a blank"):
        save_queue(desk.pia, queue, column="entity:iban", values=["n/a"])


def test_a_condition_that_could_never_match_is_refused(desk):
    desk.entities += 'card = { type = "card" }\nip = { type = "ip" }\n'
    desk.pay("ann", card="4242424242424242", ip="203.0.113.5")
    desk.run()
    for name, typed in [("card", "•••• 4242"), ("card", "4242"), ("card", "xxxx-4242"), ("ip", "203.0.113.0/24")]:
        with pytest.raises(InputError, match="No alert would have"):
            save_queue(desk.pia, name="New", column=f"entity:{name}", values=[typed])
    assert len(Queue.in_use()) == 1


def test_a_condition_on_a_feature_matches_a_card_by_its_whole_number(desk, monkeypatch):
    monkeypatch.setattr("tests.desk.MAPPING", f'features = ["memo"]\n{MAPPING}')
    desk.pay("ann", memo="4242424242424242")
    desk.pay("bob", memo="rent")
    desk.run()
    queue = save_queue(desk.pia, name="New", column="feature:memo", values=["4242 4242 4242 4242"])
    assert (payers_in(queue), save_queue(desk.pia, queue, budget=5).when) == (["ann"], queue.when)
    with pytest.raises(InputError, match="Four digits don't name a card"):
        save_queue(desk.pia, queue, values=["•••• 4242"])
