import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import PlainCommand
from graphml.data.mapping import Mapping, load_mapping, parse_mapping
from graphml.data.mapping_parts import check_encoding
from graphml.data.proposal.propose import propose_mapping
from graphml.data.proposal.toml import proposal_toml
from graphml.data.spelling import masked
from graphml.data.summary import summarise
from graphml.data.summary_output import summary_json, summary_lines
from graphml.errors import InputError


class Command(PlainCommand):
    help = "Show how a file of transactions reads, or propose a mapping for it. Stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="CSV, JSON Lines, Parquet or xlsx")
        given = parser.add_mutually_exclusive_group()
        given.add_argument("--mapping", type=Path, help="a mapping file; without one, a mapping is proposed")
        given.add_argument("--encoding", type=check_encoding, default="utf-8", help="when proposing (default: utf-8)")
        parser.add_argument("--side", type=Path, action="append", default=[], help="a side table, when proposing")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["mapping"]:
            self._show(options["file"], load_mapping(options["mapping"]), options["json"])
        else:
            self._propose(options["file"], options["encoding"], options["side"], options["json"])

    def _show(self, path: Path, mapping: Mapping, as_json: bool) -> None:
        summary = summarise(path, mapping, self.progress)
        if as_json:
            self.say(json.dumps(summary_json(summary, mapping), indent=2))
        else:
            self.say("\n".join(summary_lines(summary, mapping)))

    def _propose(self, path: Path, encoding: str, sides: list[Path], as_json: bool) -> None:
        """The plain output is a mapping file as it stands: all else is a comment."""
        proposal = propose_mapping(path, encoding, sides)
        toml = proposal_toml(proposal)
        columns = [
            {"name": masked(column.name), "use": column.use, "left_out": column.why_not, "samples": column.samples}
            for column in proposal.columns
        ]
        output = {"mapping": toml, "columns": columns}
        if not as_json:
            self.say("# A proposed mapping. Save it, check it, and pass it with --mapping.\n" + toml)
        try:
            mapping = parse_mapping(toml, "The proposed mapping")
            summary = summarise(path, mapping, self.progress)
            output |= summary_json(summary, mapping)
        except InputError as error:
            raise InputError(f"The proposed mapping needs a correction. {error}") from None
        finally:
            if as_json:
                self.say(json.dumps(output, indent=2))
        if not as_json:
            lines = "\n".join(["With this mapping:", *summary_lines(summary, mapping)]).splitlines()
            self.say("".join(f"\n# {line}".rstrip() for line in lines))
