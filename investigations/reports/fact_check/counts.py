"""Tells what each number counts or measures, and joins ranges of amounts."""

from dataclasses import replace
from decimal import Decimal

from investigations.reports.fact_check.index import EvidenceIndex
from investigations.reports.fact_check.quantities import Quantity
from investigations.reports.fact_check.tokens import Token, TokenKind, at
from investigations.reports.fact_check.vocabulary import SECONDS

_BEFORE_NOUN = (TokenKind.STATUS, TokenKind.EXTREME, TokenKind.WORD, TokenKind.NOUN)

_PARTIAL = ("another", "further", "additional", "more", "other", "remaining", "others")


def join_ranges(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    for token in tokens:
        opening, low, link = (at(result, len(result) - back) for back in (3, 2, 1))
        if token.kind is link.kind is TokenKind.AMOUNT and token.text.startswith("up to") and low.text == "from":
            token.value, opening, low, link = replace(token.value, hedge=""), low, link, replace(link, text="to")
            result.append(link)
        linked = link.text in ("to", "-") or (opening.text, link.text) == ("between", "and")
        if linked and token.kind is TokenKind.AMOUNT and low.kind in (TokenKind.AMOUNT, TokenKind.NUMBER):
            del result[-3 if opening.text in ("between", "from") else -2 :]
            currencies = token.value.currencies & (low.value.currencies or token.value.currencies) or frozenset("?")
            token.start, token.value = low.start, replace(low.value, upper=token.value, currencies=currencies)
        result.append(token)
    return result


def join_counts(tokens: list[Token], index: EvidenceIndex) -> list[Token]:
    dropped: set[Token] = set()
    for place, token in enumerate(tokens):
        if (
            token.text in ("a", "an")
            and at(tokens, place + 1).text in SECONDS
            and at(tokens, place - 1).text == "within"
        ):
            token.kind, token.value = TokenKind.NUMBER, Quantity(Decimal(1))
        if token.kind is not TokenKind.NUMBER or token.noun:
            continue
        before, last = at(tokens, place - 1), place + 1
        while last < place + 5 and _describes(at(tokens, last), at(tokens, last + 1)):
            last += 1
        noun, between = at(tokens, last), tokens[place + 1 : last]
        if any(each.text in _PARTIAL for each in [before, *between, noun]):
            token.marks.add("partial")
        spread = noun.kind in (TokenKind.NOUN, TokenKind.THING) and any(
            each.kind is TokenKind.AMOUNT for each in tokens[:place]
        )
        spread = spread or (place == 0 and at(tokens, last + 1).text == ",")
        if token.text.startswith("over") and spread and before.kind is not TokenKind.PREPOSITION:
            token.value = replace(token.value, hedge="")  # "$500 over five payments"
        if token.text == "one" and (
            noun.text in ("instance", "case", "point", "example")
            or (
                between[:1]
                and between[0].kind is TokenKind.WORD
                and noun.kind not in (TokenKind.NOUN, TokenKind.THING)
                and noun.text not in SECONDS
            )
        ):
            token.kind = TokenKind.WORD
        elif token.text == "no" and any(each.kind is not TokenKind.STATUS for each in between):
            token.kind = TokenKind.WORD  # "no apparent business purpose"
            dropped |= {noun} if noun.kind is TokenKind.NOUN else set()
        elif token.value.value != int(token.value.value) or ("." in token.text and not token.value.step):
            token.kind = TokenKind.NUMBER if any("score" in each.text for each in tokens) else TokenKind.AMOUNT
        elif noun.text.removesuffix("s") in SECONDS:
            token.kind, token.noun = TokenKind.DURATION, noun.text.removesuffix("s")
            token.marks |= {before.text, at(tokens, last + 1).text, *(each.text for each in between)}
            if token.value.hedge == "over" and token.text.startswith("over"):
                token.value = replace(token.value, hedge="")
            dropped.add(noun)
        elif noun.kind is TokenKind.NOUN:
            token.kind, token.noun = TokenKind.GROUP, _counted(between, noun, index)
            token.marks |= {f"called {each.noun}" for each in [*between, noun] if each.kind is TokenKind.NOUN}
            dropped |= {noun, *(each for each in between if each.kind is not TokenKind.STATUS)}
        elif noun.means(TokenKind.THING, "one", "many") or noun.text in ("times", "occasions", "occasion", "tries"):
            token.kind = TokenKind.COUNT
            dropped |= {each for each in between if each.kind in (TokenKind.NOUN, TokenKind.DETERMINER)}
        elif token.text == "no":
            token.kind = TokenKind.WORD
        elif (between[:1] and between[0].kind is TokenKind.WORD) or (
            noun.kind is TokenKind.WORD and noun.text.endswith("s")
        ):
            token.noun = next(each.text for each in reversed([*between, noun]) if each.kind is TokenKind.WORD)
        elif _is_money(tokens, place):
            token.kind = TokenKind.AMOUNT
        else:
            token.kind = TokenKind.COUNT
            token.marks.add("bare")
    tokens = [token for token in tokens if token not in dropped]
    _settle_bare_counts(tokens)
    return tokens


def _is_money(tokens: list[Token], place: int) -> bool:
    """Of a whole number with no currency and no noun."""
    before, after = at(tokens, place - 1), at(tokens, place + 1)
    if after.text == "of" or after.kind in (TokenKind.AUXILIARY, TokenKind.STATUS):
        return False
    like_another = any(t.kind is TokenKind.AMOUNT for t in tokens) and not any(
        t.kind is TokenKind.COUNT for t in tokens[:place]
    )
    sized = before.text in ("of", "for", "was") or (like_another and tokens[place].value.value > 20)
    return (
        before.means(TokenKind.VERB, "pay", "receive")
        or before.means(TokenKind.CUE, "total")
        or (sized and after.kind is not TokenKind.CUE)
    )


def _describes(token: Token, following: Token) -> bool:
    if token.text.removesuffix("s") in SECONDS or token.text in ("times", "occasions", "tries", ""):
        return False
    if token.kind is TokenKind.NOUN:
        return "plural" not in token.marks and following.kind in (TokenKind.NOUN, TokenKind.THING)
    if token.kind is TokenKind.VERB or token.kind is TokenKind.AMOUNT:
        return (
            following.kind is (TokenKind.NOUN if token.kind is TokenKind.VERB else TokenKind.THING)
            and token.text[-1] != "s"
        )
    if token.kind is TokenKind.WORD:
        return not token.text.endswith("s") or token.text.endswith("ous")
    return token.kind in _BEFORE_NOUN or token.text in (*_PARTIAL[:-1], "such", "identical")


def _counted(between: list[Token], noun: Token, index: EvidenceIndex) -> str:
    """ "Mule accounts" counts mules, and "merchant accounts" merchants."""
    first = next((each.noun for each in between if each.kind is TokenKind.NOUN), "")
    return first if first and index.called(first) else noun.noun


def _settle_bare_counts(tokens: list[Token]) -> None:
    """ "Two of the five accounts" and "five accounts, two of which" count accounts."""
    last: Token | None = None
    for place, token in enumerate(tokens):
        if "bare" in token.marks:
            ahead = tokens[place + 1 : place + 6] if at(tokens, place + 1).text == "of" else []
            whole = next(
                (t for t in ahead if t.kind in (TokenKind.COUNT, TokenKind.GROUP, TokenKind.NOUN, TokenKind.THING)),
                None,
            )
            if whole and whole.kind in (TokenKind.COUNT, TokenKind.GROUP):
                whole.marks.add("whole")
            like = whole or last
            if like and like.kind in (TokenKind.GROUP, TokenKind.NOUN):
                token.kind, token.noun = TokenKind.GROUP, like.noun
            if whole:
                token.marks = token.marks - {"bare"} | {"some"}
                if whole.kind is TokenKind.NOUN:
                    whole.kind = TokenKind.WORD
        if token.kind in (TokenKind.COUNT, TokenKind.GROUP) and (
            last is None or last.kind is TokenKind.GROUP or token.kind is TokenKind.COUNT
        ):
            last = token
