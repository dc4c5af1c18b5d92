"""The proposal's `[entities]`: which columns name entities, of what type and in what role."""

from dataclasses import replace
from typing import Any

from graphml.data.proposal.candidates import (
    KEYS,
    EntityCandidate,
    Side,
    candidate_of,
    is_plainly_named,
    is_token,
    side_of,
    why_no_key,
)
from graphml.data.proposal.cardinality import Cardinality, SampledTransactions
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.exclusions import exclude_later_columns, why_a_name
from graphml.data.proposal.payer_and_payee import choose_parties, is_one_population

_NEARLY_ALL = 0.9
_ENOUGH_TO_JUDGE = 100  # transactions, among which some honest value would repeat
_POSTCODES = "zip zipcode postcode postal"
_ADDRESS_WORDS = frozenset(f"address addr street line code {_POSTCODES}".split())

Candidates = dict[EntityCandidate, Cardinality]


def propose_entities(columns: list[ColumnProfile], two_way: bool = False) -> dict[str, dict[str, Any]]:
    """Takes all of a file's columns, since the one whose `use` is "id" tells transactions from lines.

    It marks those that it uses, and those that it leaves out. With `two_way`, payer and payee swap on a credit.
    """
    transactions = SampledTransactions(columns)
    exclude_later_columns(columns, transactions)
    unused = [column for column in columns if not (column.use or column.why_not or column.is_time)]
    candidates = _meaningful(unused, transactions, two_way)
    parties = choose_parties(candidates)
    one_type = len(parties) == 2 and is_one_population(parties["payer"], parties["payee"])

    entities = {}
    for candidate in candidates:
        column = candidate.column
        role = next((side for side, party in parties.items() if party is candidate), None)
        if column.use:  # as a part of an earlier one
            continue
        if candidate.is_name and not role:
            column.why_not = "another column tells who it is, and namesakes have nothing in common"
            continue
        entity: dict[str, Any] = {"type": candidate.type}
        if role and one_type and parties["payer"].type != parties["payee"].type:
            entity["type"] = "account"
        if role:
            entity["role"] = role
        elif candidate.side == "payee" and "payee" in parties and not column.has("recipient receiver"):
            entity["of"] = "payee"
        parts = _parts(candidate, role, unused)
        if len(parts) > 1:
            entity["columns"] = [part.name for part in parts]
        for part in parts:
            part.assign(f"entity ({entity['type']})")
        entities[column.name] = entity
    for column in unused:
        if not (column.use or column.why_not):
            column.why_not = why_a_name(column)
    if payer := parties.get("payer"):
        for column in _own_tokens(unused, transactions, candidates[payer]):
            column.assign("entity (token)")
            entities[column.name] = {"type": "token"}
    return entities


def is_entity(column: ColumnProfile) -> bool:
    """Whether it may name entities, and so is neither the id nor a leak for naming those that commit fraud."""
    candidate = candidate_of(column)
    if not candidate or candidate.is_reference or why_no_key(candidate):
        return False
    return not _is_category(candidate, Cardinality(column.text))


def _meaningful(columns: list[ColumnProfile], transactions: SampledTransactions, two_way: bool) -> Candidates:
    """The candidates whose values would tie payments that have to do with each other. The others get their reasons."""
    candidates: Candidates = {}
    for column in columns:
        if not (candidate := candidate_of(column)):
            continue
        counts = transactions.cardinality(column)
        # A statement's own account is on every row, and is still one end of each payment.
        is_own_account = two_way and candidate.type == "account" and candidate.side != "payee"
        column.why_not = why_no_key(candidate) or (None if is_own_account else _why_too_common(candidate, counts))
        if not column.why_not and (is_own_account or not _is_category(candidate, counts)):
            candidates[_with_side_of_bank(candidate, columns)] = counts
    candidates = {_with_side_of_customer(each, candidates): counts for each, counts in candidates.items()}
    for candidate in candidates:
        if _is_new_each_time(candidate, candidates):
            candidate.column.why_not = "it is new for (nearly) each payment, so it ties none together"
        else:
            candidate.column.why_not = _why_second_best(candidate, candidates)
    return {candidate: counts for candidate, counts in candidates.items() if not candidate.column.why_not}


def _own_tokens(
    columns: list[ColumnProfile], transactions: SampledTransactions, payers: Cardinality
) -> list[ColumnProfile]:
    """Codes that come back with their payer, as those of a saved card, a mandate or a wallet do."""
    tokens = []
    for column in columns:
        if column.use or column.why_not or not is_token(column):
            continue
        counts = transactions.cardinality(column).where_filled(payers)
        is_about_one_each = 10 < counts.distinct <= 1.5 * payers.where_filled(counts).distinct
        if counts.repeats >= 5 and is_about_one_each and counts.determines(payers):
            tokens.append(column)
    return tokens


def _why_too_common(candidate: EntityCandidate, counts: Cardinality) -> str | None:
    if not counts.filled:
        return "it holds only placeholders"
    # A marketplace's largest seller may have most rows, while the others still tie theirs.
    has_others = candidate.is_party and counts.distinct > 10
    if counts.filled >= 5 and counts.commonest >= _NEARLY_ALL * counts.filled and not has_others:
        return "one value is on (nearly) every row, as your own would be, so it would tie everyone together"
    if candidate.side != "payee" and candidate.type != "account" and counts.has_filler:
        return "one word stands for no value on many rows, and would tie them together"
    is_own = candidate.column.has("merchant company") and candidate.column.has("account")
    if (is_own or candidate.shape == "email") and counts.distinct <= 3 and counts.filled >= 20 * counts.distinct:
        return "a few values are on all rows, as your own would be, so they would tie everyone together"
    return None


def _is_category(candidate: EntityCandidate, counts: Cardinality) -> bool:
    """Such as a card's network, or "mobile" and "desktop". It may still be a feature."""
    if candidate.is_party:
        return counts.distinct <= 10 and counts.filled >= 1000
    if candidate.shape in ("code", "last four") and not candidate.column.has(KEYS):
        is_wordy = candidate.column.values.head(500).str.contains(r"^\p{Lu}?\p{Ll}+$|^\p{Lu}{2,10}$|^\d$|\p{L} ").all()
        if is_wordy and candidate.type != "address" and counts.distinct <= min(50, counts.filled / 2):
            return True
    return counts.distinct <= 10 and counts.filled >= 25 * counts.distinct


def _is_new_each_time(candidate: EntityCandidate, candidates: Candidates) -> bool:
    counts = candidates[candidate]
    payers = [theirs for other, theirs in candidates.items() if other is not candidate and _names_payers(other)]
    if candidate.is_reference:  # only a second try at paying repeats an order's number
        is_one_payers = candidate.side == "payee" and any(counts.is_finer_than(theirs) for theirs in payers)
        if is_one_payers or counts.distinct > 0.6 * counts.filled:
            return True
    if _is_lone_end(candidate, candidates) and counts.filled >= 10 and counts.distinct > 0.8 * counts.filled:
        return True
    if candidate.shape in ("iban", "email", "ip", "phone", "card") or candidate.type == "account":
        return False  # such a value is real, and repeats when its owner returns
    # Few repeats prove little, unless another column shows that the same people did return.
    returns = max((theirs.where_filled(counts).repeats for theirs in payers), default=0)
    enough = 3 if candidate.column.has("ref reference token") else 10
    if candidate.side != "payee" and returns >= enough and counts.repeats <= 0.05 * returns:
        return True
    if counts.filled < _ENOUGH_TO_JUDGE or counts.repeats:
        return False
    if candidate.is_party:  # it is better to have a payer who has not yet returned than none
        return candidate.side == "payee" or candidate.column.has("ref reference")
    return candidate.column.has(KEYS)


def _is_lone_end(candidate: EntityCandidate, candidates: Candidates) -> bool:
    """A "Source" with no other end."""
    return candidate.is_vague and not any(o.is_party and o.side not in (None, candidate.side) for o in candidates)


def _names_payers(candidate: EntityCandidate) -> bool:
    is_own = candidate.is_party or candidate.type in ("email", "card")
    return is_own and candidate.side != "payee" and not (candidate.is_name or candidate.is_reference)


def _why_second_best(candidate: EntityCandidate, candidates: Candidates) -> str | None:
    counts = candidates[candidate]
    if candidate.is_party and counts.guests > 0.05 * counts.filled and any(o.type == "email" for o in candidates):
        return "all guests have one value in it, which would tie them together"
    if candidate.is_name and _is_lone_end(candidate, candidates):
        return "no column names the other end of a transfer"
    for other, theirs in candidates.items():
        is_alike = (other.type, other.side) == (candidate.type, candidate.side) and candidate.side != "payee"
        is_surer = other.shape == "card" or (other.is_party and is_plainly_named(other.column))
        is_coarser = counts.distinct < theirs.where_filled(counts).distinct / 3
        is_unexplained = candidate.shape == "code" and not is_plainly_named(candidate.column)
        if is_alike and is_surer and is_coarser and is_unexplained:
            return f"it has one value for many of those in {other.column.name!r}, so it only describes them"
    if candidate.type != "card":
        return None
    cards = [other for other in candidates if other.type == "card" and other.side == candidate.side]
    for other in cards:
        is_surer = other is not candidate and (other.column.has("fingerprint fp") or other.shape == "card")
        if is_surer and candidate.shape != "card" and (candidate.shape == "masked card" or not counts.repeats):
            return f"{other.column.name!r} tells the card"
    return None


def _with_side_of_bank(candidate: EntityCandidate, columns: list[ColumnProfile]) -> EntityCandidate:
    """In "To Bank, Account", the account is the payee's."""
    position = columns.index(candidate.column)
    if candidate.type != "account" or candidate.side or not position or not columns[position - 1].has("bank"):
        return candidate
    return replace(candidate, side=side_of(columns[position - 1]), is_party=True)


def _with_side_of_customer(candidate: EntityCandidate, candidates: Candidates) -> EntityCandidate:
    """To a seller, the counterparty is the buyer: then each buyer has one, and shares it with hardly anybody."""
    if not candidate.column.has("counterparty counterpart"):
        return candidate
    counts = candidates[candidate]
    for other, theirs in candidates.items():
        is_customer = other.is_party and other.side == "payer" and other.type != "account"
        if is_customer and theirs.repeats >= 5 and theirs.determines(counts) and counts.distinct > theirs.distinct / 2:
            return replace(candidate, side="payer")
    return candidate


def _parts(candidate: EntityCandidate, role: Side | None, columns: list[ColumnProfile]) -> list[ColumnProfile]:
    """An account's number is unique only within its bank, and a street only within its postcode."""
    column, free = candidate.column, [other for other in columns if not other.use]
    if role and candidate.type == "account" and candidate.shape != "iban" and column.has("account acct"):
        banks = [other for other in free if other.has("bank") and not other.has("account acct iban country")]
        return [*[bank for bank in banks if side_of(bank) == role and bank.filled >= column.filled][:1], column]
    if candidate.type != "address":
        return [column]
    owner = column.words - _ADDRESS_WORDS
    siblings = [other for other in free if other is not column and other.words - _ADDRESS_WORDS == owner]
    lines = [other for other in siblings if other.name.endswith("2") and other.name[:-1] == column.name[:-1]]
    return [column, *lines, *[other for other in siblings if other.has(_POSTCODES)][:1]]
