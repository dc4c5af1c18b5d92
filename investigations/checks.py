from graphml.errors import InputError


class StaleError(InputError):
    """What the person acted on has changed since they saw it."""


def checked_text(text: str, name: str, most: int, required: bool = True) -> str:
    text = text.replace("\r\n", "\n").strip()
    if required and not text:
        raise InputError(f"The {name} is empty.")
    if len(text) > most:
        raise InputError(f"The {name} has {len(text):,} characters, and the limit is {most:,}.")
    if "\0" in text:
        raise InputError(f"The {name} holds a null character, which can't be stored.")
    return text
