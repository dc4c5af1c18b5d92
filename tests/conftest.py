import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

SLOWEST = ("tests/services/", "tests/ringtrace/")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Long files go first, so that the processes of `make test` finish together."""
    if "PYTEST_XDIST_WORKER" in os.environ:
        items.sort(key=lambda item: not item.nodeid.startswith(SLOWEST))


def fail_skips_under_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Under CI a skip is a failure. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_skips_under_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_skips_under_ci((yield))


@pytest.fixture(scope="session")
def browser_cache(tmp_path_factory):
    """Where the browser tests' trained home is kept, for all the processes of a run."""
    own = tmp_path_factory.getbasetemp()
    return Path(os.environ.get("BROWSER_TESTS_CACHE") or (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own))


@pytest.fixture
def api(db):
    """`api(user)` is a client with a key of that user's: `api(desk.ana).post("alerts/1/take", {...})`."""
    from tests.api import ApiClient

    return ApiClient
