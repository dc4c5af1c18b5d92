from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import InstallationCommand
from graphml.data.mapping import load_mapping
from scoring.imports.transactions import Imported, ingest
from scoring.management.reporting import counted, counted_facts, with_problems
from scoring.registry import live_model


class Command(InstallationCommand):
    help = "Store transactions, and score them once a model is live. Rows that are already stored add nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="CSV (also compressed) or Parquet")
        parser.add_argument("--mapping", type=Path, help="what the columns mean; the first import needs and keeps it")

    def handle(self, *, files: list[Path], mapping: Path | None, **options: Any) -> None:
        scored = ingest(None, files, load_mapping(mapping) if mapping else None, self.progress, self.report)
        if live := live_model():
            self.say(f"Scored {counted(scored, 'transaction')} with {live}.")
        else:
            self.say("No model is live yet. Next: ringtrace train --promote")

    def report(self, imported: Imported) -> None:
        counts = imported.counts
        summary = (
            f"{imported.path.name}: stored {counted(counts.stored, 'transaction')} and "
            f"{counted_facts(counts.facts)}; {counts.repeated:,} already stored, "
            f"{imported.rejected:,} rejected, {counted(counts.conflicts, 'conflict')}."
        )
        if imported.undated:
            summary += (
                f"\n  Left out for lack of a time: {counted_facts(imported.undated)}."
                " `ringtrace labels FILE` stores such facts as known now."
            )
        self.say(with_problems(summary, imported.examples, imported.problems_file))
