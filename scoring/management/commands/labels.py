from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import InstallationCommand
from scoring.imports.labels import import_labels
from scoring.management.reporting import counted_facts, with_problems


class Command(InstallationCommand):
    help = "Store labels and outcomes that arrive after their transactions, and report the ids that match none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        columns = "columns id,fraud[,known_at], or type,value in place of id for an entity"
        parser.add_argument("file", type=Path, metavar="FILE", help=columns)

    def handle(self, *, file: Path, **options: Any) -> None:
        imported = import_labels(None, file, self.progress)
        summary = (
            f"{file.name}: stored {counted_facts(imported.stored)}; "
            f"{imported.repeated:,} already known, {imported.unmatched:,} unmatched, {imported.rejected:,} rejected."
        )
        self.say(with_problems(summary, imported.examples, imported.problems_file))
