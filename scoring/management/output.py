"""The wording that the import commands share."""

from django.core.files.storage import default_storage

from graphml.humanize import count
from scoring.imports.transactions import TransactionsImported


def counted_facts(count: int) -> str:
    return f"{count:,} {'label or outcome' if count == 1 else 'labels and outcomes'}"


def with_problems(summary: str, examples: list[str], problems_file: str) -> str:
    """An import's summary, followed by the first rows that it left out and where to find them all."""
    lines = [f"  {example}" for example in examples]
    if problems_file:
        lines.append(f"  Every row that was left out is listed in {_place(problems_file)}")
    return "\n".join([summary, *lines])


def _place(name: str) -> str:
    try:
        return default_storage.path(name)
    except NotImplementedError:  # as in a bucket
        return f"the file storage, as {name}. The import's page, under Data, links to it."


def import_summary(imported: TransactionsImported) -> str:
    counts, source = imported.counts, imported.source
    noun, place = source.noun, "" if source.is_first else f" in {source}"
    summary = (
        f"{imported.path.name}: stored {count(counts.stored, noun)} and "
        f"{counted_facts(counts.facts)}{place}; {counts.repeated:,} already stored, "
        f"{imported.rejected:,} rejected, {count(counts.conflicts, 'conflict')}."
    )
    if counts.amended:
        summary += f"\n  Amended {count(counts.amended, f'stored {noun}')}."
    if counts.corrected:
        summary += f"\n  Corrected {count(counts.corrected, f'stored {noun}')}."
    if counts.withheld:
        summary += f"\n  Left out {count(counts.withheld, noun)} that an admin took back."
    if counts.unmatched:
        summary += f"\n  Left out the later steps of {count(counts.unmatched, f'unknown {noun}')}."
    if counts.correctable:
        summary += "\n  If the file's times and parties are the right ones, run it again with --accept-corrections."
    if counts.filled:
        summary += f"\n  Filled in new columns on {count(counts.filled, f'stored {noun}')}."
    if imported.undated:
        summary += (
            f"\n  Left out for lack of a time: {counted_facts(imported.undated)}."
            " `ringtrace labels FILE` stores such facts as known now."
        )
    return with_problems(summary, imported.examples, imported.problems_file)
