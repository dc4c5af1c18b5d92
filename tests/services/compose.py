"""Reads docker-compose.yml, for machines with no Docker."""

import re
import shlex

import yaml

from tests.needs import REPOSITORY


def read_compose(**variables):
    """With the variables filled in, and each command as a list. Raises KeyError if a required one is missing."""

    def fill(found):
        name, kind, text = found.groups()
        if kind == "?":
            return variables[name]
        return variables.get(name, text) if kind == "-" else text * (name in variables)

    def filled(value):
        if isinstance(value, dict):
            return {key: filled(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        return re.sub(r"\$\{(\w+):([?+-])(.*?)}", fill, value) if isinstance(value, str) else value

    compose = filled(yaml.safe_load((REPOSITORY / "docker-compose.yml").read_text()))
    for service in compose["services"].values():
        if isinstance(service["command"], str):
            service["command"] = shlex.split(service["command"])
    return compose
