"""The wording that the import commands share."""

from django.core.files.storage import default_storage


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
