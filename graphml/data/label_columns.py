"""Label and outcome columns: what was learnt about a transaction, and from when a score may use it."""

import polars as pl

from graphml.clock import DAY
from graphml.data.canonical_names import fold_word
from graphml.data.cards import hide_cards
from graphml.data.cells import as_text, as_words, on_distinct, without_blanks
from graphml.data.filters import meets
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import Outcome
from graphml.data.rejections import Rejections

LABEL = "label"
_PARTS = ("value", "bad", "known_at")
_FACTS = pl.Schema({"number": pl.Int64, "name": pl.String, "value": pl.String, "bad": pl.Boolean, "known_at": pl.Int64})


def read_label(
    column: pl.Series, meanings: dict[str, str], rejections: Rejections, others: str | None = None
) -> pl.DataFrame:
    """Each row's `name`, `value` (null if unknown) and `bad`. `others` is the meaning of a word that isn't listed."""
    meaning = as_words(column).replace_strict(meanings, default=others, return_dtype=pl.String)
    rejections.add(meaning.is_null(), column, "is not a known label (the mapping can list it under `label_values`)")
    value = meaning.replace("unknown", None)
    return _facts(LABEL, value, value == "fraud")


def read_mapped_label(columns: dict[str, pl.Series], mapping: Mapping, rejections: Rejections) -> pl.DataFrame:
    """The mapping's own label column, with no label where the row meets `label_unless`."""
    values, unless = mapping.label_values, mapping.label_unless
    labels = read_label(columns[str(mapping.label)], values.meanings(), rejections, values.others)
    if unless and unless.column in columns:
        return labels.with_columns(labels["value"].set(meets(columns[unless.column], unless), None))
    return labels


def read_outcome(column: pl.Series, name: str, outcome: Outcome, card_key: bytes) -> pl.DataFrame:
    # The folded word, so that "Returned" in next week's export is no new fact.
    words = as_words(column)
    value = on_distinct(words, lambda word: hide_cards(without_blanks(as_text(word)), card_key))
    return _facts(name, value, words.is_in([fold_word(word) for word in outcome.bad]))


def fact_columns(name: str, facts: pl.DataFrame, known_at: pl.Series) -> dict[str, pl.Series]:
    """A label or an outcome as columns beside the lines' others, which are null where a line has none."""
    parts = facts.with_columns(known_at=known_at).select(pl.when(pl.col("value").is_not_null()).then(pl.col(_PARTS)))
    return {f"fact:{name}:{part.name}": part for part in parts}


def facts_of(lines: pl.DataFrame, mapping: Mapping) -> pl.DataFrame:
    """The `number`, `name`, `value`, `bad` and `known_at` of what is in the lines' `fact_columns`."""
    found, time = [pl.DataFrame(schema=_FACTS)], pl.col("time")
    for name in [*([LABEL] if mapping.label else []), *sorted(mapping.outcomes)]:
        parts = {part: pl.selectors.by_name(f"fact:{name}:{part}") for part in _PARTS}
        facts = lines.select("number", "time", **parts).drop_nulls("value")
        known_at = not_before(time, pl.col("known_at"))
        if name == LABEL and (wait := mapping.graph_schema.legitimate_after) is not None:
            known_at = pl.when("bad").then(known_at).otherwise(pl.max_horizontal(known_at, time + wait))
        found.append(facts.select("number", pl.lit(name).alias("name"), "value", "bad", known_at=known_at))
    return pl.concat(found).sort("number", maintain_order=True)


def without_repeats(facts: pl.DataFrame) -> pl.DataFrame:
    """A fact that each step of a transaction repeats is known from the first."""
    facts = facts.sort("number", "name", "known_at", nulls_last=True, maintain_order=True)
    fact = pl.struct("number", "name", "value")
    return facts.filter(fact.ne_missing(fact.shift()))


def not_before(time: pl.Expr, stated: pl.Expr) -> pl.Expr:
    """Nothing is known before it happens. A bare date on the transaction's own day means by the end of that day."""
    return pl.when(stated < time).then(pl.max_horizontal(stated + DAY, time)).otherwise(stated)


def _facts(name: str, value: pl.Series, bad: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"value": value, "bad": bad}).select(pl.lit(name).alias("name"), pl.all())
