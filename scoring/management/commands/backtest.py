from argparse import ArgumentParser, ArgumentTypeError
from datetime import date
from pathlib import Path
from typing import Any

from accounts.management.base import PlainCommand
from graphml.models.names import DEFAULT_MODEL, MODEL_NAMES


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2025-03-31") from None


class Command(PlainCommand):
    help = "Train on a file's past, score what followed, and report how well that went. Stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--mapping", type=Path, required=True, metavar="M")
        parser.add_argument("--test-from", type=_date, required=True, metavar="DATE", help="the first day to score")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the results go")
        parser.add_argument("--train-from", type=_date, metavar="DATE", help="older rows are history only")
        parser.add_argument("--test-until", type=_date, metavar="DATE", help="the first day not to score")
        parser.add_argument("--model", choices=MODEL_NAMES, default=DEFAULT_MODEL)

    def handle(self, *args: Any, **options: Any) -> None:
        from graphml.data.mapping import load_mapping

        mapping = load_mapping(options["mapping"])

        from graphml.evaluation.backtest import Split, run_backtest
        from graphml.evaluation.dataset import read_dataset
        from graphml.evaluation.outputs import write_outputs

        split = Split(options["test_from"], options["train_from"], options["test_until"])
        self.progress("Reading", 0.0)
        dataset = read_dataset(options["file"], mapping)
        options["out"].mkdir(parents=True, exist_ok=True)
        write_outputs(run_backtest(dataset, mapping, split, options["model"], self.progress), options["out"])
        self.say(f"Wrote scores.csv, rings.csv, report.json and report.html to {options['out']}.")
