"""How a notice says which source it is about. One about the first source names none."""

from scoring.models import Source


def about(source: Source, title: str) -> str:
    return title if source.is_first else f"{source}: {title}"


def page_of(source: Source, path: str) -> str:
    return path + source.query_string


def key_of(source: Source, key: str) -> str:
    return key if source.is_first else f"{key} of {source}"
