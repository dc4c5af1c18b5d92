"""Search by the words of profiles, tags, notes and entities' values. The index's candidates are ranked here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from graphml.data.profile_fields import NAME_FIELDS, field_label, holder_name
from graphml.search_words import LONGEST_WORD, compounds, one_typo_from, skeleton, words_of
from investigations.activity import Party, named_parties
from investigations.customers.notes import MOST_INDEXED_NOTES, standing_notes
from investigations.customers.records import shown_value
from investigations.models import CustomerTag
from scoring.db.bulk_sql import among
from scoring.db.word_index import Term, entities_matching
from scoring.profiles.store import details_of

CANDIDATES = 150  # from each look at the index
MOST_TERMS = 10
SHORTEST_START, SHORTEST_SOUNDED = 3, 5
MOST_TYPO_CHARACTERS = 48  # in all of a search's words. Each has some sixty typos
EXCERPT = 80

# What a word's match costs, beside one for each typo.
_ELSEWHERE, _ONLY_START, _SAME_SOUND = 0.1, 0.4, 2.5

Reading = tuple[str, ...]


class WordMatch(NamedTuple):
    cost: float
    party: Party
    exact: bool  # it is the whole of a name, an e-mail address or a phone number
    similar: bool  # it needs a typo
    where: str  # the text that matched, if that is neither a name nor the entity's own value


class _Text(NamedTuple):
    field: str  # or blank
    label: str  # blank for what names the entity
    text: str


def find_by_words(text: str, phone_keys: Collection[str], most: int, with_typos: bool) -> list[WordMatch]:
    """The best first. `phone_keys` are the ways to write the text if it is a phone number."""
    if not (readings := _readings(text)):
        return []
    ranked: dict[int, WordMatch | None] = {}

    def take(candidates: Iterable[int]) -> list[WordMatch]:
        if new := set(candidates) - ranked.keys():
            ranked.update(_ranked(new, readings, phone_keys))
        return list(filter(None, ranked.values()))

    # Names come first, or those called Paris would be lost among those who live there.
    matches = take(_look([_exactly(*words, *map(skeleton, words)) for words in readings]))
    if len(matches) <= most:
        matches = take(_look([*(_exactly(*words) for words in readings), [Term(phone_keys)] if phone_keys else []]))
    with_typos = with_typos and not matches
    if len(matches) <= most:
        matches = take(pk for words in readings for word in words for pk in _but_for(word, words, with_typos))
    for ways in _loosely(readings, with_starts="@" not in text, with_typos=with_typos):
        matches = matches or take(_look(ways))
    matches = [match for match in matches if with_typos or not match.similar]
    return sorted(matches, key=lambda match: (not match.exact, match.cost, match.party.id))


def _look(ways: list[list[Term]]) -> list[int]:
    ways = [terms for terms in ways if terms]
    return entities_matching(ways, CANDIDATES) if ways else []


def _exactly(*words: str) -> list[Term]:
    return [Term([word]) for word in words]


def _but_for(loose: str, words: Reading, with_typos: bool) -> list[int]:
    """Candidates with all the other words. The index is slow at a word's starts and typos, so few are taken whole."""
    others = _exactly(*(word for word in words if word != loose))
    if others and len(found := _look([others])) < CANDIDATES:
        return found
    found = _look([[*others, Term([], loose)]]) if _may_start(loose) else []
    if with_typos and _typos_allowed(loose, words) and len(loose) <= MOST_TYPO_CHARACTERS:
        found += _look([[*others, Term(one_typo_from(loose))]])
    return found


def _loosely(readings: list[Reading], with_starts: bool, with_typos: bool) -> Iterator[list[list[Term]]]:
    """Where no word need be whole: their starts, then a typo in each, and then the consonants of names."""
    several = [words for words in readings[:2] if len(words) > 1 and sum(map(len, words)) <= MOST_TYPO_CHARACTERS]
    if with_starts:
        yield [[Term([], word) for word in words if _may_start(word)] for words in several]
    if with_typos:
        yield [[_with_typos(word, words) for word in words if len(word) > 1] for words in several]
        yield [[Term([word, skeleton(word)]) for word in words if len(word) > 1] for words in readings[:2]]


def _may_start(word: str) -> bool:
    """Most phone numbers start alike."""
    return len(word) >= (7 if word.isdigit() else SHORTEST_START)


def _readings(text: str) -> list[Reading]:
    """Its words as they are typed, split at punctuation too, and run together."""
    found = compounds(text)
    ways = [
        ["".join(pieces) for pieces in found],
        [piece for pieces in found for piece in pieces]
        if any(sum(map(str.isalpha, each)) > 1 for each in found)
        else [],
        ["".join(piece for pieces in found for piece in pieces)],
    ]
    readings = (tuple(dict.fromkeys(word[:LONGEST_WORD] for word in words if word)) for words in ways)
    return [words for words in dict.fromkeys(readings) if 0 < len(words) <= MOST_TERMS]


def _typos_allowed(word: str, among_words: Reading) -> int:
    """A short number with another digit is simply another number."""
    if not word.isalpha():
        return int(len(word) >= (7 if word.isdigit() else 5))
    return 2 if len(word) >= 6 else int(len(word) >= (3 if len(among_words) > 1 else 4))


def _with_typos(word: str, words: Reading) -> Term:
    alike = one_typo_from(word) if _typos_allowed(word, words) else set()
    return Term(alike | {word})


def _ranked(ids: set[int], readings: list[Reading], phone_keys: Collection[str]) -> dict[int, WordMatch | None]:
    parties, profiles, texts = named_parties(ids), details_of(ids), defaultdict(list)
    for pk, party in parties.items():
        texts[pk].append(_Text("", "", party.name))
        for field, value in profiles.get(pk, {}).items():
            texts[pk].append(_Text(field, "" if field in NAME_FIELDS else field_label(field), value))
    for pk, name in CustomerTag.objects.filter(entity__in=among(ids)).values_list("entity", "name"):
        texts[pk].append(_Text("", "Tag", name))
    notes = standing_notes().filter(entity__in=among(ids)).values_list("entity", "text")
    for pk, note in notes[: MOST_INDEXED_NOTES * len(ids)]:
        texts[pk].append(_Text("", "Note", note))
    ranked: dict[int, WordMatch | None] = {}
    for pk, party in parties.items():
        dialled = [(word,) for each in texts[pk] for word in words_of(each.text) if word in phone_keys]
        matches = [match for words in (*readings, *dialled) if (match := _match(words, texts[pk]))]
        if not matches:
            ranked[pk] = None
            continue
        cost, typos, where = min(matches)
        values = profiles.get(pk, {})
        wholes = [holder_name(values), *(values[field] for field in ("email", "phone") if field in values)]
        exact = any(sorted(words) == _sorted_words(whole) for whole in wholes for words in (*readings, *dialled))
        ranked[pk] = WordMatch(cost, party, exact, typos > 0, where)
    return ranked


def _sorted_words(text: str) -> list[str]:
    return sorted({"".join(pieces) for pieces in compounds(text)})


def _match(words: Reading, texts: list[_Text]) -> tuple[float, int, str] | None:
    """The cost, the typos and the places of the best match of every word."""
    total, typos, places = 0.0, 0, dict[_Text, str]()
    for word in words:
        best = min(_costs(word, _typos_allowed(word, words), texts), default=None)
        if best is None:
            return None
        cost, text, stored = best
        total, typos = total + cost, typos + int(cost)
        if text.label:
            places.setdefault(text, stored)
    where = " · ".join(f"{text.label}: {_excerpt(text, stored)}" for text, stored in places.items())
    return total, typos, where


def _costs(word: str, typos: int, texts: list[_Text]) -> Iterator[tuple[float, _Text, str]]:
    for text in texts:
        words, extra = words_of(text.text), _ELSEWHERE * bool(text.label)
        if word in words:
            yield extra, text, word
        elif longer := next((each for each in words if each.startswith(word)), None):
            if len(word) >= SHORTEST_START or (word.isalpha() and not text.label):  # an initial
                yield extra + _ONLY_START, text, longer
        elif typos and (closest := process.extractOne(word, words, scorer=OSA.distance, score_cutoff=typos)):
            yield extra + closest[1], text, closest[0]
        elif typos and text.field in NAME_FIELDS:
            yield from ((extra + _SAME_SOUND, text, each) for each in words if _sounds_alike(word, each))


def _sounds_alike(word: str, name: str) -> bool:
    """Transliterations of a name have its consonants. They double other letters, and differ in two more at most."""
    if len(word) < SHORTEST_SOUNDED or not word.isalpha() or skeleton(word) != skeleton(name):
        return False
    one, other = ([letter for letter, _ in groupby(each)] for each in (word, name))
    return OSA.distance(one, other) <= 2


def _excerpt(text: _Text, word: str) -> str:
    """From a little before the word."""
    parts = shown_value(text.field, text.text).split()
    place = next((at for at, part in enumerate(parts) if word in words_of(part)), 0)
    start = max(place - 3, 0) if len(text.text) > EXCERPT else 0
    rest = " ".join(parts[start:])
    return "…" * bool(start) + rest[:EXCERPT] + "…" * (len(rest) > EXCERPT)
