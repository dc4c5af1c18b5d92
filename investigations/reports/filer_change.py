"""Moving a draft to another institution, and so perhaps to another regime."""

from django.db import transaction

from accounts.models import User
from graphml.errors import InputError
from investigations.models import FilingInstitution, Report
from investigations.reports.access import require_writer
from investigations.reports.actions import composed_narrative, put_narrative
from investigations.reports.institution import institution_to_file, institutions_in_use, put_filer
from investigations.reports.versions import Change, lock_report, require_current, store_version


def institutions_for(report: Report) -> list[FilingInstitution]:
    """Its own, and those that it can move to."""
    if report.filer is None or report.is_sequel:
        return []
    return list(dict.fromkeys([report.filer, *institutions_in_use()]))


@transaction.atomic
def change_institution(actor: User, report: Report, institution: FilingInstitution, revision: int) -> Report:
    """A composed draft that nobody edited is composed again. Any other narrative stays, and so does the form."""
    require_writer(actor, report.case)
    report = lock_report(report, Report.EDITABLE)
    if report.filer_id == institution.pk:
        return report
    if report.is_sequel:
        raise InputError(f"This report follows one that {report.filer} filed, so it stays with that institution.")
    require_current(revision, report.details_revision, report, "The form was")
    untouched = report.versions.filter(change=Change.COMPOSED, narrative=report.narrative).exists()
    put_filer(report, institution_to_file(institution))
    if untouched:
        put_narrative(report, composed_narrative(report), Report.Origin.COMPOSED)
    report.details_revision = report.revision + 1
    return store_version(actor, report, Change.COMPOSED if untouched else Change.DETAILS, institution=institution.pk)
