"""Adding and running pulls in the test's own process, and what came of it."""

from graphml.progress import silent
from jobs.runner import run_here
from monitoring.notices.inbox import unread
from monitoring.notices.outages import report_outages
from scoring.models import Transaction
from scoring.sources.pulls.actions import PullSettings, add_pull
from scoring.sources.pulls.job import run_pulls


class Crash(BaseException):
    """Nothing catches it, as nothing does a kill."""


def add(location, actor=None, source=None, **settings):
    return add_pull(actor, source, PullSettings(str(location), **{"settle_seconds": 0} | settings))


def run(pull, progress=silent):
    """Returns its error."""
    run_pulls(progress, pull.pk)
    pull.refresh_from_db()
    return pull.error


def run_due():
    run_here("pull", run_pulls, silent)


def pulled():
    """The amount of each stored row but the first, by id."""
    rows = Transaction.objects.exclude(external_id="first").values_list("external_id", "amount")
    assert len(rows) == len(dict(rows))
    return {name: float(amount) for name, amount in rows}


def notices(admin):
    report_outages()
    return [(each.title, each.text) for each in unread(admin).filter(link__startswith="/data/pulls/")]
