import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import PlainCommand
from graphml.data.canonical_names import masked
from graphml.data.mapping import Mapping, load_mapping
from graphml.data.mapping_parts import check_encoding
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.preview import preview
from graphml.data.proposal.propose import propose_mapping
from graphml.data.proposal.toml_writer import proposal_toml, question_lines, toml_comments
from graphml.data.summary import FileSummary, summarise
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
        read = None
        try:
            read = preview(proposal, path, self.progress)
        finally:
            self.say(_proposal_json(proposal, read) if as_json else _proposal_text(proposal, read))
        lines = [line for question in proposal.questions for line in question_lines(question)]
        asked = "\n".join([f"{path} leaves choices open. Answer them in the mapping before you import it.", *lines])
        if read is None:
            raise InputError(asked)
        if proposal.questions:
            self.stderr.write(asked)


def _proposal_json(proposal: Proposal, read: tuple[Mapping, FileSummary] | None) -> str:
    columns = [
        {"name": masked(column.name), "use": column.use, "left_out": column.why_not, "samples": column.samples}
        for column in proposal.columns
    ]
    questions = [
        {"key": each.key, "text": each.text, "choices": [{"label": c.label, "keys": c.keys} for c in each.choices]}
        for each in proposal.questions
    ]
    output = {"mapping": proposal_toml(proposal), "provider": proposal.provider, "questions": questions}
    totals = summary_json(read[1], read[0]) if read else {}
    return json.dumps(output | {"columns": columns} | totals, indent=2)


def _proposal_text(proposal: Proposal, read: tuple[Mapping, FileSummary] | None) -> str:
    text = "# A proposed mapping. Save it, check it, and pass it with --mapping.\n" + proposal_toml(proposal)
    if read is None:
        return text
    mapping, summary = read
    heading = "With the likeliest answers:" if proposal.questions else "With this mapping:"
    lines = "\n".join([heading, *summary_lines(summary, mapping)]).splitlines()
    return text + "\n" + toml_comments(lines)
