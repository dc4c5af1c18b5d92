from argparse import ArgumentParser, ArgumentTypeError
from datetime import date
from pathlib import Path
from typing import Any

from accounts.management.base import PlainCommand
from graphml.models.catalogue import DEFAULT_MODEL, MODEL_NAMES
from graphml.progress import part_of

LARGEST_BUDGET = 10_000_000


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2025-03-31") from None


def _budget(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= LARGEST_BUDGET:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to {LARGEST_BUDGET:,}")
    return int(text)


class Command(PlainCommand):
    help = "Train on a file's past, score what followed, and report how well that went. Stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--mapping", type=Path, required=True, metavar="M")
        parser.add_argument("--test-from", type=_date, required=True, metavar="DATE", help="the first day to score")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the results go")
        parser.add_argument(
            "--also",
            type=Path,
            nargs=2,
            action="append",
            default=[],
            metavar=("FILE", "MAPPING"),
            help="a further source, such as sign-ins, that is history and is not scored; repeatable",
        )
        parser.add_argument("--train-from", type=_date, metavar="DATE", help="older rows are history only")
        parser.add_argument("--test-until", type=_date, metavar="DATE", help="the first day not to score")
        parser.add_argument("--model", choices=MODEL_NAMES, default=DEFAULT_MODEL)
        parser.add_argument("--budget", type=_budget, metavar="N", help="reviews a day; 1%% of transactions by default")
        parser.add_argument("--rings", type=Path, metavar="FILE", help="the true rings (id, ring) to judge by")

    def handle(self, *args: Any, **options: Any) -> None:
        from graphml.data.mapping import load_mapping

        mapping = load_mapping(options["mapping"])
        also = [(Path(file), load_mapping(its_mapping)) for file, its_mapping in options["also"]]

        from graphml.data.side_tables import side_files
        from graphml.evaluation.backtest import Split, run_backtest, scored_first
        from graphml.evaluation.dataset import read_dataset
        from graphml.evaluation.ground_truth import read_true_rings
        from graphml.evaluation.html_report import terminal_summary
        from graphml.evaluation.outputs import check_folder, write_outputs
        from graphml.evaluation.report import build_report

        split = Split(options["test_from"], options["train_from"], options["test_until"])
        named = [options[name] for name in ("file", "mapping", "rings") if options[name]]
        named += [Path(path) for pair in options["also"] for path in pair]
        named += [path for pair in [(options["file"], mapping), *also] for path in side_files(*pair).values()]
        check_folder(options["out"], named)
        mapping, also = scored_first(mapping, also)
        dataset = read_dataset(options["file"], mapping, part_of(self.progress, 0, 0.05), also)
        true_rings = read_true_rings(options["rings"], mapping, dataset) if options["rings"] else None
        backtest = run_backtest(dataset, mapping, split, options["model"], part_of(self.progress, 0.05, 0.95))
        self.progress("Writing the report", 0.95)
        report = build_report(backtest, options["budget"], true_rings)
        write_outputs(backtest, report, options["out"])
        self.say(terminal_summary(report))
        self.say(f"Wrote scores.csv, rings.csv, report.json and report.html to {options['out']}.")
