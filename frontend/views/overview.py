"""The team lead's overview page."""

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import render

from accounts.roles import Permission
from frontend.views.common import Request, page
from graphml.charts import Axis, Chart, stacked_bars, value_axis
from investigations.models import Queue, Verdict
from investigations.queues import overview as figures
from investigations.queues.actions import find_queue
from investigations.queues.team_results import DayVerdicts

PERIODS = {1: "Today", 7: "7 days", 30: "30 days", 90: "90 days"}
COMPARED = (0.5, 1, 1.5, 2, 4)


@page(Permission.READ_CASEWORK)
def overview(request: Request) -> HttpResponse:
    form = figures.OverviewFilterSerializer(data=request.GET)
    if not form.is_valid():
        raise BadRequest(f"{next(iter(form.errors))} can't be used.")
    asked = form.validated_data
    queue = find_queue(asked["queue"]) if "queue" in asked else None
    found = figures.overview(asked["days"], queue)
    by_multiple = {point.multiple: point for point in found.budget_curve}
    context = {
        "overview": found,
        "queue": queue,
        "queues": Queue.in_use(),
        "periods": PERIODS,
        "curve": _budget_chart(found.budget_curve, by_multiple[1]),
        "days": _verdicts_chart(found.results.by_day),
        "options": [(by_multiple[m], by_multiple[m].expected_loss - by_multiple[1].expected_loss) for m in COMPARED],
        "widest_band": max(band.alerts for band in found.ages) or 1,
    }
    return render(request, "frontend/overview.html", context)


def _budget_chart(curve: list[figures.BudgetScenario], present: figures.BudgetScenario) -> Chart:
    ticks = [(point.multiple, f"{point.alerts:,}") for point in curve if point.multiple.is_integer()]
    chart = Chart(Axis(curve[-1].multiple, ticks), value_axis(curve[-1].expected_loss))
    chart.add_line("", [(point.multiple, point.expected_loss) for point in curve])
    chart.now = chart.place(present.multiple, present.expected_loss)
    return chart


def _verdicts_chart(days: list[DayVerdicts]) -> Chart:
    return stacked_bars({each.day: {verdict: getattr(each, verdict) for verdict in Verdict.values} for each in days})
