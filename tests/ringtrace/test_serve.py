"""`ringtrace serve` as real processes: web server, Celery worker and beat."""

import fcntl
import os
import signal
import urllib.error
import urllib.request

import pytest

from ringtrace.supervisor import MOST_RESTARTS
from tests.installation import Installation, http, is_alive, wait_until
from tests.ringtrace.flow import check_file_to_queue, part, queue_training, simulated_installation

pytestmark = pytest.mark.slow


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path / "my home é?100%41")


def assert_all_end(processes):
    assert len(processes) >= 3
    wait_until(lambda: not any(map(is_alive, processes)), "every child to end")


def test_a_new_installation_serves_and_says_how_to_create_an_admin(installation):
    with installation.serve() as server:
        assert "ringtrace createuser NAME --role admin" in server.output
        with http.open(f"{server.url}/static/vendor/htmx.min.js") as script:
            assert "javascript" in script.headers["Content-Type"]
        with pytest.raises(urllib.error.HTTPError, match="400"):
            http.open(urllib.request.Request(f"{server.url}/healthz", headers={"Host": "elsewhere.example"}))
        second = installation.run("serve", "--port", server.url.rpartition(":")[2], check=False)
        assert second.returncode == 1 and "already in use" in second.stderr

        def finished(after=0):
            return installation.query(f"SELECT id FROM jobs_job WHERE state = 'done' AND id > {after}")

        wait_until(lambda: len(finished()) >= 3)
        (installation.home / "broker.sqlite3").unlink()
        (newest,) = max(finished())
        server.wait_for(lambda: len(finished(after=newest)) >= 3, "jobs ran on a new broker")

        children = server.descendants()
        assert server.stop(signal.SIGINT) == 0
        assert not any(map(is_alive, children))


def test_a_child_that_dies_is_started_again_until_it_keeps_dying(installation):
    def kill(name):
        before = server.output.count("started again")
        wait_until(lambda: any(name in process.cmdline() for process in server.descendants()))
        part(server, name).kill()
        wait_until(lambda: server.output.count("started again") > before or server.process.poll() is not None)

    with installation.serve() as server:
        web, worker = part(server, "web"), part(server, "worker")
        wait_until(lambda: worker.nice() > web.nice() or web.nice() == 19)
        assert os.getsid(worker.pid) == os.getsid(web.pid), "or their priorities may not be compared"
        kill("web")
        server.wait_for(server.answers, "the web server was back")
        children = server.descendants()
        for _ in range(MOST_RESTARTS + 1):
            kill("beat")
        assert server.process.wait() == 1
        assert "schedule was killed by signal 9 yet again" in server.output
        assert_all_end(children)


def test_no_child_outlives_a_killed_server_or_imports_from_the_users_folder(installation, tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    installation.environment["PYTHONSAFEPATH"] = "1"  # as under the `ringtrace` command
    with installation.serve() as server:
        children = server.descendants()
        server.stop(signal.SIGKILL)
        assert_all_end(children)


def test_a_file_becomes_rings_in_the_queue(installation, tmp_path):
    check_file_to_queue(installation, tmp_path)


def test_a_training_survives_a_stop_a_killed_worker_and_its_own_death(installation, tmp_path):
    simulated_installation(installation, tmp_path)
    queue_training(installation)

    def training(server):
        """The process of the attempt that is under way."""
        running = "SELECT lease FROM jobs_job WHERE kind = 'train' AND state = 'running'"
        leases.append(server.wait_for(lambda: set(installation.query(running)) - set(leases), "training").pop())
        return part(server, "celery_app.job_process")

    leases = []
    with (installation.home / "snapshot.lock").open("w") as snapshot:
        fcntl.flock(snapshot, fcntl.LOCK_EX)  # no attempt gets past loading the history, however fast it is
        with installation.serve() as server:
            child = training(server)
            assert server.stop() == 0 and not is_alive(child)
        with installation.serve() as server:
            child = training(server)
            part(server, "worker").kill()
            wait_until(lambda: not is_alive(child))
            training(server).kill()
            snapshot.close()
            server.wait_for(lambda: installation.count("scoring_score"), "the model scored")
    assert installation.query("SELECT state FROM jobs_job WHERE kind = 'train'") == [("done",)]
    assert installation.count("scoring_trainedmodel") == 1
