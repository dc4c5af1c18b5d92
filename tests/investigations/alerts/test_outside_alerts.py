"""Another system's alerts, through the API."""

import pytest

from graphml.errors import InputError
from investigations.explorer.selections import label_rows
from investigations.models import Alert, Queue
from scoring.events.labels import add_labels
from tests.api import ApiClient
from tests.desk import ids_in, labels, seq_of

HIT = {"source": "Screening", "type": "sanctions hit", "priority": "urgent", "reference": "S-1"}


@pytest.fixture
def service(desk):
    return ApiClient(desk.user("screening", "service"))


@pytest.mark.slow
def test_an_entity_that_was_never_seen_gets_an_alert_that_only_a_verdict_closes(desk, service, client):
    desk.pay("ann", amount="9000")
    desk.run()
    Queue.objects.create(name="Sanctions", when='alert_source == "screening" and alert_priority == "urgent"')
    sent = HIT | {"entity": {"type": "user", "value": "oleg"}, "reason": "Matches entry 7."}
    first, again = service.post("alerts", sent), service.post("alerts", sent)
    pk = first.json()["id"]
    assert (first.status_code, again.status_code, first.json(), again.json()) == (201, 200, *[HIT | {"id": pk}] * 2)
    assert service.post("alerts", sent | {"priority": "low"}).status_code == 409
    desk.run()

    ana = ApiClient(desk.ana)
    top, other = ana.get("alerts").json()["results"]
    assert [top[name] for name in ("title", "kind", "source", "size")] == ["User oleg", "payer", "Screening", 0]
    assert (other["priority"], other["source"], Queue.objects.get(pk=top["queue"]).name) == (
        "normal",
        None,
        "Sanctions",
    )
    assert '"urgent","Screening","sanctions hit"' in ana.get("alerts.csv?priority=urgent").getvalue().decode()
    client.force_login(desk.ana)
    assert "Screening reported: sanctions hit. Matches entry 7." in client.get(f"/alerts/{pk}/").text
    for path in (f"/alerts/{pk}/members/", f"/graph/?alert={pk}", f"/transactions/?alert={pk}"):
        assert client.get(path).status_code == 200, path
    verdict = {"verdict": "legitimate", "reason": "A namesake", "revision": top["revision"]}
    assert ana.post(f"alerts/{pk}/decide", verdict).status_code == 200
    assert service.post("alerts", sent).json() == first.json()
    assert ana.post(f"alerts/{pk}/undo", {}).status_code == 200
    assert Alert.objects.get(pk=pk).is_open


@pytest.mark.slow
def test_it_follows_its_transactions_into_a_ring_and_reopens_what_was_passed(desk, service):
    passed, quiet = desk.pay("bo"), desk.pay("ann", 0.01, device="farm")
    desk.run()
    desk.decide(passed, "legitimate")
    assert service.post("alerts", {"source": "Bank", "type": "recall", "transaction": passed}).status_code == 201
    assert desk.alert_of(passed).is_open
    desk.take_back(passed)
    service.post("alerts", HIT | {"transactions": [quiet]})
    desk.scores[quiet] = 0.9
    ring = desk.ring("farm")
    desk.run()
    merged, emptied = Alert.objects.filter(state="open").order_by("-priority")
    assert (ids_in(merged), merged.outside_triggers.get().reference) == ({quiet, *ring}, "S-1")
    assert (emptied.trigger.type, emptied.size) == ("recall", 0)
    desk.decide(quiet, "suspicious")
    assert labels().keys() <= {passed}


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({}, "Name an entity"),
        ({"transaction": "t9"}, "No stored transaction has the id 't9'"),
        ({"entity": {"type": "boat", "value": "x"}}, "no entity type"),
        ({"entity": 1, "source": "Rule"}, "Ringtrace's own"),
        ({"entity": 1, "case": True}, "no such field"),
    ],
)
def test_what_is_unclear_is_refused(desk, service, sent, cause):
    desk.pay("ann", None)
    desk.store()
    refusal = service.post("alerts", HIT | sent)
    assert (refusal.status_code, Alert.objects.count()) == (400, 0)
    assert cause in str(refusal.json()).replace("\\", "")


def test_a_used_reference_is_refused_for_another_transaction(desk, service):
    first, second = desk.pay("ann", None), desk.pay("bo", None)
    desk.store()
    answers = [service.post("alerts", HIT | {"transaction": id}).status_code for id in (first, first, second)]
    assert answers == [201, 200, 409]


def test_a_value_that_is_known_in_another_case_is_refused_until_it_is_confirmed(desk, service):
    desk.pay("A224", None)
    desk.store()
    entity = {"type": "user", "value": "a224"}
    refusal = service.post("alerts", HIT | {"entity": entity})
    assert (refusal.status_code, "Did you mean A224?" in refusal.text, Alert.objects.count()) == (400, True, 0)
    assert service.post("alerts", HIT | {"entity": entity | {"confirmed": True}}).status_code == 201
    assert Alert.objects.get().entity.value == "a224"


def test_no_label_empties_the_review_of_an_entitys_alert(desk, service):
    ids = [desk.pay("oleg", None) for _ in range(3)]
    desk.run()
    service.post("alerts", HIT | {"entity": {"type": "user", "value": "oleg"}})
    with pytest.raises(InputError, match="3 were in an open alert from a rule, a list or another system"):
        label_rows(desk.ana, list(map(seq_of, ids)), "fraud", "Stolen")
    add_labels(desk.ana, list(map(seq_of, ids)), True, "chargeback")
    desk.run()
    alert = Alert.objects.get()
    assert (alert.size, alert.at_stake, alert.summary) == (3, 300, "Paid 3 shops · 3 known frauds")
