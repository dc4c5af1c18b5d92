"""Metrics and logs of a real server with two web processes."""

import json
import urllib.error
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.installation import Installation, http, wait_until


@pytest.mark.slow
def test_metrics_add_up_over_web_processes_and_the_log_is_json(tmp_path):
    installation = Installation(tmp_path / "home", RINGTRACE_WEB_PROCESSES=2)
    key = installation.run("apikey", "prometheus", "--role", "service").stdout.strip()
    with installation.serve() as server:

        def get(path, **headers):
            request = urllib.request.Request(server.url + path, headers={"Authorization": f"Bearer {key}"} | headers)
            return http.open(request).read().decode()

        def metric(name, **labels):
            samples = [s for family in text_string_to_metric_families(get("/api/v1/metrics")) for s in family.samples]
            return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

        def refused():
            """A wrong Host is logged, with the process that answered."""
            with pytest.raises(urllib.error.HTTPError, match="400"):
                get("/api/v1/transactions/maria-quill?q=maria-quill", Host="maria-quill.example.com")
            return [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]

        wait_until(lambda: len({entry["process"] for entry in refused() if "route" in entry}) == 2, "both processes")
        requests = [entry for entry in refused() if "route" in entry]
        assert {metric("ringtrace_http_request_seconds_count", status="400") for _ in range(6)} == {len(requests)}
        assert requests[0]["logger"] == "django.security.DisallowedHost"
        assert "maria" not in server.output + get("/api/v1/metrics")
        for kind in ("monitor", "notify"):
            wait_until(lambda kind=kind: metric("ringtrace_job_ended_timestamp_seconds", kind=kind, state="done"), kind)
        with pytest.raises(urllib.error.HTTPError, match="401"):
            get("/api/v1/metrics", Authorization="")
