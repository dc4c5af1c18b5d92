"""The calendar day by which deadlines and filing dates are counted."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from django.utils import timezone

from scoring.sources.mappings import installation_schema


def local_day(moment: datetime | None = None) -> date:
    """Today by default. A day ends in the mapping's time zone, on pages and in the API alike."""
    return timezone.localdate(moment, ZoneInfo(installation_schema().timezone))
