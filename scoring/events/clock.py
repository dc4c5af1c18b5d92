from datetime import datetime

from graphml.clock import STRAGGLERS, data_now, to_datetime, to_micros
from scoring.models import Transaction


def newest_time() -> datetime | None:
    """The data's own "now"."""
    times = Transaction.objects.order_by("-time").values_list("time", flat=True)[: STRAGGLERS + 1]
    return to_datetime(data_now([to_micros(time) for time in times])) if times else None
