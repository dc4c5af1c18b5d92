import pytest
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from tests.desk import desk  # noqa: F401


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


@pytest.mark.slow
def test_the_schema_is_valid_and_describes_every_route_without_guessing(api, desk):  # noqa: F811
    GENERATOR_STATS.reset()
    document = SchemaGenerator().get_schema(public=True)
    assert not [*GENERATOR_STATS._error_cache, *GENERATOR_STATS._warn_cache]
    validate_schema(document)
    assert api(desk.ana).get("schema?format=json").json()["paths"].keys() == document["paths"].keys()
    assert api(desk.ana).get("schema").content.startswith(b"openapi:")
