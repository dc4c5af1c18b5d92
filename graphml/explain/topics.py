"""Topics: what each of a model's inputs is about. Hundreds of them come down to a few themes for each link."""

import re
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from graphml.history.feature_plan import FIRST, KIND, Scope, plan_of
from graphml.history.layout import NO_LINK, PARTNER, link_table, party_link
from graphml.history.schema import Link, Schema
from graphml.humanize import noun
from graphml.models.column_encoder import PREFIX


class Theme(StrEnum):
    """A kind of evidence. Each value is its name in plain words, with a place for the entity's."""

    FRAUD = "Known fraud of the {}"
    OUTCOMES = "Earlier outcomes of the {}"
    AMOUNTS = "Usual amounts of the {}"
    VELOCITY = "Recent activity of the {}"
    AGE = "How long the {} has been known"
    SHARING = "Number of parties around the {}"
    FAMILIARITY = "Earlier dealings with the {}"
    NEIGHBOUR_FRAUD = "Known fraud of parties around the {}"
    NEIGHBOUR_OUTCOMES = "Outcomes of parties around the {}"
    NEIGHBOURS = "Age and activity of parties around the {}"
    FOLLOWER_FRAUD = "Known fraud after events with the {}"
    FOLLOWER_OUTCOMES = "Outcomes after events with the {}"
    FOLLOWERS = "Transactions after events with the {}"
    KIND = "Events of the {}"
    CLUSTER_FRAUD = "Known fraud among connected parties"
    CLUSTER_OUTCOMES = "Outcomes among connected parties"
    CLUSTER = "Number and activity of connected parties"
    AMOUNT = "The amount"
    HOUR = "The time of day"
    WEEKDAY = "The day of the week"
    COLUMN = "Its {}"
    RETIRED = "Inputs that are the same for every transaction"


class Topic(NamedTuple):
    """A theme, with the link or the column that it is about."""

    theme: Theme
    link: int = NO_LINK  # holds the entity
    side: int = NO_LINK  # on which its past is read
    column: str = ""  # or the kind of event

    def words(self, schema: Schema) -> str:
        if self.link == NO_LINK:
            return self.theme.value.format(noun(self.column))
        words = self.theme.value.format(_in_words(schema.links[self.link]))
        if self.side != self.link:
            words += f", as {_in_words(schema.links[self.side])}"
        return f"{words}: “{self.column}”" if self.theme == Theme.KIND else words


def _in_words(link: Link) -> str:
    return noun(link.key) if link.source is None else f"{noun(link.key)} in {link.source}"


# The first pattern that a feature's name matches. VELOCITY takes the rest.
_PATTERNS = (
    (r"^cluster_.*(fraud|legitimate)", Theme.CLUSTER_FRAUD),
    (r"^cluster_.*outcome", Theme.CLUSTER_OUTCOMES),
    (r"^cluster_", Theme.CLUSTER),
    (r"^then_.*(fraud|legitimate)", Theme.FOLLOWER_FRAUD),
    (r"^then_.*outcome", Theme.FOLLOWER_OUTCOMES),
    (r"^then_", Theme.FOLLOWERS),
    (r"^partner_(mean|max)_(fraud|legitimate)|^few_.*partner_(frauds|rate)", Theme.NEIGHBOUR_FRAUD),
    (r"^partner_.*outcome", Theme.NEIGHBOUR_OUTCOMES),
    (r"^partner_(mean|max)_|^few_.*partner", Theme.NEIGHBOURS),
    (r"outcome", Theme.OUTCOMES),
    (r"fraud|legitimate|^run|^blame", Theme.FRAUD),
    (r"gap|_z$|size|same_amount|unusual", Theme.AMOUNTS),
    (r"partner", Theme.SHARING),
    (r"uses?$|changes|met$", Theme.FAMILIARITY),
    (r"^(profile_)?(age|count)$", Theme.AGE),
)
_OWN = {"amount": Theme.AMOUNT, "hour": Theme.HOUR, "weekday": Theme.WEEKDAY}


@cache
def topics_of(
    schema: Schema, names: tuple[str, ...], retired: tuple[str, ...] = (), scope: Scope = FIRST
) -> tuple[Topic, ...]:
    """One for each input."""
    blocks = {name: block for block in plan_of(schema, scope).blocks for name in block.names}

    def topic(name: str) -> Topic:
        if name in retired:
            return Topic(Theme.RETIRED)
        if name in _OWN:
            return Topic(_OWN[name])
        if name not in blocks:
            return Topic(Theme.COLUMN, column=name.removeprefix(PREFIX))
        block, figure = blocks[name], name.rpartition("/")[2]
        if block.reader == KIND:
            return Topic(Theme.KIND, block.link, block.side, block.kind)
        theme = next((theme for pattern, theme in _PATTERNS if re.search(pattern, figure)), Theme.VELOCITY)
        link, side = (NO_LINK, NO_LINK) if theme.name.startswith("CLUSTER") else (block.link, block.side)
        if theme == Theme.FAMILIARITY and link == side == party_link(schema, scope.source):
            # That the payer has met the payee is one fact, from whichever end it is read.
            partner = int(link_table(schema)[link, PARTNER])
            link = side = link if partner == NO_LINK else partner
        return Topic(theme, link, side)

    return tuple(map(topic, names))
