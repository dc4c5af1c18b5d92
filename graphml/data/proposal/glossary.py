"""The words of a column's name, in English."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from anyascii import anyascii

# What German and Dutch compounds share with English.
_SHARED = "status code id email mail name type bank order client ip iban psp zone text token account record shopper"
_JOINTS = ("", "s", "n", "en", "e", "er", "es")  # Zahlung-s-datum
_HEADS = "datum zeit betrag bedrag nummer wahrung status grund konto rekening adresse referenz gebuhr preis summe"
_LONGEST_COMPOUND = 60


def english_words(name: str) -> frozenset[str]:
    """`Kundennummer`, `N° client` and `customerNumber` have words that English rules know."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", anyascii(re.sub(r"[nN]\.?[°º]", "no ", name)))
    text = " ".join(re.findall(r"[a-z]+", re.sub(r"\be[- ]mail", "email", spaced.lower())))
    text = _phrases().sub(lambda phrase: phrase[0].replace(" ", "_"), text)
    words = frozenset(english for word in text.split() for english in _translated(word))
    # "De l'adresse email" is the sender's, where "Fecha de pago" and "A score" have no side.
    side = _glossary().get("^" + text.partition(" ")[0], ())
    return words.union(side) if words & {"email", "account", "iban"} else words


def _translated(word: str) -> tuple[str, ...]:
    for spelling in (word, re.sub(r"(?<=[aou])e", "", word)):  # Waehrung
        if spelling in _glossary():
            return _glossary()[spelling]
        if len(spelling) <= _LONGEST_COMPOUND and (parts := _compound(spelling)):
            return parts
    for head in _HEADS.split():
        if word.endswith(head) and word != head:
            return (word.removesuffix(head), *_translated(head))
    return (word, word[:-2]) if word.endswith("id") and len(word) > 5 else (word,)


@cache
def _compound(word: str) -> tuple[str, ...] | None:
    """The English for a word that is made of known words and nothing else."""
    parts = _parts()
    for end in range(len(word), 1, -1):
        if (english := parts.get(word[:end])) is None:
            continue
        for joint in _JOINTS:
            if word[end:] == joint and (not joint or (end > 4 and word[:end] in _glossary())):
                return english
            if word.startswith(joint, end) and (rest := _compound(word[end + len(joint) :])):
                return english + rest
    return None


@cache
def _parts() -> dict[str, tuple[str, ...]]:
    long_enough = {word: english for word, english in _glossary().items() if english and len(word) > 2}
    return long_enough | {word: (word,) for word in _SHARED.split()} | {"nr": ("number",)}


@cache
def _phrases() -> re.Pattern[str]:
    phrases = sorted((word.replace("_", " ") for word in _glossary() if "_" in word), key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b")


@cache
def _glossary() -> dict[str, tuple[str, ...]]:
    entries = tomllib.loads(files(__package__).joinpath("glossary.toml").read_text(encoding="utf-8"))
    return {word: tuple(english.split()) for english, words in entries.items() for word in words.split()}
