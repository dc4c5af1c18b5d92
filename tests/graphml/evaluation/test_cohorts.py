from itertools import count

import numpy as np
from hypothesis import given, settings

from graphml.clock import DAY, HOUR
from graphml.evaluation.cohorts import find_cohorts
from graphml.history.events import BAD, FIRST_OUTCOME, GOOD, LABEL, NO_ENTITY
from graphml.history.layout import HUB_TRANSACTIONS
from tests.graphml.logs import SHOP, START, Fact, Row, index_of, logs, past_of

NOW = START + 40 * DAY
BUYER, DEVICE, STORE = 0, 1, 2


class Past:
    """What happened before BUYER pays at STORE on DEVICE."""

    def __init__(self):
        self.events, self.strangers = [], count(10)

    def add(self, times, ago, buyer=None, device=None, label=None, channel=LABEL, known_at=NOW - HOUR):
        for _ in range(times):
            entities = tuple(next(self.strangers) if each is None else each for each in (buyer, device, None))
            self.events.append(row := Row(len(self.events) + 1, NOW - ago, entities))
            if label is not None:
                self.events.append(Fact(row.seq + 1, known_at, row.seq, label, channel))
        return self

    def cohorts(self, buyer=BUYER):
        history = index_of(SHOP, [*self.events, Row(len(self.events) + 1, NOW, (buyer, DEVICE, STORE))])
        return {name for name, members in find_cohorts(history, np.array([len(history) - 1])).items() if members[0]}


def regular():
    return Past().add(5, 35 * DAY, buyer=BUYER)


def test_a_cold_start_is_four_earlier_transactions_or_fewer():
    assert Past().cohorts() == Past().add(4, 35 * DAY, buyer=BUYER).cohorts() == {"cold_start"}
    assert regular().cohorts() == Past().cohorts(buyer=NO_ENTITY) == set()


def test_a_clean_profile_has_nothing_bad_of_its_own_and_something_bad_nearby():
    nearby = regular().add(1, 5 * DAY, device=DEVICE, label=BAD)
    assert nearby.cohorts() == {"clean_profile"}
    assert nearby.add(1, 35 * DAY, buyer=BUYER, label=BAD, channel=FIRST_OUTCOME).cohorts() == set()


def test_a_link_to_a_ring_takes_other_peoples_known_frauds():
    assert "linked_to_ring" in regular().add(2, 5 * DAY, device=DEVICE, label=BAD).cohorts()
    assert regular().add(2, 5 * DAY, device=DEVICE, label=BAD, known_at=NOW + 1).cohorts() == set()
    assert regular().add(2, 5 * DAY, buyer=BUYER, label=BAD).cohorts() == set()


def test_a_hub_or_a_mostly_honest_entity_links_nobody():
    assert regular().add(HUB_TRANSACTIONS + 1, 5 * DAY, device=DEVICE, label=BAD).cohorts() == set()
    assert (
        regular().add(2, 5 * DAY, device=DEVICE, label=BAD).add(9, 5 * DAY, device=DEVICE, label=GOOD).cohorts()
        == set()
    )


def test_a_burst_is_judged_against_the_usual_pace():
    assert regular().add(1, HOUR, buyer=BUYER).cohorts() == set()
    assert regular().add(2, HOUR, buyer=BUYER).cohorts() == {"burst"}
    assert regular().add(2, HOUR, device=DEVICE).cohorts() == {"burst"}
    assert regular().add(2, HOUR, buyer=BUYER).add(40, 9 * DAY, buyer=BUYER).cohorts() == set()


@settings(max_examples=30)
@given(logs())
def test_cohorts_depend_only_on_what_was_known_for_any_schema(log):
    schema, events = log
    row = [event for event in events if isinstance(event, Row)][-1]
    whole, past = (
        {name: bool(members[0]) for name, members in find_cohorts(history, history.rows_of([row.seq])).items()}
        for history in (index_of(schema, events), index_of(schema, past_of(events, row)))
    )
    assert whole == past
    assert len(whole) == 4
