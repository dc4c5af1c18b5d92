from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import InstallationCommand
from graphml.data.mapping import load_mapping
from graphml.humanize import count
from scoring.imports.transactions import TransactionsImported, ingest
from scoring.imports.twin_source import twin_of
from scoring.management.output import import_summary
from scoring.registry.trained_models import has_earlier_mapping, live_model, live_models
from scoring.sources.names import source_option


class Command(InstallationCommand):
    help = "Store transactions, and score them once a model is live. Stored rows follow the file's changes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="CSV, JSON Lines, Parquet or xlsx")
        parser.add_argument("--mapping", type=Path, help="what the columns mean; the first import needs and keeps it")
        naming = "the source that the rows belong to, or a new one; by default the mapping's, or else the first"
        parser.add_argument("--source", metavar="NAME", help=naming)
        accepting = "go ahead with a mapping that adds or drops entities, features or outcomes"
        parser.add_argument("--accept-change", action="store_true", help=accepting)
        correcting = "let a row with another time, payer or payee replace the stored one that has its id"
        parser.add_argument("--accept-corrections", action="store_true", help=correcting)

    def handle(self, *, files: list[Path], mapping: Path | None, accept_change: bool, **options: Any) -> None:
        scored = ingest(
            None,
            files,
            load_mapping(mapping) if mapping else None,
            self.progress,
            self.report,
            accept_change,
            accept_corrections=options["accept_corrections"],
            source=options["source"],
        )
        if twin := twin_of(self.source):
            self.say(
                f"Note that {twin} has the same rows. A new name makes a new source, so they now count twice. "
                "If you didn't mean that, take this import back on the Data page."
            )
        option = source_option(self.source)
        if live := live_model(self.source):
            self.say(f"Scored {count(scored, self.source.noun)} with {live}.")
            if has_earlier_mapping(live):
                self.say(f"It was trained for an earlier mapping. Next: ringtrace train{option}")
        elif self.source.moves_money:
            whose = "" if self.source.is_first else f" for {self.source}"
            self.say(f"No model is live yet{whose}. Next: ringtrace train --promote{option}")
        for other in live_models():
            if other.created_at < self.source.created_at:
                command = f"ringtrace train{source_option(other.source_id)}"
                self.say(f"The live {other} goes on as it was. For one that reads {self.source} too, run: {command}")

    def report(self, imported: TransactionsImported) -> None:
        self.source = imported.source
        self.say(import_summary(imported))
