import os
import shutil
import subprocess
import sys

import pytest

from tests.needs import REPOSITORY

SKIPPING_TESTS = {
    "test_call.py": "import pytest\ndef test_it(): pytest.skip('needs a unicorn')",
    "test_mark.py": "import pytest\n@pytest.mark.skip('needs a unicorn')\ndef test_it(): pass",
    "test_module.py": "import pytest\npytest.skip('needs a unicorn', allow_module_level=True)",
}


@pytest.mark.parametrize(("ci", "summary"), [("", "3 skipped"), ("true", "1 failed, 2 errors")])
def test_a_skip_fails_only_under_ci(tmp_path, ci, summary):
    shutil.copy(REPOSITORY / "tests/conftest.py", tmp_path)
    for name, text in SKIPPING_TESTS.items():
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "pytest", "-ra", "--continue-on-collection-errors"]
    environment = os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert summary in result.stdout
    assert "needs a unicorn" in result.stdout
    assert bool(result.returncode) == bool(ci)
