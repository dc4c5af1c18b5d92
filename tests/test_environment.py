from django.db import connection

from jobs import broker


def test_shared_runs_on_postgresql_and_redis_and_otherwise_embedded(pytestconfig):
    expected = ("postgresql", False) if pytestconfig.getoption("shared") else ("sqlite", True)
    assert (connection.vendor, broker.is_embedded()) == expected
