"""docker-compose.yml as plain processes: its own commands, variables and health checks, on private ports."""

import os
import re
import secrets
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from pathlib import Path

import psutil
import psycopg

from tests import needs
from tests.installation import PATIENCE, Installation, free_port, is_alive, wait_until
from tests.services.compose import read_compose
from tests.services.servers import postgresql_server, redis_server


class Container:
    """One replica of a service, with a working folder and a web port of its own."""

    def __init__(self, deployment, name):
        self.deployment, self.name, self.port = deployment, name, free_port()
        self.service = deployment.services[name]
        self.folder = Path(tempfile.mkdtemp(prefix=name, dir=deployment.folder))
        self.url = f"http://127.0.0.1:{self.port}"
        own = {name: self.local(value) for name, value in self.service["environment"].items()}
        path = os.pathsep.join([str(Path(sys.executable).parent), str(needs.postgresql()), os.environ["PATH"]])
        self.environment = deployment.outside | own | {"PATH": path, "PGAPPNAME": name}
        self.command = list(map(self.local, self.service["command"]))

    def local(self, text):
        ports = self.deployment.ports | {"8000": self.port}
        text = re.sub(r"(?<=@)(postgres|redis)(?=:)|0\.0\.0\.0", "127.0.0.1", text)
        return re.sub(r"\b(5432|6379|8000)\b", lambda found: str(ports[found[0]]), text)

    @property
    def output(self):
        return (self.folder / "log").read_text()

    def start(self):
        (self.folder / "alive").unlink(missing_ok=True)
        with (self.folder / "log").open("a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = psutil.Popen(self.command, cwd=self.folder, env=self.environment, **streams)

    def is_healthy(self):
        kind, *words = map(self.local, self.service["healthcheck"]["test"])
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
        return not subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True).returncode

    def wait_until_healthy(self):
        def is_up():
            assert self.process.poll() is None, f"{self.name} ended:\n{self.output}"
            return self.is_healthy()

        wait_until(is_up, f"{self.name} to be healthy", pause=1)

    def processes(self):
        return [self.process, *self.process.children(recursive=True)]

    def holds(self, lease):
        for process in self.processes():
            with suppress(psutil.Error):
                if any(lease in file.path for file in process.open_files()):
                    return True
        return False

    def kill(self):
        processes = self.processes()
        for how, process in product([signal.SIGSTOP, signal.SIGKILL], processes):  # so that none sees another end
            with suppress(psutil.NoSuchProcess):
                process.send_signal(how)
        self.process.wait(PATIENCE)
        wait_until(lambda: not any(map(is_alive, processes)))

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
            self.process.wait(PATIENCE)


class Deployment:
    """Two of `web`, two of `worker`, and `beat`. Containers of one machine share the home's volume, and so do these."""

    def __init__(self, folder, **settings):
        self.folder, self.ports = folder, {"5432": free_port(), "6379": free_port()}
        passwords = {"POSTGRES_PASSWORD": f"@:/%{secrets.token_hex()}", "REDIS_PASSWORD": secrets.token_hex()}
        self.services = read_compose(**passwords)["services"]
        self.outside = Installation(folder / "home", **settings).environment
        self.webs = [Container(self, "web") for _ in range(2)]
        self.workers = [Container(self, "worker") for _ in range(2)]
        self.beat = Container(self, "beat")
        self.containers = [*self.webs, *self.workers, self.beat]
        self.urls = [web.url for web in self.webs]
        self.installation = Installation(folder / "home", **self.beat.environment)
        self._connection = None

    @contextmanager
    def running(self, backup):
        postgres, redis = Container(self, "postgres"), Container(self, "redis")
        user, password = postgres.environment["POSTGRES_USER"], postgres.environment["POSTGRES_PASSWORD"]
        with ExitStack() as stack:
            self.postgres = stack.enter_context(
                postgresql_server(self.ports["5432"], *postgres.command[1:], user=user, password=password)
            )
            with self.postgres.connect() as connection:
                connection.execute(f"CREATE DATABASE {user}")  # as its image does
            url = self.beat.environment["REDIS_URL"]
            self.redis = stack.enter_context(redis_server(url, redis.folder, *redis.command[1:]))
            assert postgres.is_healthy() and redis.is_healthy()
            self.installation.run("restore", backup)
            for container in self.containers:
                container.start()
                stack.callback(container.stop)
            stack.callback(lambda: self._connection and self._connection.close())
            self.wait_until_healthy()
            yield self

    def wait_until_healthy(self):
        for container in self.containers:
            container.wait_until_healthy()

    def connect(self, **options):
        environment = self.installation.environment
        return psycopg.connect(environment["DATABASE_URL"], password=environment["PGPASSWORD"], **options)

    def query(self, sql):
        """On one connection, since tests ask often."""
        if self._connection:
            with suppress(psycopg.OperationalError):  # the server was restarted
                return self._connection.execute(sql).fetchall()
        self._connection = self.connect(autocommit=True)
        return self._connection.execute(sql).fetchall()

    @contextmanager
    def workers_paused(self):
        """Messages that are sent meanwhile wait in Redis."""

        def tell_workers(how):
            for worker in self.workers:
                worker.process.send_signal(how)

        def paused_with_no_lock():
            tell_workers(signal.SIGSTOP)
            wait_until(lambda: all(worker.process.status() == psutil.STATUS_STOPPED for worker in self.workers))
            states = self.query("SELECT state FROM pg_stat_activity WHERE application_name = 'worker'")
            if busy := set(states) - {("idle",)}:
                tell_workers(signal.SIGCONT)
            return not busy

        try:
            wait_until(paused_with_no_lock)
            with self.redis.connect() as redis:
                wait_until(lambda: not redis.info("clients")["blocked_clients"], "the workers' polls to time out")
                yield redis
        finally:
            tell_workers(signal.SIGCONT)

    def kill_the_worker_of(self, kind):
        """Returns the job's id. The worker is started again, as its restart policy would have it."""
        running = f"SELECT id, lease FROM jobs_job WHERE kind = '{kind}' AND state = 'running'"
        ((job, lease),) = wait_until(lambda: self.query(running), f"the {kind} job to start")
        (worker,) = [worker for worker in self.workers if worker.holds(lease)]
        worker.kill()
        worker.start()
        return job

    def finished(self, job):
        """Waits for a job that has to succeed, and returns how many attempts it took."""
        over = f"SELECT state, attempts, error FROM jobs_job WHERE id = {job} AND finished_at IS NOT NULL"
        ((state, attempts, error),) = wait_until(lambda: self.query(over), f"job {job} to end")
        assert state == "done", error
        return attempts

    def run_again(self, job):
        """As if its worker had died between doing the work and saying so."""
        self.query(f"UPDATE jobs_job SET state = 'queued', finished_at = NULL WHERE id = {job} RETURNING id")
        self.finished(job)
