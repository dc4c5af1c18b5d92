"""Semantic role labelling: who pays and who is paid, from prepositions, verbs and voice."""

from investigations.reports.fact_check.evidence_index import EvidenceIndex, type_noun
from investigations.reports.fact_check.lexicon import FAMILY, ROLE
from investigations.reports.fact_check.tokens import PARTIES, Tag, Token, at, has_tag

OPPOSITE = {"payer": "payee", "payee": "payer"}
UNCLEAR = "The checker can't tell from this wording who paid and who was paid."
# For each kind of verb, the role of its subject and of its object.
_ROLES = {
    **dict.fromkeys(["pay", "make", "begin", "buy"], ("payer", "payee")),
    **dict.fromkeys(["receive", "charge"], ("payee", "payer")),
    "reach": ("any", "payee"),
    "leave": ("any", "payer"),
}
INCOMING = ("receipts", "inflows", "credits", "incoming", "inbound")
_USING = ("used", "use", "shared", "share", "sharing", "accessed", "logged in", "operated")
_CLAUSES = ("and", ";", "but", "when", "while", "which", "after", "before", "because")
_BEFORE_PARTY = (Tag.DETERMINER, Tag.WORD, Tag.STATUS, Tag.EXTREME)
_BEFORE_PREDICATE = (*PARTIES, Tag.SEPARATOR, Tag.CUE)
_BEFORE_VERB = (Tag.AUXILIARY, Tag.WORD, Tag.STATUS, Tag.CUE, Tag.DATE, Tag.TIME, Tag.EXTREME)


def role_of_subject(verb: Token) -> str:
    active, passive = _ROLES.get(verb.value, ("any", "any"))
    return passive if "passive" in verb.marks else active


def assign_roles(tokens: list[Token], index: EvidenceIndex) -> None:
    _settle_verbs(tokens)
    for place, token in enumerate(tokens):
        if token.tag in PARTIES:
            token.role = "via" if _is_identifier(token, index) else _role(tokens, place)
            named = {ROLE.get(mark.removeprefix("called "), "") for mark in [*token.marks, token.noun]} & {*OPPOSITE}
            if token.role in ("any", "") and named:
                token.role = named.pop()
    _settle_pronouns(tokens)
    for place, token in enumerate(tokens):
        if token.tag in PARTIES and not token.role:
            token.role = _by_parallel(tokens, place)
            token.marks.add("guessed")
    _settle_holders(tokens, index)


def _settle_holders(tokens: list[Token], index: EvidenceIndex) -> None:
    """A device, phone or address is the payer's: the account that was paid from it didn't use it."""
    held = [token for token in tokens if token.role == "via" and FAMILY.get(_noun(token)) not in (None, "terminal")]
    if not held or any(token.role in OPPOSITE or "between" in token.marks for token in tokens):
        return
    paying = {type_noun(party.type) for party in index.rows["payer"]}
    uses = any(token.text in _USING for token in tokens)
    of_money = has_tag(tokens, Tag.AMOUNT)
    for token in tokens:
        if token.role == "any" and token.tag is not Tag.NAME and paying and ("subject" in token.marks or not of_money):
            called = {type_noun(party.type) for party in index.called(token.noun)} if token.noun else {_noun(token)}
            if uses or (called <= paying and any(each.tag is not Tag.GROUP for each in held)):
                token.role = "payer"


def _noun(token: Token) -> str:
    return min(type_noun(party.type) for party in token.value) if token.tag is Tag.PARTY else token.noun


def _is_identifier(token: Token, index: EvidenceIndex) -> bool:
    if token.tag is Tag.PARTY:
        return not token.value & index.transactors
    called = index.called(token.noun) if token.noun else frozenset()
    if called:
        return not called & index.transactors
    return FAMILY.get(token.noun) not in (None, "holder", "business")


def _settle_verbs(tokens: list[Token]) -> None:
    for place, token in enumerate(tokens):
        before, after = at(tokens, place - 1), at(tokens, place + 1)
        # "A attempted a payment" and "A completed two transfers" have no other verb.
        if token.text in ("attempted", "tried", "completed", "settled") and before.tag in _BEFORE_PREDICATE:
            if after.tag in (Tag.DETERMINER, Tag.COUNT, Tag.AMOUNT, Tag.THING) and place:
                tokens.insert(place + 1, Token(Tag.VERB, token.end, token.end, "", "begin"))
        elif (token.text == "attempt" and before.tag not in (Tag.STATUS, Tag.WORD, Tag.AUXILIARY)) or (
            token.text in ("attempts", "tries") and before.tag is not Tag.STATUS and before.text != "no"
        ):
            tokens.insert(place + 1, Token(Tag.STATUS, token.start, token.end, "attempted", "attempted"))
    for place, verb in enumerate(tokens):
        if verb.tag is not Tag.VERB or verb.text.endswith("ing"):
            continue
        back = place - 1
        while at(tokens, back).tag in (Tag.WORD, Tag.CUE, Tag.STATUS) and back > 0:
            back -= 1
        if at(tokens, back).means(Tag.AUXILIARY, "be") and "infinitive" not in verb.marks:
            verb.marks.add("passive")
        if verb.text in ("credited", "funded") and at(tokens, place + 1).text in ("with", "by"):
            verb.marks.add("passive")


def _verb_of(tokens: list[Token], place: int) -> Token | None:
    """The verb that the party here is the subject of, looking past asides."""
    depth, aside = 0, False
    for ahead in range(place + 1, len(tokens)):
        token, following = tokens[ahead], at(tokens, ahead + 1)
        depth += (token.text == "(") - (token.text == ")")
        if depth > 0 or token.text == ")":
            continue
        if token.tag is Tag.VERB:
            return token
        if token.text == "," and (ahead == place + 1 or aside):
            aside = not aside and following.text not in ("and", "but")
        elif token.text in ("which", "who") or (token.tag is Tag.PREPOSITION and following.tag is Tag.DATE):
            continue
        elif token.text == "and" and tokens[ahead - 1].tag is following.tag is Tag.STATUS:
            continue  # "tried and failed to pay"
        elif token.tag not in _BEFORE_VERB and not (aside and token.tag is not Tag.SEPARATOR) and token.text != "more":
            return None
    return None


def _role(tokens: list[Token], place: int) -> str:
    """Empty if only the parties around it can tell."""
    token, back = tokens[place], place - 1
    while back >= 0 and (tokens[back].tag in _BEFORE_PARTY or tokens[back].text in ("each", "all", "only", ":", "[")):
        back -= 1
    if at(tokens, back).text == "of" and at(tokens, back - 1).text in ("each", "all", "both"):
        back -= 2
    if "whole" in token.marks:
        return "any"
    before, after = at(tokens, back), at(tokens, place + 1)
    earlier = next((each for each in reversed(tokens[:place]) if each.tag is Tag.VERB), None)
    owns = after.text in ("'s", "'") or token.text in ("its", "his", "her", "their")
    if owns:
        owned = tokens[place + 1 : place + 5]
        thing = next((each for each in owned if each.tag in (Tag.THING, *PARTIES)), token)
        of_its_money = thing.text in ("money", "funds") and at(tokens, back).text == "of"
        if of_its_money or thing.means(Tag.THING, "one", "many"):
            token.marks.add("owner")
            incoming = any(each.text in INCOMING for each in owned)
            return "payee" if incoming else "any" if thing.text.startswith("transaction") else "payer"
    if after.text == "->":
        return "payer"
    if before.tag is Tag.PREPOSITION:
        return _after_preposition(tokens, back, earlier)
    verb = _verb_of(tokens, place)
    follows = before.tag is Tag.VERB or (before.tag is Tag.AMOUNT and after.tag is not Tag.VERB)
    if earlier and follows and not (verb and earlier.value in ("event", "review")):
        return _ROLES.get(earlier.value, ("any", "any"))[1]
    if verb and not (after.text == "," and earlier and at(tokens, place + 2).text in ("which", "who")):
        token.marks.add("subject")
        return role_of_subject(verb)
    if not earlier or (before.tag is Tag.SEPARATOR and after.tag is Tag.AUXILIARY):
        token.marks.add("subject")
    return ""


def _after_preposition(tokens: list[Token], place: int, earlier: Token | None) -> str:
    word, before = tokens[place], at(tokens, place - 1)
    action = earlier.value if earlier else ""
    nearby = [each.text for each in tokens[max(0, place - 4) : place]]
    buying = action == "buy" or any(text.startswith(("purchase", "order", "goods")) for text in nearby)
    if word.value == "from":
        return "payee" if buying and action != "receive" and "came" not in nearby else "payer"
    if word.text == "to" and before.text in ("loss", "losses"):
        return "payer"
    if word.text == "to" and action == "charge" and not (before.tag is Tag.AMOUNT and "debited" in nearby):
        return "payer"
    if word.value == "to":
        moves = has_tag(tokens[:place], Tag.AMOUNT, Tag.THING)
        return "any" if action == "use" and (before is earlier or not moves) else "payee"
    if before.text in ("originated", "originating"):
        return "payer"
    left_for = word.text == "for" and action == "leave" and before is earlier
    if word.value == "at" or left_for or (word.text == "with" and buying):
        return "payee"
    if word.value == "by":
        if action in _ROLES and earlier and not (before.tag is Tag.THING and "passive" not in earlier.marks):
            return _ROLES[action][0]
        of_money = has_tag(tokens[:place], Tag.THING, Tag.AMOUNT)
        return "payer" if of_money and action != "use" else "any"
    if word.text == "between" and not any(text.startswith(("link", "connect", "tie", "common")) for text in nearby):
        tokens[place + 1].marks.add("between")
    if word.text == "in" and before.text in ("landed", "arrived", "ended up", "deposited"):
        return "payee"
    return "any"


def _settle_pronouns(tokens: list[Token]) -> None:
    """ "It was declined" and "they totalled" speak of transactions, and "A's account" of A."""
    for place, token in enumerate(tokens):
        before = at(tokens, place - 1)
        if token.tag is not Tag.PRONOUN:
            continue
        verb = _verb_of(tokens, place)
        if token.noun:
            owned = before.text in ("'s", "'", "its", "his", "her", "their")
            predicate = (
                any(each.means(Tag.AUXILIARY, "be") for each in tokens[max(0, place - 3) : place]) and not token.role
            )
            token.tag = Tag.WORD if owned or predicate else token.tag
            owner = at(tokens, place - 2 if before.tag is Tag.CUE else place - 1)  # "'s" is a token of its own
            if owned and owner.tag in PARTIES and not owner.role:
                owner.role = role_of_subject(verb) if verb else "any"
        elif token.text in ("its", "his", "her", "their"):
            after_subject = any(each.tag is Tag.PARTY and "subject" in each.marks for each in tokens[:place])
            if after_subject or ("owner" not in token.marks and not token.role):
                token.tag = Tag.WORD
        elif token.text in ("it", "they", "them"):
            acts = verb and "subject" in token.marks and verb.value not in ("go", "reach", "leave")
            if acts and verb and "passive" in verb.marks:
                acts = verb.value == "use" or at(tokens, tokens.index(verb) + 1).tag is Tag.AMOUNT
            if not acts and not (before.tag is Tag.PREPOSITION and before.text != "of"):
                paid = before.means(Tag.VERB, "pay") and at(tokens, place + 1).tag is Tag.AMOUNT
                if not paid:
                    token.tag = Tag.THING
                    token.marks.add("anaphor")


def _by_parallel(tokens: list[Token], place: int) -> str:
    """In "paid by A ($5) and B ($6)" B is as A; and with no verb known, a party is the opposite of its neighbour."""
    end = next((n for n in range(place, len(tokens)) if tokens[n].text in _CLAUSES), len(tokens))
    ahead = next((t.role for t in tokens[place + 1 : end] if t.tag in PARTIES and t.role in OPPOSITE), "")
    earlier = [t for t in tokens[:place] if t.tag in PARTIES and t.role != "via"]
    token, after = tokens[place], at(tokens, place + 1)
    if ahead and ("subject" in token.marks or after.tag is Tag.AMOUNT):
        return OPPOSITE[ahead]
    if earlier and "subject" not in token.marks - earlier[-1].marks:
        token.marks |= earlier[-1].marks & {"unclear"}
        if at(tokens, place - 1).tag is Tag.WORD and at(tokens, place - 2) is earlier[-1]:
            return OPPOSITE.get(earlier[-1].role, "any")  # the object of a verb that isn't known
        return earlier[-1].role
    # Of several subjects, each with an aside of its own, the last is next to the verb.
    later = next((t for t in tokens[place + 1 :] if t.tag in PARTIES and "subject" in t.marks and t.role), None)
    if later and after.text == "(":
        return later.role
    if after.tag is Tag.WORD and after.text.endswith("ed") and _is_payment(tokens, place + 2):
        return "payer"  # whatever the verb, with no "from" the payment is the subject's
    if after.tag is Tag.WORD or (after.tag is Tag.AUXILIARY and at(tokens, place + 2).tag is Tag.WORD):
        token.marks.add("unclear")
    return "any"


def _is_payment(tokens: list[Token], place: int) -> bool:
    while at(tokens, place).tag in (Tag.DETERMINER, Tag.AMOUNT, Tag.COUNT):
        place += 1
    noun = at(tokens, place)
    return noun.tag is Tag.THING and noun.text.startswith(("pay", "transfer", "wire", "pur"))
