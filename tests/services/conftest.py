import uuid

import psycopg
import pytest

from tests.installation import free_port
from tests.services.servers import postgresql_server, redis_server


@pytest.fixture(scope="module")
def postgresql():
    with postgresql_server(port := free_port()):
        yield f"postgres://postgres@127.0.0.1:{port}"


@pytest.fixture
def database_url(postgresql):
    name = f"ringtrace_{uuid.uuid4().hex}"
    with psycopg.connect(postgresql, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgresql}/{name}"


@pytest.fixture
def redis_url(tmp_path):
    port = free_port()
    url = f"redis://127.0.0.1:{port}/0"
    with redis_server(url, tmp_path, "--port", str(port), "--save", ""):
        yield url
