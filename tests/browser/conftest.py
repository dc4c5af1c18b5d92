"""All browser tests share one served installation, so each works on alerts and users of its own.

    def test_something(site):
        ring = site.ring()  # or site.store([site.row(payer="Ann", score=0.7), ...])
        page = site.log_in("analyst", at=f"/alerts/{ring.alert}/")
        assert site.python("result = Alert.objects.get(pk=pk).state", pk=ring.alert) == "open"

A console error or warning fails the test. Set BROWSER_TESTS_CACHE to a folder to train once for many runs.
"""

import hashlib
import os
import shutil
from contextlib import ExitStack

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from tests import needs
from tests.browser.site import Site, prepare, staged
from tests.installation import Installation


def cached_home(cache, folder, model):
    migrations = sorted(needs.REPOSITORY.glob("*/migrations/0*.py"))
    schema = hashlib.sha256(b"".join(path.read_bytes() for path in migrations)).hexdigest()[:12]
    home = cache / f"{model}-{schema}"
    with FileLock(cache / "lock"):
        if not home.exists():
            prepare(Installation(folder / "prepared"), folder, model)
            shutil.move(folder / "prepared", home)
    return home


def moved_to_shared(embedded, folder):
    """For `--shared`. Tests in pytest's own process use other databases of the same servers."""
    servers = {"DATABASE_URL": os.environ["DATABASE_URL"], "REDIS_URL": os.environ["REDIS_URL"].removesuffix("0") + "1"}
    shared = Installation(embedded.home, RINGTRACE_WEB_PROCESSES=2, **servers)
    embedded.run("backup", folder / "move.zip")
    shared.run("restore", folder / "move.zip")
    assert shared.count("pg_tables")
    return shared


@pytest.fixture(scope="package")
def stage(tmp_path_factory, browser_cache, pytestconfig, request):
    needs.chromium()
    # Only slow tests need the network, which takes half a minute to train, export and explain.
    model = "ensemble" if any(test.get_closest_marker("slow") for test in request.session.items) else "trees"
    folder = tmp_path_factory.mktemp("site")
    installation = Installation(folder / "home")
    shutil.copytree(cached_home(browser_cache, folder, model), installation.home)
    with ExitStack() as stack:
        if pytestconfig.getoption("shared"):
            installation = moved_to_shared(installation, folder)
            stack.enter_context(installation.start("worker"))  # beside the server's own
        yield stack.enter_context(staged(installation))


# Not for the session: Django refuses queries while Playwright's event loop runs.
@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs.chromium())


@pytest.fixture
def site(stage, chromium):
    site = Site(stage, chromium)
    yield site
    site.close()
    assert site.errors == []
