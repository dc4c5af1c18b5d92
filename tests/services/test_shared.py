"""The shared set-up runs the same code, so it passes the same tests."""

import os
import subprocess
import sys

import psycopg
import redis

from tests.installation import Installation
from tests.needs import REPOSITORY
from tests.ringtrace.backups import assert_restored, described, fill
from tests.ringtrace.flow import check_file_to_queue, queue_training, simulated_installation

STORAGE_TESTS = [
    "tests/accounts",
    "tests/frontend/test_pages.py",
    "tests/investigations",
    "tests/jobs/test_runner.py",
    "tests/monitoring/test_days.py",
    "tests/monitoring/test_notices.py",
    "tests/ringtrace/test_bulk_load.py",
    "tests/scoring/events",
    "tests/scoring/features/test_history.py",
    "tests/scoring/imports",
    "tests/scoring/outbound",
    "tests/scoring/registry/test_trained_models.py",
    "tests/scoring/registry/test_shadow.py",
    "tests/scoring/serving",
]
NO_NETWORKS = "not ensemble and not test_explanations"  # slow to train, and stored like any other model
SELECTION = f"{NO_NETWORKS} and not test_suggestions_scan"  # it reads SQLite's plans, and under CI a skip is a failure


def run_tests(database_url, redis_url, *arguments, **variables):
    environment = os.environ | {"PRIVATE_DATABASE_URL": database_url, "PRIVATE_REDIS_URL": redis_url} | variables
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    result = subprocess.run(command, cwd=REPOSITORY, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_storage_behaves_the_same_on_postgresql(database_url, redis_url):
    run_tests(database_url, redis_url, "-k", SELECTION, *STORAGE_TESTS)
    assert redis.Redis.from_url(redis_url).llen("default"), "the tests ran on the embedded set-up"


def test_the_browser_tests_pass_with_two_web_processes_and_two_workers(database_url, redis_url, browser_cache):
    tests = ["tests/browser", "--ignore", "tests/browser/test_data.py"]  # that one starts from an empty home
    run_tests(database_url, redis_url, *tests, BROWSER_TESTS_CACHE=str(browser_cache))
    with psycopg.connect(database_url) as database:
        assert database.execute("SELECT 1 FROM investigations_decision").fetchone()


def test_a_file_becomes_rings_in_the_queue(database_url, redis_url, tmp_path):
    installation = Installation(tmp_path / "home", DATABASE_URL=database_url, REDIS_URL=redis_url)
    check_file_to_queue(installation, tmp_path)
    assert not list(installation.home.glob("*.sqlite3"))


def test_an_installation_moves_to_postgresql_in_its_own_home_and_back(database_url, tmp_path):
    embedded = Installation(tmp_path / "home")
    fill(embedded, tmp_path)
    original = described(embedded)
    embedded.run("backup", tmp_path / "embedded.zip")

    shared = Installation(embedded.home, DATABASE_URL=database_url)
    shared.run("restore", tmp_path / "embedded.zip")
    assert_restored(moved := described(shared), original)
    assert "already has tables" in shared.run("restore", tmp_path / "embedded.zip", check=False).stderr

    shared.run("backup", tmp_path / "shared.zip")
    (back := Installation(tmp_path / "back")).run("restore", tmp_path / "shared.zip")
    moved["next job"] += 1  # PostgreSQL doesn't take back the id that describing it drew
    assert_restored(described(back), moved)


def test_a_separate_worker_takes_a_training_whose_message_redis_lost(database_url, redis_url, tmp_path):
    installation = Installation(tmp_path / "home", DATABASE_URL=database_url, REDIS_URL=redis_url)
    simulated_installation(installation, tmp_path)
    queue_training(installation)
    redis.Redis.from_url(redis_url).flushall()
    with installation.start("worker", "--queue", "gpu") as worker:
        done = "SELECT id FROM jobs_job WHERE kind = 'train' AND state = 'done'"
        worker.wait_for(lambda: installation.query(done), "training")
        assert worker.stop() == 0
    assert installation.query("SELECT state FROM jobs_job WHERE kind = 'rings'") == [("queued",)]
