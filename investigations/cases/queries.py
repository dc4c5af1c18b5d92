"""Reading cases, for pages and the API alike. Nothing here depends on whether a case has a report."""

from django.db.models import Count, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from accounts import audit
from accounts.encryption import decrypt_file
from accounts.models import User
from accounts.roles import Permission, require
from investigations.models import Alert, Attachment, Case, Note
from investigations.rings.timeline import ring_family


def find_case(pk: int) -> Case:
    return get_object_or_404(Case.objects.select_related("owner"), pk=pk)


def alerts_of(case: Case) -> QuerySet[Alert]:
    """A merged alert is left out: the case holds the one that took its transactions."""
    return case.alerts.exclude(state=Alert.State.MERGED).select_related("entity", "holder").order_by("pk")


def other_alerts_on_its_rings(case: Case) -> QuerySet[Alert]:
    """A case's graph and report cover each ring whole, and so the transactions of these too."""
    rings = {alert.ring.current_id for alert in alerts_of(case).select_related("ring") if alert.ring}
    on_rings = Alert.objects.filter(ring__in=ring_family(rings))
    others = on_rings.exclude(state__in=[Alert.State.MERGED, Alert.State.WITHDRAWN]).exclude(cases=case)
    return others.prefetch_related("cases").select_related("holder").order_by("pk")


def cases_with_counts() -> QuerySet[Case]:
    """Newest first."""
    alerts = Alert.objects.filter(cases=OuterRef("pk")).exclude(state=Alert.State.MERGED).values("cases")
    notes = Note.objects.filter(case=OuterRef("pk")).values("case")
    counted = Case.objects.annotate(
        alert_count=Coalesce(Subquery(alerts.annotate(n=Count("pk")).values("n")), 0),
        undecided=Coalesce(Subquery(alerts.filter(state=Alert.State.OPEN).annotate(n=Count("pk")).values("n")), 0),
        at_stake=Coalesce(Subquery(alerts.annotate(n=Sum("at_stake")).values("n")), 0.0),
        note_count=Coalesce(Subquery(notes.annotate(n=Count("pk")).values("n")), 0),
    )
    return counted.select_related("owner").order_by("-pk")


def download_attachment(actor: User, attachment: Attachment) -> HttpResponse:
    """Whatever the file holds, a browser saves it and never shows or runs it."""
    require(actor, Permission.READ_CASEWORK)
    content = decrypt_file(bytes(attachment.content))
    audit.record(actor, "attachment.downloaded", attachment, case=attachment.case_id, name=attachment.name)
    disposition = content_disposition_header(as_attachment=True, filename=attachment.name)
    headers = {"Content-Disposition": disposition, "X-Content-Type-Options": "nosniff"}
    return HttpResponse(content, content_type="application/octet-stream", headers=headers)
