"""The search for conditions, on a weighted sample so that its time doesn't grow with history."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from graphml.expressions.checker import check_condition
from graphml.expressions.columns import AMOUNT
from graphml.expressions.terms import Rows
from graphml.expressions.values import Bools, Floats
from graphml.expressions.vocabulary import Vocabulary
from graphml.expressions.writing import all_of
from graphml.rule_search.beam import LEAST_COVERAGE, BeamSearch
from graphml.rule_search.candidates import Candidates
from graphml.rule_search.cuts import Clause

MOST_CONDITIONS = 4
MOST_CHOSEN = 1_000
SAMPLED = 10_000  # of all other rows
LOOK_ALIKES = 1_500  # more, for each of the best clauses
ANCHORS = 5
MOST_CANDIDATES = 600
TWINS_SHARE = 0.9
SECONDS_A_STEP = 10  # of CPU, so that a busy machine suggests the same. A wide mapping tries fewer clauses

Places = NDArray[np.intp]


def find_conditions(
    rows: Rows,
    some_of: Callable[[Places], Rows],
    chosen: Bools,
    costs: Floats,
    vocabulary: Vocabulary,
    elsewhere: Sequence[str] = (),
) -> list[str]:
    """Conditions that differ in their main test, best first.

    `rows` are all there are, oldest first, and `some_of` gives those at some places. `costs` says how bad it is to hit
    each row that isn't chosen, where 1 is for one that is known to be good. `elsewhere` is as in `of_history`.
    """
    draws = np.random.default_rng(0).random(len(rows))
    chances = np.full(len(rows), min(SAMPLED / len(rows), 1))

    def sample() -> tuple[Candidates, Floats, Floats]:
        places = np.flatnonzero(draws < np.where(chosen, MOST_CHOSEN / chosen.sum(), chances))
        own = chosen[places]
        # Later rows weigh more: they are the nearest to what comes next, and windows have filled by then.
        worth = np.where(own, 1 + 2 * own.cumsum() / own.sum(), 0)
        cost = np.where(own, 0, costs[places] / chances[places] / chosen.sum())
        return Candidates(some_of(places), own, vocabulary), worth / worth.sum(), cost

    candidates, worth, cost = sample()
    clauses = _useful(_in_time(candidates.of_the_row()), worth, cost)
    if len(rows) > SAMPLED:
        # The good rows that matter look like the chosen ones, and an even sample holds too few of them.
        anchors: dict[str, Clause] = {}
        for clause in clauses:
            anchors.setdefault(clause.subject, clause)
        for anchor in list(anchors.values())[:ANCHORS]:
            alike = check_condition(anchor.text, vocabulary).hits(rows) & ~chosen
            chances[alike] = np.maximum(chances[alike], min(LOOK_ALIKES / max(alike.sum(), 1), 1))
        candidates, worth, cost = sample()
        clauses = _useful(_in_time(candidates.of_the_row()), worth, cost)
    amounts = next((clause for clause in clauses if clause.subject == vocabulary.columns.spelling(AMOUNT)), None)
    clauses = _useful([*clauses, *_in_time(candidates.of_history(amounts, elsewhere))], worth, cost)
    return _different_conditions(clauses, worth, cost) if clauses else []


def _in_time(clauses: Iterable[Clause]) -> list[Clause]:
    end = time.thread_time() + SECONDS_A_STEP
    return list(takewhile(lambda clause: time.thread_time() < end, clauses))


def _useful(clauses: list[Clause], worth: Floats, cost: Floats) -> list[Clause]:
    """Those that tell chosen rows from others, the most telling first."""
    covering = [clause for clause in clauses if worth[clause.hits].sum() >= LEAST_COVERAGE]
    if not covering:
        return []
    gains = BeamSearch(covering, worth, cost).gains().round(5)
    return [covering[place] for place in np.argsort(-gains, kind="stable")[:MOST_CANDIDATES] if gains[place] > 0]


def _different_conditions(clauses: list[Clause], worth: Floats, cost: Floats) -> list[str]:
    search, used, conditions, best_fit = BeamSearch(clauses, worth, cost), list[str](), list[str](), 0.0
    while len(conditions) < MOST_CONDITIONS and (found := search.best(without=used)):
        if conditions and found.fit < best_fit / 2:
            break
        best_fit = max(best_fit, found.fit)
        conditions.append(all_of(*(clauses[place].text for place in found.clauses)))
        main = clauses[found.clauses[0]]
        used += [clause.subject for clause in clauses if _are_twins(main, clause)]
    return conditions


def _are_twins(one: Clause, other: Clause) -> bool:
    """The same test of two columns, which nearly the same rows meet. Whoever evades one evades both."""
    if one.text.replace(one.subject, "") != other.text.replace(other.subject, ""):
        return False
    return bool((one.hits & other.hits).sum() >= TWINS_SHARE * (one.hits | other.hits).sum())
