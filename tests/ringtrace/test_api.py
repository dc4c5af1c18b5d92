import os

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, Phase, given, settings

from accounts.keys import create_key
from investigations.cases import open_case
from tests.desk import desk  # noqa: F401

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))


def test_only_a_valid_key_opens_anything(api, desk):  # noqa: F811
    stranger = api()
    for header in ({}, {"HTTP_AUTHORIZATION": "Bearer wrong"}, {"HTTP_AUTHORIZATION": "Basic é"}):
        for path in ("schema", "no/such/route", "/api/"):
            response = stranger.get(path, **header)
            assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
            assert "key" in response.content.decode()


def test_failures_are_json_that_names_the_cause(api, desk):  # noqa: F811
    admin = api(desk.admin)
    failures = [
        (admin.get("models/"), 404, "no trailing slash"),
        (admin.get("models/7"), 404, "No TrainedModel"),
        (admin.get("models?page=9"), 404, "no such page"),
        (admin.delete("models"), 405, "DELETE"),
        (api(desk.ana).get("models"), 403, "Your role may not"),
        (admin.post("models/training", {"name": "forest"}), 400, 'name: "forest" is not a valid choice'),
        (admin.post("models/training", []), 400, "Expected a dictionary"),
        (admin.post("models/training"), 400, "No transactions are stored"),
        (admin.generic("POST", "lists", b'{"\\ud800": 1}', "application/json"), 400, "no such field"),
        (admin.generic("POST", "lists", b"[" * 100_000, "application/json"), 400, "nested"),
        (admin.generic("POST", "lists", b"{", "application/json"), 400, "JSON parse error"),
        (admin.generic("POST", "lists", b" " * 2**21, "application/json"), 413, "the limit is 1,048,576"),
    ]
    for response, status, cause in failures:
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.content


def test_the_schema_is_valid_and_describes_every_route_without_guessing(api, desk):  # noqa: F811
    GENERATOR_STATS.reset()
    document = SchemaGenerator().get_schema(public=True)
    assert not [*GENERATOR_STATS._error_cache, *GENERATOR_STATS._warn_cache]
    validate_schema(document)
    assert api(desk.ana).get("schema?format=json").json()["paths"].keys() == document["paths"].keys()
    assert api(desk.ana).get("schema").content.startswith(b"openapi:")


@pytest.fixture
def one_connection():
    """As with Django's test client, requests must not close the connection that holds the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_no_request_that_the_schema_suggests_is_a_server_error(desk, one_connection):  # noqa: F811
    """In this process, where no job runs. Set FUZZ_EXAMPLES for a longer search."""
    members = desk.ring("farm")
    desk.ring("other")
    desk.run()
    user = desk.user("everything", "approver", "admin")
    open_case(user, desk.alert_of(members[0]))
    headers = {"Authorization": f"Bearer {create_key(None, user.username, user.roles)[1]}", "Host": "localhost"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema?format=json", get_wsgi_application(), headers=headers)
    failures = {}

    for operation in (result.ok() for result in schema.get_all_operations()):

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy())
        def send(case):
            stored = {name: 1 for name, value in case.path_parameters.items() if isinstance(value, int)}
            for parameters in [case.path_parameters, *[case.path_parameters | stored] * bool(stored)]:
                case.path_parameters = parameters
                with transaction.atomic():
                    if (response := case.call(headers=headers)).status_code >= 500:
                        failures[case.operation.label] = (case.path_parameters, case.query, case.body)
                    assert response.status_code != 401
                    transaction.set_rollback(True)

        send()
    assert not failures
