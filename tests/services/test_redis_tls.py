import subprocess

import pytest

from tests.installation import Installation, free_port
from tests.services.servers import redis_server

pytestmark = pytest.mark.slow

CONNECT = """

from django.conf import settings
from celery_app.app import app
from jobs.broker import prepare_broker
from scoring.features.embedding_cache import RedisCache

def as_a_worker():
    app.connection_for_read().ensure_connection(max_retries=0).default_channel.queue_declare("default")

for connect in (prepare_broker, as_a_worker, RedisCache("log", settings.REDIS_URL)._redis.ping):
    try:
        connect()
        print("connected")
    except Exception as error:
        print(error)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Redis with a self-signed certificate for localhost: its port, and that certificate."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    options = f"--port 0 --tls-port {port} --tls-auth-clients no --tls-cert-file {certificate} --tls-key-file {key}"
    with redis_server(f"rediss://localhost:{port}?ssl_ca_certs={certificate}", folder, *options.split(), "--save", ""):
        yield port, certificate


@pytest.mark.parametrize(
    ("url", "outcome"),
    [
        ("rediss://localhost:{}/0", "certificate verify failed"),
        ("rediss://127.0.0.1:{}/0?ssl_ca_certs={}", "mismatch"),
        ("rediss://localhost:{}/0?ssl_ca_certs={}", "connected"),
        ("rediss://127.0.0.1:{}/0?ssl_cert_reqs=CERT_NONE", "connected"),
    ],
)
def test_every_connection_checks_the_certificate_and_the_name(server, tmp_path, url, outcome):
    printed = Installation(tmp_path / "home", REDIS_URL=url.format(*server)).python(CONNECT)
    assert [outcome in line for line in printed.splitlines()] == [True] * 3, printed


def test_a_misspelt_choice_does_not_turn_the_check_off(tmp_path):
    installation = Installation(tmp_path / "home", REDIS_URL="rediss://localhost/0?ssl_cert_reqs=require")
    assert "must be required, optional or none" in installation.run("verifyaudit", check=False).stderr
