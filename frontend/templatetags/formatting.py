"""Filters for numbers, money, times and icons. Every template has them without a load."""

from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from frontend.icons import icon_url
from graphml import humanize
from investigations.sources import count_rows, count_seqs, current_sources
from scoring.models import Transaction

HOURS_SHOWN = 100  # in whole days, a new deadline of 72 hours would read as 2

register = template.Library()
register.filter("count", humanize.count)
register.filter("count_rows", count_rows)
register.filter("count_seqs", count_seqs)
register.filter("icon", icon_url)
register.filter("noun", humanize.noun)
register.filter("percent", humanize.percent)


@register.filter
def row_noun(row: Transaction) -> str:
    return current_sources()[row.source_id].noun


@register.filter
def of_source(row: Transaction) -> str:
    """What follows a row's id, once there are several sources."""
    return f" of “{name}”" if (name := current_sources()[row.source_id].label) else ""


@register.filter
def age(since: datetime) -> str:
    minutes = int((timezone.now() - since).total_seconds() // 60)
    if minutes < 1:
        return "<1 min"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h" if minutes < 1440 else f"{minutes // 1440} d"


@register.filter
def moment(when: datetime | str | None) -> str:
    parsed = parse_datetime(when) if isinstance(when, str) else when
    if not parsed:
        return ""
    local = timezone.localtime(parsed) if timezone.is_aware(parsed) else parsed
    return f"{local.day} {local:%b %Y, %H:%M}"


@register.filter
def calendar_day(when: datetime | str | None) -> str:
    return moment(when).partition(",")[0]


@register.filter
def in_words(action: str) -> str:
    return action.replace(".", " ").replace("_", " ").capitalize()


@register.filter
def time_left(due: datetime) -> str:
    now = timezone.now()
    if due <= now:
        return f"{age(due)} late"
    minutes = (due - now) / timedelta(minutes=1)
    if minutes < 60:
        return f"in {minutes // 1:.0f} min"
    return f"in {minutes // 60:.0f} h" if minutes < HOURS_SHOWN * 60 else f"in {minutes // 1440:.0f} d"


@register.filter
def whole(amount: float | None) -> str:
    """Money to the nearest unit, but for small sums."""
    if amount is None:
        return "\N{EN DASH}"
    return f"{amount:,.{2 if 0 < abs(amount) < 1 else 0}f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def share(part: float | None) -> str:
    return "\N{EN DASH}" if part is None else f"{part:.{1 if 0 < part < 0.01 or 0.99 < part < 1 else 0}%}"


@register.filter
def rate(part: float | None) -> str:
    """A fraud rate. Most are small, so it keeps a decimal, and it is 0% or 100% only where that is exact."""
    if part is None or part in (0, 1):
        return share(part)
    return "<0.01%" if part < 0.0001 else ">99.9%" if part > 0.999 else f"{part:.{2 if part < 0.01 else 1}%}"
