"""Splits a sentence into claims, each about one set of transactions, and fills in what each leaves unsaid."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from investigations.reports.checking.grammar import OPPOSITE, role_of_subject
from investigations.reports.checking.tokens import NOTHING, PARTIES, Kind, Token, at

Slots = dict[str, Token]
_KEYS = {Kind.ROW: "row", Kind.DATE: "date", Kind.TIME: "time", Kind.STATUS: "status", Kind.EXTREME: "extreme"}
_KEYS |= {Kind.AMOUNT: "amount", Kind.COUNT: "count", Kind.DURATION: "duration"}
_STRENGTH = {";": 5, "part": 4, "but": 4, "and": 3, "after": 3, "which": 2, "comma": 1, "(": 1, ")": 1}
_DIRECTED = dict.fromkeys(["inflows", "incoming", "inbound", "receipts", "credits"], "payee")
_DIRECTED |= dict.fromkeys(["outflows", "outgoing", "outbound", "debits", "withdrawals"], "payer")
_BEGINNING = ("began", "begins", "started", "starts", "commenced", "ended", "ends", "ceased")


@dataclass(eq=False)
class Claim:
    tokens: list[Token]
    own: Slots = field(default_factory=dict)
    firm: Slots = field(default_factory=dict)  # understood from the rest of the sentence
    loose: Slots = field(default_factory=dict)  # possibly understood; the claim may hold with or without each
    verb: Token = field(default_factory=lambda: NOTHING)
    subject: Token | None = None
    part: bool = False  # it is about some of the transactions of the claim before it

    @property
    def slots(self) -> Slots:
        return self.firm | self.own

    def says(self, *cues: str) -> bool:
        return any(token.means(Kind.CUE, *cues) for token in self.tokens)

    def has(self, kind: Kind, *values: str) -> bool:
        return any(token.kind is kind and (not values or token.value in values) for token in self.tokens)

    @property
    def refers_back(self) -> bool:
        """As "these payments", "the transfer", "of these" and "it" do."""
        for place, token in enumerate(self.tokens):
            after = at(self.tokens, place + 1)
            if "anaphor" in token.marks or (token.means(Kind.DETERMINER, "this") and after.kind is not Kind.PRONOUN):
                if after.text not in ("report", "case", "filing", "narrative", "sar"):
                    return True
            if token.text == "the" and after.means(Kind.THING, "one") and not {"amount", "row"} & self.own.keys():
                return True
        return False


def key_of(token: Token) -> str:
    if "whole" in token.marks:
        return "whole"
    if token.kind not in PARTIES:
        return _KEYS.get(token.kind, "")
    if token.role in OPPOSITE and "form" not in token.marks:
        return token.role
    if token.kind is Kind.NAME:
        return ""
    if token.kind is Kind.GROUP or token.role == "via" and token.kind is Kind.PRONOUN:
        return f"{token.role} {token.noun}"
    return f"via {min(party.type for party in token.value)}" if token.role == "via" else "any"


def is_party(key: str) -> bool:
    return key.startswith(("pay", "any", "via"))


def find_claims(tokens: list[Token], heading: Claim | None = None) -> list[Claim]:
    """`heading` is the claim that ended in a colon above a list."""
    _drop_idle_words(tokens)
    claims: list[Claim] = []
    for claim in map(_claim, _split(tokens)):
        # In "sent $5 of the $9 it received to B", B is the first claim's.
        stray = claim.own and not claim.has(Kind.SEPARATOR) and not claim.has(Kind.VERB) and "amount" not in claim.own
        if (
            stray
            and len(claims) > 1
            and claims[-1].tokens[0].text == "the"
            and not claims[-2].own.keys() & claim.own.keys()
        ):
            claims[-2].own |= claim.own
            claims[-2].tokens += claim.tokens
        else:
            claims.append(claim)
    for earlier, claim in zip([heading, *claims], claims, strict=False):
        if earlier:
            claim.part |= earlier is heading
            _inherit(claim, earlier)
        _direct(claim, earlier)
    for claim, later in reversed(list(zip(claims, claims[1:], strict=False))):
        _anticipate(claim, later)
    return claims


def _drop_idle_words(tokens: list[Token]) -> None:
    for place, token in enumerate(tokens):
        before, after = at(tokens, place - 1), at(tokens, place + 1)
        if token.kind is Kind.EXTREME and token.text not in _BEGINNING and " with" not in token.text:
            ahead = [each.kind for each in tokens[place + 1 : place + 3]]
            if after.kind in (Kind.PRONOUN, Kind.GROUP) or (token.text == "top" and Kind.THING not in ahead):
                token.kind, token.value = Kind.CUE, "vague"
            elif (after.kind is Kind.WORD and Kind.THING not in ahead and after.text != "seen") or (
                place == 0 and after.text == ","
            ):
                token.kind = Kind.WORD
        elif token.kind is Kind.EXTREME and any(
            t.kind is Kind.DATE and t.value.form == "range" for t in tokens[place:][:4]
        ):
            token.kind = Kind.WORD
        elif token.kind is Kind.AMOUNT and before.text == "the" and at(tokens, place - 2).text == "of":
            if after.text in ("that", "which") or after.kind in (Kind.PARTY, Kind.PRONOUN, Kind.VERB):
                before.kind, before.value = Kind.SEPARATOR, ";"  # it has a clause of its own
            elif at(tokens, place - 3).kind is Kind.AMOUNT:
                token.marks.add("whole")
        elif token.text == "once" and token.kind is Kind.CUE:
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
    if not any(keys) and not any(each.kind is Kind.VERB for each in current):
        return None
    key, after = key_of(token), at(rest, 0)
    verbs = [n for n, each in enumerate(current) if each.kind is Kind.VERB or each.text in _BEGINNING]
    measures = [n for n, each in enumerate(current) if keys[n] in ("amount", "count", "row") or each.kind is Kind.GROUP]
    if token.means(Kind.SEPARATOR, ";") or (token.text == ":" and measures):
        return len(current)
    if (
        token.means(Kind.SEPARATOR, "part")
        and token.text in ("of which", "of whom")
        and keys[-1] in ("count", "amount", "extreme")
    ):
        return _separator(current, 0, latest=True)
    if token.means(Kind.SEPARATOR, "part"):
        return len(current) if measures and current[-1].kind is not Kind.GROUP else None
    if token.kind is Kind.VERB and verbs and "infinitive" not in token.marks:
        return _separator(current, verbs[-1])
    if token.kind is Kind.VERB and token.value in ("event", "review") and measures:
        return _separator(current, measures[-1])
    if token.kind in (Kind.VERB, Kind.AUXILIARY):
        finite = next((n for n, each in enumerate(current) if each.kind in (Kind.VERB, Kind.AUXILIARY)), None)
        cut = None if finite is None else _separator(current, finite, least=2)
        clause = [] if cut is None else current[cut + 1 :]
        if any(key_of(each) not in ("", "status") or each.means(Kind.CUE, "total") for each in clause):
            return cut
    if key == "extreme" and measures and key not in keys:
        return _separator(current, measures[-1])
    if token.means(Kind.DETERMINER, "a", "other") and measures and Kind.THING in (after.kind, at(rest, 1).kind):
        return _separator(current, max(n for n, each in enumerate(keys) if each), least=3)
    if not key or key not in keys:
        return None
    taken = max(n for n, each in enumerate(keys) if each == key)
    if key == "status" and current[taken].value == token.value:
        return None
    cut = _separator(current, taken)
    if cut is None and key.startswith(("any", "via")) and token.kind is current[taken].kind is Kind.PARTY:
        return None
    return (
        cut
        if cut is not None
        else verbs[-1]
        if verbs and verbs[-1] > taken and current[-1].kind is not Kind.PREPOSITION
        else len(current)
    )


def _separator(tokens: list[Token], after: int, least: int = 1, latest: bool = False) -> int | None:
    found = [
        (0 if latest else _STRENGTH[each.value], n)
        for n, each in enumerate(tokens)
        if n > after and each.kind is Kind.SEPARATOR and _STRENGTH[each.value] >= least
    ]
    return max(found)[1] if found else None


def _claim(tokens: list[Token]) -> Claim:
    claim = Claim(
        tokens, part=any(token.means(Kind.SEPARATOR, "part") for token in tokens) or at(tokens, 0).text == ":"
    )
    verbs = [token for token in tokens if token.kind is Kind.VERB]
    claim.verb = next((verb for verb in verbs if verb.value not in ("use", "review")), at(verbs, 0))
    claim.subject = next((token for token in tokens if "subject" in token.marks and token.kind in PARTIES), None)
    acting = claim.subject and claim.subject.role == "any" and claim.subject.kind is not Kind.NAME and len(verbs) > 1
    if claim.subject and acting and role_of_subject(claim.verb) not in map(key_of, tokens):
        claim.subject.role = role_of_subject(claim.verb)
    of_money = role_of_subject(claim.verb) in OPPOSITE or any(t.kind in (Kind.AMOUNT, Kind.THING) for t in tokens)
    for token in tokens:
        key = key_of(token) if token.kind is not Kind.NAME or of_money else ""
        if key in claim.own and token.kind is claim.own[key].kind is Kind.PARTY:
            claim.own[key] = replace(claim.own[key], listed=[*claim.own[key].items, *token.items])
        elif key:
            claim.own[key if key not in claim.own or key == "status" else f"{key} {token.start}"] = token
    return claim


def _inherit(claim: Claim, earlier: Claim) -> None:
    given = {key: token for key, token in earlier.slots.items() if _is_filter(key, token)}
    opening = claim.tokens[0] if claim.tokens else NOTHING
    if claim.verb is NOTHING and not (claim.subject and claim.has(Kind.AUXILIARY)):
        claim.verb, firm = earlier.verb, _gapped(claim, earlier, given)
        claim.subject = claim.subject or earlier.subject
    else:
        firm = {}
        named = [t for t in earlier.tokens if t.kind in PARTIES and t.end <= opening.start + 1]
        relative = opening.text in ("which", "who", "that") and named and opening.start - named[-1].end < 3
        subject = named[-1] if relative else earlier.subject
        if subject and not claim.subject and claim.verb is not NOTHING:
            role = "via" if subject.role == "via" else role_of_subject(claim.verb)
            if "passive" in claim.verb.marks and "amount" in claim.own and claim.own["amount"].start < claim.verb.start:
                role = ""
            if role:
                claim.subject = replace(subject, role=role)
                firm[key_of(claim.subject)] = claim.subject
        moves_on = claim.says("then") or opening.means(Kind.SEPARATOR, "after", ";", "which")
        if (
            "date" in given
            and not moves_on
            and given["date"].start < min(earlier.verb.start, (earlier.subject or earlier.verb).start)
        ):
            firm["date"] = given["date"]
        if claim.part or claim.refers_back:
            firm |= {key: token for key, token in given.items() if is_party(key) and claim.part}
    claim.firm = {key: token for key, token in firm.items() if key and key not in claim.own}
    claim.loose = {
        key: token for key, token in (earlier.loose | given).items() if key not in claim.slots and key != "row"
    }


def _direct(claim: Claim, earlier: Claim | None) -> None:
    """ "Inflows" and "outgoing payments" give a role to the party in question."""
    role = next((_DIRECTED[token.text] for token in claim.tokens if token.text in _DIRECTED), "")
    given = [*claim.slots.items(), *(earlier.slots.items() if earlier else [])]
    key, party = next(((k, t) for k, t in given if k == "any" or k in OPPOSITE and k not in claim.own), ("", None))
    if role and party and role not in claim.own and party.kind is not Kind.GROUP:
        for slots in (claim.firm, claim.loose, claim.own):
            slots.pop(key, None)
        claim.loose.pop(role, None)
        claim.firm[role] = replace(party, role=role)


def _gapped(claim: Claim, earlier: Claim, given: Slots) -> Slots:
    """In "A paid $5 on Monday and $6 on Tuesday", the second claim shares what came before the $5, and the parties."""
    parallel = min((token.start for key, token in earlier.own.items() if key in claim.own), default=None)
    if claim.says("total") and not claim.part and not any(is_party(key) or key == "date" for key in claim.own):
        return {key: token for key, token in given.items() if token is earlier.subject and key in earlier.firm}
    if claim.has(Kind.AUXILIARY) and not claim.part and not claim.refers_back and "status" not in claim.own:
        return {}
    firm = {}
    for key, token in given.items():
        before = parallel is None or token.start < parallel
        if key == "row":
            if not {"amount", "row", "count"} & claim.own.keys() and parallel is None:
                firm[key] = token
        elif key.startswith("pay") or (claim.part and key != "status") or (before and not claim.says("then")):
            firm[key] = token
    return firm


def _anticipate(claim: Claim, later: Claim) -> None:
    """In "$5 and $6 were sent to B" and "after receiving $5, B paid", the first claim is completed by the second."""
    given = {key: token for key, token in later.slots.items() if _is_filter(key, token) and key != "row"}
    if claim.verb is NOTHING and later.verb is not NOTHING and not claim.has(Kind.AUXILIARY) and not later.part:
        if claim.own.keys() & later.own.keys() & {"amount"} and "of" not in [each.text for each in claim.tokens[:1]]:
            claim.verb = later.verb
            claim.firm |= {
                k: t for k, t in given.items() if t.start > later.verb.start and k not in claim.own and is_party(k)
            }
    elif claim.subject is None and later.subject and claim.verb.text.endswith("ing"):
        subject = replace(later.subject, role="via" if later.subject.role == "via" else role_of_subject(claim.verb))
        if key_of(subject) and key_of(subject) not in claim.slots:
            claim.firm[key_of(subject)] = subject
    claim.loose |= {
        key: token for key, token in given.items() if key not in claim.slots | claim.loose and key != "status"
    }


def _is_filter(key: str, token: Token) -> bool:
    if token.kind is Kind.GROUP:
        return False
    return is_party(key) or key in ("date", "time", "status", "row")
