"""Entity candidates: what type of entity a column may name and on whose side, by its name and values."""

from dataclasses import dataclass
from typing import Literal

from graphml.data.proposal.column_profile import ColumnProfile, mostly
from graphml.data.proposal.value_types import Shape, shape_of

Side = Literal["payer", "payee"]

_PARTIES: dict[Side, str] = {
    "payer": "payer customer cust user buyer shopper client consumer cardholder member",
    "payee": "payee merchant supplier seller vendor terminal shop store",
}
_ENDS: dict[Side, str] = {
    "payer": "sender orig originator debtor remitter",
    "payee": "receiver recipient beneficiary dest creditor counterparty counter contra",
}
# Everyday words, which "Traffic source" and "Days to ship" have too.
_DIRECTIONS: dict[Side, str] = {"payer": "from source src origin", "payee": "to destination dst target"}
_IDENTIFIERS = {
    "email": "email mail",
    "ip": "ip",
    "device": "device imei mac",
    "phone": "phone mobile tel telephone msisdn",
    "account": "iban wallet",
    "address": "address addr street",
    "card": "card pan cc",
}
_TYPES_BY_SHAPE: dict[Shape, str] = {"iban": "account", "email": "email", "ip": "ip", "phone": "phone"}
ACCOUNTS = "account acct iban wallet"
KEYS = "id no number num code key uuid ref reference token"
# "merchant_category" describes a merchant, and does not name one.
_ATTRIBUTES = (
    "type kind category class segment group tier level status age days count total amount score risk rating present "
    "verified is has country city state region province zip zipcode postcode postal lat lon long latitude longitude "
    "currency brand network scheme bin iin issuer funding os model agent domain channel since version language locale "
    "check result mode note notes comment message description descriptor facing bic swift sort routing mcc fee "
    "info url website prefix timezone tz zone"
)
_PAYMENTS = "order transaction txn trans payment invoice receipt request session"
_EXPIRY = "exp expiry expires expiration month year"
_LAST_FOUR = "last ending suffix summary"
_MASKED = r"^[*xX•#·. \-]{3,}\d{4}$|\*"
_SECRETS = "cvv cvc csc pin password"
_STAFF = "staff employee cashier clerk rep manager operator"
_QUALIFIERS = "name bank credit debit billing shipping fingerprint fp hash"
_NAMINGS = (*_PARTIES.values(), *_ENDS.values(), *_DIRECTIONS.values(), *_IDENTIFIERS.values())
_KNOWN_WORDS = frozenset(" ".join((*_NAMINGS, ACCOUNTS, KEYS, _QUALIFIERS)).split())


@dataclass(frozen=True, eq=False)
class EntityCandidate:
    column: ColumnProfile
    shape: Shape
    type: str
    side: Side | None  # whose it is, if the name says
    is_party: bool  # it names a customer, merchant or account, and not a thing of theirs

    @property
    def is_name(self) -> bool:
        """Whether the column holds names and no keys. In "nameOrig", the name is itself a key."""
        is_key = self.shape == "iban" or self.column.has(KEYS) or mostly(self.column.values, r"^\S*\d\S*$")
        return self.is_party and (self.shape == "words" or (self.column.has("name") and not is_key))

    @property
    def is_reference(self) -> bool:
        """Named like an order's number, as "Merchant Reference" is. "Shopper Reference" is a customer's id."""
        words = _PAYMENTS if self.side != "payee" else f"{_PAYMENTS} ref reference"
        return self.is_party and self.shape != "iban" and self.column.has(words)

    @property
    def is_vague(self) -> bool:
        """Named only "Source" or "Target", as a transfer's end is, but also a charge or an advert."""
        is_bare = self.side is not None and _is_bare_direction(self.column, self.side)
        return self.is_party and is_bare and self.shape != "iban" and not self.column.has("from to")


def candidate_of(column: ColumnProfile) -> EntityCandidate | None:
    if column.folded and column.folded <= {"0", "1"}:
        return None
    shape, side = shape_of(column), side_of(column)
    if by_shape := _TYPES_BY_SHAPE.get(shape):
        return EntityCandidate(column, shape, by_shape, side, is_party=by_shape == "account")
    if column.has(_ATTRIBUTES) or (column.has("bank") and not column.has(f"{ACCOUNTS} card")) or shape == "decimal":
        return None
    if _is_quantity(column) and not column.has(f"{_EXPIRY} {_LAST_FOUR} {_SECRETS}"):
        return None
    entity_type = _identifier_type(column, shape)
    if entity_type and entity_type != "account":
        return EntityCandidate(column, shape, entity_type, side, is_party=False)
    if column.has("method"):
        return None
    if column.has(ACCOUNTS) and not (side and column.has(_PARTIES[side]) and not column.has("payer payee")):
        return EntityCandidate(column, shape, "account", side, is_party=True)
    if side and column.has(_PARTIES[side]):
        party = next(word for word in _PARTIES[side].split() if column.has(word))
        return EntityCandidate(column, shape, party, side, is_party=True)
    if side and (column.has(_ENDS[side]) or _is_bare_direction(column, side)):
        return EntityCandidate(column, shape, "account", side, is_party=True)
    return EntityCandidate(column, shape, "card", side, is_party=False) if shape == "card" else None


def side_of(column: ColumnProfile) -> Side | None:
    directions = {} if column.has("ship shipping bill billing sold deliver") else _DIRECTIONS
    sides = (side for words in (_PARTIES, _ENDS, directions) for side in words if column.has(words[side]))
    return next(sides, None)


def names_either_end(column: ColumnProfile) -> bool:
    """Whether the column's name speaks of both ends, as "Beneficiary/Payer" does on a statement."""
    return all(column.has(f"{side} {_ENDS[side]}") for side in _ENDS)


def why_no_key(candidate: EntityCandidate) -> str | None:
    """Why a column that looks like an entity's is none: it holds something that strangers have in common."""
    column, shape = candidate.column, candidate.shape
    if column.has(_STAFF) and not column.has("ip"):
        return "it names your own staff, who serve unrelated customers"
    if column.has(_SECRETS) and shape != "card" and candidate.type == "card":
        return "it is a security code, which must not be stored"
    if candidate.is_party and shape == "last four" and (column.has(_LAST_FOUR) or mostly(column.values, _MASKED)):
        return f"it is only the last digits, which unrelated {candidate.type}s share"
    if candidate.is_party or shape in _TYPES_BY_SHAPE or shape == "card":
        return None
    if candidate.type == "card" and (shape == "expiry" or column.has(_EXPIRY)):
        return "it is a card's expiry, which unrelated cards share"
    is_address = candidate.type == "address" and mostly(column.values, r"\d")
    if column.has("name holder owner") and not column.has(f"{KEYS} street") and not is_address:
        return f"it is a name and no {candidate.type}, and namesakes have nothing in common"
    if column.has(_LAST_FOUR) or (candidate.type == "card" and shape == "last four" and not column.has("id")):
        return f"it is only the last digits, which unrelated {candidate.type}s share"
    if candidate.type != "address" and shape == "words":
        return f"it holds words, which name no single {candidate.type}"
    return None


def is_token(column: ColumnProfile) -> bool:
    """Whether it holds codes that a machine made, whatever its name."""
    is_code = shape_of(column) == "code" and mostly(column.values, r"^\S{6,}$") and column.numbers is None
    return is_code and not column.has(_ATTRIBUTES) and column.values.str.contains(r"\d").sum() > len(column.values) / 2


def is_plainly_named(column: ColumnProfile) -> bool:
    """Whether its name says only whose key it is, unlike "Customer Rank"."""
    return all(word.removesuffix("id") in _KNOWN_WORDS or word == "id" for word in column.words)


def _is_quantity(column: ColumnProfile) -> bool:
    """Short numbers under a name such as "Customer Orders" or "Card First 6"."""
    is_key = is_plainly_named(column) or column.has("id no number num")
    return not is_key and mostly(column.values, r"^-?\d{1,6}$")


def _identifier_type(column: ColumnProfile, shape: Shape) -> str | None:
    if column.has("fingerprint fp"):  # a processor's stand-in for the number, or a browser's traits
        is_card = column.has("card pan cc payment source instrument") and not column.has("device browser")
        if is_card:
            return "card"
        return "account" if column.has(ACCOUNTS) else "device"
    if shape == "masked card":
        return "card"
    return next((entity_type for entity_type, words in _IDENTIFIERS.items() if column.has(words)), None)


def _is_bare_direction(column: ColumnProfile, side: Side) -> bool:
    rest = column.words - set(f"{_DIRECTIONS[side]} {KEYS} name node party".split())
    return not rest and (column.has("from to") or mostly(column.values, r"\d| " if column.has("name") else r"\d"))
