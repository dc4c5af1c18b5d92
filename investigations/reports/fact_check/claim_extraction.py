"""Claim extraction: a sentence is cut into claims, each about one set of transactions."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from investigations.reports.fact_check import ellipsis
from investigations.reports.fact_check.claims import Claim, key_of
from investigations.reports.fact_check.semantic_roles import OPPOSITE, role_of_subject
from investigations.reports.fact_check.tokens import MEASURES, NOTHING, PARTIES, Tag, Token, at, has_tag

_STRENGTH = {";": 5, "part": 4, "but": 4, "and": 3, "after": 3, "which": 2, "comma": 1, "(": 1, ")": 1}

_LINKING = ("with", "to", "as", "linked to", "tied to", "connected to", "related to")
_OCCASIONS = ("time", "case", "instance", "occasion")
_BEGINNING = ("began", "begins", "started", "starts", "commenced", "ended", "ends", "ceased")


def extract_claims(tokens: list[Token], heading: Claim | None = None) -> list[Claim]:
    """`heading` is the claim that ended in a colon above a list."""
    _drop_idle_words(tokens)
    claims: list[Claim] = []
    for claim in map(_claim, _split(tokens)):
        if host := _host(claim, claims):
            host.stated |= claim.stated
            host.tokens += claim.tokens
        else:
            claims.append(claim)
    for earlier, claim in zip([heading, *claims], claims, strict=False):
        if earlier:
            claim.part |= earlier is heading
            ellipsis.inherit_from_earlier(claim, earlier)
        ellipsis.infer_direction(claim, earlier)
    for claim, later in reversed(list(pairwise(claims))):
        ellipsis.inherit_from_later(claim, later)
    ellipsis.distribute_lists(claims)
    return claims


def _host(claim: Claim, earlier: list[Claim]) -> Claim | None:
    """The claim that this one only adds to, as in "$5 reached B, sent by A" and "sent $5 of the $9 it got to B"."""
    if not earlier or not claim.stated or has_tag(claim.stated.values(), *MEASURES):
        return None
    stray = not claim.has(Tag.SEPARATOR) and not claim.has(Tag.VERB) and len(earlier) > 1
    host = earlier[-2] if stray and earlier[-1].tokens[0].text == "the" else earlier[-1]
    of_the_money = "passive" in claim.verb.marks or claim.has(Tag.THING, "money") or claim.has(Tag.PREPOSITION, "by")
    adds = claim.has(Tag.VERB) and of_the_money and not claim.subject and not claim.has_cue("then")
    fits = "amount" in host.stated and not host.stated.keys() & claim.stated.keys()
    return host if fits and (adds or host is not earlier[-1]) else None


def _drop_idle_words(tokens: list[Token]) -> None:
    then = any(token.means(Tag.CUE, "then") for token in tokens)
    for place, token in enumerate(tokens):
        before, after = at(tokens, place - 1), at(tokens, place + 1)
        if token.tag is Tag.EXTREME and token.text not in _BEGINNING and " with" not in token.text:
            ahead = [each.tag for each in tokens[place + 1 : place + 3]]
            if after.tag in (Tag.PRONOUN, Tag.GROUP) or (token.text == "top" and Tag.THING not in ahead):
                token.tag, token.value = Tag.CUE, "vague"
            elif (after.tag is Tag.VERB and after.value != "use" and then) or (after.tag is Tag.PARTY and not place):
                token.tag = Tag.WORD  # "first sent $5, and then $6"
            elif (after.tag is Tag.WORD and Tag.THING not in ahead and after.text != "seen") or (
                place == 0 and after.text == ","
            ):
                token.tag = Tag.WORD
        elif token.tag is Tag.EXTREME and any(t.is_date("range") for t in tokens[place:][:4]):
            token.tag = Tag.WORD
        elif token.tag is Tag.AMOUNT and before.text == "the" and at(tokens, place - 2).text == "of":
            if after.text in ("that", "which") or after.tag in (Tag.PARTY, Tag.PRONOUN, Tag.VERB):
                before.tag, before.value = Tag.SEPARATOR, ";"  # it has a clause of its own
            elif at(tokens, place - 3).tag is Tag.AMOUNT:
                token.marks.add("whole")
        elif token.text == "not" and after.text in ("only", "just"):
            token.tag, after.tag, after.text = Tag.WORD, Tag.WORD, "also"
        elif (token.text == "each" and after.text in _OCCASIONS) or (
            token.text.startswith("loss") and before.tag is Tag.STATUS
        ):
            token.tag = Tag.WORD
        elif token.text == "once" and token.tag is Tag.CUE:
            token.value = "vague"


def _split(tokens: list[Token]) -> Iterator[list[Token]]:
    current: list[Token] = []
    asides: list[list[Token]] = []
    place = 0
    while place < len(tokens):
        token = tokens[place]
        if token.text == "(":
            end = next((n for n in range(place, len(tokens)) if tokens[n].text == ")"), len(tokens) - 1)
            inner = tokens[place : end + 1]
            taken = {key_of(each) for each in current} - {""}
            if any(key_of(each) in taken for each in inner):
                token.value = "part"
                asides += _split([replace(token, text=""), *inner[1:]])
                place = end + 1
                continue
        if (cut := _cut(current, token, tokens[place + 1 :])) is not None:
            yield from [current[:cut], *asides]
            current, asides = current[cut:], []
        current.append(token)
        place += 1
    yield from [current, *asides]


def _cut(current: list[Token], token: Token, rest: list[Token]) -> int | None:
    """Where the claim so far ends, if this token can't belong to it."""
    keys = [key_of(each) for each in current]
    if not any(keys) and not has_tag(current, Tag.VERB):
        return None
    key, after = key_of(token), at(rest, 0)
    verbs = [n for n, each in enumerate(current) if each.tag is Tag.VERB or each.text in _BEGINNING]
    measures = [n for n, each in enumerate(current) if keys[n] in ("amount", "count", "row") or each.tag is Tag.GROUP]
    if token.means(Tag.SEPARATOR, ";") or (token.text == ":" and measures):
        return len(current)
    if token.means(Tag.SEPARATOR, "part"):
        if token.text in ("of which", "of whom") and keys[-1] in ("count", "amount", "extreme"):
            return _separator(current, 0, latest=True)
        return len(current) if measures and current[-1].tag is not Tag.GROUP else None
    if token.tag is Tag.VERB and verbs and "infinitive" not in token.marks:
        return _separator(current, verbs[-1])
    if token.tag is Tag.VERB and token.value in ("event", "review") and measures:
        return _separator(current, measures[-1])
    if token.tag in (Tag.VERB, Tag.AUXILIARY):
        finite = next((n for n, each in enumerate(current) if each.tag in (Tag.VERB, Tag.AUXILIARY)), None)
        cut = None if finite is None else _separator(current, finite, least=2)
        clause = [] if cut is None else current[cut + 1 :]
        if any(key_of(each) not in ("", "status") or each.means(Tag.CUE, "total") for each in clause):
            return cut
    if key == "amount" and "count" in keys and after.text == "in" and at(rest, 1).tag is Tag.STATUS:
        return _separator(current, measures[-1])  # "9 transactions, with $5 in completed payments"
    if key == "extreme" and measures and key not in keys:
        return _separator(current, measures[-1])
    if token.means(Tag.DETERMINER, "a", "other") and measures and Tag.THING in (after.tag, at(rest, 1).tag):
        return _separator(current, max(n for n, each in enumerate(keys) if each), least=3)
    if not key or key not in keys:
        return None
    taken = max(n for n, each in enumerate(keys) if each == key)
    if key == "status" and current[taken].value == token.value:
        return None
    cut = _separator(current, taken)
    fellow = key == "payer" and current[-1].text in _LINKING  # "A shared the device with B"
    if cut is None and (fellow or key.startswith(("any", "via"))) and token.tag is current[taken].tag is Tag.PARTY:
        return None
    if cut is None and verbs and verbs[-1] > taken and current[-1].tag is not Tag.PREPOSITION:
        return verbs[-1]
    return len(current) if cut is None else cut


def _separator(tokens: list[Token], after: int, least: int = 1, latest: bool = False) -> int | None:
    found = [
        (0 if latest else _STRENGTH[each.value], n)
        for n, each in enumerate(tokens)
        if n > after and each.tag is Tag.SEPARATOR and _STRENGTH[each.value] >= least
    ]
    return max(found)[1] if found else None


def _claim(tokens: list[Token]) -> Claim:
    claim = Claim(tokens, part=any(token.means(Tag.SEPARATOR, "part") for token in tokens) or at(tokens, 0).text == ":")
    verbs = [token for token in tokens if token.tag is Tag.VERB]
    claim.verb = next((verb for verb in verbs if verb.value not in ("use", "review")), at(verbs, 0))
    claim.subject = next((token for token in tokens if "subject" in token.marks and token.tag in PARTIES), None)
    subject = claim.subject or NOTHING
    undecided = subject.role == "any" and subject.tag is not Tag.NAME and not claim.has(Tag.PRONOUN, "former", "latter")
    if undecided and len(verbs) > 1 and role_of_subject(claim.verb) not in map(key_of, tokens):
        subject.role = role_of_subject(claim.verb)
    of_money = role_of_subject(claim.verb) in OPPOSITE or has_tag(tokens, Tag.AMOUNT, Tag.THING)
    for token in tokens:
        key = key_of(token) if token.tag is not Tag.NAME or of_money else ""
        if key in claim.stated and token.tag is claim.stated[key].tag is Tag.PARTY:
            claim.stated[key] = replace(claim.stated[key], listed=[*claim.stated[key].items, *token.items])
        elif key:
            claim.stated[key if key not in claim.stated or key == "status" else f"{key} {token.start}"] = token
    return claim
