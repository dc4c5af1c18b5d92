from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import InstallationCommand
from graphml.data.profile_file import ProfileLayout, parse_profile_layout
from graphml.humanize import count
from scoring.imports.profiles import import_profiles
from scoring.management.output import with_problems


class Command(InstallationCommand):
    help = "Update customers' profiles from a file with a row for each. No model reads them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        columns = "a column that names the customer, and any others as fields"
        parser.add_argument("file", type=Path, metavar="FILE", help=columns)
        parser.add_argument("--entity", metavar="TYPE", help="the customers' type, if it isn't that of the payers")
        parser.add_argument("--key", metavar="COLUMN", help="the column that names the customer")
        parser.add_argument("--updated-at", metavar="COLUMN", help="the column that says when each row last changed")
        parser.add_argument("--as-of", metavar="TIME", help="when undated rows were exported: an ISO time, or `now`")
        parser.add_argument("--clear-blanks", action="store_true", help="a blank cell clears its field")
        parser.add_argument("--date-order", choices=["day-first", "month-first"], help="of dates such as 03/04/2025")
        parser.add_argument("--encoding", help="such as cp1252, if it is neither UTF-8 nor UTF-16")

    def handle(self, *, file: Path, **options: Any) -> None:
        layout = parse_profile_layout({name: options[name] for name in ProfileLayout.model_fields})
        record, reading = import_profiles(None, file, self.progress, layout)
        counts, fields = record.counts, ", ".join(field for field, _ in reading["fields"])
        dated = f", dated by {reading['dated_by'][0]!r}" if reading["dated_by"] else ""
        summary = (
            f"{file.name}: updated {count(counts['stored'], 'profile')}; "
            f"{counts['repeated']:,} unchanged, {counts['rejected']:,} rejected.\n"
            f"Each {reading['entity']} is named by {' and '.join(map(repr, reading['key']))}{dated}. Fields: {fields}."
        )
        if counts["unseen"]:
            summary += f"\nCustomers not seen before: {counts['unseen']:,}."
        if counts["outdated"]:
            overrule = " If the file is newer, add --as-of now." if counts["undated"] else ""
            summary += f"\nFields that keep a newer value: {counts['outdated']:,}.{overrule}"
        self.say(with_problems(summary, record.examples, record.problems_file))
