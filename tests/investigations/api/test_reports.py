from django.core.files.uploadedfile import SimpleUploadedFile

from ringtrace.demo_reports import INSTITUTION
from tests.desk import audited
from tests.investigations.reports.filer import acknowledgement, case_of, drafted
from tests.investigations.reports.fincen_rules import accepted, parties, text


def test_a_report_goes_from_case_to_filing_and_amendment(desk, api):
    ana, pia = api(desk.ana), api(desk.pia)
    report = ana.post("reports", {"case": case_of(desk).pk}).json()
    at, key = f"reports/{report['id']}", report["subjects"][0]["key"]
    assert (report["state"], report["days_left"], report["amount_usd"]) == ("draft", 30, 300)
    assert (
        "institution.name" in report["problems"]
        and not pia.patch("reports/institution", INSTITUTION).json()["problems"]
    )
    assert ana.get(f"{at}/fincen.xml").status_code == 409

    change = {"activity": {"types": ["9/920"]}, "subjects": {key: {"last_name": "Voß"}}, "revision": report["revision"]}
    report = ana.patch(at, change | {"narrative": f"{report['narrative']} It lost USD 71,000.00."}).json()
    assert "have not been identified" in report["problems"]["narrative"]
    report = ana.post(f"{at}/required-text", {"revision": report["revision"]}).json()
    assert report["blockers"] == ["1 contradicted sentence"] and ana.patch(at, change).status_code == 409
    report = ana.post(f"{at}/facts", {"text": "It lost USD 71,000.00.", "source": "Letter"}).json()
    assert ana.post(f"{at}/subjects", {"person": {"last_name": "Quill"}}).json()["subjects"][-1]["key"] == "p1"
    report = ana.delete(f"{at}/subjects/p1").json()
    assert {"kind": "added", "text": "Outside fact: It lost USD 71,000.00. (source: Letter)"} in ana.get(
        f"{at}/versions/5"
    ).json()["others"]

    report = ana.post(f"{at}/submit", {"revision": report["revision"]}).json()
    seen = {"revision": report["revision"]}
    assert "unticked sentence" in pia.post(f"{at}/approve", seen).text
    ticks = pia.post(f"{at}/confirm", seen | {"sentences": report["unconfirmed"]}).json()["confirmations"]
    assert ticks == [{"sentence": number, "actor": "pia", "reason": ""} for number in report["unconfirmed"]]
    assert pia.post(f"{at}/approve", seen).json()["digest"]
    filing = ana.get(f"{at}/fincen.xml", HTTP_ACCEPT="application/xml")
    assert text(parties(accepted(filing.content)[0], 33)[0], "*/RawEntityIndividualLastName") == "Voss"
    assert ana.post("reports/fincen.xml", {"reports": [report["id"]]}).content == filing.content

    file = SimpleUploadedFile("ack.xml", acknowledgement((1, "31000000000001")))
    assert ana.post(f"{at}/acknowledge", {"file": file}, format="multipart").json()["reports"][0]["state"] == "filed"
    amendment = ana.post(f"{at}/amend").json()
    assert amendment["prior"] == amendment["related"][0]["id"] == report["id"]
    entity = report["subjects"][0]["entity"]
    assert ana.get(f"reports?state=draft&entity={entity}").json()["count"] == 1


def test_a_change_with_one_bad_part_stores_none(desk, api):
    report = drafted(desk, case_of(desk))
    body = {"revision": report.revision, "narrative": "New.", "activity": {"determined_on": "2020-02-31"}}
    refused = api(desk.ana).patch(f"reports/{report.pk}", body)
    assert refused.status_code == 400 and "determined_on" in refused.json()["detail"]
    assert api(desk.ana).get(f"reports/{report.pk}").json()["narrative"] == report.narrative


def test_a_change_that_changes_nothing_is_audited_as_a_view(desk, api):
    report = drafted(desk, case_of(desk))
    assert api(desk.pia).patch(f"reports/{report.pk}", {"revision": 0}).json()["narrative"] == report.narrative
    assert [entry.actor for entry in audited("report.viewed")] == [desk.pia]
