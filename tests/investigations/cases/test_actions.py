import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts import audit
from graphml.errors import InputError
from graphml.progress import silent
from investigations.alerts.assignment import take_next_alert
from investigations.cases import actions as cases
from investigations.errors import StaleError
from investigations.models import Attachment, Case
from investigations.timeline import case_entries, timeline_events
from monitoring.jobs import notify
from monitoring.models import Notice


@pytest.fixture
def alerts(desk):
    ids = [desk.pay(user) for user in "uvw"]
    desk.run()
    return list(map(desk.alert_of, ids))


@pytest.fixture
def case(desk, alerts):
    return cases.open_case(desk.ana, alerts[0])


def story(case):
    return [f"{event.actor} {event.summary} {event.text}".strip() for event in timeline_events(case_entries(case))][
        ::-1
    ]


def test_a_case_takes_its_alerts_and_an_alert_starts_one_case(desk, alerts, case):
    with pytest.raises(StaleError, match="already in case"):
        cases.open_case(desk.ana, alerts[0])
    with pytest.raises(PermissionDenied):
        cases.add_to_case(desk.bob, case, alerts[1])
    cases.add_to_case(desk.ana, case, alerts[1])
    assert (case.title, [alert.holder for alert in case.alerts.all()]) == ("User u", [desk.ana, desk.ana])
    cases.remove_from_case(desk.ana, case, alerts[0])
    with pytest.raises(InputError, match="at least one"):
        cases.remove_from_case(desk.ana, case, alerts[1])


def test_a_stale_edit_changes_nothing(desk, case):
    cases.edit_case(desk.pia, case, 0, title="Theirs")
    for attempt in (
        lambda: cases.edit_case(desk.ana, case, 0, title="Mine"),
        lambda: cases.close_case(desk.ana, case, 0, "Done"),
    ):
        with pytest.raises(StaleError, match="has changed"):
            attempt()
    assert (Case.objects.get().title, Case.objects.get().status) == ("Theirs", "open")


def test_a_case_closes_once_decided_takes_nothing_while_closed_and_reopens(desk, alerts, case):
    with pytest.raises(InputError, match="1 alert to decide"):
        cases.close_case(desk.ana, case, 0, "Done")
    desk.decide("t1", "fraud", "Stolen card")
    cases.close_case(desk.ana, case, 0, "Refunded")
    with pytest.raises(StaleError, match="Reopen it first"):
        cases.add_note(desk.bob, case, "More")
    cases.edit_case(desk.ana, case, cases.reopen_case(desk.bob, case, "A new claim").revision, status="waiting")
    cases.add_note(desk.bob, case, "More")
    audit.record(desk.ana, "report.drafted", case)
    assert story(case) == [
        f"ana took alert {alerts[0].pk}",
        f"ana opened case {case.pk} from alert {alerts[0].pk}",
        f"ana decided alert {alerts[0].pk} as fraud Stolen card",
        f"ana closed case {case.pk} Refunded",
        f"bob reopened case {case.pk} A new claim",
        "ana changed the status from “open” to “waiting”",
        "bob wrote a note More",
    ]


def test_a_merge_moves_everything_however_long_the_chain(desk, alerts, case):
    second, third = (cases.open_case(desk.bob, alert) for alert in alerts[1:])
    cases.add_note(desk.ana, case, "First finding")
    cases.add_attachment(desk.ana, case, SimpleUploadedFile("letter.txt", b"Dear bank"))
    with pytest.raises(InputError, match="itself"):
        cases.merge_case(desk.ana, case, case, 0)
    second = cases.merge_case(desk.ana, case, second, 0)
    cases.merge_case(desk.bob, second, third, second.revision)
    assert (third.alerts.count(), third.notes.count(), third.attachments.count()) == (3, 1, 1)
    assert set(third.absorbed.filter(status="merged")) == {case, second}
    assert "ana wrote a note First finding" in story(third)
    with pytest.raises(StaleError, match=f"merged into case {third.pk}"):
        cases.add_note(desk.ana, case, "Late")


@pytest.mark.parametrize("who", ["bob", "admin"])
def test_nobody_gets_at_a_cases_reports_by_changing_its_owner(desk, alerts, case, who):
    actor, others = getattr(desk, who), cases.open_case(desk.bob, alerts[1])
    with pytest.raises(PermissionDenied):
        cases.edit_case(actor, case, 0, owner=desk.bob)
    with pytest.raises(PermissionDenied):
        cases.merge_case(actor, case, others, 0)
    with pytest.raises(InputError, match="may not work cases"):
        cases.edit_case(desk.ana, case, 0, owner=desk.auditor)
    assert cases.edit_case(desk.pia, case, 0, owner=desk.bob).owner == desk.bob


def test_an_attachment_is_kept_up_to_the_limit(desk, case):
    for size, cause in [(0, "is empty"), (cases.LARGEST_ATTACHMENT + 1, "limit of 10 MB")]:
        with pytest.raises(InputError, match=cause):
            cases.add_attachment(desk.ana, case, SimpleUploadedFile("scan.pdf", bytes(size)))
    cases.add_attachment(desk.ana, case, SimpleUploadedFile("../sc\r\nan.pdf", bytes(cases.LARGEST_ATTACHMENT)))
    assert list(Attachment.objects.values_list("name", "size")) == [("scan.pdf", cases.LARGEST_ATTACHMENT)]


@pytest.mark.parametrize("how", ["edit", "merge"])
def test_a_case_that_is_handed_over_takes_its_alerts_along_and_tells_the_new_owner(desk, alerts, case, how):
    if how == "edit":
        told = f"Case {case.pk} was handed to you."
        theirs = cases.edit_case(desk.ana, case, 0, owner=desk.bob)
    else:
        theirs = cases.open_case(desk.bob, alerts[1])
        told = f"Case {case.pk} was merged into your case {theirs.pk}."
        cases.merge_case(desk.ana, case, theirs, 0)
    notify(silent)
    assert list(Notice.objects.values_list("user", "title", "link")) == [(desk.bob.pk, told, f"/cases/{theirs.pk}/")]
    assert take_next_alert(desk.bob) == alerts[0]
