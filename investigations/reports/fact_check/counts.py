"""Number phrases: what each number counts or measures, and ranges of amounts."""

from dataclasses import replace
from decimal import Decimal

from investigations.reports.fact_check.evidence_index import EvidenceIndex
from investigations.reports.fact_check.lexicon import SECONDS
from investigations.reports.fact_check.quantities import Quantity
from investigations.reports.fact_check.tokens import Tag, Token, at, from_end, has_tag

_BEFORE_NOUN = (Tag.STATUS, Tag.EXTREME, Tag.WORD, Tag.NOUN)

_PARTIAL = ("another", "further", "additional", "more", "other", "remaining", "others")


def join_ranges(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    for token in tokens:
        opening, low, link = (from_end(result, back) for back in (3, 2, 1))
        if token.tag is link.tag is Tag.AMOUNT and token.text.startswith("up to") and low.text == "from":
            token.value, opening, low, link = replace(token.value, hedge=""), low, link, replace(link, text="to")
            result.append(link)
        linked = link.text in ("to", "-") or (opening.text, link.text) == ("between", "and")
        if linked and token.tag is Tag.AMOUNT and low.tag in (Tag.AMOUNT, Tag.NUMBER):
            del result[-3 if opening.text in ("between", "from") else -2 :]
            currencies = token.value.currencies & (low.value.currencies or token.value.currencies) or frozenset("?")
            token.start, token.value = low.start, replace(low.value, upper=token.value, currencies=currencies)
        result.append(token)
    return result


def join_counts(tokens: list[Token], index: EvidenceIndex) -> list[Token]:
    dropped: set[Token] = set()
    for place, token in enumerate(tokens):
        before, last = at(tokens, place - 1), place + 1
        if before.text == "within" and token.text in ("a", "an") and at(tokens, last).text in SECONDS:
            token.tag, token.value = Tag.NUMBER, Quantity(Decimal(1))
        if token.tag is not Tag.NUMBER or token.noun:
            continue
        while last < place + 5 and _describes(at(tokens, last), at(tokens, last + 1)):
            last += 1
        noun, between = at(tokens, last), tokens[place + 1 : last]
        if any(each.text in _PARTIAL for each in [before, *between, noun]):
            token.marks.add("partial")
        spread = noun.tag in (Tag.NOUN, Tag.THING) and has_tag(tokens[:place], Tag.AMOUNT)
        spread = spread or (place == 0 and at(tokens, last + 1).text == ",")
        if token.text.startswith("over") and spread and before.tag is not Tag.PREPOSITION:
            token.value = replace(token.value, hedge="")  # "$500 over five payments"
        before_a_word = bool(between) and between[0].tag is Tag.WORD
        counts_nothing = before_a_word and noun.tag not in (Tag.NOUN, Tag.THING) and noun.text not in SECONDS
        if token.text == "one" and (counts_nothing or noun.text in ("instance", "case", "point", "example")):
            token.tag = Tag.WORD
        elif token.text == "no" and any(each.tag is not Tag.STATUS for each in between):
            token.tag = Tag.WORD  # "no apparent business purpose"
            dropped |= {noun} if noun.tag is Tag.NOUN else set()
        elif token.value.value != int(token.value.value) or ("." in token.text and not token.value.step):
            token.tag = Tag.NUMBER if any("score" in each.text for each in tokens) else Tag.AMOUNT
        elif noun.text.removesuffix("s") in SECONDS:
            token.tag, token.noun = Tag.DURATION, noun.text.removesuffix("s")
            token.marks |= {before.text, at(tokens, last + 1).text, *(each.text for each in between)}
            if token.value.hedge == "over" and token.text.startswith("over"):
                token.value = replace(token.value, hedge="")
            dropped.add(noun)
        elif noun.tag is Tag.NOUN:
            token.tag, token.noun = Tag.GROUP, _counted(between, noun, index)
            token.marks |= {f"called {each.noun}" for each in [*between, noun] if each.tag is Tag.NOUN}
            dropped |= {noun, *(each for each in between if each.tag is not Tag.STATUS)}
        elif noun.means(Tag.THING, "one", "many") or noun.text in ("times", "occasions", "occasion", "tries"):
            token.tag = Tag.COUNT
            dropped |= {each for each in between if each.tag in (Tag.NOUN, Tag.DETERMINER)}
        elif token.text == "no":
            token.tag = Tag.WORD
        elif before_a_word or (noun.tag is Tag.WORD and noun.text.endswith("s")):
            token.noun = next(each.text for each in reversed([*between, noun]) if each.tag is Tag.WORD)
        elif _is_money(tokens, place):
            token.tag = Tag.AMOUNT
        else:
            token.tag = Tag.COUNT
            token.marks.add("bare")
    tokens = [token for token in tokens if token not in dropped]
    _settle_bare_counts(tokens)
    return tokens


def _is_money(tokens: list[Token], place: int) -> bool:
    """Of a whole number with no currency and no noun."""
    before, after = at(tokens, place - 1), at(tokens, place + 1)
    if after.text == "of" or after.tag in (Tag.AUXILIARY, Tag.STATUS):
        return False
    like_another = has_tag(tokens, Tag.AMOUNT) and not has_tag(tokens[:place], Tag.COUNT)
    sized = before.text in ("of", "for", "was") or (like_another and tokens[place].value.value > 20)
    is_paid_or_total = before.means(Tag.VERB, "pay", "receive") or before.means(Tag.CUE, "total")
    return is_paid_or_total or (sized and after.tag is not Tag.CUE)


def _describes(token: Token, following: Token) -> bool:
    if token.text.removesuffix("s") in SECONDS or token.text in ("times", "occasions", "tries", ""):
        return False
    if token.tag is Tag.NOUN:
        return "plural" not in token.marks and following.tag in (Tag.NOUN, Tag.THING)
    if token.tag in (Tag.VERB, Tag.AMOUNT):
        return following.tag is (Tag.NOUN if token.tag is Tag.VERB else Tag.THING) and token.text[-1] != "s"
    if token.tag is Tag.WORD:
        return not token.text.endswith("s") or token.text.endswith("ous")
    return token.tag in _BEFORE_NOUN or token.text in (*_PARTIAL[:-1], "such", "identical")


def _counted(between: list[Token], noun: Token, index: EvidenceIndex) -> str:
    """ "Mule accounts" counts mules, and "merchant accounts" merchants."""
    first = next((each.noun for each in between if each.tag is Tag.NOUN), "")
    return first if first and index.called(first) else noun.noun


def _settle_bare_counts(tokens: list[Token]) -> None:
    """ "Two of the five accounts" and "five accounts, two of which" count accounts."""
    last: Token | None = None
    for place, token in enumerate(tokens):
        if "bare" in token.marks:
            ahead = tokens[place + 1 : place + 6] if at(tokens, place + 1).text == "of" else []
            whole = next((t for t in ahead if t.tag in (Tag.COUNT, Tag.GROUP, Tag.NOUN, Tag.THING)), None)
            if whole and whole.tag in (Tag.COUNT, Tag.GROUP):
                whole.marks.add("whole")
            like = whole or last
            if like and like.tag in (Tag.GROUP, Tag.NOUN):
                token.tag, token.noun = Tag.GROUP, like.noun
            if whole:
                token.marks = token.marks - {"bare"} | {"some"}
                if whole.tag is Tag.NOUN:
                    whole.tag = Tag.WORD
        if token.tag in (Tag.COUNT, Tag.GROUP) and (last is None or last.tag is Tag.GROUP or token.tag is Tag.COUNT):
            last = token
