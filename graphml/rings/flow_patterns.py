"""Patterns of money flow, such as fan-in, cycle and scatter-gather, from who paid whom and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from graphml.rings.enums import Pattern

MOSTLY = 0.75  # of the pairs of payer and payee must fit a shape, so a stray payment doesn't change it
MOST_ENDS = 5  # candidates for a scatter-gather's source

Pair = tuple[int, int]


class FlowPattern(NamedTuple):
    pattern: Pattern
    centres: tuple[int, ...]  # the accounts that it turns on
    reason: str


def classify_flow(payments: Iterable[Pair]) -> FlowPattern:
    """`payments` are (payer, payee), in time order, and at least one."""
    payments = list(payments)
    given, passers = list(dict.fromkeys(payments)), _passers(payments)
    pairs = [(payer, payee) for payer, payee in given if payer != payee] or given
    paid: dict[int, set[int]] = defaultdict(set)
    paid_by: dict[int, set[int]] = defaultdict(set)
    for payer, payee in pairs:
        paid[payer].add(payee)
        paid_by[payee].add(payer)
    # Each candidate comes with the number of pairs that it accounts for. Among equals the first wins.
    candidates = [_cycle(pairs), _fan_in(paid_by), _fan_out(paid)]
    candidates += [_gather_scatter(paid, paid_by, passers), _scatter_gather(paid, paid_by)]
    fitting, flow = max(filter(None, candidates), key=lambda candidate: candidate[0])
    if fitting >= MOSTLY * len(pairs):
        return flow

    between = paid.keys() & paid_by.keys()
    sources, sinks = [each for each in paid if each not in between], [each for each in paid_by if each not in between]
    if sum(payer not in between and payee not in between for payer, payee in pairs) >= MOSTLY * len(pairs):
        reason = f"One group of {len(sources):,} paid another group of {len(sinks):,}."
        return FlowPattern(Pattern.BIPARTITE, (), reason)
    if len(sinks) == 1 and len(paid_by[sinks[0]]) > 1 and len(pairs) == len(paid):
        reason = f"Money from {len(sources):,} accounts was passed on until it all reached one."
        return FlowPattern(Pattern.FAN_IN, (sinks[0],), reason)
    ends = (*(sources if len(sources) == 1 else ()), *(sinks if len(sinks) == 1 else ()))
    number = len(passers or between)
    accounts = "one account" if number == 1 else f"{number:,} accounts"
    reason = f"Money moved in steps, through {accounts} that received it and paid it on."
    return FlowPattern(Pattern.LAYERED, ends, reason if passers else f"Money left {accounts} before other money came.")


def _passers(payments: Iterable[Pair]) -> set[int]:
    """Those who paid after they had been paid."""
    received, found = set[int](), set[int]()
    for payer, payee in payments:
        if payer != payee:
            found |= received & {payer}
            received.add(payee)
    return found


def _fan_in(paid_by: dict[int, set[int]]) -> tuple[int, FlowPattern]:
    centre = max(paid_by, key=lambda payee: len(paid_by[payee]))
    number = len(paid_by[centre])
    return number, FlowPattern(Pattern.FAN_IN, (centre,), f"Payments from {number:,} payers went to one payee.")


def _fan_out(paid: dict[int, set[int]]) -> tuple[int, FlowPattern]:
    centre = max(paid, key=lambda payer: len(paid[payer]))
    number = len(paid[centre])
    return number, FlowPattern(Pattern.FAN_OUT, (centre,), f"One payer spread money over {number:,} payees.")


def _gather_scatter(
    paid: dict[int, set[int]], paid_by: dict[int, set[int]], passers: set[int]
) -> tuple[int, FlowPattern] | None:
    sizes = {each: len(paid[each]) + len(paid_by[each]) for each in paid if each in paid_by}
    centre = max(sizes, key=sizes.__getitem__, default=None)
    if centre is None or sizes[centre] < 3:
        return None
    reason = f"One account gathered money from {len(paid_by[centre]):,} and paid it on to {len(paid[centre]):,}."
    if centre not in passers:
        reason = f"One account paid {len(paid[centre]):,} and then gathered money from {len(paid_by[centre]):,}."
    return sizes[centre], FlowPattern(Pattern.GATHER_SCATTER, (centre,), reason)


def _scatter_gather(paid: dict[int, set[int]], paid_by: dict[int, set[int]]) -> tuple[int, FlowPattern] | None:
    sources = sorted(paid, key=lambda payer: -len(paid[payer]))[:MOST_ENDS]
    routes = Counter(
        (source, sink) for source in sources for mule in paid[source] for sink in paid.get(mule, ()) if sink != source
    )
    for ends, mules in routes.most_common(1):
        if mules > 1:
            reason = f"One account scattered money over {mules:,} others, and one more gathered it from them."
            return 2 * mules, FlowPattern(Pattern.SCATTER_GATHER, ends, reason)
    return None


def _cycle(pairs: list[Pair]) -> tuple[int, FlowPattern] | None:
    """A circle has as many pairs as accounts, so a knot of many short circles accounts for few of its pairs."""
    accounts, ends = np.unique(pairs, return_inverse=True)
    payers, payees = ends.reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), (payers, payees)), shape=(len(accounts), len(accounts)))
    _, circle_of = connected_components(graph, connection="strong")
    within = circle_of == np.bincount(circle_of).argmax()
    if (number := int(within.sum())) < 2:
        return None
    first = int(accounts[payers[within[payers] & within[payees]][0]])
    reason = f"Money went round {number:,} accounts and back to where it began."
    return number, FlowPattern(Pattern.CYCLE, (first,), reason)
