"""Clients that stall, and large bodies, on a real web server."""

import io
import socket
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import requests

from ringtrace.connection_pool import CONNECTIONS
from ringtrace.middleware import ANONYMOUS_BODY_BYTES
from ringtrace.request_body import IncompleteBodyError, TimedBody
from tests.installation import Installation, Running, free_port, wait_until
from tests.scoring.files import MAPPING, row, write

TOKEN = "a" * 32
FORM = f"Cookie: csrftoken={TOKEN}\r\nContent-Type: application/x-www-form-urlencoded"
EACH_KIND = 60


def post(path, headers, length):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\nContent-Length: {length}\r\n\r\n"


@pytest.mark.slow
def test_payments_go_on_beside_hundreds_of_stalled_clients(tmp_path):
    installation = Installation(tmp_path / "home")
    (tmp_path / "mapping.toml").write_text(MAPPING)
    installation.run("ingest", write(tmp_path / "a.csv", [row("first")]), "--mapping", tmp_path / "mapping.toml")
    password = installation.create_user("boss", "admin")
    key = installation.run("apikey", "till", "--role", "service").stdout.strip()
    api = f"Authorization: Bearer {key}\r\nContent-Type: application/json"
    stalls = [
        "GET /healthz HTTP/1.1\r\nHo",
        post("/accounts/login/", FORM, 100) + "a",
        post("/accounts/login/", FORM, ANONYMOUS_BODY_BYTES) + "a",
        "GET /static/vendor/cytoscape.min.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 20,  # and never read
        post("/api/v1/transactions", api, 2**21) + "[",
    ]
    with installation.serve(command="web") as server, ExitStack() as stack, requests.Session() as session:
        session.trust_env = False
        for start in stalls * EACH_KIND:
            client = stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 60))
            client.sendall(start.encode())

        def send(path, **options):
            return session.request("POST" if options else "GET", server.url + path, timeout=60, **options)

        for number in range(30):
            answer = send("/api/v1/transactions", json=row(f"p{number}"), headers={"Authorization": f"Bearer {key}"})
            assert answer.json()["id"] == f"p{number}"
        assert send("/healthz").ok
        for process in server.descendants():
            assert sum(file.path.endswith("ringtrace.sqlite3-wal") for file in process.open_files()) <= CONNECTIONS + 1

        client.sendall(b" " * (2**21 - 2) + b"]")
        assert client.recv(12) == b"HTTP/1.1 200", "a stalled request can still end"

        send("/accounts/login/")
        login = {"login": "boss", "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
        send("/accounts/login/", data=login)
        large = write(tmp_path / "b.csv", [row(f"b{number}", note="n" * 1000) for number in range(4000)])
        form = {"csrfmiddlewaretoken": session.cookies["csrftoken"], "kind": "transactions"}
        uploaded = send("/data/upload/", data=form, files={"file": ("b.csv", large.read_bytes())})
        assert uploaded.history and "b.csv" in uploaded.text
        assert "audit_log.exported" not in send("/audit/export.csv").text
        assert "audit_log.exported" in send("/audit/export.csv").text


@pytest.mark.slow
def test_a_body_that_stalls_is_refused_and_its_connection_closed(tmp_path):
    installation, port = Installation(tmp_path / "home"), free_port()
    key = installation.run("apikey", "till", "--role", "service").stdout.strip()
    api = f"Authorization: Bearer {key}\r\nContent-Type: application/json"
    command = [sys.executable, "-m", "ringtrace.processes", "web", "127.0.0.1", str(port)]
    options = {
        "env": installation.environment | {"DJANGO_SETTINGS_MODULE": "ringtrace.settings"},
        "start_new_session": True,
        "stdin": subprocess.PIPE,  # it stops when this closes
    }
    with subprocess.Popen([*command, "tests.ringtrace.impatient_server:application"], **options) as process:
        server = Running(process, log=None)
        server.url = f"http://127.0.0.1:{port}"
        try:
            wait_until(lambda: process.poll() is not None or server.answers())
            for start in [
                post("/accounts/login/", FORM, 100),
                post("/accounts/login/", FORM, ANONYMOUS_BODY_BYTES),
                post("/api/v1/transactions", api, 2**21),
            ]:
                with socket.create_connection(("127.0.0.1", port), 20) as client:
                    client.sendall(f"{start}[".encode())
                    answer = client.makefile("rb").read()  # until the server closes
                assert answer.startswith(b"HTTP/1.1 408") and answer.endswith(b"Send it again."), answer
            assert server.answers()
        finally:
            server.stop()


def test_a_body_that_ends_early_is_not_taken_for_the_whole():
    assert TimedBody(io.BytesIO(b"reason=Not fraud"), 16).read(100) == b"reason=Not fraud"
    with pytest.raises(IncompleteBodyError):
        TimedBody(io.BytesIO(b"reason=Not"), 16).read(100)


class Unread:
    def read(self, size):
        raise AssertionError("The body was read.")

    readline = read


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("path", "status"),
    [("/accounts/login/", 413), ("/healthz", 413), ("/data/upload/", 302), ("/api/v1/cases/1/attachments", 401)],
)
def test_without_a_login_a_large_body_is_never_read(client, path, status):
    client.handler.enforce_csrf_checks = True
    client.cookies["csrftoken"] = TOKEN
    body = {"wsgi.input": Unread(), "CONTENT_LENGTH": "1000000000", "CONTENT_TYPE": "multipart/form-data; boundary=b"}
    assert client.generic("POST", path, **body).status_code == status
