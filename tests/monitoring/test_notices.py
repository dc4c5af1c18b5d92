import email
import email.policy
from contextlib import contextmanager, suppress
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone

from accounts.actions import set_email, set_roles
from graphml.errors import InputError
from graphml.progress import silent
from investigations.alerts.assignment import take_alert
from investigations.models import Case, Draft, Report
from investigations.reports.days import local_day
from investigations.reports.workflow import return_report
from jobs.queue import enqueue
from jobs.runner import run_here, run_next
from monitoring.feed_silence import current_feed
from monitoring.jobs import notify
from monitoring.models import Monitor, Notice
from monitoring.notices.inbox import notices_of, unread
from monitoring.options import set_options
from monitoring.smtp import MailServer, mail_server
from tests.installation import free_port
from tests.investigations.reports.filer import case_of, drafted, submitted


def titles(user):
    notify(silent)
    return [notice.title for notice in notices_of(user)]


def fail(progress, **params):
    raise InputError("Row 7 of Maria Quill is bad.")


def fail_job(kind, actor=None, **params):
    job = enqueue(kind, actor, **params)
    run_next(kind, fail)
    return job


@pytest.fixture
def returned(desk):
    report = submitted(desk, drafted(desk, case_of(desk)))
    return return_report(desk.pia, report, "Name the mule.", report.revision)


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def smtp(settings, desk):
    """`with smtp() as mailbox` runs the server that the settings name."""
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    settings.DEFAULT_FROM_EMAIL, settings.PUBLIC_URL = "ringtrace@example.com", "https://fraud.example.com"
    for user in (desk.ana, desk.admin):
        set_email(None, user, f"{user}@example.com")

    @contextmanager
    def serving():
        server = Controller(mailbox := Mailbox(), settings.EMAIL_HOST, settings.EMAIL_PORT, ready_timeout=120)
        server.start()
        try:
            yield mailbox
        finally:
            server.stop()

    return serving


def deliver(desk, later, days, hours_apart):
    for _ in range(days * 24 // hours_apart):
        for _ in range(12):
            desk.pay("u", None)
        desk.store()
        notify(silent)
        later(hours=hours_apart)


@pytest.mark.slow
def test_a_stopped_feed_of_old_data_is_told_of_once_by_the_wall_clock(desk, later, client):
    deliver(desk, later, days=9, hours_apart=24)
    assert titles(desk.admin) == []
    later(hours=26)
    (title,) = titles(desk.admin)
    assert title.startswith("The feed has stopped")
    later(days=3)
    assert (titles(desk.admin), titles(desk.ana)) == ([title], [])
    client.force_login(desk.admin)
    assert "The feed has stopped" in client.get("/monitoring/").text
    deliver(desk, later, days=1, hours_apart=24)
    assert "The feed has stopped" not in client.get("/monitoring/").text


def test_the_last_arrival_is_not_rounded_down(desk, later):
    later(minutes=(7 - timezone.now().minute) % 15)
    before = timezone.now()
    deliver(desk, later, days=1, hours_apart=24)
    assert before <= current_feed().last_arrival <= timezone.now() - timedelta(hours=24)


def test_a_file_loaded_once_is_no_feed_unless_an_admin_says_so(desk, later):
    deliver(desk, later, days=60, hours_apart=60 * 24)
    assert titles(desk.admin) == []
    set_options(desk.admin, retrain_on_shift=False, watch_feed=False, silence_hours=48)
    assert titles(desk.admin) == []
    set_options(desk.admin, retrain_on_shift=False, watch_feed=True, silence_hours=48)
    assert len(titles(desk.admin)) == 1


def test_a_failed_job_tells_whoever_started_it_or_else_the_admins_once_a_day(desk, client):
    other = desk.user("other", "admin")
    client.force_login(other)
    fail_job("train", other)
    for _ in range(3):
        fail_job("rings")
    with suppress(KeyboardInterrupt):
        run_here("score", lambda progress: (_ for _ in ()).throw(KeyboardInterrupt), silent)
    assert sorted(titles(other)) == ["Ring finding failed.", "Training failed."]
    assert (titles(desk.admin), titles(desk.ana)) == (["Ring finding failed."], [])
    assert notices_of(desk.admin).get().text == "Row 7 of Maria Quill is bad."
    set_roles(None, other, ["service"])
    assert titles(other) == []


def test_a_report_in_review_tells_the_approvers_who_may_approve_it_each_time_it_is_sent(desk):
    set_roles(None, desk.ana, ["analyst", "approver"])
    report, waiting = submitted(desk, drafted(desk, case_of(desk))), ["A report is waiting for review."]
    assert [titles(user) for user in (desk.pia, desk.pat, desk.ana, desk.bob, desk.admin)] == [
        waiting,
        waiting,
        [],
        [],
        [],
    ]
    submitted(desk, return_report(desk.pia, report, "Name the mule.", report.revision))
    assert titles(desk.pia) == waiting * 2
    assert unread(desk.pia).get() == notices_of(desk.pia).first()  # the first call no longer holds


def test_a_returned_report_tells_its_author_while_they_may_see_it(desk, returned, client):
    assert titles(desk.ana) == ["A report was returned to you."]
    assert [titles(user) for user in (desk.bob, desk.pia, desk.admin)] == [[], [], []]
    client.force_login(desk.ana)
    assert 'Notices <span class="count">1' in client.get("/cases/").text
    assert "mule" not in client.get("/notices/").text
    notice = notices_of(desk.ana).get()

    Case.objects.update(owner=desk.bob)
    assert (titles(desk.ana), titles(desk.bob)) == ([], ["A report was returned to you."])
    assert 'Notices <span class="count">' not in client.get("/cases/").text
    assert client.post(f"/notices/{notice.pk}/read/").status_code == 404

    client.force_login(desk.bob)
    assert client.post(f"/notices/{notices_of(desk.bob).get().pk}/read/").url == f"/reports/{returned.pk}/"
    assert 'Notices <span class="count">' not in client.get("/cases/").text


@pytest.mark.slow
def test_a_reports_deadline_is_told_of_three_times_and_at_last_to_approvers(desk, later):
    report = drafted(desk, case_of(desk))
    later(days=(report.due_on - local_day()).days - 8)
    told = []
    for _ in range(11):
        told.append(len(titles(desk.ana)))
        later(days=1)
    assert told == [0, 1, 1, 1, 1, 1, 1, 2, 2, 3, 3]
    assert titles(desk.ana) == [
        "A report is overdue.",
        "A report is due by tomorrow.",
        "A report is due within a week.",
    ]
    assert (titles(desk.pia), titles(desk.bob), titles(desk.admin)) == (["A report is overdue."], [], [])


def test_a_held_alert_near_its_deadline_tells_its_holder(desk, later, api):
    first, _ = desk.pay("a"), desk.pay("b")
    desk.run()
    alert = take_alert(desk.ana, desk.alert_of(first))
    assert titles(desk.ana) == []
    later(hours=50)
    assert (titles(desk.ana), titles(desk.bob)) == ([f"Alert {alert.pk}, which you hold, is near its deadline."], [])
    program = api(desk.ana)
    (notice,) = program.get("notices?unread=true").json()["results"]
    assert api(desk.bob).post("notices/read", {"ids": [notice["id"]]}).json() == {"marked": 0}
    assert program.post("notices/read", {}).json() == {"marked": 1}
    assert program.get("notices?unread=true").json()["results"] == []


@pytest.mark.slow
def test_an_admin_learns_nothing_of_a_report_from_notices_or_metrics(desk, returned, api, client, smtp):
    Report.objects.update(due_on=local_day() - timedelta(1))
    draft = Draft.objects.create(report=returned, actor=desk.ana, model="m", revision=0)
    Draft.objects.update(job=fail_job("draft", desk.ana, draft=draft.pk))
    assert sorted(titles(desk.ana)) == ["A draft failed.", "A report is overdue.", "A report was returned to you."]
    client.force_login(desk.ana)
    for path in (f"/reports/{returned.pk}/", "/notices/", "/cases/"):
        assert client.get(path).status_code == 200
    assert (titles(desk.admin), Monitor.current().mail_error) == ([], "")  # though Ana's e-mail has failed
    metrics = api(desk.admin).get("metrics").text
    assert 'route="/cases/"' in metrics
    assert not [word for word in ("report", "draft", "notice") if word in metrics]

    set_roles(None, desk.ana, ["analyst", "admin"])
    assert api(desk.ana, ["admin"]).get("notices").json()["count"] == 0


def test_an_email_is_sent_once_and_holds_no_data_and_no_word_of_a_report(desk, returned, smtp):
    fail_job("rings")
    with smtp() as mailbox:
        notify(silent)
        notify(silent)
    bodies = {message["To"]: message.get_content().split() for message in mailbox}
    end = "Read more at https://fraud.example.com/notices/"
    assert (len(mailbox), mailbox[0]["Subject"]) == (2, "Ringtrace: 1 new notice")
    assert " ".join(bodies["ana@example.com"]) == f"Something needs your attention. {end}"
    assert " ".join(bodies["root@example.com"]) == f"Ring finding failed. {end}"


def test_an_email_waits_for_a_mail_server_that_is_down(desk, smtp, later, client):
    fail_job("rings")
    assert titles(desk.admin) == ["Ring finding failed."]
    client.force_login(desk.admin)
    assert "can&#x27;t be reached" in client.get("/monitoring/options/").text
    later(minutes=6)
    with smtp() as mailbox:
        notify(silent)
        assert "accepted a message to root@example.com" in client.post("/monitoring/mail/test/", follow=True).text
    assert [message["Subject"] for message in mailbox] == ["Ringtrace: 1 new notice", "Ringtrace: a test"]
    assert Monitor.current().mail_error == ""


def test_one_refused_address_is_shown_though_the_others_work(desk, smtp, monkeypatch):
    async def refuse_root(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return "550 No such user" if address.startswith("root") else "250 OK"

    monkeypatch.setattr(Mailbox, "handle_RCPT", refuse_root, raising=False)
    set_email(None, desk.user("zoe", "admin"), "zoe@example.com")
    fail_job("rings")
    with smtp() as mailbox:
        notify(silent)
    assert [message["To"] for message in mailbox] == ["zoe@example.com"]
    assert Monitor.current().mail_error == "A user's e-mail address was refused."


def test_a_notice_that_appears_during_a_sending_is_still_owed(desk, smtp, monkeypatch):
    def send_mail(*arguments):
        Notice.objects.create(user=desk.admin, key="late", needs="READ_SYSTEM", created_at=begun, mail_at=begun)

    monkeypatch.setattr("monitoring.notices.mail.send_mail", send_mail)
    begun = fail_job("rings").created_at
    notify(silent)
    assert Notice.objects.exclude(mail_at=None).get().key == "late"


def test_nothing_is_sent_in_the_clear_where_encryption_is_asked_for(desk, smtp, settings):
    settings.EMAIL_USE_TLS = True
    fail_job("rings")
    with smtp() as mailbox:
        notify(silent)
    assert (mailbox, "doesn't offer the encryption" in Monitor.current().mail_error) == ([], True)


def test_without_a_server_no_email_is_sent(desk, mailoutbox):
    set_email(None, desk.admin, "root@example.com")
    fail_job("rings")
    assert (len(titles(desk.admin)), mailoutbox) == (1, [])


def test_the_mail_servers_address_is_read_or_refused_without_showing_it():
    assert mail_server("smtp://a%40b:p%2Fw@mail.test", "a@b") == MailServer("mail.test", 587, "a@b", "p/w", True, False)
    assert mail_server("smtps://mail.test", "a@b") == MailServer("mail.test", 465, ssl=True)
    assert mail_server("smtp+plain://mail.test:2525", "a@b") == MailServer("mail.test", 2525)
    for url in ("mail.test", "smtp://u:sec/ret@mail.test", "http://mail.test", "smtp://mail.test:x"):
        with pytest.raises(InputError, match=r"^RINGTRACE_SMTP_URL must look like"):
            mail_server(url, "a@b")
    with pytest.raises(InputError, match="RINGTRACE_EMAIL_FROM"):
        mail_server("smtp://mail.test", "")


@pytest.mark.parametrize("hours", ["0", "1.5", "x", "9" * 30])
def test_a_bad_silence_is_refused_with_its_cause(desk, client, hours):
    client.force_login(desk.admin)
    page = client.post("/monitoring/options/save/", {"silence_hours": hours}, follow=True).text
    assert "The longest silence is a whole number of hours" in page
