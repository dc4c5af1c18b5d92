"""The count of unread notices in the top bar."""

from django import template

from accounts.models import User
from monitoring.notices.inbox import unread

register = template.Library()
MOST_COUNTED = 99


@register.filter
def unread_notices(user: object) -> str:
    """Blank if there are none."""
    count = unread(user).count() if isinstance(user, User) else 0
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")
