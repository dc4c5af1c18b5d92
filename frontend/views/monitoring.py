"""The monitoring pages: measures, shifts and options."""

from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from accounts.roles import Permission
from frontend import monitoring_panels as panels
from frontend.views.common import Request, action, flash_input_errors, page
from frontend.views.source_choice import source_choice
from graphml.errors import InputError
from jobs.models import Job
from monitoring.feed_silence import current_feed
from monitoring.models import Monitor, Options
from monitoring.notices.mail import send_test
from monitoring.options import set_options
from monitoring.series import Period, PeriodSerializer
from monitoring.shifts import shifts_since
from scoring.registry.trained_models import live_model

PERIODS = {30: "30 days", 90: "90 days", 365: "A year"}
MOST_SHIFTS = 30
STALE = timedelta(minutes=15)


@page(Permission.READ_SYSTEM)
def monitoring(request: Request) -> HttpResponse:
    form = PeriodSerializer(data=request.GET)
    if not form.is_valid():
        raise BadRequest("days can't be used.")
    source, sources = source_choice(request)
    period, feature = Period(form.validated_data["days"], source), request.GET.get("feature", "")
    shifts = shifts_since(period.days[0], source) if period.days else []
    moves_money = source is None or source.moves_money
    is_scored = moves_money or bool(period.weeks) or live_model(source) is not None
    last_run = Job.objects.filter(kind="monitor").exclude(finished_at=None).order_by("finished_at").last()
    context = {
        "source": source,
        "sources": sources,
        "is_scored": is_scored,
        "length": form.validated_data["days"],
        "periods": PERIODS,
        "period": period,
        "shifts": shifts[:MOST_SHIFTS],
        "more_shifts": len(shifts[MOST_SHIFTS:]),
        "feed": current_feed(source),
        "panels": panels.daily_panels(period, shifts, feature, moves_money, is_scored),
        "weekly": panels.weekly_panel(period),
        "feature": feature,
        "features": panels.feature_names(period),
        "last_run": last_run,
        "stale": last_run and last_run.finished_at and timezone.now() - last_run.finished_at > STALE,
    }
    return render(request, "frontend/monitoring/measures.html", context)


@page(Permission.READ_SYSTEM)
def options(request: Request) -> HttpResponse:
    context = {
        "options": Options.current(),
        "mail_host": settings.EMAIL_HOST,
        "mail_error": Monitor.current().mail_error,
    }
    return render(request, "frontend/monitoring/options.html", context)


@action(Permission.MANAGE_SYSTEM)
def save_options(request: Request) -> HttpResponse:
    with flash_input_errors(request):
        hours = _hours(request.POST.get("silence_hours", "").strip())
        set_options(request.user, "retrain_on_shift" in request.POST, "watch_feed" in request.POST, hours)
        messages.success(request, "The options are saved.")
    return redirect("monitoring_options")


@action(Permission.MANAGE_SYSTEM)
def test_mail(request: Request) -> HttpResponse:
    with flash_input_errors(request):
        send_test(request.user)
        messages.success(request, f"The mail server accepted a message to {request.user.email}.")
    return redirect("monitoring_options")


def _hours(text: str) -> int | None:
    try:
        return int(text) if text else None
    except ValueError:
        raise InputError("The longest silence is a whole number of hours, or blank.") from None
