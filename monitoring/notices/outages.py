"""Notices of faults that last. Admins are told once a day, and the notices are closed when the fault is mended."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from monitoring import readiness
from monitoring.models import Notice
from monitoring.notices.by_source import about, key_of, page_of
from monitoring.notices.inbox import send_notices, to_admins, withdraw
from scoring.decisions.thresholds import overdue_calibration
from scoring.models import Answer, Pull, Source, Transaction
from scoring.outbound.webhook import current_webhook
from scoring.registry.trained_models import files_problem, live_model

PATIENCE = timedelta(hours=1)  # for a recalibration that only waits for a worker
NEWEST_ROWS = 10_000  # of a source, among which an answer is looked for
WEBHOOK_FAILURES = 5  # in a row
LIVE_SCORING_PAGE = "/live/"
ONGOING = "ongoing:"


@dataclass(frozen=True)
class Outage:
    name: str
    title: str
    cause: str
    link: str = ""

    def of(self, source: Source) -> "Outage":
        return Outage(key_of(source, self.name), about(source, self.title), self.cause, page_of(source, self.link))


def report_outages() -> None:
    outages = [*_low_disk(), *_failing_webhook(), *_troubled_pulls()]
    for source in Source.objects.all():
        outages += [outage.of(source) for outage in (*_no_model(source), *_failed_calibration(source))]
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


def _no_model(source: Source) -> Iterator[Outage]:
    """Processes that have loaded a model go on with it, so its files are checked too."""
    if (live := live_model(source)) is not None:
        if cause := files_problem(live) or readiness.model_problem(source):
            rows = "payments" if source.moves_money else "events"
            yield Outage("model", f"The live model can't be loaded, so {rows} may go unscored.", cause, "/models/")
    elif source.moves_money and _is_sent_live(source):  # until a payment comes, this is only a new source
        yield Outage("model", "Payments go unscored, since no model is live.", readiness.NO_MODEL, "/models/")


def _is_sent_live(source: Source) -> bool:
    newest = Transaction.objects.of_source(source).order_by("-time").values("pk")[:NEWEST_ROWS]
    return Answer.objects.filter(transaction__in=newest).exists()


def _failed_calibration(source: Source) -> Iterator[Outage]:
    overdue = overdue_calibration(source)
    if overdue and (overdue.has_failed or timezone.now() - overdue.since > PATIENCE):
        yield Outage("thresholds", overdue.effect, overdue.cause, LIVE_SCORING_PAGE)


def _failing_webhook() -> Iterator[Outage]:
    hook = current_webhook()
    if hook and hook.failures >= WEBHOOK_FAILURES:
        title = "The webhook keeps failing, so verdicts and list changes aren't reaching your systems."
        yield Outage("webhook", title, hook.error, LIVE_SCORING_PAGE)


def _troubled_pulls() -> Iterator[Outage]:
    for pull in Pull.objects.filter(is_paused=False).defer("recent_rows"):
        if pull.error:
            title = f"Pull {pull.pk} is failing, so some rows aren't arriving."
            yield Outage(f"pull-{pull.pk}", title, pull.error, f"/data/pulls/{pull.pk}/")
        elif pull.column_change:
            cause = f"{pull.column_change} The mapping reads none of them, so rows still arrive."
            title = f"The columns of pull {pull.pk} have changed."
            yield Outage(f"pull-{pull.pk}-columns", title, cause, f"/data/pulls/{pull.pk}/")
