"""What docker-compose.yml and the Dockerfile promise. test_deployment.py runs their commands."""

import re

import pytest

from tests.needs import REPOSITORY
from tests.services.compose import read_compose

PASSWORDS = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "other"}


@pytest.mark.parametrize("given", PASSWORDS)
def test_no_password_has_a_default(given):
    with pytest.raises(KeyError, match="PASSWORD"):
        read_compose(**{given: "something"})


def test_only_the_web_port_is_published_and_only_to_this_machine():
    compose = read_compose(**PASSWORDS)
    services = compose["services"]
    assert {name: each["ports"] for name, each in services.items() if "ports" in each} == {
        "web": ["127.0.0.1:8000:8000"]
    }
    for name in ("postgres", "redis"):
        assert all(compose["networks"][network]["internal"] for network in services[name]["networks"])


def test_the_gpu_worker_is_optional_and_then_takes_all_training():
    def queues(**variables):
        services = read_compose(**PASSWORDS, **variables)["services"]
        return [" ".join(services[name]["command"]).partition("--queue ")[2] for name in ("worker", "gpu-worker")]

    assert read_compose(**PASSWORDS)["services"]["gpu-worker"]["profiles"] == ["gpu"]
    assert (queues(), queues(COMPOSE_PROFILES="gpu")) == (["", "gpu"], ["default", "gpu"])


def test_the_image_is_not_root_and_keeps_its_home_on_the_shared_volume():
    last_stage = (REPOSITORY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert int(re.findall(r"^USER (\d+)", last_stage, re.MULTILINE)[-1]) > 0
    home = re.search(r"RINGTRACE_HOME=(\S+)", last_stage)[1]
    services = read_compose(**PASSWORDS)["services"]
    for name in ("web", "worker", "beat", "gpu-worker"):
        assert f"home:{home}" in services[name]["volumes"] and "user" not in services[name]
