"""Entities as the rest of a mapping needs them: one payer, both ends of a statement's lines, and guests."""

from typing import Any

import polars as pl

from graphml.data.proposal.amounts import counterparty_of
from graphml.data.proposal.candidates import names_either_end
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.entities import propose_entities

Entities = dict[str, dict[str, Any]]
_MOST_STAND_INS = 3


def propose_parties(proposal: Proposal) -> None:
    entities: Entities = proposal.keys.setdefault("entities", {})
    taken = {entity.get("role") for entity in entities.values()}
    two_way = bool(proposal.keys.get("amount", {}).keys() & {"credit", "direction", "credit_sign"})
    for name, entity in propose_entities(proposal.columns, two_way).items():
        if entity.get("role", "identifier") in taken:
            del entity["role"]
        entities[name] = entity
    _take_uid_for_payer(proposal, entities)
    if two_way:
        _pair_accounts(proposal, entities)
    else:
        _give_guests_a_payer(proposal, entities)
        _know_payers_by_phone(proposal, entities)


def _with_role(entities: Entities, role: str) -> str | None:
    return next((name for name, entity in entities.items() if entity.get("role") == role), None)


def _take_uid_for_payer(proposal: Proposal, entities: Entities) -> None:
    """A bare "uid" may be the id of anything, but one that recurs where nothing else names a payer is a user's."""
    uid = next((each for each in proposal.unused() if each.words == {"uid"}), None)
    if uid and 1 < len(uid.values) < uid.text.count() and not _with_role(entities, "payer"):
        entities[uid.name] = {"type": "user", "role": "payer"}
        uid.assign("entity (user)")


def _counterparty_in_words(proposal: Proposal) -> ColumnProfile | None:
    """Of a statement with no column of the other accounts: their names, or else descriptions that recur."""
    if named := next((each for each in proposal.columns if names_either_end(each) and not each.is_empty), None):
        return named
    texts = (each for each in proposal.unused() if each.has("description narrative name") and each.filled > 0.9)
    # A few are kinds of payment, which strangers share.
    return next(
        (each for each in texts if max(20, len(each.text) / 20) < len(each.values) < 0.8 * len(each.text)), None
    )


def _pair_accounts(proposal: Proposal, entities: Entities) -> None:
    """Payer and payee swap on a credit, so a statement has both, of one type, or neither."""
    counterparty = counterparty_of(proposal)
    payee = counterparty.name if counterparty else _with_role(entities, "payee")
    if not payee and (in_words := _counterparty_in_words(proposal)):
        payee = in_words.name
    accounts = [
        column.name
        for column in proposal.columns
        if column.has("account acct iban") and column.filled > 0.9 and not column.has("type name currency balance")
    ]
    proposed = _with_role(entities, "payer")
    accounts.sort(key=lambda name: name != proposed)
    payer = next((name for name in (*accounts, proposed) if name and name != payee), None)
    for entity in entities.values():
        entity.pop("role", None)
        entity.pop("of", None)
    if payee and not payer:  # the statement is of one account, and doesn't name it
        payer = proposal.derive("own_account", f"if_else(1, 'own account', col({payee!r}))")
    if not (payer and payee):
        for column in filter(None, map(proposal.column, list(entities))):
            if len(column.values) == 1:
                del entities[column.name]
                column.use, column.why_not = None, "it is on every line, and no column names the other party"
        return
    types = {entities.get(name, {}).get("type", "account") for name in (payer, payee)}
    shared = types.pop() if len(types) == 1 else "account"
    for name, role in ((payer, "payer"), (payee, "payee")):
        entities[name] = entities.get(name, {}) | {"type": shared, "role": role}
        if party := proposal.column(name):
            party.assign(f"entity ({shared})")


def _give_guests_a_payer(proposal: Proposal, entities: Entities) -> None:
    """One who pays without a customer id is known by their e-mail address, or else by their card."""
    stand_ins = [
        column
        for kind in ("email", "card")
        for name, entity in entities.items()
        if entity == {"type": kind} and (column := proposal.column(name))
    ]
    stand_ins = sorted(stand_ins, key=lambda column: column.is_empty)[:_MOST_STAND_INS]
    name = _with_role(entities, "payer")
    if not stand_ins or (name and "columns" in entities[name]):
        return
    payer = proposal.column(name)
    if payer is None and name is None and proposal.provider and not stand_ins[0].is_empty:
        payer = stand_ins.pop(0)
        entities[payer.name]["role"] = "payer"
    if payer is None or not stand_ins:
        return
    has_guests = any((payer.text.is_null() & each.text.is_not_null()).any() for each in stand_ins)
    if has_guests and _is_one_person(payer, stand_ins[0]):
        del entities[payer.name]["role"]
        entities[stand_ins[0].name]["role"] = "payer"
    # Every provider lets guests pay, so a later export may be the first with one.
    elif (has_guests or proposal.provider) and entities[payer.name]["type"] not in ("email", "card"):
        calls = {"email": "lower(col({!r}))", "card": "col({!r})"}
        values = ", ".join(calls[entities[each.name]["type"]].format(each.name) for each in stand_ins)
        derived = proposal.derive("customer_or_guest", f"coalesce(col({payer.name!r}), {values})")
        entities[payer.name]["columns"] = [derived]


def _know_payers_by_phone(proposal: Proposal, entities: Entities) -> None:
    """Where payers are known by their e-mail address, and some give only a phone."""
    payer = proposal.column(_with_role(entities, "payer"))
    if payer is None or entities[payer.name] != {"type": "email", "role": "payer"}:
        return
    phones = [proposal.column(name) for name, entity in entities.items() if entity == {"type": "phone"}]
    own = [each for each in phones if each and not each.has("shipping")]
    if any((payer.text.is_null() & each.text.is_not_null()).any() for each in own):
        values = ", ".join(f"col({each.name!r})" for each in (payer, *own))
        entities[payer.name]["columns"] = [proposal.derive("email_or_phone", f"coalesce({values})")]


def _is_one_person(payer: ColumnProfile, stand_in: ColumnProfile) -> bool:
    """Whether the stand-in is on every row that has an id, and people pay both with their id and without."""
    lines = pl.DataFrame({"id": payer.text, "key": stand_in.text})
    known, guests = lines.drop_nulls("id"), lines.filter(pl.col("id").is_null()).drop_nulls("key")
    return not known["key"].has_nulls() and (known.is_empty() or guests["key"].is_in(known["key"].implode()).any())
