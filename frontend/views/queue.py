from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, page, paged, reload_page
from investigations.alerts import take_next_alert
from investigations.models import Alert, Policy
from investigations.queue import open_alerts, todays_budget
from investigations.readiness import readiness
from scoring.registry import live_model

RELATED = ("entity", "holder", "top_score")


@page(Permission.READ_CASEWORK)
def queue(request: Request) -> HttpResponse:
    budget, mine = todays_budget(), request.GET.get("show") == "mine"
    alerts = open_alerts().select_related(*RELATED)
    shown = paged(request, alerts.filter(holder=request.user) if mine else alerts)
    waiting = alerts.count() if mine else shown.paginator.count
    overflow = max(waiting - budget.left, 0)
    context = {
        "page": shown,
        "mine": mine,
        "budget": budget,
        "waiting": waiting,
        "overflow": overflow,
        "spare": budget.left - waiting,
        "line_after": min(budget.left, waiting),
        "oldest": Alert.objects.filter(state=Alert.State.OPEN).order_by("created_at").first(),
        "threshold": Policy.current().threshold,
        "readiness": readiness(),
        "model": live_model(),
    }
    return render(request, "frontend/queue.html", context)


@page(Permission.READ_CASEWORK)
def status(request: Request) -> HttpResponse:
    state = readiness()
    return render(request, "frontend/parts/working.html", {"readiness": state}) if state.working else reload_page()


@page(Permission.READ_CASEWORK)
def decided(request: Request) -> HttpResponse:
    alerts = Alert.objects.filter(state=Alert.State.DECIDED).select_related(*RELATED).order_by("-decided_at")
    return render(request, "frontend/decided.html", {"page": paged(request, alerts)})


@action(Permission.WORK_CASES)
def take_next(request: Request) -> HttpResponse:
    if alert := take_next_alert(request.user):
        return redirect("alert", alert.pk)
    messages.info(request, "No alert is waiting to be taken.")
    return redirect("queue")
