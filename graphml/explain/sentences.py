"""The choice of a score's sentences: for the topics that the model weighed most, those that the rows bear out."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from graphml.clock import to_datetime
from graphml.explain import cluster_sentences, entity_sentences, event_sentences, neighbour_sentences
from graphml.explain.context import Statement, TransactionContext, shortened
from graphml.explain.topics import Theme, Topic
from graphml.history.events import BAD, NO_ENTITY
from graphml.history.layout import NO_LINK
from graphml.humanize import noun
from graphml.models.column_encoder import PREFIX

SMALLEST_WEIGHT = 0.02  # in log-odds
SMALLEST_SHARE = 0.05  # of the largest weight on the same side
MOST_PER_ENTITY = 2
TRAFFIC = 1000  # transactions that an amount is compared with
TAIL = 0.2

_ON_LINKS: dict[Theme, Callable[[TransactionContext, int, int, bool], Statement | None]] = {
    Theme.FRAUD: entity_sentences.fraud,
    Theme.OUTCOMES: entity_sentences.outcomes,
    Theme.AMOUNTS: entity_sentences.amounts,
    Theme.VELOCITY: entity_sentences.velocity,
    Theme.AGE: entity_sentences.age,
    Theme.FAMILIARITY: entity_sentences.familiarity,
    Theme.SHARING: neighbour_sentences.sharing,
    Theme.NEIGHBOUR_FRAUD: neighbour_sentences.neighbour_fraud,
    Theme.NEIGHBOUR_OUTCOMES: neighbour_sentences.neighbour_outcomes,
    Theme.NEIGHBOURS: neighbour_sentences.neighbours,
    Theme.FOLLOWER_FRAUD: event_sentences.follower_fraud,
    Theme.FOLLOWER_OUTCOMES: event_sentences.follower_outcomes,
    Theme.FOLLOWERS: event_sentences.followers,
    Theme.CLUSTER_FRAUD: cluster_sentences.cluster_fraud,
    Theme.CLUSTER_OUTCOMES: cluster_sentences.cluster_outcomes,
    Theme.CLUSTER: cluster_sentences.cluster,
}
_BLIND_TO_LABELS = (Theme.AGE, Theme.VELOCITY, Theme.SHARING, Theme.NEIGHBOURS)
_REASSURING = (Theme.FRAUD, Theme.FAMILIARITY, Theme.AGE, Theme.AMOUNTS)


class WeightedStatement(NamedTuple):
    topic: Topic
    raises: bool
    weight: float
    statement: Statement

    @property
    def text(self) -> str:
        return self.statement.text[:1].upper() + self.statement.text[1:]


def _amount(context: TransactionContext, raises: bool) -> Statement | None:
    rows = np.arange(max(context.row - TRAFFIC, 0), context.row)
    rows = rows[(context.history.times[rows] <= context.time) & ~context.history.voided[rows]]
    rows = rows[context.history.is_of(context.mapping.source, rows)]
    if len(rows) < 1 / TAIL or not context.mapping.moves_money:
        return None
    own, amounts = context.queries.exact_amounts(np.array([context.row])), context.queries.exact_amounts(rows)
    this, usual = f"the amount, {context.money(context.row)},", context.median_row(rows)
    below, above = (amounts < own).mean(), (amounts > own).mean()
    if raises and max(below, above) > 1 - TAIL:
        word, percent = "larger" if below > above else "smaller", min(int(100 * max(below, above)), 99)
        return Statement(f"{this} is {word} than {percent}% of recent transactions", usual_row=usual)
    if raises or below > 1 - TAIL:
        return None
    return Statement(f"{this} is not large among recent transactions", usual_row=usual)


def _blank(context: TransactionContext, link: int) -> Statement | None:
    if not context.is_own(link):
        return None
    what, benign = noun(context.links[link].key), context.entity_or_benign(link)
    if benign == NO_ENTITY:
        return Statement(f"no {what} is known for it")
    return Statement(f"{context.name_of(benign, link)} was marked benign, so it was scored as if it had no {what}")


def _local_time(context: TransactionContext) -> datetime:
    return to_datetime(context.time).astimezone(ZoneInfo(context.mapping.timezone))


def statement_on(context: TransactionContext, topic: Topic, raises: bool) -> Statement | None:
    """What can truly be said on a topic, for fraud or against it."""
    if topic.link != NO_LINK and context.entity(topic.link) == NO_ENTITY:
        return _blank(context, topic.link) if raises and not context.links[topic.link].near else None
    if topic.theme == Theme.KIND:
        return event_sentences.kind(context, topic.link, topic.side, topic.column, raises)
    if topic.theme in _ON_LINKS:
        statement = _ON_LINKS[topic.theme](context, topic.link, topic.side, raises)
        is_hollow = statement and not raises and topic.theme in _BLIND_TO_LABELS and _has_fraud(context, statement)
        return None if is_hollow else statement
    if topic.theme == Theme.AMOUNT:
        return _amount(context, raises)
    leaning = f"which the model links to {'more' if raises else 'less'} fraud"
    if topic.theme == Theme.HOUR:
        return Statement(f"it was made at {_local_time(context):%H:%M}, {leaning}")
    if topic.theme == Theme.WEEKDAY:
        return Statement(f"it was made on a {_local_time(context):%A}, {leaning}")
    name = PREFIX + topic.column
    value = context.columns[name][0] if name in context.columns.columns else None
    return Statement(f"its {noun(topic.column)} is {_quoted(value)}, {leaning}")


def _has_fraud(context: TransactionContext, statement: Statement) -> bool:
    """A past that is known as fraud is no reassurance, however long or quiet."""
    frauds = int((context.states(statement.rows) == BAD).sum())
    return frauds > entity_sentences.MANY_BAD_OUTCOMES * len(statement.rows)


def _quoted(value: str | None) -> str:
    if value is None:
        return "blank"
    return shortened(value) if re.fullmatch(r"-?\d+(\.\d+)?", value) else f"“{shortened(value)}”"


def _closest(context: TransactionContext, topic: Topic) -> Topic:
    """A key that has only had this row's spelling says nothing of its own, so the value is spoken of instead."""
    link, side = context.written(topic.link), context.written(topic.side)
    if link == topic.link or (key := context.entity(topic.link)) == NO_ENTITY:
        return topic
    is_alone = len(context.earlier(key, topic.side)) == len(context.earlier(context.entity(link), side))
    return topic._replace(link=link, side=side) if is_alone else topic


def _candidates(weights: dict[Topic, float], raises: bool) -> list[Topic]:
    """The model's own, weightiest first. For innocence, then also what it is indifferent to but a person is not."""
    sign = 1 if raises else -1
    ordered = sorted(weights, key=lambda topic: -sign * weights[topic])
    least = max(SMALLEST_WEIGHT, SMALLEST_SHARE * sign * weights[ordered[0]])
    return [
        topic
        for topic in ordered
        if sign * weights[topic] >= least or (not raises and weights[topic] < least and topic.theme in _REASSURING)
    ]


def sentences(
    context: TransactionContext, weights: dict[Topic, float], raises: bool, most: int
) -> list[WeightedStatement]:
    """The topics on one side that have something to say, and don't repeat each other."""
    found: list[WeightedStatement] = []
    seen: set[object] = set()
    per_link: Counter[int] = Counter()
    for weighed in _candidates(weights, raises):
        topic = _closest(context, weighed)
        in_cluster = topic.theme.name.startswith("CLUSTER")
        is_full = topic.link != NO_LINK and per_link[topic.link] == MOST_PER_ENTITY
        if is_full or (in_cluster and Theme.CLUSTER in seen):
            continue
        if statement := statement_on(context, topic, raises):
            # A payer's card, phone and address often have just the same past.
            gist = topic.theme.name.rpartition("_")[2], topic.column, np.sort(statement.newest).tobytes()
            if not seen & {statement.text, gist}:
                seen |= {statement.text, gist, *([Theme.CLUSTER] if in_cluster else [])}
                per_link[topic.link] += 1
                found.append(WeightedStatement(topic, raises, weights[weighed], statement))
        if len(found) == most:
            break
    topic = max(weights, key=weights.__getitem__)
    if raises and not found and weights[topic] > 0:
        words = topic.words(context.history.schema)
        text = f"no single fact stands out; what weighs most is: {words[:1].lower()}{words[1:]}"
        found.append(WeightedStatement(topic, raises, weights[topic], Statement(text)))
    return found
