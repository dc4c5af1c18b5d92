import subprocess
import sys

import pytest

from tests.installation import Installation

JOB_PROCESS = """
import os, signal, subprocess, sys
from celery_app.job_process import main
main("train")
os.kill(os.getpid(), signal.SIGINT)
child = subprocess.run([sys.executable, "-c", "import signal; signal.raise_signal(signal.SIGINT)"])
print(child.returncode, flush=True)
"""

pytestmark = pytest.mark.slow


def test_an_interrupt_passes_over_a_jobs_process_but_ends_those_that_it_starts(tmp_path):
    installation = Installation(tmp_path / "home", DJANGO_SETTINGS_MODULE="ringtrace.settings")
    installation.run("verifyaudit")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", JOB_PROCESS], env=installation.environment, **pipes) as process:
        assert process.stdout.read() == b"-2\n"
