"""The alarm for a full disk. It writes nothing there, since no job can start and no notice can be stored by then."""

import logging
import time
from datetime import date

from django.conf import settings
from django.db import connection
from django.utils import timezone

from accounts.models import User
from accounts.roles import Role
from monitoring.notices.mail import MailError, mail_now
from monitoring.readiness import is_disk_full

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_CHECKS = 30
FULL = "The disk is full, or can't be written to. Until there is room, payments and casework may not be stored."


class DiskAlarm:
    """It logs at each check, and e-mails each admin once a day."""

    def __init__(self) -> None:
        self._told: set[tuple[str, date]] = set()

    def check(self) -> None:
        if not is_disk_full():
            self._told.clear()
            return
        logger.error("The disk is full, or can't be written to.")
        if settings.EMAIL_HOST:
            self._mail()

    def _mail(self) -> None:
        today = timezone.now().date()
        for admin in User.objects.with_role(Role.ADMIN):
            if admin.email and (admin.email, today) not in self._told:
                try:
                    mail_now(admin, "Ringtrace: the disk is full", [FULL])
                    self._told.add((admin.email, today))
                except MailError as error:
                    logger.warning("The full disk could not be e-mailed, and is tried again: %s", error)


def watch_disk() -> None:
    alarm = DiskAlarm()
    while True:
        try:
            alarm.check()
        except Exception as error:
            logger.warning("The admins could not be told of the full disk: %s", error)
            connection.close()
        time.sleep(SECONDS_BETWEEN_CHECKS)
