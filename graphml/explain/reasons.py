"""A score's reasons: brief ones for a live answer, or each with its what-if test. It needs no torch."""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from graphml.explain.context import TransactionContext
from graphml.explain.contributions import by_topic, contributions, input_topics
from graphml.explain.results import MOST_ROWS, Cell, Reason, ReasonTest, contradicts
from graphml.explain.sentences import WeightedStatement, sentences
from graphml.explain.topics import Theme, Topic
from graphml.explain.whatif import WhatIf
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.index import History
from graphml.history.layout import NO_LINK
from graphml.models.column_encoder import Columns
from graphml.models.model import Model

BRIEF = 3
FOR_FRAUD = 4
FOR_INNOCENCE = 2
SPARE = 6  # sentences, to stand in for those that fail their test
BUSY = 5000  # transactions. Taking such an entity out everywhere is left to an analyst who asks

# For a transaction's own time: the change in words, the step that it adds to the input, and the input's period.
_SHIFTS = {
    Theme.HOUR: ("at the opposite time of day", 12, 24),
    Theme.WEEKDAY: ("three days later in the week", 3, 7),
}


def brief_reasons(
    model: Model, history: History, seqs: Ints, columns: Columns, names: Mapping[int, str]
) -> list[list[str]]:
    """For each transaction, the few sentences that speak most for fraud. `names` has entities' values."""
    rows, cells = history.rows_of(seqs), columns(seqs)
    inputs = model.inputs.read(history, rows, columns)
    weights = contributions(model, model.inputs.source(history, columns), rows, inputs, quickly=True)
    contexts = (
        TransactionContext(history, model.mapping, row, names, cells.slice(at, 1))
        for at, row in enumerate(rows.tolist())
    )
    return [
        [sentence.text for sentence in sentences(context, by_topic(model, each), True, BRIEF)]
        for context, each in zip(contexts, weights, strict=True)
    ]


def tested_reasons(what_if: WhatIf, weights: dict[Topic, float], names: Mapping[int, str]) -> list[Reason]:
    """Those for fraud, then those for innocence. One that its test contradicts is given only for want of any other."""
    history, model = what_if.history, what_if.model
    columns = what_if.columns(history.seqs[what_if.rows])
    context = TransactionContext(history, model.mapping, what_if.row, names, columns, what_if.with_benign)

    @cache
    def test_link(link: int) -> ReasonTest:
        entity = context.entity(link)
        if context.all_earlier(entity, link).number <= BUSY:
            return ReasonTest(f"without this {context.kind(link)}", what_if.without(entities=[entity]), [entity])
        link = context.written(link)
        cell = Cell(int(history.seqs[context.holder(link)]), context.links[link].name)
        return ReasonTest(
            f"without its link to this {context.kind(link)}",
            what_if.without([(context.holder(link), link)]),
            [],
            [cell],
        )

    def test(sentence: WeightedStatement) -> ReasonTest | None:
        statement, topic = sentence.statement, sentence.topic
        if statement.usual_row is not None:
            return ReasonTest(f"at {context.money(statement.usual_row)}", what_if.at_amount_of(statement.usual_row))
        if (side := statement.untied_on) != NO_LINK:
            cells = [Cell(seq, context.links[side].name) for seq in history.seqs[statement.rows].tolist()]
            score = what_if.without([(row, side) for row in statement.rows.tolist()])
            return ReasonTest("without this event" if len(cells) == 1 else "without these events", score, [], cells)
        if context.entity(topic.link) != NO_ENTITY:
            return test_link(topic.link)
        if statement.entities:
            return ReasonTest(
                "without these ties", what_if.without(entities=statement.entities), list(statement.entities)
            )
        if topic.theme not in (*_SHIFTS, Theme.COLUMN):
            return None  # it is about something absent
        inputs, at = what_if.inputs.copy(), input_topics(model).index(topic)
        if topic.theme == Theme.COLUMN:
            change, inputs[0, at] = "without it", np.nan
        else:
            change, step, period = _SHIFTS[topic.theme]
            inputs[0, at] = (inputs[0, at] + step) % period
        return ReasonTest(change, what_if.given(inputs))

    def reason(sentence: WeightedStatement) -> Reason:
        rows, entity = sentence.statement.newest, context.entity_or_benign(context.written(sentence.topic.link))
        newest = rows[np.lexsort((rows, history.times[rows]))[::-1][:MOST_ROWS]]
        named = None if entity == NO_ENTITY else entity
        return Reason(
            sentence.text, sentence.raises, sentence.weight, named, history.seqs[newest].tolist(), test(sentence)
        )

    def side(raises: bool, most: int) -> list[Reason]:
        kept: list[Reason] = []
        contradicted: list[Reason] = []
        for each in map(reason, sentences(context, weights, raises, most + SPARE)):
            # A test takes out all that an entity says, and its other facts may outweigh this one.
            fails = each.test is not None and contradicts(raises, what_if.score, each.test.score)
            (contradicted if fails else kept).append(each)
            if len(kept) == most:
                break
        # The test that moves the score most comes first. What is absent has none, and says least.
        sign = 1 if raises else -1
        return sorted(kept, key=lambda each: sign * each.test.score if each.test else math.inf) or contradicted[:1]

    return side(True, FOR_FRAUD) + side(False, FOR_INNOCENCE)
