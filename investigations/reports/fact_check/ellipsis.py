"""Fills in what a claim leaves unsaid, from the claims around it."""

from dataclasses import replace

from investigations.reports.fact_check.claims import Claim, Slots, is_party, key_of
from investigations.reports.fact_check.grammar import OPPOSITE, role_of_subject
from investigations.reports.fact_check.tokens import NOTHING, PARTIES, Token, TokenKind, at

_DIRECTED = dict.fromkeys(["inflows", "incoming", "inbound", "receipts", "credits"], "payee")

_DIRECTED |= dict.fromkeys(["outflows", "outgoing", "outbound", "debits", "withdrawals"], "payer")


def distribute(claims: list[Claim]) -> None:
    """A list or a count that opens several claims is shared out: "on Monday and Friday, $5 to A and $6 to B"."""
    for place, claim in enumerate(claims):
        paying = [each for each in claims[place:] if "amount" in each.own and not each.own["amount"].listed]
        for key, token in list(claim.own.items()):
            if (
                token.kind is TokenKind.COUNT
                and ("some" in token.marks or token is claims[0].tokens[0])
                and claim not in paying
            ):
                if paying and token.value.value == len(paying):
                    del claim.own[key]
            elif (
                len(token.listed) == len(paying) > 1
                and all(each.slots.get(key) is token for each in paying)
                and (token.kind is TokenKind.DATE or any(each.says("respectively") for each in claims))
            ):
                for each, item in zip(paying, token.listed, strict=True):
                    each.own[key] = replace(item, role=token.role)


def inherit(claim: Claim, earlier: Claim) -> None:
    given = {key: token for key, token in earlier.slots.items() if _is_filter(key, token)}
    opening = claim.tokens[0] if claim.tokens else NOTHING
    if claim.verb is NOTHING and earlier.subject and (echo := _echoed(claim)):
        claim.verb, claim.subject, firm = earlier.verb, replace(echo, role=earlier.subject.role), given
        claim.own = {key: token for key, token in claim.own.items() if token is not echo}
        claim.own[key_of(claim.subject)] = claim.subject
    elif claim.verb is NOTHING and not (claim.subject and claim.has(TokenKind.AUXILIARY)):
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
        moves_on = claim.says("then") or opening.means(TokenKind.SEPARATOR, "after", ";", "which")
        if (
            "date" in given
            and not moves_on
            and given["date"].start < min(earlier.verb.start, (earlier.subject or earlier.verb).start)
        ):
            firm["date"] = given["date"]
        if "date" in earlier.own and opening.text in ("when", "that") and "amount" not in earlier.own:
            firm["date"] = earlier.own["date"]
        if claim.part:
            firm |= {key: token for key, token in given.items() if is_party(key)}
    claim.firm = {key: token for key, token in firm.items() if key and key not in claim.own}
    claim.loose = {
        key: token for key, token in (earlier.loose | given).items() if key not in claim.slots and key != "row"
    }


def _echoed(claim: Claim) -> Token | None:
    """The party of "and so did B" or "as did B"."""
    said = claim.tokens
    ends = (at(said, n + 2) for n, t in enumerate(said) if t.text in ("so", "as") and at(said, n + 1).text == "did")
    return next((token for token in ends if token.kind is TokenKind.PARTY), None)


def direct(claim: Claim, earlier: Claim | None) -> None:
    """ "Inflows" and "outgoing payments" give a role to the party in question."""
    role = next((_DIRECTED[token.text] for token in claim.tokens if token.text in _DIRECTED), "")
    given = [*claim.slots.items(), *(earlier.slots.items() if earlier else [])]
    key, party = next(((k, t) for k, t in given if k == "any" or (k in OPPOSITE and k not in claim.own)), ("", None))
    if role and party and role not in claim.own and party.kind is not TokenKind.GROUP:
        for slots in (claim.firm, claim.loose, claim.own):
            slots.pop(key, None)
        claim.loose.pop(role, None)
        claim.firm[role] = replace(party, role=role)


def _gapped(claim: Claim, earlier: Claim, given: Slots) -> Slots:
    """In "A paid $5 on Monday and $6 on Tuesday", the second claim shares what came before the $5, and the parties."""
    parallel = min((token.start for key, token in earlier.own.items() if key in claim.own), default=None)
    if claim.says("total") and not claim.part and not any(is_party(key) or key == "date" for key in claim.own):
        return {key: token for key, token in given.items() if token is earlier.subject and key in earlier.firm}
    if claim.has(TokenKind.AUXILIARY) and not claim.part and not claim.refers_back and "status" not in claim.own:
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


def anticipate(claim: Claim, later: Claim) -> None:
    """In "$5 and $6 were sent to B" and "after receiving $5, B paid", the first claim is completed by the second."""
    given = {key: token for key, token in later.slots.items() if _is_filter(key, token) and key != "row"}
    if claim.verb is NOTHING and later.verb is not NOTHING and not claim.has(TokenKind.AUXILIARY) and not later.part:
        if "amount" in claim.own.keys() & later.own.keys() and at(claim.tokens, 0).text != "of":
            claim.verb = later.verb
            claim.firm |= {
                k: t for k, t in given.items() if t.start > later.verb.start and k not in claim.own and is_party(k)
            }
        elif later.verb.value == "use" and all(map(is_party, claim.own)):  # "like A, B used the device"
            claim.firm |= {k: t for k, t in given.items() if k.startswith("via") and k not in claim.own}
    elif claim.subject is None and later.subject and claim.verb.text.endswith("ing"):
        subject = replace(later.subject, role="via" if later.subject.role == "via" else role_of_subject(claim.verb))
        if key_of(subject) and key_of(subject) not in claim.slots:
            claim.firm[key_of(subject)] = subject
    claim.loose |= {
        key: token for key, token in given.items() if key not in claim.slots | claim.loose and key != "status"
    }


def _is_filter(key: str, token: Token) -> bool:
    if token.kind is TokenKind.GROUP:
        return False
    return is_party(key) or key in ("date", "time", "status", "row")
