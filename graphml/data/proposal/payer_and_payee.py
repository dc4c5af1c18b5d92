"""The choice of payer and payee among the entity candidates."""

from graphml.data.proposal.candidates import EntityCandidate, Side, is_plainly_named
from graphml.data.proposal.cardinality import Cardinality

_STAND_INS = ("email", "card", "phone")  # for a payer who has no id, best first


def choose_parties(candidates: dict[EntityCandidate, Cardinality]) -> dict[Side, EntityCandidate]:
    payee = _payee(candidates)
    payer = _payer({each: counts for each, counts in candidates.items() if each is not payee}, payee)
    if payer and not payee:
        payee = _counterpart(payer, candidates)
    found: dict[Side, EntityCandidate | None] = {"payer": payer, "payee": payee}
    return {side: party for side, party in found.items() if party}


def is_one_population(payer: EntityCandidate, payee: EntityCandidate) -> bool:
    """Whether some who pay are also paid."""
    # Customer 7 and shop 7 are not one account, so bare numbers count only under names that suggest a transfer.
    if payer.column.numbers is not None and not (payer.column.has("payer") and payee.column.has("payee")):
        return False
    return payer.column.values.is_in(payee.column.values.implode()).any()


def _payee(candidates: dict[EntityCandidate, Cardinality]) -> EntityCandidate | None:
    payees = [each for each in candidates if each.side == "payee" and each.is_party]
    # Whoever gets a parcel is not paid.
    has_customers = any(each.side == "payer" and each.is_party and each.type != "account" for each in candidates)
    payees = [each for each in payees if not (has_customers and each.is_name and each.column.has("recipient receiver"))]
    return min(payees, key=lambda each: (each.is_name, not is_plainly_named(each.column)), default=None)


def _payer(candidates: dict[EntityCandidate, Cardinality], payee: EntityCandidate | None) -> EntityCandidate | None:
    def rank(each: EntityCandidate) -> tuple[int, ...]:
        if each.is_name or not each.is_party:
            kind = len(_STAND_INS) if each.is_name else _STAND_INS.index(each.type)
            return (2, kind, each.side is None)
        is_like_payee = payee is not None and each.type == payee.type == "account"
        is_unproven = each.column.has("ref reference") and not candidates[each].repeats
        is_doubtful = each.is_reference or each.is_vague or is_unproven
        return (not is_like_payee, is_doubtful, each.side is None, not is_plainly_named(each.column))

    payers = [each for each in candidates if each.side != "payee" and (each.is_party or each.type in _STAND_INS)]
    if not payers:
        return None
    best = min(payers, key=rank)
    # A key that is mostly blank gives way to a fuller one of its sort. Guests are left to `parties`.
    alike = [each for each in payers if each.is_party == best.is_party and not each.is_name]
    fuller = [each for each in alike if candidates[each].filled > 2 * candidates[best].filled]
    return min(fuller, key=rank, default=best)


def _counterpart(payer: EntityCandidate, candidates: dict[EntityCandidate, Cardinality]) -> EntityCandidate | None:
    """The other end of a transfer between e-mail addresses, phones, cards or two columns of IBANs."""
    alike = [each for each in candidates if each is not payer and each.type == payer.type]
    paid = [each for each in alike if each.side == "payee" or (each.shape == payer.shape == "iban" and not each.side)]
    return next(iter(paid), None)
