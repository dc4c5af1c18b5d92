from argparse import ArgumentParser
from typing import Any

from accounts.management.base import InstallationCommand
from graphml.errors import InputError
from jobs.runner import run_here
from scoring.models import TrainedModel
from scoring.registry import promotion, trained_models
from scoring.serving.batch import score_pending
from scoring.sources.names import source_named


class Command(InstallationCommand):
    help = "Make a trained model the live one, and score the last seven days with it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("model", nargs="?", type=int, help="its number, as `train` and the Models page show it")
        which.add_argument("--back", action="store_true", help="roll back to the model that the live one replaced")
        parser.add_argument("--source", metavar="NAME", help="with --back, whose live model; by default the first's")
        parser.add_argument("--reason", default="", help="needed for a model that is worse than the live one")

    def handle(self, *, model: int | None, reason: str, **options: Any) -> None:
        source = source_named(options["source"])
        if model is None:
            if (live := trained_models.live_model(source)) is None:
                raise InputError("No model is live.")
            trained = promotion.roll_back(None, live, reason)
        elif found := TrainedModel.objects.filter(pk=model).first():
            trained = found
            if source and source.pk != trained.source_id:
                raise InputError(f"Model {model} scores {trained.source}, and not {source}.")
            promotion.promote(None, trained, reason)
        else:
            raise InputError(f"There is no model {model}.")
        run_here("score", score_pending, self.progress)
        self.say(f"Model {trained.pk} ({trained.name}) is live.")
