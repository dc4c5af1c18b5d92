"""Phrases: tokens are joined into parties with their nouns, groups, counts, ranges and lists.

A phrase that takes in a word which it can't account for is vague.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from investigations.reports.fact_check.evidence_index import EvidenceIndex, family
from investigations.reports.fact_check.lexicon import ROLE
from investigations.reports.fact_check.patterns import RANK, STATUS, THING, VERB, VERBS, Pattern, Rule, rewrite
from investigations.reports.fact_check.tokens import Token, Tokens, of_kind


def join_phrases(tokens: Tokens, index: EvidenceIndex) -> Tokens:
    tokens = rewrite(tokens, [*_WORDS, (_GROUP, partial(_group, index))])
    for token in of_kind(tokens, "party group"):
        names_one = any(family(noun) not in (None, "holder", "business") for noun in token.nouns)
        if token.value.isdisjoint(index.transactors) and (token.value or names_one):
            token.marks |= {"identifier"}
    tokens = rewrite(tokens, _PARTIES_AND_COUNTS)
    for kind in _LISTS:
        tokens = _join_lists(tokens, kind)
    return rewrite(tokens, _WHAT_PARTIES_ARE)


def joined(head: Token, tokens: Tokens, **changes: Any) -> Token:
    """`head`, stretched over the tokens, with their nouns, number and marks."""
    whole: dict[str, Any] = {
        "start": tokens[0].start,
        "end": tokens[-1].end,
        "marks": head.marks.union(*(token.marks | {token.kind} for token in tokens if token is not head)),
        "nouns": tuple(noun for each in tokens for noun in ([each.value] if each.kind == "noun" else each.nouns)),
        "number": next((token.number for token in tokens if token.number), None),
        "vague": any(token.vague or token.kind in ("word", "name", "further", "fraud") for token in tokens),
    }
    return replace(head, **whole | changes)


def _as(kind: str) -> Callable[[Tokens], Tokens]:
    return lambda tokens: [joined(tokens[0], tokens, kind=kind)]


def _days_before(tokens: Tokens) -> Tokens:
    """Such as "the 83 days before the incident"."""
    return [joined(tokens[1], tokens, kind="past", vague=True)] if tokens[2].text in ("before", "prior to") else tokens


def _group(index: EvidenceIndex, tokens: Tokens) -> Tokens:
    """Such as "the three mule accounts". In "two of the five accounts" it is the two that are counted."""
    nouns, numbers = of_kind(tokens, "noun"), of_kind(tokens, "number")
    parties = frozenset.intersection(*(index.called(noun.value) for noun in nouns))
    group = joined(nouns[-1], tokens, kind="group", value=parties, number=next(iter(numbers), None))
    if tokens[0].kind == "number" and tokens[1].kind == "of":
        group.vague |= any(whole.value.value != len(parties) for whole in numbers[1:])
        group.marks = group.marks - {"the"} | ({"other"} if tokens[0].text == "one" else set())
    return [group]


def _called(tokens: Tokens) -> Tokens:
    """A party, or a list of them, with what it is called."""
    party, group = of_kind(tokens, "party")[0], of_kind(tokens, "group")[0]
    if group.number and group.number.value.value != len(party.items):
        return tokens
    return [joined(party, tokens, value=party.value if party.listed else party.value & group.value or party.value)]


def _held(tokens: Tokens) -> Tokens:
    """A person's account is that person. So is their card, though nothing here proves that they have one."""
    party, group = of_kind(tokens, "party")[0], of_kind(tokens, "group")[0]
    if group.number or "plural" in group.marks or set(group.nouns) & set(ROLE):
        return tokens
    vague = party.vague or group.vague or family(group.nouns[-1]) != "holder" or party.is_identifier
    marks = party.marks | {"its"} if group.is_identifier else party.marks
    return [joined(party, tokens, nouns=party.nouns, marks=marks, vague=vague)]


def _alias(tokens: Tokens) -> Tokens:
    """Such as "Viktor Hale (account ACC-5005)"."""
    first, _, second, closing = tokens
    if closing.text != ")":
        return tokens
    if first.value & second.value:
        return [joined(first, tokens, value=first.value & second.value)]
    mistaken = "account" in second.nouns and not first.nouns and not first.is_identifier
    return [joined(first, tokens, kind="fault", value="That is someone else's account.")] if mistaken else tokens


def _apposition(tokens: Tokens) -> Tokens:
    group, party = of_kind(tokens, "group")[0], of_kind(tokens, "party")[0]
    alike = ("plural" in group.marks) == bool(party.listed) and not group.marks & {"other", "all", "each", "its"}
    return _called(tokens) if alike and (set(group.nouns) & set(ROLE) or party.value & group.value) else tokens


def _copula(tokens: Tokens) -> Tokens:
    """Such as "A appears to have acted as a mule". After "the subjects are", the list is all that there are."""
    called = _called(tokens)
    if len(called) == 1:
        called[0].marks |= {"is", "only"} if "the" in of_kind(tokens, "group")[0].marks else {"is"}
        called[0].marks -= {"only"} if of_kind(tokens, "largest") else set()
    return called


def _range(tokens: Tokens) -> Tokens:
    low, high = of_kind(tokens, "amount")
    if (of_kind(tokens, "and") and tokens[0].kind != "between") or low.value.value >= high.value.value:
        return tokens
    value = replace(low.value, upper=replace(high.value, hedge=low.value.hedge))
    vague = bool(low.value.hedge or high.value.hedge) or low.value.currencies != high.value.currencies
    return [joined(low, tokens, value=value, vague=vague)]


def _counts(tokens: Tokens) -> Tokens:
    """The first number counts transactions, and a second is the whole that they are part of."""
    kinds = iter(["count", "whole"])
    return [replace(token, kind=next(kinds, "number")) if token.kind == "number" else token for token in tokens]


def _bare_number(tokens: Tokens) -> Tokens:
    """In "six were completed" it counts transactions, or else parties. A bare "one" is some payment."""
    [number] = tokens
    if number.text in ("one", "no") or re.fullmatch(r"(19|20)\d\d", number.text):  # the year of a date that wasn't read
        return [replace(number, kind="payment" if number.text == "one" else "word", vague=True)]
    return [replace(number, kind="count", marks=frozenset(["bare"]))]


def _join_lists(tokens: Tokens, kind: str) -> Tokens:
    """Such as "A, B and C". In "A paid B and C paid D", C begins another claim."""
    result: Tokens = []
    (a_list, goes_on), place = _LISTS[kind], 0
    while place < len(tokens):
        found = a_list.match(tokens[place:]) if tokens[place].kind == kind else None
        run = tokens[place : place + (found.end() if found else 1)]
        items = of_kind(run, kind)
        after_a_verb = of_kind(result, *VERBS, "be") and result[-1].kind != "which"
        begins_claim = after_a_verb and goes_on.match(tokens[place + len(run) :])
        plain = all(each.text == "," for each in of_kind(run, "comma"))
        in_currencies = kind == "amount" and len({item.value.currencies for item in items}) > 1
        if found and plain and (in_currencies or of_kind(tokens, "respectively") or not begins_claim):
            if "plural" in items[0].marks:  # "accounts A and B"
                items = [replace(item, nouns=item.nouns or items[0].nouns) for item in items]
            value = frozenset().union(*(item.value for item in items)) if kind == "party" else items[0].value
            result.append(joined(items[0], run, value=value, listed=items, nouns=(), number=None))
            result[-1].vague |= len({item.is_identifier for item in items}) > 1
        else:
            result += run[:1]
        place += len(run) if result[-1].listed else 1
    return result


_DESCRIBED = f"(?:[idle other further word name fraud inward outward same date amount total] | {STATUS} | {RANK})"
_GROUP = Pattern("""(?:[all each number] of (?!noun+ party))? all? [the these this its a]? same? number?
    (?:(?<=[the these this its a number]) [idle same other further word past fraud]{1,2})? noun+""")
_LISTS = {
    kind: (Pattern(f"{kind} (?:comma {kind})* comma? and {more} {kind}"), Pattern(goes_on))
    for kind, more, goes_on in [
        ("party", "", f"[then idle]? (?:{VERB} | [be have tried s] | amount (?![and comma] amount))"),
        ("amount", "", "[from to be go]"),
        ("date", "on?", f"comma? [party he it amount] | {VERB}"),
        ("row", "", "be"),
    ]
}
_WORDS: list[Rule] = [
    (Pattern("[from to noun money] comma"), lambda tokens: tokens[:1] if tokens[1].text == ":" else tokens),
    (Pattern("modal? not [be have idle word]? done"), _as("unfinished")),
    (Pattern("noun (?=[payment payments activity])"), lambda each: each if each[0].marks else _as("word")(each)),
    (Pattern("[between from] amount [and to] amount | amount to amount"), _range),
    (Pattern("[payment payments] (?=row)"), lambda tokens: []),
    (Pattern("these duration | the duration past"), lambda each: [joined(each[1], each, kind="past")]),
    (Pattern("the duration when (?=the word)"), _days_before),
]
_PARTIES_AND_COUNTS: list[Rule] = [
    (Pattern("group party"), lambda tokens: tokens if tokens[0].number else _called(tokens)),
    (Pattern("group name"), lambda tokens: tokens[1:]),
    (Pattern("the party"), lambda tokens: tokens[1:]),
    (Pattern("party s group (?!party) | group of party | party group (?!party)"), _held),
    (Pattern("party bracket party comma"), _alias),
    (Pattern("bracket"), _as("comma")),
    (Pattern(f"number (?:of (?:[the these its] | [party group] s)? number?)? {_DESCRIBED}{{0,4}} {THING}"), _counts),
    (Pattern("number of (?:[these they] number? | the? number)"), _counts),
    (Pattern("number among"), lambda tokens: [tokens[1], replace(tokens[0], kind="count")]),
    (Pattern(f"the {RANK} among"), lambda tokens: [tokens[2], *tokens[:2]]),
    (Pattern(f"number (?={VERB} | {STATUS} | [be have total for amount] | comma amount)"), _bare_number),
    (Pattern("number (?=[from to])"), lambda tokens: _as("amount")(tokens) if "," in tokens[0].text else tokens),
]
_WHAT_PARTIES_ARE: list[Rule] = [
    (Pattern("group party"), _called),
    (Pattern("party comma group (?:comma | $) | group comma party (?:comma | $)"), _apposition),
    (Pattern("party be the only group [to which]"), lambda tokens: [tokens[3], tokens[0]]),
    (Pattern("^ the largest group total? be party | party be the largest group"), _copula),
    (Pattern(f"party [be have seem idle]* (?:be | act | as | to be) group (?![s party] | {THING} | {VERB})"), _copula),
    (Pattern("(?:^ | (?<=[comma and but])) group seem? be party (?!s)"), _copula),
]
