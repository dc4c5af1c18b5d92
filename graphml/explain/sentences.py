"""From what the model weighed to a few true sentences."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from graphml.clock import to_datetime
from graphml.data.entities import display_value
from graphml.explain import entity_sentences, neighbour_sentences
from graphml.explain.context import Statement, TransactionContext
from graphml.explain.topics import Theme, Topic
from graphml.history.events import NO_ENTITY
from graphml.history.layout import NO_LINK
from graphml.humanize import noun
from graphml.models.column_encoder import PREFIX

SMALLEST_WEIGHT = 0.02  # in log-odds
SMALLEST_SHARE = 0.05  # of the largest weight on the same side
MOST_PER_ENTITY = 2
TRAFFIC = 1000  # transactions that an amount is compared with
TAIL = 0.2
LONGEST_VALUE = 60

_ON_LINKS: dict[Theme, Callable[[TransactionContext, int, int, bool], Statement | None]] = {
    Theme.FRAUD: entity_sentences.fraud,
    Theme.OUTCOMES: entity_sentences.outcomes,
    Theme.AMOUNTS: entity_sentences.amounts,
    Theme.PACE: entity_sentences.pace,
    Theme.AGE: entity_sentences.age,
    Theme.FAMILIARITY: entity_sentences.familiarity,
    Theme.SHARING: neighbour_sentences.sharing,
    Theme.COMPANY_FRAUD: neighbour_sentences.company_fraud,
    Theme.COMPANY_OUTCOMES: neighbour_sentences.company_outcomes,
    Theme.COMPANY: neighbour_sentences.company,
    Theme.CLUSTER_FRAUD: neighbour_sentences.cluster_fraud,
    Theme.CLUSTER_OUTCOMES: neighbour_sentences.cluster_outcomes,
    Theme.CLUSTER: neighbour_sentences.cluster,
}
_REASSURING = (Theme.FRAUD, Theme.FAMILIARITY, Theme.AGE, Theme.AMOUNTS)


class WeightedStatement(NamedTuple):
    topic: Topic
    raises: bool
    weight: float
    statement: Statement

    @property
    def text(self) -> str:
        return self.statement.text[:1].upper() + self.statement.text[1:]


def shortened(value: str) -> str:
    value = display_value(value)
    return value if len(value) <= LONGEST_VALUE else f"{value[: LONGEST_VALUE - 1]}…"


def _amount(scene: TransactionContext, raises: bool) -> Statement | None:
    rows = np.arange(max(scene.row - TRAFFIC, 0), scene.row)
    rows = rows[(scene.history.times[rows] <= scene.time) & ~scene.history.voided[rows]]
    if len(rows) < 1 / TAIL:
        return None
    own, amounts = scene.queries.exact_amounts(np.array([scene.row])), scene.queries.exact_amounts(rows)
    this, usual = f"the amount, {scene.money(scene.row)},", scene.median_row(rows)
    for word, share in (("larger", (amounts < own).mean()), ("smaller", (amounts > own).mean())):
        if share > 1 - TAIL and (raises or word == "larger"):
            text = f"{this} is {word} than {min(int(100 * share), 99)}% of recent transactions"
            return Statement(text, usual_row=usual) if raises else None
    return None if raises else Statement(f"{this} is not large among recent transactions", usual_row=usual)


def _local_time(scene: TransactionContext) -> datetime:
    return to_datetime(scene.time).astimezone(ZoneInfo(scene.mapping.timezone))


def state(scene: TransactionContext, topic: Topic, raises: bool) -> Statement | None:
    """What can truly be said on a topic, for fraud or against it."""
    if topic.link != NO_LINK and scene.entity(topic.link) == NO_ENTITY:
        return Statement(f"no {noun(scene.links[topic.link].name)} is known for it") if raises else None
    if topic.theme in _ON_LINKS:
        return _ON_LINKS[topic.theme](scene, topic.link, topic.side, raises)
    if topic.theme == Theme.AMOUNT:
        return _amount(scene, raises)
    leaning = f"which the model links to {'more' if raises else 'less'} fraud"
    if topic.theme == Theme.HOUR:
        return Statement(f"it was made at {_local_time(scene):%H:%M}, {leaning}")
    if topic.theme == Theme.WEEKDAY:
        return Statement(f"it was made on a {_local_time(scene):%A}, {leaning}")
    name = PREFIX + topic.column
    value = scene.columns[name][0] if name in scene.columns.columns else None
    return Statement(f"its {noun(topic.column)} is {_quoted(value)}, {leaning}")


def _quoted(value: str | None) -> str:
    if value is None:
        return "blank"
    return shortened(value) if re.fullmatch(r"-?\d+(\.\d+)?", value) else f"“{shortened(value)}”"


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
    scene: TransactionContext, weights: dict[Topic, float], raises: bool, most: int
) -> list[WeightedStatement]:
    """The topics on one side that have something to say, and don't repeat each other."""
    found: list[WeightedStatement] = []
    seen: set[object] = set()
    per_link: Counter[int] = Counter()
    for topic in _candidates(weights, raises):
        in_cluster = topic.theme.name.startswith("CLUSTER")
        if (in_cluster and Theme.CLUSTER in seen) or (
            topic.link != NO_LINK and per_link[topic.link] == MOST_PER_ENTITY
        ):
            continue
        if statement := state(scene, topic, raises):
            # A payer's card, phone and address often have just the same past.
            gist = topic.theme.name.rpartition("_")[2], topic.column, np.sort(statement.newest).tobytes()
            if not seen & {statement.text, gist}:
                seen |= {statement.text, gist, *([Theme.CLUSTER] if in_cluster else [])}
                per_link[topic.link] += 1
                found.append(WeightedStatement(topic, raises, weights[topic], statement))
        if len(found) == most:
            break
    if raises and not found and weights[topic := max(weights, key=weights.__getitem__)] > 0:
        words = topic.words(scene.history.schema)
        text = f"no single fact stands out; what weighs most is: {words[:1].lower()}{words[1:]}"
        found.append(WeightedStatement(topic, raises, weights[topic], Statement(text)))
    return found
