import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.needs import REPOSITORY

PACKAGES = {path.parent.name for path in REPOSITORY.glob("*/__init__.py")} - {"tests", "benchmarks"}
VENDOR = "frontend/static/vendor"


def build(target, source, out, **environment):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", out]
    return subprocess.run(command, cwd=source, env=os.environ | environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def unpacked_sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    result = build("sdist", REPOSITORY, folder)
    assert result.returncode == 0, result.stderr
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extractall(folder, filter="data")
    return next(path for path in folder.iterdir() if path.is_dir())


@pytest.fixture(scope="module")
def wheel_files(unpacked_sdist, tmp_path_factory):
    """Of a wheel built from the sdist, with no npm on PATH."""
    folder = tmp_path_factory.mktemp("wheel")
    result = build("wheel", unpacked_sdist, folder, PATH="")
    assert result.returncode == 0, result.stderr
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        return set(archive.namelist())


@pytest.mark.parametrize("pattern", ["**/*.py", "**/migrations/0*.py", "**/templates/**/*.*", "**/static/**/*.*"])
def test_the_wheel_holds_every_file_the_product_reads(wheel_files, pattern):
    paths = [path for package in PACKAGES for path in (REPOSITORY / package).glob(pattern)]
    wanted = {path.relative_to(REPOSITORY).as_posix() for path in paths if not path.name.startswith(".")}
    assert wanted
    assert wanted - wheel_files == set()


def test_the_wheel_holds_the_browser_libraries_with_their_licences(wheel_files):
    wanted = ["cytoscape.min.js", "cytoscape-fcose.js", "cose-base.js", "layout-base.js", "htmx.min.js"]
    lock = (REPOSITORY / "package-lock.json").read_text()
    shipped = [name for name, package in json.loads(lock)["packages"].items() if name and not package.get("dev")]
    wanted += [f"{Path(name).name}.LICENSE.txt" for name in shipped]
    assert {f"{VENDOR}/{name}" for name in wanted} - wheel_files == set()


def test_the_wheel_holds_nothing_but_the_product(wheel_files):
    assert {name.split("/")[0] for name in wheel_files if ".dist-info/" not in name} == PACKAGES


def test_a_changed_lock_file_needs_npm_and_says_so(unpacked_sdist, tmp_path):
    source = shutil.copytree(unpacked_sdist, tmp_path / "source")
    with (source / "package-lock.json").open("a") as lock:
        lock.write("\n")
    result = build("wheel", source, tmp_path, PATH="")
    assert result.returncode != 0
    assert "needs npm" in result.stderr
    assert "Traceback" not in result.stderr
