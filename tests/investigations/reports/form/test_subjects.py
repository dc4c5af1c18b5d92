"""Who is filed as a subject, and as what."""

import pytest

from investigations.activity import Party
from investigations.reports import actions
from investigations.reports.contents import Contents
from investigations.reports.exports.actions import export_file
from investigations.reports.form import prefill, subjects
from investigations.reports.prior_reports import reports_naming
from tests.desk import entity_of
from tests.investigations.reports.filer import approved, decided_case, drafted, edit_form, subject_of, write
from tests.investigations.reports.fincen_rules import accepted, parties, text
from tests.investigations.reports.sheets import NOW, SHEET, entry

ACCOUNTS = """
user = { type = "account", role = "payer" }
shop = { type = "shop", role = "payee" }
device = { type = "device" }
[subjects.user]
name = "name"
tin = "ssn"
"""


@pytest.mark.parametrize(
    ("type", "paid", "mapped", "kind"),
    [
        ("shop", True, {}, "organization"),
        ("merchant_id", True, {"name": "Blue Door Cafe"}, "organization"),
        ("shop", True, {"name": "Ann Quill", "birth_date": "1980-01-02"}, "individual"),
        ("supplier", True, {"name": "Blue Door Cafe"}, ""),
        ("account", True, {"name": "Blue Door LLC"}, "organization"),
        ("account", False, {}, ""),
        ("user", True, {"name": "Ann Quill"}, ""),
        ("user", False, {"name": "Ann Quill"}, "individual"),
    ],
)
def test_the_kind_is_filled_in_only_where_the_data_tells(monkeypatch, type, paid, mapped, kind):
    party = Party(99, type, "x-1")
    monkeypatch.setattr(prefill, "details_of", lambda ids: {99: mapped})
    row = entry(1, NOW, *((None, party) if paid else (party, None)), "5", "USD", True, [])
    (subject,) = prefill.subjects_for([party], SHEET.model_copy(update={"transactions": [row]}))
    assert (subject.person.kind, subject.person.name) == (kind, mapped.get("name", ""))
    assert bool(subject.person.first_name) == (kind == "individual")


@pytest.mark.slow
def test_a_name_of_unknown_kind_waits_for_a_choice_which_one_button_makes_for_all(desk, client):
    desk.entities = ACCOUNTS
    names = ["Blue Door Cafe", "Ann Lee Quill", "Voss, Ben"]
    ids = [desk.pay(f"a{at}", device="d", name=name, ssn=f"900-12-345{at}") for at, name in enumerate(names)]
    desk.run()
    report = drafted(desk, decided_case(desk, ids[0]))
    keys = [each.key for each in Contents(report).details.subjects if each.person.name]
    assert {f"subjects.{key}.kind" for key in keys} <= Contents(report).problems.keys() and len(keys) == 3
    report = edit_form(desk, report, subjects={f"e{entity_of('a0')}": {"kind": "organization"}})
    client.force_login(desk.ana)
    assert "whether 2 named subjects" in client.get(f"/reports/{report.pk}/form/").text
    posted = {"revision": report.revision, "version": report.version, "activity.types": "8/807"}
    client.post(f"/reports/{report.pk}/form/save/", posted | {"then": "kind:individual"})
    report.refresh_from_db()
    (activity,) = accepted(export_file(desk.ana, approved(desk, report), "fincen.xml").content)
    fields = ["PartyAsEntityOrganizationIndicator", "*/RawEntityIndividualLastName", "*/PartyIdentificationTypeCode"]
    assert {tuple(text(each, field) for field in fields) for each in parties(activity, 33)} >= {
        ("Y", "Blue Door Cafe", "2"),
        (None, "Quill", "1"),
        (None, "Voss", "1"),
    }


def test_past_the_limit_the_form_has_the_foremost_subjects_and_the_narrative_says_so(desk, monkeypatch):
    def on_form():
        return {each.label.removeprefix("user ") for each in Contents(report).details.subjects}

    monkeypatch.setattr(subjects, "MOST_SUBJECTS", 3)
    ids = [desk.pay(f"u{number}", device="d", shop="", amount=str(100 + number)) for number in range(6)]
    desk.run()
    report = drafted(desk, decided_case(desk, ids[0], {"u0": "organiser"}))
    assert on_form() == {"u0", "u5", "u4"} and len(Contents(report).sheet.subjects) == 6
    assert "leaves out 3 further subjects" in report.narrative and not Contents(report).blockers
    assert list(reports_naming(desk.ana, [entity_of("u1")])) == [report]

    report = edit_form(desk, report, subjects={subject_of(report, "u4").key: {"last_name": "Voss"}})
    report = actions.set_standing(desk.ana, report, entity_of("u1"), "subject")
    assert on_form() == {"u1", "u4", "u0"}
    report = actions.remove_subject(desk.ana, report, subject_of(report, "u0").key)
    assert on_form() == {"u1", "u4", "u5"} and not reports_naming(desk.ana, [entity_of("u0")])
    assert "leaves out 2 further subjects" in report.narrative and "3 further" not in report.narrative

    report = approved(desk, write(desk, report, subjects.left_off_in_words(2)))
    (activity,) = accepted(export_file(desk.ana, report, "fincen.xml").content)
    assert len(parties(activity, 33)) == 1 and "known only as user u1 and user u5" in report.narrative
