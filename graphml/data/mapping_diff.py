"""How a mapping differs from the one that stored rows were read with."""

from collections.abc import Iterator

from graphml.data.mapping import Mapping


def clashes(old: Mapping, new: Mapping) -> Iterator[tuple[str, str]]:
    """Each key that would give stored values another meaning, with a sentence that says why."""
    if old.timezone != new.timezone:
        yield "timezone", f"stored times were read in {old.timezone}, so `timezone` can't become {new.timezone}"
    if old.moves_money != new.moves_money:
        stored = "have an amount, so `amount` is needed" if old.moves_money else "are events, which have no `amount`"
        yield "amount", f"the stored rows of this source {stored}: give rows of another kind their own `source`"
    if (was := old.base_currency) and was != new.base_currency:  # amounts with no currency may be given one
        now = new.base_currency or "no currency"
        yield "currency", f"stored amounts are in {was}, so the base `currency` can't become {now}"
    for name in sorted(old.entities.keys() & new.entities.keys()):
        before, after = old.entities[name], new.entities[name]
        rename = "give the new entity another name"
        if before.type != after.type:
            yield "entities", f"`entities.{name}` is stored as type {before.type}, not {after.type}: {rename}"
        elif (before.vector, before.signature_bits) != (after.vector, after.signature_bits):
            yield "entities", f"`entities.{name}` is stored from another vector: {rename}"
    for name in sorted(old.derived.keys() & new.derived.keys()):
        if old.derived[name] != new.derived[name]:
            yield "derived", f"`derived.{name}` is stored as {old.derived[name]}: give the new expression another name"


def changes(old: Mapping, new: Mapping) -> list[str]:
    """The changes that only a new model can follow, as sentences. Other keys say how files are read."""
    before, after = _parts(old), _parts(new)
    found = [f"Adds {name}{after[name]}." for name in after if name not in before]
    found += [f"Drops {name}." for name in before if name not in after]
    found += [f"Uses {name}{after[name]}." for name in after if before.get(name, after[name]) != after[name]]
    if old.graph_schema.legitimate_after != new.graph_schema.legitimate_after:
        wait = f"after {new.legitimate_after}" if new.legitimate_after else "only once it is labelled so"
        found.append(f"Counts a transaction as legitimate {wait}.")
    return found


def _parts(mapping: Mapping) -> dict[str, str]:
    parts = {
        f"the entity {link.key!r}": f" as {link.role}{' of the payee' * (link.of == 'payee')}, of type {link.type}"
        for link in mapping.graph_schema.written_links
    }
    parts |= {f"the near links of {name!r}": "" for name, each in sorted(mapping.entities.items()) if each.near_kinds}
    parts |= {f"the feature {name!r}": "" for name in sorted(mapping.features)}
    return parts | {f"the outcome {name!r}": "" for name in sorted(mapping.outcomes)}
