"""An entity's page, and the redirect from a ring to its alert."""

from collections import defaultdict

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.roles import Permission
from frontend.views.common import Request, page, paged
from frontend.views.near_links import near_links_context
from graphml import humanize
from investigations.customers import notes
from investigations.graph.profiles import LinkUse, entity_profile, in_role_order
from investigations.models import Alert, Ring

NOTES_PER_PAGE = 5
MOST_TOTALS = 2


@page(Permission.READ_CASEWORK)
def entity(request: Request, pk: int) -> HttpResponse:
    return entity_page(request, pk)


def entity_page(request: Request, pk: int, refused_note: str | None = None) -> HttpResponse:
    profile, may_write = entity_profile(request.user, pk), request.user.may(Permission.WORK_CASES)
    notes_page = paged(request, notes.standing_notes().filter(entity=pk), NOTES_PER_PAGE)
    roles = [link.role for link in in_role_order(request.schema.links) if link.type == profile.entity.type]
    context = {
        "profile": profile,
        "entity": profile.entity,
        "record": profile.record,
        "role": profile.uses[0].link.role if profile.uses else next(iter(roles), ""),
        "alerts": [(alert, profile.roles.get(alert.pk)) for alert in profile.alerts],
        "totals": _totals(profile.uses),
        "links": [group for group in profile.links if not group.is_own],
        "notes_page": notes_page,
        "notes": [(note, notes.may_remove(request.user, note)) for note in notes_page],
        "may_write": may_write,
        "tags_in_use": notes.tags_in_use() if may_write else [],
        "refused_note": refused_note or "",
        **near_links_context(request, profile.entity),
    }
    return render(request, "frontend/entity.html", context, status=200 if refused_note is None else 400)


def _totals(uses: list[LinkUse]) -> list[tuple[str, float]]:
    """What it paid and received in all sources. An identifier has a total for each name of its links."""
    totals, is_one = defaultdict[str, float](float), len({use.link.key for use in uses}) == 1
    for use in uses:
        as_identifier = "Amount" if is_one else f"As {humanize.noun(use.link.key)}"
        totals[{"payer": "Paid", "payee": "Received"}.get(use.link.role, as_identifier)] += use.amount
    return list(totals.items())[:MOST_TOTALS]


@page(Permission.READ_CASEWORK)
def ring(request: Request, pk: int) -> HttpResponse:
    """A ring is shown by its open alert, or else its newest."""
    current = get_object_or_404(Ring, pk=pk).current_id
    alerts = Alert.objects.filter(ring=current).order_by("-pk")
    if alert := alerts.filter(state=Alert.State.OPEN).first() or alerts.first():
        return redirect("alert", alert.pk)
    return redirect(f"{reverse('transactions')}?ring={current}")
