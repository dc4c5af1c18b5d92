"""Runs `ringtrace` as users do: real processes, in a home of the test's own.

installation = Installation(tmp_path / "home")
installation.run("ingest", transactions, "--mapping", mapping)
password = installation.create_user("ana", "analyst")
with installation.serve() as server:
    server.url
"""

import atexit
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

COMMAND = [sys.executable, "-P", "-m", "ringtrace"]
PATIENCE = 300  # seconds; only a hung test waits this long
# Below those that the system gives to outgoing connections, one of which could take the port of a server that restarts.
PORTS = range(21000, 32000)
_claims = ExitStack()
atexit.register(_claims.close)
# The servers under test are on this machine, whatever proxy the environment names.
http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    """A port that stays free, also while its server is down. No other call gets it, in this process or another."""
    for port in PORTS:
        with ExitStack() as stack, suppress(OSError):
            claim = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            claim.bind(("127.0.0.1", port))  # UDP, so that the claim leaves the TCP port to the server
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
            _claims.push(stack.pop_all())
            return port
    raise OSError(f"No port is free in {PORTS}.")


def wait_until(condition, what="the condition", pause=0.05):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(pause)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Running:
    """A command in the background. `output` is its standard output and error so far."""

    def __init__(self, process, log):
        self.process, self.log = process, log
        self.url = None

    @property
    def output(self):
        return self.log.read_text()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def wait_for(self, condition, what):
        def reached():
            ended = self.process.poll() is not None
            result = condition()
            assert result or not ended, f"It ended before {what}:\n{self.output}"
            return result

        return wait_until(reached, what)

    def wait_for_output(self, text):
        self.wait_for(lambda: text in self.output, f"printing {text!r}")

    def answers(self):
        try:
            with http.open(f"{self.url}/healthz", timeout=PATIENCE):
                return True
        except (urllib.error.URLError, ConnectionError):
            return False

    def stop(self, how=signal.SIGTERM):
        """Signal it, wait for it to end, and return its exit status."""
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)


class Installation:
    def __init__(self, home, **environment):
        self.home = Path(home)
        inherited = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        self.environment = inherited | {"RINGTRACE_HOME": str(home)} | {k: str(v) for k, v in environment.items()}

    def run(self, *arguments, check=True, input=""):
        """Run a command to its end. The result has `stdout`, `stderr` and `returncode`."""
        command = [*COMMAND, *map(str, arguments)]
        result = subprocess.run(
            command, env=self.environment, input=input, capture_output=True, text=True, timeout=PATIENCE
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def python(self, code):
        """Run code in the installation, and return what it printed."""
        return self.run("shell", "--no-imports", "-c", code).stdout

    def create_user(self, name, *roles):
        """Add a user and return the password."""
        return self.run("createuser", name, "--role", *roles).stdout.strip()

    def query(self, sql):
        """Rows from the installation's database, for looking from outside."""
        url = self.environment.get("DATABASE_URL")
        if url:
            database = psycopg.connect(url, password=self.environment.get("PGPASSWORD"))
        else:
            database = sqlite3.connect(self.home / "ringtrace.sqlite3", timeout=60)
        with closing(database):
            return database.execute(sql).fetchall()

    def count(self, table):
        return self.query(f"SELECT count(*) FROM {table}")[0][0]

    @contextmanager
    def start(self, *arguments):
        """Run a command in the background, and stop it at the end of the block."""
        with tempfile.NamedTemporaryFile() as log:
            command = [*COMMAND, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            running = Running(process, Path(log.name))
            try:
                yield running
            finally:
                running.stop()
                print(running.output)  # shown by pytest when the test fails

    @contextmanager
    def serve(self, *arguments, command="serve"):
        """Run `ringtrace serve` (or `demo`) on a free port, from when it prints its address."""
        port = free_port()
        with self.start(command, "--port", port, *arguments) as server:
            server.url = f"http://127.0.0.1:{port}"
            server.wait_for_output(f":{port}/")
            yield server


def log_in(url, name, password):
    """The page that follows a login, or None if it is refused."""
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    address = f"{url}/accounts/login/"
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.open(address).read().decode())[1]
    form = urllib.parse.urlencode({"login": name, "password": password, "csrfmiddlewaretoken": token})
    with browser.open(address, form.encode()) as page:
        return None if page.url == address else page.read().decode()
