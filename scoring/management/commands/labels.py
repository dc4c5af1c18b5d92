from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import InstallationCommand
from graphml.data.label_layout import DISPUTE, LabelLayout, parse_layout
from scoring.imports.labels import import_labels
from scoring.management.output import with_problems
from scoring.sources.names import source_named


class Command(InstallationCommand):
    help = "Store labels and outcomes that arrive after their transactions, and report the ids that match none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        columns = "a provider's disputes, or columns id,fraud[,known_at], with type,value in place of id for an entity"
        parser.add_argument("file", type=Path, metavar="FILE", help=columns)
        parser.add_argument("--source", metavar="NAME", help="the source whose ids these are; by default the first")
        named = parser.add_argument_group("for a file whose columns have other names")
        named.add_argument("--target", metavar="COLUMN", help="the column of transactions' ids, or of entities")
        named.add_argument("--entity", metavar="TYPE", help="the target column holds entities of this type")
        label_source = named.add_mutually_exclusive_group()
        every = "the label of every row. A dispute is fraud unless its reason or its stage says otherwise"
        label_source.add_argument("--all", dest="every", choices=["fraud", "legitimate", "dispute"], help=every)
        label_source.add_argument("--value", metavar="COLUMN", help="the column of labels, or of the outcome")
        named.add_argument("--outcome", metavar="NAME", help="the value column holds this outcome of the mapping")
        named.add_argument("--known-at", metavar="COLUMN", help="the column that says when each became known")
        chosen = "read only the rows with one of these values in this column, such as a dispute's reason"
        named.add_argument("--only", nargs="+", default=[None], metavar=("COLUMN", "VALUE"), help=chosen)
        named.add_argument("--stage", metavar="COLUMN", help="pass over the rows that are an inquiry by this column")

    def handle(self, *, file: Path, only: list[str], **options: Any) -> None:
        options |= {"only": only[0], "only_values": only[1:]}
        layout = parse_layout({name: options.get(name) for name in LabelLayout.model_fields})
        imported = import_labels(None, file, self.progress, layout, source=source_named(options["source"]))
        layout = imported.layout
        summary = (
            f"{file.name}: stored {imported.kinds}; "
            f"{imported.repeated:,} already known, {imported.unmatched:,} unmatched, {imported.rejected:,} rejected."
        )
        if imported.passed_over:
            columns = " or ".join(repr(name) for name in (layout.only, layout.stage) if name)
            summary += f" Passed over for their {columns}: {imported.passed_over:,}."
        if layout.every == DISPUTE:
            dated = f", and dated by {layout.known_at!r}" if layout.known_at else ""
            summary += f" Read as disputes of the payments in {layout.target!r}{dated}."
        if imported.undated and layout.every == DISPUTE:
            summary += f" Without a date, and so known from now: {imported.undated:,}."
        if imported.unseen:
            summary += f" For entities not seen before: {imported.unseen:,}, which count from their first transaction."
        self.say(with_problems(summary, imported.examples, imported.problems_file))
