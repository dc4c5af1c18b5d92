from datetime import datetime

from django import template
from django.contrib.auth.models import AnonymousUser
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from accounts.actions import FIRST_ADMIN_COMMAND, has_admin
from accounts.models import User
from accounts.roles import Permission
from frontend.icons import icon_url
from graphml import humanize
from investigations.alerts.titles import alert_title
from investigations.models import Alert

register = template.Library()
register.filter("alert_title", alert_title)
register.filter("count", humanize.count)
register.filter("icon", icon_url)
register.filter("noun", humanize.noun)
register.filter("percent", humanize.percent)


@register.filter
def may(user: User | AnonymousUser, permission: str) -> bool:
    return isinstance(user, User) and user.may(Permission[permission])


@register.filter
def alert_icon(alert: Alert) -> str:
    return icon_url(alert.entity.type if alert.entity else "ring" if alert.ring_id else "transaction")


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


@register.simple_tag
def first_admin_command() -> str:
    return "" if has_admin() else FIRST_ADMIN_COMMAND
