"""The demo's fictional institution, with one report in review and one approved."""

from django.db import transaction

from accounts.models import User
from accounts.roles import Role
from investigations.alerts.decisions import decide_alert
from investigations.cases.actions import add_note, open_case
from investigations.models import Alert, FilingInstitution, Report, Verdict
from investigations.reports import workflow
from investigations.reports.actions import edit_form
from investigations.reports.confirmations import confirm_sentences
from investigations.reports.contents import Contents
from investigations.reports.institution import save_institution

INSTITUTION = {
    "name": "Example Harbor Bank (fictional)",
    "organization": "2",
    "regulator": "2",
    "tin": "00-1234567",
    "street": "1 Example Plaza",
    "city": "Ashmere",
    "state": "OH",
    "zip": "43000",
    "country": "US",
    "contact_office": "Financial Crimes Unit",
    "contact_phone": "(614) 555-0100",
    "transmitter_contact": "BSA Filing Desk",
}
READABLE_SIZE = 12  # transactions
UNUSUAL_FOR_THE_CUSTOMER = "8/812"


@transaction.atomic
def add_reports() -> None:
    """Once, as the demo's users would: the same actions, and the same checks."""
    if FilingInstitution.objects.exists():
        return
    save_institution(None, INSTITUTION)
    analyst, approver = (User.objects.get(username=role) for role in (Role.ANALYST, Role.APPROVER))
    rings = Alert.objects.filter(state=Alert.State.OPEN, ring__isnull=False, holder=None, cases=None)
    reports: list[Report] = []
    for alert in sorted(rings, key=lambda alert: (abs(alert.size - READABLE_SIZE), alert.pk)):
        with transaction.atomic():
            contents = Contents(_drafted(analyst, alert))
            if contents.details.subjects and not contents.blockers:
                reports.append(workflow.submit_report(analyst, contents.report, contents.report.revision))
            else:
                transaction.set_rollback(True)
        if len(reports) == 2:
            unticked = [each.number for each in Contents(reports[1]).unconfirmed]
            confirm_sentences(approver, reports[1], reports[1].revision, unticked)
            workflow.approve_report(approver, reports[1], reports[1].revision)
            return


def _drafted(analyst: User, alert: Alert) -> Report:
    case = open_case(analyst, alert)
    add_note(analyst, case, "Asked the account holders to confirm the payments. None has answered.")
    alert.refresh_from_db()
    decide_alert(
        analyst, alert, Verdict.FRAUD, "The accounts act together, with no ordinary explanation", alert.revision
    )
    report = workflow.start_report(analyst, case)
    if not Contents(report).details.activity.types:
        report = edit_form(analyst, report, report.revision, {"types": [UNUSUAL_FOR_THE_CUSTOMER]})
    return report
