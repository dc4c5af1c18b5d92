"""Finding a source by its name, and which source a mapping is for."""

from pydantic import TypeAdapter, ValidationError

from graphml.data.canonical_names import quoted
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import SourceName
from graphml.errors import InputError
from scoring.models import FIRST_SOURCE, Source, SourceRef, source_pk

NEW_SOURCE = 0  # in place of the pk of a source that has yet to be created. Nothing belongs to it
NAME_A_SOURCE = (
    'If this is another kind of export, give it a source of its own, such as `source = "transfers"` in its mapping.'
)


class UnknownSourceError(InputError):
    def __init__(self, name: str) -> None:
        names = ", ".join(Source.objects.values_list("name", flat=True))
        known = f"The sources are: {names}." if names else "Nothing is stored yet."
        super().__init__(f"There is no source {quoted(name)}. {known}")


def find_source(name: str) -> Source | None:
    return None if "\0" in name else Source.objects.filter(name=name).first()


def source_named(name: str | None) -> Source | None:
    """For a name that a user may have given. With none it is None, which every function takes for the first source."""
    if name is None:
        return None
    if source := find_source(name):
        return source
    raise UnknownSourceError(name)


def source_option(source: SourceRef) -> str:
    """What a command in a message needs at its end, to be about this source."""
    return "".join(f" --source {name}" for name in source_details(source).values())


def source_details(source: SourceRef) -> dict[str, str]:
    """The name of a further source, for an audit entry or a job. What names none is about the first."""
    return {} if source_pk(source) == FIRST_SOURCE else {"source": Source.objects.get(pk=source_pk(source)).name}


def source_of(mapping: Mapping) -> int:
    """The pk of the source that it is for, or NEW_SOURCE. The first mapping is for the first, whatever it names."""
    if mapping.source is None:
        return FIRST_SOURCE
    stored = dict(Source.objects.values_list("name", "pk"))
    return stored.get(mapping.source, NEW_SOURCE if stored else FIRST_SOURCE)


def as_stored(mapping: Mapping) -> Mapping:
    """Without its `source` if that is the first, which mappings and schemas know as None."""
    if mapping.source is not None and source_of(mapping) == FIRST_SOURCE:
        return mapping.model_copy(update={"source": None})
    return mapping


def with_source(mapping: Mapping, name: str | None) -> Mapping:
    """The mapping for the source that a user named beside it."""
    if name is None:
        return mapping
    if mapping.source not in (None, name):
        raise InputError(f"The mapping is for the source {quoted(mapping.source or '')}, and not for {quoted(name)}.")
    return mapping.model_copy(update={"source": checked_name(name)})


def checked_name(name: str) -> str:
    try:
        return TypeAdapter(SourceName).validate_python(name)
    except ValidationError as error:
        raise InputError(f"The source {quoted(name)} {error.errors()[0]['ctx']['error']}.") from None
