"""The live scoring page: the review and block thresholds, and the webhook."""

from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page
from frontend.views.once import only_once
from frontend.views.source_choice import redirect_to_source, source_choice
from graphml.errors import InputError
from graphml.humanize import probability
from graphml.models.catalogue import DEFAULT_THRESHOLD
from scoring.decisions.thresholds import (
    current_thresholds,
    overdue_calibration,
    preview,
    preview_scores,
    set_rates,
    set_scores,
)
from scoring.outbound import feed, webhook
from scoring.registry.trained_models import live_model

SUGGESTED_RATES = (0.02, 0.0)
SCORES = ("review_from", "block_from")


@page(Permission.READ_SYSTEM)
def live_scoring(request: Request) -> HttpResponse:
    return _live_page(request)


@action(Permission.MANAGE_SYSTEM)
def rates(request: Request) -> HttpResponse:
    source, _ = source_choice(request)
    as_scores = "review_from" in request.POST
    try:
        if as_scores:
            set_scores(request.user, *_scores(request.POST), source)
        else:
            set_rates(request.user, *_rates(request.POST), source)
    except InputError:
        # The page previews what was typed, and so gives the cause.
        messages.error(request, f"The {'scores' if as_scores else 'rates'} were not saved.")
        return _live_page(request, status=400)
    messages.success(request, "The thresholds apply from the next transaction on.")
    return redirect_to_source("live_scoring", source)


@action(Permission.MANAGE_SYSTEM)
@only_once("live_scoring")
def set_webhook(request: Request) -> HttpResponse:
    url = request.POST.get("url", "")
    with flash_input_errors(request):
        # Not a redirect with a message, which would put the secret in a cookie.
        return _live_page(request, secret=webhook.set_webhook(request.user, url))
    return _live_page(request, status=400, url=url)


@action(Permission.MANAGE_SYSTEM)
def retry_webhook(request: Request) -> HttpResponse:
    webhook.retry_webhook(request.user)
    messages.success(request, "It is tried again in a moment.")
    return redirect("live_scoring")


@action(Permission.MANAGE_SYSTEM)
def remove_webhook(request: Request) -> HttpResponse:
    webhook.remove_webhook(request.user)
    return redirect("live_scoring")


def _rates(form: QueryDict) -> tuple[float, float]:
    try:
        return float(form.get("review", "")) / 100, float(form.get("block", "")) / 100
    except ValueError:
        raise InputError("Each rate is a percentage, such as 2 or 0.5.") from None


def _scores(form: QueryDict) -> tuple[float | None, float | None]:
    try:
        review_from, block_from = (float(text) if (text := form.get(name, "").strip()) else None for name in SCORES)
    except ValueError:
        raise InputError("Each threshold is a score, such as 0.8, or blank.") from None
    return review_from, block_from


def _score(threshold: float | None) -> str:
    return "" if threshold is None else probability(threshold)


def _live_page(request: Request, status: int = 200, **more: object) -> HttpResponse:
    source, sources = source_choice(request)
    thresholds, hook = current_thresholds(source), webhook.current_webhook()
    kept = thresholds.rates if thresholds and thresholds.model_id else SUGGESTED_RATES
    scores = (thresholds.review_from, thresholds.block_from) if thresholds else (DEFAULT_THRESHOLD, None)
    typed, form = request.POST or request.GET, QueryDict(mutable=True)
    form.update(
        {name: typed.get(name, f"{rate * 100:g}") for name, rate in zip(("review", "block"), kept, strict=True)}
    )
    form.update({name: typed.get(name, str(score or "")) for name, score in zip(SCORES, scores, strict=True)})
    as_scores = "review_from" in typed or ("review" not in typed and bool(thresholds and not thresholds.model_id))
    context = {
        "source": source,
        "sources": sources,
        "thresholds": thresholds,
        "as_scores": as_scores,
        "form": form,
        "overdue": overdue_calibration(source),
        "usual": DEFAULT_THRESHOLD,
        "live": live_model(source),
        **more,
    }
    if thresholds:
        context["targets"] = [f"{rate * 100:g}%" for rate in kept]
        context |= {"review_from": _score(thresholds.review_from), "block_from": _score(thresholds.block_from)}
    try:
        planned = preview_scores(*_scores(form), source) if as_scores else preview(*_rates(form), source)
        context["preview"] = planned
        context["bands"] = [(band, _score(band.score_from), f"{band.share:.2%}") for band in planned.bands]
    except InputError as error:
        context["no_preview"] = str(error)
    if hook:
        context |= {"hook": hook, "host": urlsplit(hook.url).netloc, "owed": feed.last_number() - hook.delivered_to}
    return render(request, "frontend/live_scoring.html", context, status=status)
