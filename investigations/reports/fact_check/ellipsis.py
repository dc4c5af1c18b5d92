"""Ellipsis resolution: what a claim leaves unsaid is filled in from the claims around it."""

from dataclasses import replace

from investigations.reports.fact_check.claims import Claim, Slots, is_party, key_of
from investigations.reports.fact_check.semantic_roles import INCOMING, OPPOSITE, role_of_subject
from investigations.reports.fact_check.tokens import NOTHING, PARTIES, Tag, Token, at

_DIRECTED = dict.fromkeys(INCOMING, "payee")
_DIRECTED |= dict.fromkeys(["outflows", "outgoing", "outbound", "debits", "withdrawals"], "payer")


def distribute_lists(claims: list[Claim]) -> None:
    """A list or a count that opens several claims is shared out: "on Monday and Friday, $5 to A and $6 to B"."""
    for place, claim in enumerate(claims):
        paying = [each for each in claims[place:] if "amount" in each.stated and not each.stated["amount"].listed]
        for key, token in list(claim.stated.items()):
            is_opening_count = token.tag is Tag.COUNT and ("some" in token.marks or token is claims[0].tokens[0])
            if is_opening_count and claim not in paying:
                if paying and token.value.value == len(paying):
                    del claim.stated[key]
            elif (
                len(token.listed) == len(paying) > 1
                and all(each.slots.get(key) is token for each in paying)
                and (token.tag is Tag.DATE or any(each.has_cue("respectively") for each in claims))
            ):
                for each, item in zip(paying, token.listed, strict=True):
                    each.stated[key] = replace(item, role=token.role)


def inherit_from_earlier(claim: Claim, earlier: Claim) -> None:
    given = {key: token for key, token in earlier.slots.items() if _is_filter(key, token)}
    opening = at(claim.tokens, 0)
    if claim.verb is NOTHING and earlier.subject and (echo := _echoed(claim)):
        claim.verb, implied = earlier.verb, given
        claim.subject = replace(echo, role=earlier.subject.role)
        claim.stated = {key: token for key, token in claim.stated.items() if token is not echo}
        claim.stated[key_of(claim.subject)] = claim.subject
    elif claim.verb is NOTHING and not (claim.subject and claim.has(Tag.AUXILIARY)):
        claim.verb, implied = earlier.verb, _gapped(claim, earlier, given)
        claim.subject = claim.subject or earlier.subject
    else:
        implied = {}
        named = [t for t in earlier.tokens if t.tag in PARTIES and t.end <= opening.start + 1]
        relative = opening.text in ("which", "who", "that") and named and opening.start - named[-1].end < 3
        subject = named[-1] if relative else earlier.subject
        if subject and not claim.subject and claim.verb is not NOTHING:
            role = "via" if subject.role == "via" else role_of_subject(claim.verb)
            amount_leads = "amount" in claim.stated and claim.stated["amount"].start < claim.verb.start
            if not (amount_leads and "passive" in claim.verb.marks):
                claim.subject = replace(subject, role=role)
                implied[key_of(claim.subject)] = claim.subject
        moves_on = claim.has_cue("then") or opening.means(Tag.SEPARATOR, "after", ";", "which")
        clause_start = min(earlier.verb.start, (earlier.subject or earlier.verb).start)
        if "date" in given and not moves_on and given["date"].start < clause_start:
            implied["date"] = given["date"]
        if "date" in earlier.stated and opening.text in ("when", "that") and "amount" not in earlier.stated:
            implied["date"] = earlier.stated["date"]
        if claim.part:
            implied |= {key: token for key, token in given.items() if is_party(key)}
    claim.implied = {key: token for key, token in implied.items() if key and key not in claim.stated}
    claim.optional = {
        key: token for key, token in (earlier.optional | given).items() if key not in claim.slots and key != "row"
    }


def _echoed(claim: Claim) -> Token | None:
    """The party of "and so did B" or "as did B"."""
    tokens = claim.tokens
    ends = (
        at(tokens, n + 2) for n, t in enumerate(tokens) if t.text in ("so", "as") and at(tokens, n + 1).text == "did"
    )
    return next((token for token in ends if token.tag is Tag.PARTY), None)


def infer_direction(claim: Claim, earlier: Claim | None) -> None:
    """ "Inflows" and "outgoing payments" give a role to the party in question."""
    role = next((_DIRECTED[token.text] for token in claim.tokens if token.text in _DIRECTED), "")
    given = [*claim.slots.items(), *(earlier.slots.items() if earlier else [])]
    key, party = next(((k, t) for k, t in given if k == "any" or (k in OPPOSITE and k not in claim.stated)), ("", None))
    if role and party and role not in claim.stated and party.tag is not Tag.GROUP:
        for slots in (claim.implied, claim.optional, claim.stated):
            slots.pop(key, None)
        claim.optional.pop(role, None)
        claim.implied[role] = replace(party, role=role)


def _gapped(claim: Claim, earlier: Claim, given: Slots) -> Slots:
    """In "A paid $5 on Monday and $6 on Tuesday", the second claim shares what came before the $5, and the parties."""
    parallel = min((token.start for key, token in earlier.stated.items() if key in claim.stated), default=None)
    if claim.has_cue("total") and not claim.part and not any(is_party(key) or key == "date" for key in claim.stated):
        return {key: token for key, token in given.items() if token is earlier.subject and key in earlier.implied}
    if claim.has(Tag.AUXILIARY) and not claim.part and not claim.refers_back and "status" not in claim.stated:
        return {}
    implied = {}
    for key, token in given.items():
        before = parallel is None or token.start < parallel
        if key == "row":
            if not {"amount", "row", "count"} & claim.stated.keys() and parallel is None:
                implied[key] = token
        elif key.startswith("pay") or (claim.part and key != "status") or (before and not claim.has_cue("then")):
            implied[key] = token
    return implied


def inherit_from_later(claim: Claim, later: Claim) -> None:
    """In "$5 and $6 were sent to B" and "after receiving $5, B paid", the first claim is completed by the second."""
    given = {key: token for key, token in later.slots.items() if _is_filter(key, token) and key != "row"}
    if claim.verb is NOTHING and later.verb is not NOTHING and not claim.has(Tag.AUXILIARY) and not later.part:
        if "amount" in claim.stated.keys() & later.stated.keys() and at(claim.tokens, 0).text != "of":
            claim.verb = later.verb
            claim.implied |= {
                k: t for k, t in given.items() if t.start > later.verb.start and k not in claim.stated and is_party(k)
            }
        elif later.verb.value == "use" and all(map(is_party, claim.stated)):  # "like A, B used the device"
            claim.implied |= {k: t for k, t in given.items() if k.startswith("via") and k not in claim.stated}
    elif claim.subject is None and later.subject and claim.verb.text.endswith("ing"):
        subject = replace(later.subject, role="via" if later.subject.role == "via" else role_of_subject(claim.verb))
        if key_of(subject) and key_of(subject) not in claim.slots:
            claim.implied[key_of(subject)] = subject
    claim.optional |= {
        key: token for key, token in given.items() if key not in claim.slots | claim.optional and key != "status"
    }


def _is_filter(key: str, token: Token) -> bool:
    if token.tag is Tag.GROUP:
        return False
    return is_party(key) or key in ("date", "time", "status", "row")
