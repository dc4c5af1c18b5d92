"""An entity's page, and the redirect from a ring to its alert."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.roles import Permission
from frontend.views.common import Request, page
from investigations.graph.profiles import entity_profile
from investigations.models import Alert, Ring


@page(Permission.READ_CASEWORK)
def entity(request: Request, pk: int) -> HttpResponse:
    profile = entity_profile(request.user, pk)
    context = {
        "profile": profile,
        "entity": profile.entity,
        "role": profile.uses[0].link.role if profile.uses else "",
        "alerts": [(alert, profile.roles.get(alert.pk)) for alert in profile.alerts],
    }
    return render(request, "frontend/entity.html", context)


@page(Permission.READ_CASEWORK)
def ring(request: Request, pk: int) -> HttpResponse:
    """A ring is shown by its open alert, or else its newest."""
    current = get_object_or_404(Ring, pk=pk).current_id
    alerts = Alert.objects.filter(ring=current).order_by("-pk")
    if alert := alerts.filter(state=Alert.State.OPEN).first() or alerts.first():
        return redirect("alert", alert.pk)
    return redirect(f"{reverse('transactions')}?ring={current}")
