"""Which columns name entities, of what type and in what role."""

from typing import Any

from graphml.data.proposal.profile import Column

_PAYERS = "payer customer cust user buyer client cardholder member"
_PAYEES = "payee merchant supplier seller vendor terminal shop store"
_FROM = "from sender source src orig origin originator debtor"
_TO = "to receiver recipient beneficiary dest destination dst target creditor counterparty"
_IDENTIFIERS = {
    "email": "email mail",
    "ip": "ip",
    "phone": "phone mobile tel telephone msisdn",
    "device": "device fingerprint fp imei",
    "card": "card pan cc",
    "address": "address addr street",
}
_ACCOUNTS = "account acct iban wallet"
# "merchant_category" describes a merchant, and does not name one.
_ATTRIBUTES = (
    "type kind category class segment tier level status age days count total amount score risk rating present verified "
    "is has country city state region zip zipcode postcode lat lon long latitude longitude currency bank brand network "
    "scheme bin last expiry os model agent domain channel method since"
)


def propose_entities(columns: list[Column]) -> dict[str, dict[str, Any]]:
    """Takes all of a file's columns, since the one whose `use` is "id" tells transactions from lines.

    It marks those that it uses, and those that it leaves out.
    """
    columns = [column for column in columns if not (column.use or column.why_not or column.is_time)]
    entities: dict[str, dict[str, Any]] = {}
    sides: dict[str, Column] = {}
    for position, column in enumerate(columns):
        if not (guess := _guess(column)):
            continue
        entity_type, role = guess
        if role and column.has("name") and any(_is_key_for(other, column) for other in columns):
            column.why_not = f"another column identifies the {entity_type}, and namesakes have nothing in common"
            continue
        if guess == ("account", None) and position and (before := columns[position - 1]).has("bank"):
            role = "payer" if before.has(_FROM) else "payee" if before.has(_TO) else None  # To Bank, Account
        entity = entities[column.name] = {"type": entity_type}
        column.use = f"entity ({entity_type})"
        if role and sides.setdefault(role, column) is column:
            entity["role"] = role
        side = _FROM if role == "payer" else _TO
        bank = next((other for other in columns if other.has("bank") and other.has(side)), None)
        if role and bank and column.has(_ACCOUNTS):  # an account's number is unique only within its bank
            entity["columns"] = [bank.name, column.name]
            bank.use = column.use

    if "payer" not in sides:
        payer = next((entity for entity in entities.values() if entity in ({"type": "account"}, {"type": "card"})), {})
        payer["role"] = "payer"
    elif "payee" in sides and _share_values(sides["payer"], sides["payee"]):
        for column in sides.values():
            entities[column.name]["type"] = "account"
            column.use = "entity (account)"
    return entities


def is_entity(column: Column) -> bool:
    return _guess(column) is not None


def _guess(column: Column) -> tuple[str, str | None] | None:
    if column.has(_ATTRIBUTES) or (column.folded and column.folded <= {"0", "1"}):
        return None
    if len(column.values) <= 10 and column.text.count() >= 1000:
        return None  # a category, such as a card's network
    if column.holds_ips:
        return "ip", None  # also under a name such as "remote_addr"
    if column.has("fingerprint fp") and column.has(_IDENTIFIERS["card"]):
        return "card", None  # a processor's stand-in for the number
    for entity_type, words in _IDENTIFIERS.items():
        if column.has(words):
            return entity_type, None
    if column.values.str.contains(r"^-?\d+\.\d*[1-9]\d*$").any():
        return None
    for role, parties, side in (("payer", _PAYERS, _FROM), ("payee", _PAYEES, _TO)):
        if column.has(parties):
            return next(word for word in parties.split() if column.has(word)), role
        if column.has(side) and (column.has(_ACCOUNTS) or len(column.values) >= min(20, len(column.text) / 4)):
            return "account", role
    if column.has(_ACCOUNTS):
        return "account", None
    return ("card", None) if column.holds_cards else None


def _is_key_for(key: Column, name: Column) -> bool:
    """As "Client No" is for "Client Name". In "nameOrig", the name is itself the key."""
    return key.words - {"id", "no", "number", "num", "code"} == name.words - {"name"} and is_entity(key)


def _share_values(payer: Column, payee: Column) -> bool:
    # Customer 7 and shop 7 are not one account, so bare numbers count only under names that suggest a transfer.
    if payer.numbers is not None and not (payer.has("payer") and payee.has("payee")):
        return False
    return payer.values.is_in(payee.values.implode()).any()
