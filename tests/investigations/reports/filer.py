"""Cases with reports on them, for the tests of approval and export."""

from investigations.cases.actions import add_to_case, open_case
from investigations.reports import actions, workflow
from investigations.reports.confirmations import confirm_sentences
from investigations.reports.contents import Contents
from investigations.reports.form.amendment import split_opening
from investigations.reports.institution import save_institution
from ringtrace.demo_reports import INSTITUTION
from scoring.models import Entity
from tests.desk import ENTITIES

WITH_HOLDERS = f"""{ENTITIES}
[subjects.user]
name = "name"
street = "street"
city = "city"
state = "state"
zip = "zip"
phone = "phone"
tin = "ssn"
"""
HOLDER = {
    "name": "Maria Lena Quill",
    "street": "12 Alder Row",
    "city": "Boston",
    "state": "Massachusetts",
    "zip": "02110-1234",
    "phone": "+1 (617) 555-0142",
    "ssn": "900-12-3456",
}


def case_of(desk, device="farm", size=3, roles=None, **cells):
    """Ana's case on a ring that she found to be fraud. `roles` are by user name; the other users are mules."""
    ids = [desk.pay(f"{device}{number}", device=device, **cells) for number in range(size)]
    desk.run()
    return decided_case(desk, ids[0], roles)


def decided_case(desk, first, roles=None, into=None):
    alert = desk.alert_of(first)
    users = {each["user"] for each in alert.items.values_list("transaction__entities", flat=True)}
    names = dict(Entity.objects.filter(pk__in=users).values_list("pk", "value"))
    case = add_to_case(desk.ana, into, alert) if into else open_case(desk.ana, alert)
    desk.decide(first, "fraud", "One device", roles={pk: (roles or {}).get(name, "mule") for pk, name in names.items()})
    return case


def drafted(desk, case):
    """A draft with no filing problem."""
    save_institution(desk.pia, INSTITUTION)
    return with_relationships(desk, edit_form(desk, workflow.start_report(desk.ana, case), {"types": ["8/807"]}))


def with_relationships(desk, report):
    """The data doesn't tell whether a shop is a customer."""
    blank = [
        each.key for each in Contents(report).details.subjects if report.is_fincen and not each.person.relationship
    ]
    return edit_form(desk, report, subjects={key: {"relationship": "none"} for key in blank}) if blank else report


def completed(desk, report):
    """With what FinCEN asks of every subject, and wants said in the narrative."""
    report = with_relationships(desk, report)
    if any(not each.is_said for each in Contents(report).required_text):
        report = actions.add_required_text(desk.ana, report, report.revision)
    if "what changed" in Contents(report).problems.get("narrative", ""):
        reference, _, rest = split_opening(report.narrative)
        report = write(desk, report, f"{reference} This amendment corrects the wording.\n\n{rest}".strip())
    return report


def edit_form(desk, report, activity=None, subjects=None, actor=None):
    return actions.edit_form(actor or desk.ana, report, report.revision, activity, subjects)


def write(desk, report, text, actor=None, **options):
    return actions.edit_narrative(actor or desk.ana, report, text, report.revision, **options)


def submitted(desk, report):
    report = completed(desk, report)
    return workflow.submit_report(desk.ana, report, report.revision)


def ticked(desk, report, actor=None):
    unchecked = [each.number for each in Contents(report).unconfirmed if not each.is_contradicted]
    return confirm_sentences(actor or desk.pia, report, report.revision, unchecked)


def approved(desk, report, actor=None):
    report = ticked(desk, submitted(desk, report), actor)
    return workflow.approve_report(actor or desk.pia, report, report.revision)


def subject_of(report, user):
    return next(each for each in Contents(report).details.subjects if each.label == f"user {user}")


def acknowledgement(*answers, status="A"):
    """Each answer is a SeqNum, a BSA id and perhaps an error's text."""
    activities = "".join(
        f'<EFilingActivityXML SeqNum="{number}"><BSAID>{bsa_id}</BSAID>'
        + "".join(
            f"<EFilingActivityErrorXML><ErrorText>{text}</ErrorText></EFilingActivityErrorXML>" for text in errors
        )
        + "</EFilingActivityXML>"
        for number, bsa_id, *errors in answers
    )
    return f'<EFilingBatchXML StatusCode="{status}">{activities}</EFilingBatchXML>'.encode()


def ids_of(report):
    return {entry.id for entry in Contents(report).stored_sheet.transactions}


def refreshed(desk, report):
    """Back in draft, with the case as it is now and a narrative composed from that."""
    report.refresh_from_db()
    if report.state == "in_review":
        report = workflow.withdraw_report(desk.ana, report)
    report = actions.gather_again(desk.ana, report)
    return actions.compose_again(desk.ana, report, report.revision)
