from argparse import ArgumentParser
from typing import Any

from accounts.management.base import InstallationCommand
from graphml.errors import InputError
from graphml.humanize import count
from graphml.models.catalogue import DEFAULT_MODEL, MODEL_NAMES
from jobs.runner import run_here
from scoring.models import Comparison, TrainedModel
from scoring.registry.training import train_here
from scoring.serving.batch import score_pending
from scoring.sources.names import source_named


class Command(InstallationCommand):
    help = "Train a model on the stored transactions, but for their last seven days, with the labels known now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--promote", action="store_true", help="make it live, and score the last seven days")
        parser.add_argument("--reason", default="", help="why to promote it even if it is worse than the live one")
        parser.add_argument("--model", choices=MODEL_NAMES, default=DEFAULT_MODEL, help="default: %(default)s")
        parser.add_argument("--source", metavar="NAME", help="the source whose rows it scores; by default the first")

    def handle(self, *, promote: bool, model: str, reason: str, **options: Any) -> None:
        trained = train_here(self.progress, promote, model, reason, source_named(options["source"]))
        self.say(describe(trained))
        if trained.job and trained.job.result and (refusal := trained.job.result.get("not_promoted")):
            remedy = f'The model is kept. To make it live: ringtrace promote {trained.pk} --reason "..."'
            raise InputError(f"{refusal}\n{remedy}")
        if promote:
            run_here("score", score_pending, self.progress)
            self.say(f"It is live, and has scored {count(trained.scores.count(), trained.source.noun)}.")
            self.say("`ringtrace serve` gathers the suspicious ones into rings and alerts.")
        else:
            self.say(f"It is not live. Promote it on the Models page, or run: ringtrace promote {trained.pk}")


def describe(trained: TrainedModel) -> str:
    metrics = trained.metrics
    rows, frauds = count(metrics["fitted_rows"], trained.source.noun), count(metrics["fitted_frauds"], "fraud")
    lines = [f"Trained {trained} on {rows} with {frauds}."]
    if (validation := metrics.get("validation")) and validation.get("ap") is not None:
        lines.append(f"Average precision on {count(validation['rows'], 'validation row')}: {validation['ap']:.3f}.")
    if comparison := Comparison.objects.filter(challenger=trained).order_by("at").last():
        lines.append(comparison.result["summary"])
    return "\n".join([*lines, *metrics.get("notes", [])])
