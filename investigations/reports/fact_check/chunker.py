"""The chunker: it joins a number with what it counts, a name with what it is called, and ranges and lists."""

from dataclasses import replace

from investigations.reports.fact_check import party_labels
from investigations.reports.fact_check.counts import join_counts, join_ranges
from investigations.reports.fact_check.evidence_index import EvidenceIndex, type_noun
from investigations.reports.fact_check.lexicon import ROLE
from investigations.reports.fact_check.tokens import Finding, Tag, Token, at, from_end, has_tag

_LISTED = (Tag.PARTY, Tag.ROW, Tag.AMOUNT, Tag.DATE, Tag.TIME, Tag.COUNT)
_INTRODUCING = (",", ":", "(", "-", "namely", "including", "such as", "among them", "were", "are")


def chunk(tokens: list[Token], index: EvidenceIndex, findings: list[Finding]) -> list[Token]:
    tokens = party_labels.join_holders(party_labels.join_labels(tokens), index, findings)
    tokens = join_counts(join_ranges(tokens), index)
    tokens = _join_members(_join_lists(tokens, index), findings)
    party_labels.label_by_predicate(tokens)
    for token in tokens:
        for name in [*token.items, *token.named]:
            if name.tag is Tag.PARTY:
                party_labels.check_labels(name, index, findings)
    return _join_pronouns(tokens)


def _join_lists(tokens: list[Token], index: EvidenceIndex) -> list[Token]:
    result: list[Token] = []
    place = 0
    while place < len(tokens):
        first, ends = tokens[place], [place]
        closed = False  # by "and" or "or"
        while first.tag in _LISTED and not closed:
            following = ends[-1] + 1
            links = [at(tokens, following).text, at(tokens, following + 1).text]
            step = 2 if links in ([",", "and"], [",", "or"]) else 1
            if links[0] not in (",", "and", "or", "&") or not _alike(first, at(tokens, following + step), index):
                break
            ends.append(following + step)
            closed = links[step - 1] != ","
        is_loose_pair = len(ends) == 2 and not closed and at(tokens, ends[-1] + 1).text not in (")", "and", "")
        if is_loose_pair or (len(ends) > 1 and _starts_clause(tokens, place, ends[-1])):
            ends.pop()
        if len(ends) > 1:
            items = [tokens[end] for end in ends]
            for item in items[1:]:
                item.marks |= first.marks if "plural" in first.marks and not party_labels.labels_of(item) else set()
            first = replace(first, end=items[-1].end, listed=items, marks=set(first.marks))
        result.append(first)
        place = ends[-1] + 1
    return result


def _alike(first: Token, other: Token, index: EvidenceIndex) -> bool:
    if first.tag is not other.tag:
        return False
    if first.tag is Tag.PARTY:
        sides = {ROLE.get(noun) for token in (first, other) for noun in party_labels.labels_of(token)}
        if {"payer", "payee"} <= sides:
            return False
        paying = [bool(token.value & index.transactors) for token in (first, other)]
        return all(paying) or (not any(paying) and {p.type for p in first.value} == {p.type for p in other.value})
    if first.tag is Tag.DATE:
        return bool(first.value.form == other.value.form)
    return first.tag is not Tag.COUNT or "bare" in first.marks


def _starts_clause(tokens: list[Token], first: int, last: int) -> bool:
    """In "A paid B and C paid D", B and C are no list."""
    after, before = at(tokens, last + 1), tokens[:first]
    if after.means(Tag.CUE, "then") or after.text == "also":
        after = at(tokens, last + 2)
    for place in range(len(before) - 1, -1, -1):
        opens_list = place == first - 1 and before[place].tag is Tag.SEPARATOR
        if opens_list or before[place].means(Tag.SEPARATOR, ";", "but", "which"):
            before = before[place + 1 :]
            break
    if not any(token.tag in (Tag.VERB, Tag.AMOUNT) or token.means(Tag.AUXILIARY, "be") for token in before):
        return False
    if tokens[first].tag is Tag.AMOUNT:
        directed = after.means(Tag.PREPOSITION, "to") and before[-1].tag is Tag.PARTY
        one_currency = tokens[first].value.currencies == tokens[last].value.currencies
        return after.tag is Tag.AUXILIARY or (directed and one_currency)
    if tokens[first].tag is not Tag.PARTY:
        return False
    finite = after.tag in (Tag.VERB, Tag.AUXILIARY) or after.text in ("attempted", "tried")
    reduced = from_end(before).tag is Tag.PREPOSITION and not has_tag(before, Tag.AMOUNT) and after.text == "were"
    gapped = after.tag is Tag.AMOUNT and has_tag(before, Tag.AMOUNT)
    return (finite and not after.text.endswith("ing") and not reduced) or gapped


def _join_members(tokens: list[Token], findings: list[Finding]) -> list[Token]:
    """ "Three accounts (A, B and C)", "five accounts, including A" and "A, B and three others"."""
    result: list[Token] = []
    for place, token in enumerate(tokens):
        back = len(result) - 1
        while at(result, back).text in _INTRODUCING:
            back -= 1
        head, links = at(result, back), {each.text for each in result[back + 1 :]}
        if token.tag is Tag.PARTY and head.tag in (Tag.GROUP, Tag.NOUN) and not head.named:
            some = bool(links & {"including", "such as", "among them"})
            closes = at(tokens, place + 1).text in (",", ")", "-", "") or not links
            single = head.value.value == 1 if head.tag is Tag.GROUP else "plural" not in head.marks
            others = "partial" in at(tokens, place + 2).marks
            if some or others or (token.listed and not single) or (single and closes and not token.listed):
                for item in token.items:
                    item.marks |= _called(head)
                if head.tag is Tag.GROUP and (some or others):
                    head.named, result[back + 1 :] = token.items, []
                    continue
                if head.tag is Tag.GROUP and head.value.value != len(token.items) and not head.value.hedge:
                    findings.append(Finding(head, f"The sentence goes on to name {len(token.items)}."))
                if head.tag is Tag.GROUP or not links & {"were", "are"}:
                    result[back:] = []
                    token.marks |= _called(head) | ({"apposed"} if links else set())
                    while result and result[-1].tag is Tag.DETERMINER:
                        result.pop()
        elif token.tag in (Tag.COUNT, Tag.GROUP) and "partial" in token.marks and from_end(result).text == "and":
            named = from_end(result, 2)
            if named.tag is Tag.PARTY and (token.tag is Tag.GROUP or at(tokens, place + 1).text == "others"):
                token.tag, token.named, result[-2:] = Tag.GROUP, named.items, []
                token.noun = token.noun or type_noun(next(iter(named.value)).type)
                token.value = replace(token.value, value=token.value.value + len(named.items))
                token.marks -= {"partial", "bare"}
        elif token.text in (",", ")", "-") and "apposed" in from_end(result).marks:
            result[-1].marks.discard("apposed")
            if token.text == ")" or at(tokens, place + 1).tag in (Tag.VERB, Tag.AUXILIARY):
                continue
        result.append(token)
    return result


def _called(token: Token) -> set[str]:
    return {f"called {noun}" for noun in party_labels.labels_of(token) or {token.noun}}


def _join_pronouns(tokens: list[Token]) -> list[Token]:
    """A noun with no name, as in "the account" or "other shops", stands for parties as a pronoun does."""
    for place, token in enumerate(tokens):
        if token.tag is Tag.NOUN and at(tokens, place + 1).tag in (Tag.NOUN, Tag.THING):
            token.tag = Tag.WORD
        elif token.tag is Tag.NOUN:
            before = [each for each in tokens[max(0, place - 3) : place] if each.tag is Tag.DETERMINER]
            token.tag, token.value = Tag.PRONOUN, "many" if "plural" in token.marks else "one"
            token.marks.add(before[-1].value if before else "a")
    return tokens
