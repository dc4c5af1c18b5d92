"""Each user's notices. Reading one is no action on the record, and isn't audited."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import User
from accounts.roles import Permission, Role
from investigations.reports.access import visible_reports
from monitoring.models import Notice
from scoring.db.bulk_sql import in_chunks

KEPT = timedelta(days=90)
KEYS_PER_QUERY = 500


@dataclass(frozen=True)
class NewNotice:
    key: str
    kind: str
    title: str
    text: str = ""
    link: str = ""
    needs: Permission = Permission.READ_CASEWORK
    report_id: UUID | None = None


def to_admins(key: str, kind: str, title: str, text: str, link: str) -> Iterator[tuple[User, NewNotice]]:
    notice = NewNotice(key, kind, title, text, link, Permission.READ_SYSTEM)
    return ((admin, notice) for admin in User.objects.with_role(Role.ADMIN))


def send_notices(deliveries: Iterable[tuple[User, NewNotice]]) -> None:
    """Give each user each notice, unless they have had it."""
    owed = [(user, each) for user, each in deliveries if user.may(each.needs)]
    for some in in_chunks(owed, KEYS_PER_QUERY):
        sent = set(Notice.objects.filter(key__in={each.key for _, each in some}).values_list("user", "key"))
        notices = [_notice(user, each) for user, each in some if (user.pk, each.key) not in sent]
        Notice.objects.bulk_create(notices, ignore_conflicts=True)


def notices_of(user: User) -> QuerySet[Notice]:
    """Newest first, and only those that the user's present roles and cases allow."""
    allowed = [permission.name for permission in Permission if user.may(permission)]
    reports = Q(report=None) | Q(report__in=visible_reports(user).values("pk"))
    return Notice.objects.filter(reports, user=user, needs__in=allowed)


def unread(user: User) -> QuerySet[Notice]:
    return notices_of(user).filter(read_at=None)


def mark_read(user: User, ids: Iterable[UUID] | None = None) -> int:
    """All of them by default."""
    return withdraw(unread(user) if ids is None else unread(user).filter(pk__in=ids))


def withdraw(notices: QuerySet[Notice]) -> int:
    """They count as read, and aren't e-mailed any more."""
    return notices.update(read_at=timezone.now(), mail_at=None) if notices.exists() else 0


def delete_old_notices() -> None:
    if (old := Notice.objects.filter(created_at__lt=timezone.now() - KEPT)).exists():
        old.delete()


def _notice(user: User, notice: NewNotice) -> Notice:
    mail_at = timezone.now() if settings.EMAIL_HOST and user.email else None
    return Notice(user=user, mail_at=mail_at, **vars(notice) | {"needs": notice.needs.name})
