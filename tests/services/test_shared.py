"""Installations on PostgreSQL and Redis. `pytest --shared` repeats other tests there."""

import pytest
import redis

from tests.installation import Installation
from tests.ringtrace.backups import assert_restored, described, fill
from tests.ringtrace.flow import check_file_to_queue, queue_training, simulated_installation

pytestmark = pytest.mark.slow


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
