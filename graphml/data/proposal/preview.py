"""The preview of a proposal: the file's summary under it, with open questions answered provisionally."""

from pathlib import Path

from graphml.data.mapping import Mapping, parse_mapping
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.questions import provisional_keys, question_in
from graphml.data.proposal.toml_writer import keys_toml
from graphml.data.summary import FileSummary, summarise
from graphml.errors import InputError
from graphml.progress import Progress, silent


def preview(proposal: Proposal, path: Path, progress: Progress = silent) -> tuple[Mapping, FileSummary] | None:
    """None while a question has no likely answer. What only the whole file brings up joins the proposal's questions."""
    while True:
        try:
            keys = provisional_keys(proposal.keys, proposal.questions)
            mapping = parse_mapping(keys_toml(keys), "The proposed mapping")
            summary = summarise(path, mapping, progress)
        except InputError as error:
            question = question_in(str(error))
            if question and question.choices and question.key not in proposal.keys:
                proposal.ask(question)
                continue
            if all(each.provisional for each in proposal.questions):
                raise InputError(f"The proposed mapping needs a correction. {error}") from None
            return None
        return (mapping, summary) if all(each.provisional for each in proposal.questions) else None
