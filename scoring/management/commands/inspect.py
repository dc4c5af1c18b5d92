import json
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from accounts.management.base import PlainCommand, has_installation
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
from scoring.imports.shared_types import fit_to_stored_sources
from scoring.sources.names import checked_name, with_source


class Command(PlainCommand):
    help = "Show how a file of transactions reads, or propose a mapping for it. Stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="CSV, JSON Lines, Parquet or xlsx")
        given = parser.add_mutually_exclusive_group()
        given.add_argument("--mapping", type=Path, help="a mapping file; without one, a mapping is proposed")
        given.add_argument("--encoding", type=check_encoding, default="utf-8", help="when proposing (default: utf-8)")
        parser.add_argument("--side", type=Path, action="append", default=[], help="a side table, when proposing")
        parser.add_argument("--source", metavar="NAME", help="propose a further source, with the stored ones' types")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["mapping"]:
            self._show(
                options["file"], with_source(load_mapping(options["mapping"]), options["source"]), options["json"]
            )
        else:
            self._propose(options["file"], options["encoding"], options["side"], options["source"], options["json"])

    def _show(self, path: Path, mapping: Mapping, as_json: bool) -> None:
        summary = summarise(path, mapping, self.progress)
        if as_json:
            self.say(json.dumps(summary_json(summary, mapping), indent=2))
        else:
            self.say("\n".join(summary_lines(summary, mapping)))

    def _propose(self, path: Path, encoding: str, sides: list[Path], source: str | None, as_json: bool) -> None:
        """The plain output is a mapping file as it stands: all else is a comment."""
        proposal = propose_mapping(path, encoding, sides, partial(_as_source, source and checked_name(source)))
        read = None
        try:
            read = preview(proposal, path, self.progress)
        finally:
            self.say(_proposal_json(proposal, read) if as_json else _proposal_text(proposal, read, source))
        lines = [line for question in proposal.questions for line in question_lines(question)]
        asked = "\n".join([f"{path} leaves choices open. Answer them in the mapping before you import it.", *lines])
        if read is None:
            raise InputError(asked)
        if proposal.questions:
            self.stderr.write(asked)


def _as_source(name: str | None, proposal: Proposal) -> None:
    if name:
        proposal.keys["source"] = name
        if has_installation():
            fit_to_stored_sources(proposal)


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


def _proposal_text(proposal: Proposal, read: tuple[Mapping, FileSummary] | None, source: str | None) -> str:
    text = "# A proposed mapping. Save it, check it, and pass it with --mapping.\n"
    if not source:
        text += "# If another kind of export is stored already, propose again with --source NAME to share its types.\n"
    text += proposal_toml(proposal)
    if read is None:
        return text
    mapping, summary = read
    heading = "With the likeliest answers:" if proposal.questions else "With this mapping:"
    lines = "\n".join([heading, *summary_lines(summary, mapping)]).splitlines()
    return text + "\n" + toml_comments(lines)
