"""Joins tokens into phrases: a number with what it counts, a name with what it is called, ranges and lists."""

from dataclasses import replace
from decimal import Decimal

from investigations import wording
from investigations.reports.checking.index import Index, type_noun
from investigations.reports.checking.quantities import Quantity
from investigations.reports.checking.tokens import Finding, Kind, Token, at
from investigations.reports.checking.vocabulary import FAMILY, ROLE, SECONDS

_BEFORE_NOUN = (Kind.STATUS, Kind.EXTREME, Kind.WORD, Kind.NOUN)
_LISTED = (Kind.PARTY, Kind.ROW, Kind.AMOUNT, Kind.DATE, Kind.TIME, Kind.COUNT)
_LABELS = ("number", "numbers", "id", "ids", "named", "known", "identified", "numbered")
_HOLDING = ("held", "hold", "own", "name", "belong", "registered", "account holder")
_PARTIAL = ("another", "further", "additional", "more", "other", "remaining", "others")


def join_phrases(tokens: list[Token], index: Index, findings: list[Finding]) -> list[Token]:
    tokens = _join_holders(_join_labels(tokens), index, findings)
    tokens = _join_counts(_join_ranges(tokens), index)
    tokens = _join_members(_join_lists(tokens, index), findings)
    _label_by_predicate(tokens)
    for token in tokens:
        for name in [*token.items, *token.named]:
            if name.kind is Kind.PARTY:
                _check_labels(name, index, findings)
    return _join_pronouns(tokens)


def _labels(token: Token) -> set[str]:
    return {mark[7:] for mark in token.marks if mark.startswith("called ")}


def _join_labels(tokens: list[Token]) -> list[Token]:
    """ "The mule account A" becomes A, marked with both nouns."""
    result: list[Token] = []
    for token in tokens:
        if token.kind in (Kind.PARTY, Kind.NAME, Kind.ROW):
            while result and result[-1].text in _LABELS and at(result, len(result) - 2).kind in (Kind.NOUN, Kind.THING):
                result.pop()
            if token.kind is Kind.ROW and result and result[-1].kind is Kind.THING and "attempt" not in result[-1].text:
                result.pop()
            while result and result[-1].kind is Kind.NOUN and at(result, len(result) - 2).kind is not Kind.NUMBER:
                noun = result.pop()
                token.marks |= {f"called {noun.noun}", *noun.marks}
            while result and result[-1].means(Kind.DETERMINER, "the", "this") and token.kind is not Kind.ROW:
                result.pop()
        result.append(token)
    return result


def _join_holders(tokens: list[Token], index: Index, findings: list[Finding]) -> list[Token]:
    """ "Jo Doe (account A)" and "account A, held by Jo Doe," each name one party, and must agree."""
    result: list[Token] = []
    closing = ""
    for token in tokens:
        back = next((n for n in range(len(result) - 1, -1, -1) if result[n].kind is Kind.PARTY), len(result))
        first, link = at(result, back), [each.text for each in result[back + 1 :]]
        paired = token.kind is first.kind is Kind.PARTY and ("person" in token.marks) != ("person" in first.marks)
        holds = link in (["("], ["'s"], []) or (len(link) < 7 and any(word.startswith(_HOLDING) for word in link))
        if paired and holds and token.value & index.transactors and first.value & index.transactors:
            if not token.value & first.value:
                findings.append(Finding(token, "The filing form doesn't give this holder for this account."))
            first.marks |= token.marks - {"person"}
            closing = {"(": ")", ",": ","}.get(link[0], "") if link else ""
            del result[back + 1 :]
            continue
        if token.text != closing or not closing:
            result.append(token)
        closing = ""
    return result


def _join_ranges(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    for token in tokens:
        opening, low, link = (at(result, len(result) - back) for back in (3, 2, 1))
        if token.kind is Kind.AMOUNT and low.kind in (Kind.AMOUNT, Kind.NUMBER):
            if link.text in ("to", "-") or (opening.text, link.text) == ("between", "and"):
                del result[-3 if opening.text in ("between", "from") else -2 :]
                currencies = token.value.currencies & (low.value.currencies or token.value.currencies) or frozenset("?")
                token.start, token.value = low.start, replace(low.value, upper=token.value, currencies=currencies)
        result.append(token)
    return result


def _join_counts(tokens: list[Token], index: Index) -> list[Token]:
    dropped: set[Token] = set()
    for place, token in enumerate(tokens):
        if (
            token.text in ("a", "an")
            and at(tokens, place + 1).text in SECONDS
            and at(tokens, place - 1).text == "within"
        ):
            token.kind, token.value = Kind.NUMBER, Quantity(Decimal(1))
        if token.kind is not Kind.NUMBER or token.noun:
            continue
        before, last = at(tokens, place - 1), place + 1
        while last < place + 5 and _describes(at(tokens, last), at(tokens, last + 1)):
            last += 1
        noun, between = at(tokens, last), tokens[place + 1 : last]
        if any(each.text in _PARTIAL for each in [before, *between, noun]):
            token.marks.add("partial")
        if token.text == "no" and any(each.kind is not Kind.STATUS for each in between):
            token.kind = Kind.WORD  # "no apparent business purpose"
            dropped |= {noun} if noun.kind is Kind.NOUN else set()
        elif token.value.value != int(token.value.value) or ("." in token.text and not token.value.step):
            token.kind = Kind.NUMBER if any("score" in each.text for each in tokens) else Kind.AMOUNT
        elif noun.text.removesuffix("s") in SECONDS:
            token.kind, token.noun = Kind.DURATION, noun.text.removesuffix("s")
            token.marks |= {before.text, at(tokens, last + 1).text, *(each.text for each in between)}
            if token.value.hedge == "over" and token.text.startswith("over"):
                token.value = replace(token.value, hedge="")
            dropped.add(noun)
        elif noun.kind is Kind.NOUN:
            token.kind, token.noun = Kind.GROUP, _counted(between, noun, index)
            token.marks |= {f"called {each.noun}" for each in [*between, noun] if each.kind is Kind.NOUN}
            dropped |= {noun, *(each for each in between if each.kind is not Kind.STATUS)}
        elif noun.means(Kind.THING, "one", "many") or noun.text in ("times", "occasions", "occasion", "tries"):
            token.kind = Kind.COUNT
            if token.text.startswith("over") and any(each.kind is Kind.AMOUNT for each in tokens[:place]):
                token.value = replace(token.value, hedge="")  # "$500 over five payments"
            dropped |= {each for each in between if each.kind in (Kind.NOUN, Kind.DETERMINER)}
        elif token.text == "no":
            token.kind = Kind.WORD
        elif between[:1] and between[0].kind is Kind.WORD or noun.kind is Kind.WORD and noun.text.endswith("s"):
            token.noun = next(each.text for each in reversed([*between, noun]) if each.kind is Kind.WORD)
        elif _is_money(tokens, place):
            token.kind = Kind.AMOUNT
        else:
            token.kind = Kind.COUNT
            token.marks.add("bare")
    tokens = [token for token in tokens if token not in dropped]
    _settle_bare_counts(tokens)
    return tokens


def _is_money(tokens: list[Token], place: int) -> bool:
    """Of a whole number with no currency and no noun."""
    before, after = at(tokens, place - 1), at(tokens, place + 1)
    if after.text == "of" or after.kind in (Kind.AUXILIARY, Kind.STATUS):
        return False
    like_another = any(t.kind is Kind.AMOUNT for t in tokens) and not any(t.kind is Kind.COUNT for t in tokens[:place])
    sized = before.text in ("of", "for", "was") or (like_another and tokens[place].value.value > 20)
    return (
        before.means(Kind.VERB, "pay", "receive")
        or before.means(Kind.CUE, "total")
        or (sized and after.kind is not Kind.CUE)
    )


def _describes(token: Token, following: Token) -> bool:
    if token.text.removesuffix("s") in SECONDS or token.text in ("times", "occasions", "tries", ""):
        return False
    if token.kind is Kind.NOUN:
        return "plural" not in token.marks and following.kind in (Kind.NOUN, Kind.THING)
    if token.kind is Kind.VERB or token.kind is Kind.AMOUNT:
        return following.kind is (Kind.NOUN if token.kind is Kind.VERB else Kind.THING) and token.text[-1] != "s"
    if token.kind is Kind.WORD:
        return not token.text.endswith("s") or token.text.endswith("ous")
    return token.kind in _BEFORE_NOUN or token.text in (*_PARTIAL[:-1], "such", "identical")


def _counted(between: list[Token], noun: Token, index: Index) -> str:
    """ "Mule accounts" counts mules, and "merchant accounts" merchants."""
    first = next((each.noun for each in between if each.kind is Kind.NOUN), "")
    return first if first and index.called(first) else noun.noun


def _settle_bare_counts(tokens: list[Token]) -> None:
    """ "Two of the five accounts" and "five accounts, two of which" count accounts."""
    last: Token | None = None
    for place, token in enumerate(tokens):
        if "bare" in token.marks:
            ahead = tokens[place + 1 : place + 6] if at(tokens, place + 1).text == "of" else []
            whole = next((t for t in ahead if t.kind in (Kind.COUNT, Kind.GROUP, Kind.NOUN, Kind.THING)), None)
            if whole and whole.kind in (Kind.COUNT, Kind.GROUP):
                whole.marks.add("whole")
            like = whole or last
            if like and like.kind in (Kind.GROUP, Kind.NOUN):
                token.kind, token.noun = Kind.GROUP, like.noun
            if whole:
                token.marks.discard("bare")
                if whole.kind is Kind.NOUN:
                    whole.kind = Kind.WORD
        if token.kind in (Kind.COUNT, Kind.GROUP) and (
            last is None or last.kind is Kind.GROUP or token.kind is Kind.COUNT
        ):
            last = token


def _join_lists(tokens: list[Token], index: Index) -> list[Token]:
    result: list[Token] = []
    place = 0
    while place < len(tokens):
        first, ends = tokens[place], [place]
        closed = 0
        while first.kind in _LISTED and not closed:
            following = ends[-1] + 1
            links = [at(tokens, following).text, at(tokens, following + 1).text]
            step = 2 if links in ([",", "and"], [",", "or"]) else 1 if links[0] in (",", "and", "or", "&") else 0
            if not step or not _alike(first, at(tokens, following + step), index):
                break
            ends.append(following + step)
            closed = links[step - 1] != ","
        if len(ends) > 1 and _starts_clause(tokens, place, ends[-1]):
            ends.pop()
        elif len(ends) == 2 and not closed and at(tokens, ends[-1] + 1).text not in (")", "and", ""):
            ends.pop()
        if len(ends) > 1:
            items = [tokens[end] for end in ends]
            for item in items[1:]:
                item.marks |= first.marks if "plural" in first.marks and not _labels(item) else set()
            first = replace(first, end=items[-1].end, listed=items, marks=set(first.marks))
        result.append(first)
        place = ends[-1] + 1
    return result


def _alike(first: Token, other: Token, index: Index) -> bool:
    if first.kind is not other.kind:
        return False
    if first.kind is Kind.PARTY:
        paying = [bool(token.value & index.transactors) for token in (first, other)]
        return all(paying) or (not any(paying) and {p.type for p in first.value} == {p.type for p in other.value})
    if first.kind is Kind.DATE:
        return bool(first.value.form == other.value.form)
    return first.kind is not Kind.COUNT or "bare" in first.marks


def _starts_clause(tokens: list[Token], first: int, last: int) -> bool:
    """In "A paid B and C paid D", B and C are no list."""
    after, before = at(tokens, last + 1), tokens[:first]
    if after.means(Kind.CUE, "then") or after.text == "also":
        after = at(tokens, last + 2)
    for place in range(len(before) - 1, -1, -1):
        if before[place].means(Kind.SEPARATOR, ";", "but", "which") or (
            place == first - 1 and before[place].kind is Kind.SEPARATOR
        ):
            before = before[place + 1 :]
            break
    if not any(token.kind is Kind.VERB or token.means(Kind.AUXILIARY, "be") for token in before):
        return False
    if tokens[first].kind is Kind.AMOUNT:
        directed = after.kind is Kind.PREPOSITION and after.value == "to" and before[-1].kind is Kind.PARTY
        return after.kind is Kind.AUXILIARY or (
            directed and tokens[first].value.currencies == tokens[last].value.currencies
        )
    if tokens[first].kind is not Kind.PARTY:
        return False
    finite = after.kind in (Kind.VERB, Kind.AUXILIARY) or after.text in ("attempted", "tried")
    reduced = (
        at(before, len(before) - 1).kind is Kind.PREPOSITION
        and not any(t.kind is Kind.AMOUNT for t in before)
        and after.text == "were"
    )
    gapped = after.kind is Kind.AMOUNT and any(token.kind is Kind.AMOUNT for token in before)
    return (finite and not after.text.endswith("ing") and not reduced) or gapped


def _join_members(tokens: list[Token], findings: list[Finding]) -> list[Token]:
    """ "Three accounts (A, B and C)", "five accounts, including A" and "A, B and three others"."""
    result: list[Token] = []
    for place, token in enumerate(tokens):
        back = len(result) - 1
        while at(result, back).text in (
            ",",
            ":",
            "(",
            "-",
            "namely",
            "including",
            "such as",
            "among them",
            "were",
            "are",
        ):
            back -= 1
        head, links = at(result, back), {each.text for each in result[back + 1 :]}
        if token.kind is Kind.PARTY and head.kind in (Kind.GROUP, Kind.NOUN) and not head.named:
            some = bool(links & {"including", "such as", "among them"})
            closes = at(tokens, place + 1).text in (",", ")", "-", "") or not links
            single = head.value.value == 1 if head.kind is Kind.GROUP else "plural" not in head.marks
            others = "partial" in at(tokens, place + 2).marks
            if some or others or (token.listed and not single) or (single and closes and not token.listed):
                for item in token.items:
                    item.marks |= _called(head)
                if head.kind is Kind.GROUP and (some or others):
                    head.named, result[back + 1 :] = token.items, []
                    continue
                if head.kind is Kind.GROUP and head.value.value != len(token.items) and not head.value.hedge:
                    findings.append(Finding(head, f"The sentence goes on to name {len(token.items)}."))
                if head.kind is Kind.GROUP or not links & {"were", "are"}:
                    result[back:] = []
                    token.marks |= _called(head) | ({"apposed"} if links else set())
                    while result and result[-1].kind is Kind.DETERMINER:
                        result.pop()
        elif (
            token.kind in (Kind.COUNT, Kind.GROUP)
            and "partial" in token.marks
            and at(result, len(result) - 1).text == "and"
        ):
            named = at(result, len(result) - 2)
            if named.kind is Kind.PARTY and (token.kind is Kind.GROUP or at(tokens, place + 1).text == "others"):
                token.kind, token.named, result[-2:] = Kind.GROUP, named.items, []
                token.noun = token.noun or type_noun(next(iter(named.value)).type)
                token.value = replace(token.value, value=token.value.value + len(named.items))
                token.marks -= {"partial", "bare"}
        elif token.text in (",", ")", "-") and "apposed" in at(result, len(result) - 1).marks:
            result[-1].marks.discard("apposed")
            if token.text == ")" or at(tokens, place + 1).kind in (Kind.VERB, Kind.AUXILIARY):
                continue
        result.append(token)
    return result


def _called(token: Token) -> set[str]:
    return {f"called {noun}" for noun in _labels(token) or {token.noun}}


def _label_by_predicate(tokens: list[Token]) -> None:
    """ "A is a victim", "A acted as a mule", "A, the payee," and "the recipient was B"."""
    for place, noun in enumerate(tokens):
        if noun.kind is not Kind.NOUN:
            continue
        back, ahead = place - 1, at(tokens, place + 1)
        while (
            at(tokens, back).kind in (Kind.DETERMINER, Kind.AUXILIARY, Kind.WORD, Kind.EXTREME, Kind.NOUN) and back >= 0
        ):
            back -= 1
        link = tokens[back + 1 : place]
        if at(tokens, back).text == "as" or (at(tokens, back).text in (",", "(") and ahead.text in (",", ")", "")):
            link, back = [*link, Token(Kind.AUXILIARY, 0, 0, "", "be")], back - 1
            while at(tokens, back).kind in (Kind.AUXILIARY, Kind.WORD) and back >= 0:
                back -= 1
        named = at(tokens, back) if any(each.means(Kind.AUXILIARY, "be") for each in link) else None
        if not (named and named.kind is Kind.PARTY):
            rest = tokens[place + 1 :]
            verb = next(
                (n for n, each in enumerate(rest) if each.kind in (Kind.AUXILIARY, Kind.VERB) or each.text == ":"), 0
            )
            copula = at(rest, verb).means(Kind.AUXILIARY, "be") or at(rest, verb).text == ":"
            opens = all(each.kind is not Kind.PREPOSITION for each in tokens[max(0, place - 2) : place])
            named = at(rest, verb + 1) if copula and opens and (verb == 0 or noun.noun in ROLE) else None
        if named and named.kind is Kind.PARTY:
            for item in [named, *named.items]:
                item.marks.add(f"called {noun.noun}")
            noun.kind = Kind.WORD


def _check_labels(name: Token, index: Index, findings: list[Finding]) -> None:
    labels = _labels(name)
    types = labels - ROLE.keys()
    # "Merchant account" and "card account" are as good as "merchant" and "card".
    fitting = {party for party in name.value if any(index.may_be_called(party, noun) for noun in types)}
    name.value = frozenset(fitting or name.value)
    party = min(name.value, key=lambda each: each.id)
    if types and not fitting:
        wrong = min(types)
        near = (
            FAMILY.get(wrong) == "holder"
            and wrong != "account"
            and wrong not in index.types
            and party in index.rows["payer"]
        )
        findings.append(Finding(name, f"The evidence has {party}, and no {wrong} of that name.", doubt=near))
    for noun in labels & ROLE.keys():
        if not any(index.may_be_called(each, noun) for each in name.value):
            role = "victim" if party in index.victims else index.roles.get(party)
            unknown = ROLE[noun] not in ("payer", "payee") and not role and party in index.transactors
            said = f"has {party} as {role}, not as" if role else f"doesn't have {party} as"
            findings.append(Finding(name, f"The evidence {said} {wording.noun(ROLE[noun])}.", doubt=unknown))


def _join_pronouns(tokens: list[Token]) -> list[Token]:
    """A noun with no name, as in "the account" or "other shops", stands for parties as a pronoun does."""
    for place, token in enumerate(tokens):
        if token.kind is Kind.NOUN and at(tokens, place + 1).kind in (Kind.NOUN, Kind.THING):
            token.kind = Kind.WORD
        elif token.kind is Kind.NOUN:
            before = [each for each in tokens[max(0, place - 3) : place] if each.kind is Kind.DETERMINER]
            token.kind, token.value = Kind.PRONOUN, "many" if "plural" in token.marks else "one"
            token.marks.add(before[-1].value if before else "a")
    return tokens
