"""Schemathesis over the whole OpenAPI schema, in this process, where no job runs.

Set FUZZ_EXAMPLES for a longer search, which also sends boundary values and bodies that the schema forbids.
"""

import os
import re

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, connection, transaction
from hypothesis import HealthCheck, Phase, given, settings

from accounts.api_keys import create_key
from tests.access.test_access import NAMES, area, is_api, prepare, world  # noqa: F401
from tests.desk import desk  # noqa: F401

IS_LONG = "FUZZ_EXAMPLES" in os.environ
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))
AREAS = [name for name in NAMES if any(map(is_api, area(name).ROUTES))]

_schemas = []


@pytest.fixture
def one_connection():
    """As with Django's test client, requests must not close the connection that holds the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def operation_at(schema, method, path):
    """The operation that serves a path, and the values of its parameters there."""
    for template in sorted(schema, key=lambda template: template.count("{")):
        found = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template), path)
        if found and method in schema[template]:
            return schema[template][method], found.groupdict()
    return None, {}


def cases_of(operation):
    cases = []

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy())
    def draw(case):
        cases.append(case)

    draw()
    if IS_LONG:
        schema, modes = operation.schema, list(schemathesis.GenerationMode)
        found = schema.iter_coverage_cases(
            operation, generation_modes=modes, generation_config=schema.config.generation
        )
        cases += [case for case in found if case.method == operation.method.upper()]
    return cases


def answer(case, headers):
    with transaction.atomic():
        response = case.call(headers=headers)
        if response.status_code < 300 and case.method != "GET":
            connection.check_constraints()  # as a commit would
        transaction.set_rollback(True)
    return response


@pytest.mark.parametrize("name", AREAS)
@pytest.mark.slow
def test_no_request_that_the_schema_suggests_is_a_server_error(world, one_connection, name):  # noqa: F811
    """The access tables list every route. Each request goes as drawn, then to the thing that they name."""
    prepare(world, name)
    user = world.desk.user("everything", "approver", "admin")
    headers = {"Authorization": f"Bearer {create_key(None, user.username, user.roles)[1]}", "Host": "localhost"}
    if not _schemas:
        address = "/api/v1/schema?format=json"
        _schemas.append(schemathesis.openapi.from_wsgi(address, get_wsgi_application(), headers=headers))
    failures, tried = {}, set()
    for route in filter(is_api, area(name).ROUTES):
        path = route.path.format(**vars(world)).partition("?")[0]
        operation, stored = operation_at(_schemas[0], route.method, path)
        assert operation or path == "/api/v1/schema", f"The schema lacks {route.method} {path}"
        if not operation or operation.label in tried:
            continue
        tried.add(operation.label)
        valid = route.data(world) if callable(route.data) else route.data
        for case in cases_of(operation):
            for aimed in range(1 + bool(stored)):
                if aimed:
                    case.path_parameters = stored
                    if isinstance(case.body, dict) and "revision" in valid:  # or it is refused as stale
                        case.body = case.body | {"revision": valid["revision"]}
                if answer(case, headers).status_code >= 500:
                    failures[operation.label] = (case.path_parameters, case.query, case.body)
    assert not failures
    assert _schemas[0]["/api/v1/models"]["GET"].Case().call(headers=headers).status_code == 200, "the key is refused"
