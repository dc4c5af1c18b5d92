"""Party labels: what a sentence calls a party (its type, role or holder), and whether the evidence agrees."""

from graphml import humanize
from investigations.reports.fact_check.evidence_index import EvidenceIndex
from investigations.reports.fact_check.lexicon import FAMILY, ROLE
from investigations.reports.fact_check.tokens import Finding, Tag, Token, at, from_end

_LABELS = ("number", "numbers", "id", "ids", "named", "known", "identified", "numbered")

_HOLDING = ("held", "hold", "own", "name", "belong", "registered", "account holder")


def labels_of(token: Token) -> set[str]:
    return {mark.removeprefix("called ") for mark in token.marks if mark.startswith("called ")}


def join_labels(tokens: list[Token]) -> list[Token]:
    """ "The mule account A" becomes A, marked with both nouns."""
    result: list[Token] = []
    for token in tokens:
        if token.tag in (Tag.PARTY, Tag.NAME, Tag.ROW):
            while result and result[-1].text in _LABELS and from_end(result, 2).tag in (Tag.NOUN, Tag.THING):
                result.pop()
            if token.tag is Tag.ROW and result and result[-1].tag is Tag.THING and "attempt" not in result[-1].text:
                result.pop()
            while result and result[-1].tag is Tag.NOUN and from_end(result, 2).tag is not Tag.NUMBER:
                noun = result.pop()
                token.marks |= {f"called {noun.noun}", *noun.marks}
            while result and result[-1].means(Tag.DETERMINER, "the", "this") and token.tag is not Tag.ROW:
                result.pop()
        result.append(token)
    return result


def join_holders(tokens: list[Token], index: EvidenceIndex, findings: list[Finding]) -> list[Token]:
    """ "Jo Doe (account A)" and "account A, held by Jo Doe," each name one party, and must agree."""
    result: list[Token] = []
    closing = ""
    for token in tokens:
        back = next((n for n in range(len(result) - 1, -1, -1) if result[n].tag is Tag.PARTY), len(result))
        first, link = at(result, back), [each.text for each in result[back + 1 :]]
        paired = token.tag is first.tag is Tag.PARTY and ("person" in token.marks) != ("person" in first.marks)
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


def label_by_predicate(tokens: list[Token]) -> None:
    """ "A is a victim", "A acted as a mule", "A, the payee," and "the recipient was B"."""
    for place, noun in enumerate(tokens):
        if noun.tag is not Tag.NOUN:
            continue
        back, ahead = place - 1, at(tokens, place + 1)
        while back >= 0 and _links(tokens, back, Tag.DETERMINER, Tag.EXTREME, Tag.NOUN):
            back -= 1
        link = tokens[back + 1 : place]
        if at(tokens, back).text == "as" or (at(tokens, back).text in (",", "(") and ahead.text in (",", ")", "")):
            link, back = [*link, Token(Tag.AUXILIARY, 0, 0, "", "be")], back - 1
            while back >= 0 and _links(tokens, back):
                back -= 1
        named = at(tokens, back) if any(each.means(Tag.AUXILIARY, "be") for each in link) else None
        if not (named and named.tag is Tag.PARTY):
            rest = tokens[place + 1 :]
            verb = next((n for n, t in enumerate(rest) if t.tag in (Tag.AUXILIARY, Tag.VERB) or t.text == ":"), 0)
            copula = at(rest, verb).means(Tag.AUXILIARY, "be") or at(rest, verb).text == ":"
            opens = all(each.tag is not Tag.PREPOSITION for each in tokens[max(0, place - 2) : place])
            named = at(rest, verb + 1) if copula and opens and (verb == 0 or noun.noun in ROLE) else None
        if named and named.tag is Tag.PARTY:
            for item in [named, *named.items]:
                item.marks.add(f"called {noun.noun}")
            noun.tag = Tag.WORD


def _links(tokens: list[Token], place: int, *tags: Tag) -> bool:
    """As each word of "appears to have acted" does."""
    token, after = tokens[place], at(tokens, place + 1)
    infinitive = token.text == "to" and after.tag is Tag.AUXILIARY
    seems = token.text.startswith("appear") and after.text == "to"
    return token.tag in (Tag.AUXILIARY, Tag.WORD, *tags) or infinitive or seems


def check_labels(name: Token, index: EvidenceIndex, findings: list[Finding]) -> None:
    labels = labels_of(name)
    types = labels - ROLE.keys()
    # "Merchant account" and "card account" are as good as "merchant" and "card".
    fitting = {party for party in name.value if any(index.may_be_called(party, noun) for noun in types)}
    name.value = frozenset(fitting or name.value)
    party = min(name.value, key=lambda each: each.id)
    if types and not fitting:
        wrong = min(types)
        is_loose_word = FAMILY.get(wrong) == "holder" and wrong != "account" and wrong not in index.types
        near = is_loose_word and party in index.rows["payer"]
        findings.append(Finding(name, f"The evidence has {party}, and no {wrong} of that name.", doubt=near))
    for noun in labels & ROLE.keys():
        if not any(index.may_be_called(each, noun) for each in name.value):
            role = "victim" if party in index.victims else index.roles.get(party)
            unknown = ROLE[noun] not in ("payer", "payee") and not role and party in index.transactors
            has = f"has {party} as {role}, not as" if role else f"doesn't have {party} as"
            findings.append(Finding(name, f"The evidence {has} {humanize.noun(ROLE[noun])}.", doubt=unknown))
