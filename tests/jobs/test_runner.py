import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from graphml.errors import InputError
from graphml.progress import silent
from jobs import leases, maintenance, runner
from jobs.models import Job
from jobs.queue import enqueue
from jobs.runner import run_here, run_next
from tests.installation import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def no_delays(monkeypatch):
    monkeypatch.setattr(leases, "RETRY_DELAY", timedelta())
    monkeypatch.setattr(runner, "SECONDS_BETWEEN_REPORTS", 0.01)


def in_thread(pool, function, *arguments):
    def call():
        try:
            return function(*arguments)
        finally:
            connection.close()

    return pool.submit(call)


def held_elsewhere(job, until):
    """As if a process on another machine ran it."""
    Job.objects.filter(pk=job.pk).update(state="running", lease="elsewhere", lease_until=until, attempts=1)


def test_a_job_runs_once_with_its_params_however_often_workers_are_woken():
    job = enqueue("add", a=1, b=2)
    assert (enqueue("add", b=2, a=1), Job.objects.count()) == (job, 1)
    assert [run_next("add", lambda progress, a, b: a + b) for _ in range(2)] == [True, False]
    job.refresh_from_db()
    assert (job.state, job.result, job.progress, job.attempts) == ("done", 3, 1, 1)


def test_work_queued_while_its_like_is_running_is_not_dropped():
    enqueue("score")
    run_next("score", lambda progress: enqueue("score").pk)
    assert list(Job.objects.order_by("pk").values_list("state", flat=True)) == ["done", "queued"]


def test_progress_is_visible_and_renews_the_lease_while_the_job_runs():
    def work(progress):
        first_lease = Job.objects.get().lease_until
        progress("Counting", 0.5)
        wait_until(lambda: Job.objects.filter(step="Counting", progress=0.5).exists())
        return Job.objects.get().lease_until > first_lease

    assert run_here("count", work, silent) is True


def test_jobs_of_one_kind_take_turns_and_other_kinds_do_not_wait():
    for kind, number in [("train", 1), ("train", 2), ("score", 3)]:
        enqueue(kind, number=number)
    release, waited = threading.Event(), threading.Event()
    with ThreadPoolExecutor() as pool:
        try:
            in_thread(pool, run_next, "train", lambda progress, number: release.wait())
            wait_until(lambda: leases.running("train"))
            assert not run_next("train", lambda progress, number: None)
            assert not leases.claim(Job.objects.get(params__number=2), "another")
            assert run_next("score", lambda progress, number: None)
            here = in_thread(pool, run_here, "train", lambda progress: release.is_set(), lambda *_: waited.set())
            wait_until(waited.is_set)
        finally:
            release.set()
        assert here.result() is True


def test_workers_that_race_run_each_job_once():
    for number in range(12):
        enqueue("count", number=number)
    ran = []

    def drain():
        while Job.objects.filter(state="queued").exists():
            run_next("count", lambda progress, number: ran.append(number))

    with ThreadPoolExecutor() as pool:
        for worker in [in_thread(pool, drain) for _ in range(3)]:
            worker.result()
    assert ran == list(range(12))


@pytest.mark.parametrize(
    ("error", "attempts", "cause"),
    [(InputError("Too few labels."), 1, "Too few labels."), (ValueError("odd"), 3, "ValueError: odd")],
)
def test_bad_input_fails_a_job_at_once_and_a_crash_after_three_attempts(error, attempts, cause):
    def work(progress):
        raise error

    enqueue("train")
    while run_next("train", work):
        pass
    assert Job.objects.values_list("state", "attempts", "error").get() == ("failed", attempts, cause)


def test_a_job_on_another_machine_is_taken_over_only_when_its_lease_runs_out():
    job = enqueue("score")
    held_elsewhere(job, timezone.now() + timedelta(hours=1))
    assert not run_next("score", lambda progress: None)
    held_elsewhere(job, timezone.now())
    assert run_next("score", lambda progress: None)
    assert Job.objects.values_list("state", "attempts").get() == ("done", 2)


def test_a_job_that_keeps_losing_its_process_fails():
    held_elsewhere(enqueue("train"), timezone.now())
    Job.objects.update(attempts=3)
    maintenance.resend()
    assert Job.objects.get().state == "failed" and "stopped" in Job.objects.get().error


def test_a_holder_that_lost_its_lease_is_stopped_and_writes_nothing():
    def work(progress):
        held_elsewhere(Job.objects.get(), timezone.now() + timedelta(hours=1))
        wait_until(lambda: progress("Still here", 0.5))

    with pytest.raises(runner.LeaseLostError):
        run_here("score", work, silent)
    assert Job.objects.values_list("state", "lease", "step").get() == ("running", "elsewhere", "")


def test_idle_runs_do_not_pile_up():
    for _ in range(12):
        maintenance.repeat(["rings"])
        run_next("rings", lambda progress: None)
    assert Job.objects.count() == maintenance.FINISHED_KEPT + 1


def test_a_job_that_ran_inside_another_is_no_failure_when_that_one_is_killed_and_resumes():
    def killed(progress):
        raise SystemExit  # which ends neither job, just as a kill doesn't

    enqueue("import")
    with pytest.raises(SystemExit):
        run_next("import", lambda progress: run_here("score", killed, progress))
    assert run_next("import", lambda progress: run_here("score", lambda progress: None, progress))
    assert list(Job.objects.order_by("pk").values_list("kind", "state")) == [("import", "done"), ("score", "done")]
