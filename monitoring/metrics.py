"""The Prometheus page. Requests are added up over the web processes, and all else is read from the database."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from graphml.monitoring.measures import Measure, parse_key
from graphml.monitoring.shift_detection import SHIFT_TESTS
from investigations.models import Alert
from jobs.models import Job
from monitoring import request_metrics
from monitoring.feed_silence import current_feed
from monitoring.models import Day, Monitor
from monitoring.notices.triggers import REPORT_JOBS
from monitoring.readiness import free_bytes
from monitoring.shifts import shifts_since
from scoring.events.clock import newest_time_of
from scoring.events.log import last_seq
from scoring.models import FIRST_SOURCE, Answer, Decision, RuleAction, RuleVersion, ScoringCursor, Source, Transaction
from scoring.registry.trained_models import live_model

RECENT_ANSWERS = 1000
OF_LINKS = (Measure.FILL, Measure.MATCH, Measure.NEW, Measure.DEGREE)


def exposition() -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(request_metrics.REGISTRY)
    registry.register(DatabaseCollector())
    return generate_latest(registry)


class DatabaseCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield CounterMetricFamily("ringtrace_events", "Stored transactions, labels and outcomes.", last_seq())
        yield _gauge("disk_free_bytes", "The room on the disk of this server's home.", free_bytes())
        for area in (_scoring, _feed, _sources, _days, _alerts, _jobs):
            yield from area()


def _scoring() -> Iterator[Metric]:
    yield _gauge("live_model", "The live model's id, or 0.", _live_model_id(FIRST_SOURCE))
    if (waiting := _unscored(FIRST_SOURCE)) is not None:
        yield _gauge("unscored_transactions", "New transactions that wait for a score.", waiting)
    own = Answer.objects.filter(transaction__source=FIRST_SOURCE)
    newest = own.order_by("-pk").values_list("decision", "probability", "transaction__voided")
    answers = [(decision, probability) for decision, probability, voided in newest[:RECENT_ANSWERS] if not voided]
    challenges = RuleVersion.objects.filter(action=RuleAction.CHALLENGE).exists()
    names = [name for name in Decision.values if challenges or name != Decision.CHALLENGE]
    decisions = {(name,): sum(decision == name for decision, _ in answers) for name in names}
    yield _gauges("recent_answers", "The API's last 1,000 answers.", ["decision"], decisions)
    needs_scores = live_model() or not Source.objects.filter(pk=FIRST_SOURCE, moves_money=False).exists()
    degraded = sum(probability is None for _, probability in answers) if needs_scores else 0
    yield _gauge("recent_degraded_answers", "Those of them without a score.", degraded)


def _live_model_id(source: int) -> int:
    return getattr(live_model(source), "pk", 0)


def _unscored(source: int) -> int | None:
    if (cursor := ScoringCursor.objects.filter(source=source).first()) is None:
        return None
    return Transaction.objects.filter(source=source, seq__gt=cursor.scored_to, scores=None).count()


def _sources() -> Iterator[Metric]:
    """The gauges that name no source are about the first. These are there once there are several."""
    if len(sources := Source.objects.all()) < 2:
        return
    gauges: dict[str, tuple[str, Callable[[int], float | datetime | None]]] = {
        "live_model": ("The live model's id, or 0.", _live_model_id),
        "unscored_rows": ("New rows that wait for a score.", _unscored),
        "feed_stopped": ("1 while the feed is silent for too long.", lambda source: current_feed(source).stopped),
        "newest_row_timestamp_seconds": ("The source's own clock.", newest_time_of),
    }
    for name, (meaning, value_of) in gauges.items():
        yield _gauges(f"source_{name}", meaning, ["source"], {(each.name,): value_of(each.pk) for each in sources})


def _feed() -> Iterator[Metric]:
    feed = current_feed()
    yield _gauge("feed_stopped", "1 while the feed is silent for too long.", feed.stopped)
    yield _gauge("last_arrival_timestamp_seconds", "When transactions last arrived.", feed.last_arrival)
    yield _gauge("newest_transaction_timestamp_seconds", "The data's own clock.", newest_time_of(FIRST_SOURCE))


def _days() -> Iterator[Metric]:
    if (newest := Monitor.current().newest) is None:
        return
    ongoing = [shift.measure for shift in shifts_since(newest - timedelta(1))]
    shifts = {(measure.value,): ongoing.count(measure) for measure in SHIFT_TESTS.keys() | {Measure.ROWS}}
    yield _gauges("shifts", "Shifts that are going on.", ["measure"], shifts)
    ended = Day.objects.filter(source=FIRST_SOURCE, day__lt=newest, rows__gt=0).order_by("day")
    measures = ended.values_list("measures", flat=True).last() or {}
    values = {parse_key(key): value for key, (value, _) in measures.items()}
    links = {(measure.value, link): value for (measure, link), value in values.items() if measure in OF_LINKS}
    yield _gauges("link_measure", "On the last day that is over.", ["measure", "link"], links)


def _alerts() -> Iterator[Metric]:
    alerts = Alert.objects.filter(state=Alert.State.OPEN)
    yield _gauge("open_alerts", "Open alerts.", alerts.count())
    overdue = alerts.filter(due_at__lte=timezone.now())
    yield _gauge("overdue_alerts", "Open alerts past their deadline.", overdue.count())


def _jobs() -> Iterator[Metric]:
    jobs = Job.objects.exclude(kind__in=REPORT_JOBS)
    states = list(jobs.values_list("kind", "state").annotate(Count("pk"), Min("created_at"), Max("finished_at")))
    counts = {(kind, state): count for kind, state, count, _, end in states if end is None}
    yield _gauges("jobs", "Jobs that are queued or running.", ["kind", "state"], counts)
    queued = {(kind,): since for kind, state, _, since, _ in states if state == Job.State.QUEUED}
    yield _gauges("job_queued_timestamp_seconds", "Since when the oldest queued job waits.", ["kind"], queued)
    ends = {(kind, state): end for kind, state, _, _, end in states}
    yield _gauges("job_ended_timestamp_seconds", "When a job last ended in a state.", ["kind", "state"], ends)


def _gauge(name: str, meaning: str, value: float | datetime | None) -> Metric:
    return _gauges(name, meaning, [], {(): value})


def _gauges(name: str, meaning: str, labels: Iterable[str], values: Mapping[Any, float | datetime | None]) -> Metric:
    family = GaugeMetricFamily(f"ringtrace_{name}", meaning, labels=list(labels))
    for key, value in sorted(values.items()):
        if value is not None:
            family.add_metric(key, value.timestamp() if isinstance(value, datetime) else value)
    return family
