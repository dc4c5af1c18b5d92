import csv
import io

import pytest

from investigations.cases.actions import close_case
from investigations.models import Case
from scoring.models import Entity
from tests.desk import audited, seq_of


@pytest.fixture
def alert(desk):
    first, *_ = desk.ring("=dev", shop="mart")
    desk.run()
    return desk.alert_of(first)


def test_a_snapshot_opens_a_case_and_stays_as_it_was(desk, api, alert):
    client = api(desk.ana)
    node = client.get(f"graph?alert={alert.pk}").json()["nodes"][0]["id"]
    sent = {"title": "Before", "view": {"alert": alert.pk}, "positions": {node: [1, 2], "e999": [0, 0]}}
    saved = client.post("snapshots", sent).json()
    before = client.get(f"snapshots/{saved['id']}").json()["drawing"]
    desk.decide("t1", "fraud", "a farm")
    assert all(node["fraud"] for node in client.get(f"graph?alert={alert.pk}").json()["nodes"])
    assert client.get(f"snapshots/{saved['id']}").json()["drawing"] == before
    assert (before["positions"], any(node["fraud"] for node in before["nodes"])) == ({node: [1, 2]}, False)
    assert client.get(f"snapshots?case={alert.cases.get().pk}").json()["results"] == [saved]
    assert len(audited("case.snapshot_saved")) == 1

    assert client.post("snapshots", sent | {"positions": {node: ["nan", 0]}}).status_code == 400
    case = Case.objects.get()
    close_case(desk.ana, case, case.revision, "done")
    assert client.post("snapshots", sent).status_code == 409


def test_exports_hold_no_formula_and_are_audited(desk, api, alert):
    for route, column, action in [("graph.csv", "from", "graph"), ("rows.csv", "user", "transactions")]:
        content = api(desk.auditor).get(f"{route}?alert={alert.pk}").content.decode("utf-8-sig")
        assert {row[column] for row in csv.DictReader(io.StringIO(content))} == {"'=dev0", "'=dev1", "'=dev2"}
        assert len(audited(f"{action}.exported")) == 1


def test_a_search_leads_to_an_entity_its_history_and_its_verdicts(desk, api, alert):
    desk.decide("t1", "fraud", "a farm")
    client = api(desk.ana)
    (hit,) = client.post("search", {"q": "MART"}).json()["results"]
    entity = client.get(f"entities/{hit['id']}").json()
    assert (entity["transactions"], entity["known_fraud"], entity["uses"][0]["amount"]) == (3, 3, 300)
    assert [(each["id"], each["verdict"]) for each in entity["alerts"]] == [(alert.pk, "fraud")]
    assert [(group["link"], group["distinct"]) for group in entity["links"]] == [("user", 3), ("device", 1)]
    rows = client.get(f"rows?entity={hit['id']}&page_size=2").json()
    assert (rows["count"], [row["id"] for row in rows["results"]]) == (3, ["t3", "t2"])
    row = client.get(f"rows/{seq_of('t1')}").json()
    assert (row["transaction"]["status"], row["decisions"][0]["reason"]) == ("fraud", "a farm")


def test_bad_requests_name_their_cause(desk, api, alert):
    mart = Entity.objects.get(value="mart").pk
    for query, cause in [
        ("", "Give one of"),
        ("alert=1&entity=1", "Give one of"),
        ("seqs=1,x", "integer"),
        ("seqs=99999", "no transaction 99999"),
        (f"entity={mart}&path={mart},{mart}", "two different"),
        (f"entity={mart}&path={mart},99999", "no entity 99999"),
        (f"entity={mart}&expand={','.join(map(str, range(1, 60)))}", "limit is 50"),
    ]:
        response = api(desk.ana).get(f"graph?{query}")
        assert (response.status_code, cause in response.content.decode()) == (400, True), query
    assert api(desk.ana).get("graph?alert=99999").status_code == 404
    huge = 2**63 - 1
    for query in ["seqs=,", f"entity={mart}&expand={huge}&show={huge}&follow={huge}"]:
        assert api(desk.ana).get(f"graph?{query}").status_code == 200, query


def test_before_any_import_there_is_a_clear_answer(desk, api):
    assert api(desk.ana).get("search?q=x").json()["results"] == []
    assert "No transactions are stored yet" in api(desk.ana).get("graph?seqs=1").json()["detail"]
