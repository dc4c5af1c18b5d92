import subprocess
import sys

import numpy as np
import pytest

from graphml.clock import DAY, HOUR
from graphml.history.nearby import hub_cells
from graphml.history.queries import HistoryQueries
from tests.graphml.logs import BANK, START, Row, index_of


@pytest.mark.parametrize(("uses", "apart", "is_hub"), [(200, HOUR, False), (201, HOUR, True), (400, DAY, False)])
def test_pages_explanations_and_kernels_agree_on_who_is_a_hub(uses, apart, is_hub):
    rows = [Row(seq, START + seq * apart, (0, seq) if seq % 2 else (seq, 0)) for seq in range(1, uses + 1)]
    assert HistoryQueries(index_of(BANK, rows)).is_hub(0) == is_hub
    history = index_of(BANK, [*rows, Row(uses + 1, rows[-1].time + 1, (0, 1))])
    assert HistoryQueries(history).was_hub(0, 0, history.times[uses], uses) == is_hub
    assert hub_cells(history.index, np.array([uses]))[0, 0] == is_hub


def test_an_entity_that_the_history_has_never_seen_has_no_rows():
    queries = HistoryQueries(index_of(BANK, [Row(1, START, (0, 1))]))
    for entity in (-7, 10**6, 2**63 - 1):
        assert (queries.count(entity), queries.is_hub(entity), queries.totals(entity)) == (0, False, {})
        assert not len(queries.rows_before(entity, 0, START + 1))


def test_importing_the_queries_loads_no_compiler():
    code = "import sys, graphml.history.queries; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
