import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from xdist.scheduler import LoadScopeScheduling

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

# The tests of a group share what is slow to make, so one process runs them all. Any other file is a group of its own.
GROUPS = {
    "the served site": ("tests/browser/",),
    "the company's models": (
        "tests/graphml/models/",
        "tests/graphml/training/",
        "tests/graphml/explain/",
        "tests/graphml/evaluation/test_challenger.py",
        "tests/investigations/test_explanations.py",
    ),
}
# Long groups go first, so that the processes finish together. The readers need no kernels, so while the first process
# compiles those for its site, the second doesn't compile them too.
ORDER = (
    "tests/browser/",
    "tests/graphml/data/",
    *GROUPS["the company's models"],
    "tests/services/",
    "tests/ringtrace/",
    "tests/scoring/",
    "",
)


def group_of(test):
    return next((name for name, paths in GROUPS.items() if test.startswith(paths)), test.partition("::")[0])


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    class GroupScheduling(LoadScopeScheduling):
        _split_scope = staticmethod(group_of)

    return GroupScheduling(config, log)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    if "PYTEST_XDIST_WORKER" in os.environ:
        items.sort(key=lambda item: [item.nodeid.startswith(path) for path in ORDER].index(True))


def pytest_collection_finish():
    """Or the garbage collector would keep walking all that torch, Django and the tests have imported."""
    gc.freeze()
    gc.set_threshold(50_000)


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
