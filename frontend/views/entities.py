"""An entity's page, and the redirect from a ring to its alert."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.roles import Permission
from frontend.views.common import Request, page, paged
from frontend.views.near_links import near_links_context
from investigations.customers import notes
from investigations.graph.profiles import entity_profile, in_role_order
from investigations.models import Alert, Ring

NOTES_PER_PAGE = 5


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
        "links": [group for group in profile.links if not group.is_own],
        "notes_page": notes_page,
        "notes": [(note, notes.may_remove(request.user, note)) for note in notes_page],
        "may_write": may_write,
        "tags_in_use": notes.tags_in_use() if may_write else [],
        "refused_note": refused_note or "",
        **near_links_context(request, profile.entity),
    }
    return render(request, "frontend/entity.html", context, status=200 if refused_note is None else 400)


@page(Permission.READ_CASEWORK)
def ring(request: Request, pk: int) -> HttpResponse:
    """A ring is shown by its open alert, or else its newest."""
    current = get_object_or_404(Ring, pk=pk).current_id
    alerts = Alert.objects.filter(ring=current).order_by("-pk")
    if alert := alerts.filter(state=Alert.State.OPEN).first() or alerts.first():
        return redirect("alert", alert.pk)
    return redirect(f"{reverse('transactions')}?ring={current}")
