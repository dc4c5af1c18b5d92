"""Link ablation: which links the whole model leans on, found by scoring again without them.

A network's attributions see neither the trees nor the history features, so they only nominate. Each nominee, and each
of the transaction's own links, is then taken out for real.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import logit

from graphml.explain.results import TestedLink
from graphml.explain.whatif import Place, WhatIf
from graphml.history.borrowing import holders
from graphml.history.events import NO_ENTITY

NOMINEES = 8
RETRIED = 6  # links stand in for each other, so after each pick the best of the rest are tried again
RETRIED_FOR = 3  # picks
MOST_LINKS = 6
SMALLEST_FALL = 0.02  # in log-odds
SUREST = 1e-12


def own_places(what_if: WhatIf) -> list[Place]:
    """The row's own cells, and those that it borrows from events. A near link goes with its written one."""
    held_by = holders(what_if.history.index, what_if.rows)[0].tolist()
    written = [(row, link) for link, row in enumerate(held_by) if link not in what_if.history.schema.near_links]
    return [place for place in written if what_if.history.entities[place] != NO_ENTITY]


def strongest_links(what_if: WhatIf, nominees: Sequence[Place]) -> list[TestedLink]:
    """Greedily, each the one whose removal adds most to the fall of the score."""
    history, own = what_if.history, own_places(what_if)
    score = cache(lambda *places: what_if.without(places) if places else what_if.score)

    def log_odds(*places: Place) -> float:
        return float(logit(np.clip(score(*places), SUREST, 1 - SUREST)))

    rest = sorted([*own, *[place for place in nominees if place not in own][:NOMINEES]], key=log_odds)
    picked: list[Place] = []
    falls: list[float] = []
    while rest and len(picked) < MOST_LINKS:
        tried = rest[: RETRIED if len(picked) < RETRIED_FOR else 2]
        best = min(tried, key=lambda place: log_odds(*picked, place))
        fall = log_odds(*picked) - log_odds(*picked, best)
        if fall < SMALLEST_FALL:
            break
        picked.append(best)
        falls.append(fall)
        rest.remove(best)
    return [
        TestedLink(
            transaction=int(history.seqs[row]),
            link=history.schema.links[link].name,
            entity=int(history.entities[row, link]),
            weight=falls[at] / max(falls),
            score_without=score((row, link)),
            score_without_all=score(*picked[: at + 1]),
        )
        for at, (row, link) in enumerate(picked)
    ]
