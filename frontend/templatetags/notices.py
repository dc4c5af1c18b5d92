"""The count of unread notices in the top bar, and the warning of a full disk."""

from django import template

from accounts.models import User
from accounts.roles import Permission
from monitoring.notices.disk_alarm import FULL
from monitoring.notices.inbox import unread
from monitoring.readiness import is_disk_full

register = template.Library()
MOST_COUNTED = 99


@register.filter
def unread_notices(user: object) -> str:
    """Blank if there are none."""
    count = unread(user).count() if isinstance(user, User) else 0
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")


@register.filter
def disk_warning(user: object) -> str:
    """Worked out for each page, since a notice of it can't be stored."""
    return FULL if isinstance(user, User) and user.may(Permission.READ_SYSTEM) and is_disk_full() else ""
