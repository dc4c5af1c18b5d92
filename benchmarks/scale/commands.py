"""The command line, and the jobs that follow an import."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.scale.recorder import Recorder
from benchmarks.scale.scenarios import BATCH, Scenario
from tests.installation import Installation


def own_process(environment: dict[str, str] | None = None) -> ProcessPoolExecutor:
    """With an environment, Django is set up in it."""
    return ProcessPoolExecutor(1, get_context("spawn"), _enter if environment else None, (environment,))


def _enter(environment: dict[str, str]) -> None:
    import django

    os.environ.clear()
    os.environ.update(environment, DJANGO_SETTINGS_MODULE="ringtrace.settings")
    django.setup()


def run_jobs(*kinds: str) -> None:
    """With none named, all that the schedule starts every minute."""
    from celery_app.job_kinds import ROUTINE, work_for
    from graphml.progress import silent
    from jobs.runner import run_here

    for kind in kinds or ROUTINE:
        run_here(kind, work_for(kind), silent)


def _set_threshold(threshold: float) -> None:
    from investigations.queues.actions import set_threshold

    set_threshold(None, threshold)


def command(record: Recorder, installation: Installation, step: str, *arguments: object) -> None:
    with installation.start(*arguments) as running, record.once("command", step, running.process.pid):
        if running.process.wait():
            raise SystemExit(f"`ringtrace {arguments[0]}` failed:\n{running.output}")


def measure_commands(record: Recorder, installation: Installation, scenario: Scenario, files: Path) -> None:
    """Fills the installation. The jobs run one at a time in one process, which stays warm as a worker does."""

    def run(step: str, *arguments: object) -> None:
        command(record, installation, step, *arguments)

    stored, mapping = files / "stored" / "transactions.csv", files / "stored" / "mapping.toml"
    run("`--help`", "--help")
    if "DATABASE_URL" not in installation.environment:  # it uses no database
        run("`inspect`", "inspect", stored, "--mapping", mapping)
    run("`ingest`", "ingest", stored, "--mapping", mapping)
    run("`train`", "train")
    run("`promote`, which scores the last week", "promote", 1)

    with own_process(installation.environment) as worker:
        pid = worker.submit(os.getpid).result()

        def job(step: str, *kinds: str) -> None:
            with record.once("job", step, pid):
                worker.submit(run_jobs, *kinds).result()

        if scenario.threshold:
            worker.submit(_set_threshold, scenario.threshold).result()
        job("find the last week's rings", "rings")
        job("explain the budget's alerts", "explain")
        job("all others, the first time")

        run("`ingest` and score the next day", "ingest", files / "day" / "transactions.csv")
        job("its rings", "rings")
        job("its embeddings", "embed")
        job("all others, after that day")

        run(f"`ingest` and score {BATCH:,} rows", "ingest", files / "batch" / "transactions.csv")
        job("their rings", "rings")
        run(f"`labels`, {BATCH:,} of them", "labels", files / "labels.csv")
        worker.submit(run_jobs).result()
        job("all, with nothing new")
