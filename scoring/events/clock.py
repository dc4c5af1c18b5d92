"""The data's own clock. Rows from the future, which an earlier release may have stored, don't move it."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from graphml.clock import FUTURE_TOLERANCE, STRAGGLERS, data_now, to_datetime, to_micros
from scoring.models import SourceRef, Transaction


def future_from() -> datetime:
    """A time after this one is from the future."""
    return timezone.now() + timedelta(microseconds=FUTURE_TOLERANCE)


def future_rows() -> QuerySet[Transaction]:
    return Transaction.objects.filter(time__gt=future_from())


def newest_times(rows: QuerySet[Transaction]) -> list[datetime]:
    """The times that these rows' "now" follows from, newest first."""
    plausible = rows.filter(time__lte=future_from())
    return list(plausible.order_by("-time").values_list("time", flat=True)[: STRAGGLERS + 1])


def newest_time() -> datetime | None:
    """The data's own "now", by the rows of all sources. None if no row tells it."""
    return _now_of(Transaction.objects.all())


def newest_time_of(source: SourceRef) -> datetime | None:
    """One source's "now". Its model and thresholds go by this, so that a source that runs ahead moves neither."""
    return _now_of(Transaction.objects.of_source(source))


def _now_of(rows: QuerySet[Transaction]) -> datetime | None:
    times = [to_micros(time) for time in newest_times(rows)]
    return to_datetime(data_now(times, to_micros(timezone.now()))) if times else None
