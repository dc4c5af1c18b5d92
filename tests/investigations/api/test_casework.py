import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.desk import labels, seq_of


@pytest.mark.slow
def test_a_ring_is_read_decided_blocked_and_reopened(desk, api):
    ids = desk.ring("farm")
    desk.run()
    ana, path = api(desk.ana), f"alerts/{desk.alert_of(ids[0]).pk}"
    alert = ana.get(path).json()
    assert "3 users share device farm." in alert["evidence"]
    members = {each["entity"]["name"]: each["entity"]["id"] for each in ana.get(f"{path}/members").json()["results"]}
    role = {"entity": members["farm1"], "role": "organiser"}
    choices = {"verdict": "fraud", "left_out": [seq_of(ids[0])], "roles": [role]}
    assert [row["id"] for row in ana.post(f"{path}/coverage", choices).json()["covered"]] == ids[1:]
    verdict = choices | {"reason": "One device", "revision": alert["revision"]}
    assert ana.post(f"{path}/decide", verdict | {"revision": 99}).status_code == 409
    decision = ana.post(f"{path}/decide", verdict).json()
    assert (decision["transactions"], decision["left_out"], set(labels())) == (ids[1:], ids[:1], set(ids[1:]))
    assert role in decision["roles"]
    device = ana.get(f"{path}/block").json()["results"][0]
    assert (device["entity"]["name"], device["suggested"]) == ("farm", False)  # the payer who is left out had it first
    assert len(ana.post(f"{path}/block", {"entities": [device["entity"]["id"]]}).json()["blocked"]) == 1
    assert ana.post(f"{path}/undo", {"decision": decision["id"]}).json()["undone_by"] == "ana"
    assert ana.post(f"{path}/undo", {}).status_code == 409
    alert = ana.get(path).json()
    assert (alert["state"], len(alert["decisions"]), labels()) == ("open", 1, {})
    in_bulk = {"alerts": [{"id": alert["id"], "revision": alert["revision"]}], "verdict": "legitimate", "reason": "Kin"}
    assert ana.post("alerts/decide", in_bulk).json()["decisions"][0]["transactions"] == ids


def test_unseen_changes_follow_a_reported_look(desk, api):
    id = desk.pay("u")
    desk.run()
    ana, path = api(desk.ana), f"alerts/{desk.alert_of(id).pk}"
    ana.post(f"{path}/seen", {"revision": ana.get(path).json()["revision"]})
    joined = desk.pay("u", day=1)
    desk.run()
    assert ana.get(path).json()["news"]["transactions"] == [seq_of(joined)]


def test_a_case_is_opened_edited_merged_closed_and_reopened(desk, api):
    ids = [desk.pay(user) for user in "uvw"]
    desk.run()
    ana, alerts = api(desk.ana), [desk.decide(id, "fraud").pk for id in ids]
    first, second = (ana.post("cases", {"alert": pk}).json()["id"] for pk in alerts[:2])
    assert ana.post(f"cases/{first}/alerts", {"alert": alerts[2]}).json()["alerts"] == [alerts[0], alerts[2]]
    assert ana.patch(f"cases/{first}", {"revision": 0, "title": "Farm"}).json()["title"] == "Farm"
    assert ana.patch(f"cases/{first}", {"revision": 0, "title": "Stale"}).status_code == 409
    ana.post(f"cases/{first}/notes", {"text": "Called them"})
    upload = {"file": SimpleUploadedFile("scan.bin", b"\0\xff")}
    stored = ana.post(f"cases/{first}/attachments", upload, format="multipart").json()
    assert ana.get(f"attachments/{stored['id']}").content == b"\0\xff"
    merged = ana.post(f"cases/{first}/merge", {"revision": 1, "into": second}).json()
    assert (merged["id"], merged["alerts"], merged["note_count"], merged["at_stake"]) == (second, alerts, 1, 300)
    ana.post(f"cases/{second}/close", {"revision": merged["revision"], "reason": "Done"})
    assert [each["id"] for each in ana.get("cases?status=closed&owner=ana").json()["results"]] == [second]
    assert ana.post(f"cases/{second}/reopen", {}).json()["status"] == "open"
    assert "Called them" in [event["text"] for event in ana.get(f"cases/{second}/timeline").json()["results"]]
