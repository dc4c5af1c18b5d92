"""Label and outcome columns: what was learnt about a transaction, before the question of when."""

import polars as pl

from graphml.clock import DAY
from graphml.data.cards import hide_cards
from graphml.data.cells import as_text, as_words, on_distinct, without_blanks
from graphml.data.mapping_parts import Outcome
from graphml.data.rejections import Rejections
from graphml.data.spelling import fold_word

LABEL = "label"


def read_label(column: pl.Series, meanings: dict[str, str], rejections: Rejections) -> pl.DataFrame:
    """Each row's `name`, `value` (null if unknown) and `bad`."""
    meaning = as_words(column).replace_strict(meanings, default=None, return_dtype=pl.String)
    rejections.add(meaning.is_null(), column, "is not a known label (the mapping can list it under `label_values`)")
    value = meaning.replace("unknown", None)
    return _facts(LABEL, value, value == "fraud")


def read_outcome(column: pl.Series, name: str, outcome: Outcome, card_key: bytes) -> pl.DataFrame:
    # The folded word, so that "Returned" in next week's export is no new fact.
    words = as_words(column)
    value = on_distinct(words, lambda word: hide_cards(without_blanks(as_text(word)), card_key))
    return _facts(name, value, words.is_in([fold_word(word) for word in outcome.bad]))


def not_before(time: pl.Expr, stated: pl.Expr) -> pl.Expr:
    """Nothing is known before it happens. A bare date on the transaction's own day means by the end of that day."""
    return pl.when(stated < time).then(pl.max_horizontal(stated + DAY, time)).otherwise(stated)


def _facts(name: str, value: pl.Series, bad: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"value": value, "bad": bad}).select(pl.lit(name).alias("name"), pl.all())
