"""Notices by e-mail, if a server is set up. A message holds their titles, and never says that a report exists."""

import logging
import smtplib
import ssl
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from graphml.humanize import count
from monitoring.models import Monitor, Notice
from monitoring.notices.inbox import notices_of

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(minutes=5)
GIVE_UP_AFTER = timedelta(days=1)
MOST_LINES = 20
MOST_AT_ONCE = 10_000
UNNAMED = "Something needs your attention."


class MailError(InputError):
    """A failure to send mail. Its text is our own, since a server's answer may quote an address."""


def mail_notices() -> None:
    """One message a user. It is sent again if this process dies before it can record that it was."""
    now, causes = timezone.now(), []
    for user in User.objects.filter(pk__in=Notice.objects.filter(mail_at__lte=now).values("user")):
        # By id, so that one which another job commits during the sending isn't taken as sent.
        due = Notice.objects.filter(user=user, mail_at__lte=now)
        owed = due.filter(pk__in=list(due.values_list("pk", flat=True)[:MOST_AT_ONCE]))
        notices = list(notices_of(user).filter(pk__in=owed, created_at__gt=now - GIVE_UP_AFTER))
        cause = ""
        try:
            if notices and settings.EMAIL_HOST and user.email:
                mail_now(user, f"Ringtrace: {count(len(notices), 'new notice')}", _lines(notices))
        except MailError as error:
            logger.warning("Notices could not be e-mailed, and are tried again: %s", error)
            cause = str(error)
        owed.update(mail_at=now + RETRY_AFTER if cause else None)
        if any(notice.report_id is None for notice in notices):  # admins see this
            causes.append(cause)
    if causes:
        _record_mail_error(max(causes))  # a message that goes through hides no other's failure


def send_test(actor: User) -> None:
    require(actor, Permission.MANAGE_SYSTEM)
    if not settings.EMAIL_HOST:
        raise InputError("No mail server is set up: RINGTRACE_SMTP_URL isn't set.")
    if not actor.email:
        raise InputError("Your account has no e-mail address.")
    mail_now(actor, "Ringtrace: a test", ["Notices can reach you by e-mail."])
    with transaction.atomic():
        _record_mail_error("")
        audit.record(actor, "mail.tested", None)


def _lines(notices: list[Notice]) -> list[str]:
    titles = list(dict.fromkeys(UNNAMED if notice.report_id else notice.title for notice in notices))
    return titles[:MOST_LINES] + ["There are more."] * (len(titles) > MOST_LINES)


def mail_now(user: User, subject: str, lines: list[str]) -> None:
    place = f"at {settings.PUBLIC_URL}/notices/" if settings.PUBLIC_URL else "under Notices in Ringtrace"
    try:
        send_mail(subject, "\n\n".join([*lines, f"Read more {place}"]), None, [user.email])
    except smtplib.SMTPAuthenticationError as error:
        raise MailError("The mail server refused the user name or password in RINGTRACE_SMTP_URL.") from error
    except smtplib.SMTPNotSupportedError as error:
        raise MailError(
            "The mail server doesn't offer the encryption or login that RINGTRACE_SMTP_URL asks for."
        ) from error
    except ssl.SSLCertVerificationError as error:
        raise MailError("The mail server's certificate can't be verified.") from error
    except (smtplib.SMTPRecipientsRefused, ValueError) as error:
        raise MailError("A user's e-mail address was refused.") from error
    except smtplib.SMTPResponseException as error:
        raise MailError(f"The mail server refused the message, with code {error.smtp_code}.") from error
    except OSError as error:
        raise MailError("The mail server in RINGTRACE_SMTP_URL can't be reached.") from error


def _record_mail_error(cause: str) -> None:
    Monitor.objects.update_or_create(pk=1, defaults={"mail_error": cause})
