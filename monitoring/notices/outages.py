"""Notices of faults that last. Admins are told once a day, and the notices are closed when the fault is mended."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from monitoring import readiness
from monitoring.models import Notice
from monitoring.notices.inbox import send_notices, to_admins, withdraw
from scoring.decisions.thresholds import overdue_calibration
from scoring.models import Answer
from scoring.outbound.webhook import current_webhook
from scoring.registry.trained_models import files_problem, live_model

PATIENCE = timedelta(hours=1)  # for a recalibration that only waits for a worker
WEBHOOK_FAILURES = 5  # in a row
LIVE_SCORING_PAGE = "/live/"
ONGOING = "ongoing:"


@dataclass(frozen=True)
class Outage:
    name: str
    title: str
    cause: str
    link: str = ""


def report_outages() -> None:
    outages = [*_low_disk(), *_no_model(), *_failed_calibration(), *_failing_webhook()]
    mended = Notice.objects.filter(kind=Notice.Kind.OUTAGE, key__startswith=ONGOING)
    for outage in outages:
        prefix = f"{ONGOING}{outage.name}:"
        key = f"{prefix}{timezone.now():%F}"
        send_notices(to_admins(key, Notice.Kind.OUTAGE, outage.title, outage.cause, outage.link))
        mended = mended.exclude(key__startswith=prefix)
    if withdraw(mended):
        # Their keys are set free, so that the same fault is told of again on the same day.
        mended.update(key=_prefixed(f"{timezone.now().isoformat()}:", "key"), title=_prefixed("Over now: ", "title"))


def _prefixed(text: str, column: str) -> Concat:
    return Concat(Value(text), column, output_field=TextField())


def _low_disk() -> Iterator[Outage]:
    if readiness.is_disk_low():
        cause = f"The home's disk has {readiness.free_bytes() // 2**20:,} MB left. Once it is full, payments fail."
        yield Outage("disk", "The disk is nearly full.", cause)


def _no_model() -> Iterator[Outage]:
    """Processes that have loaded a model go on with it, so its files are checked too."""
    if (live := live_model()) is not None:
        if cause := files_problem(live) or readiness.model_problem():
            yield Outage("model", "The live model can't be loaded, so payments may go unscored.", cause, "/models/")
    elif Answer.objects.exists():  # until a payment comes, this is only a new installation
        yield Outage("model", "Payments go unscored, since no model is live.", readiness.NO_MODEL, "/models/")


def _failed_calibration() -> Iterator[Outage]:
    overdue = overdue_calibration()
    if overdue and (overdue.has_failed or timezone.now() - overdue.since > PATIENCE):
        yield Outage("thresholds", overdue.effect, overdue.cause, LIVE_SCORING_PAGE)


def _failing_webhook() -> Iterator[Outage]:
    hook = current_webhook()
    if hook and hook.failures >= WEBHOOK_FAILURES:
        title = "The webhook keeps failing, so verdicts and list changes aren't reaching your systems."
        yield Outage("webhook", title, hook.error, LIVE_SCORING_PAGE)
