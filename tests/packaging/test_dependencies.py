import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.needs import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
PACKAGES = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def by_name(lines):
    requirements = [Requirement(line) for line in lines if line and not line.startswith("#")]
    return {canonicalize_name(requirement.name): requirement for requirement in requirements}


DECLARED = by_name(PROJECT["project"]["dependencies"])


def imported_modules():
    for path in (path for package in PACKAGES for path in (REPOSITORY / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_every_library_the_source_imports_is_a_dependency():
    # One that only the development tools bring in would pass every other test and fail for users.
    libraries = {module.split(".")[0] for module in imported_modules()} - sys.stdlib_module_names - set(PACKAGES)
    distributions = packages_distributions()
    provided = {module for module, names in distributions.items() if DECLARED.keys() & map(canonicalize_name, names)}
    assert "django" in libraries
    assert (libraries & distributions.keys()) - provided == set()


def test_every_dependency_is_pinned_within_its_range():
    pins = by_name((REPOSITORY / "requirements.txt").read_text().splitlines())
    for name, declared in DECLARED.items():
        (pin,) = pins[name].specifier
        assert pin.operator == "=="
        assert pin.version in declared.specifier, name
