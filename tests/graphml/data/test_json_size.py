import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.data import json_size
from graphml.data.json_size import exceeded_limit

TEXTS = st.text('"\\,[]{}a∢', max_size=6)
VALUES = st.recursive(
    TEXTS | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(VALUES, max_size=9), st.integers(1, 40), st.sampled_from(["utf-8", "utf-16", "utf-32-be"]))
def test_rows_are_counted_whatever_their_texts_hold_and_wherever_a_chunk_ends(rows, chunk, encoding):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_size, "MAX_ROWS", 4)
        patch.setattr(json_size, "CHUNK_BYTES", chunk)
        assert bool(exceeded_limit(json.dumps(rows, ensure_ascii=False).encode(encoding))) == (len(rows) > 4)


@pytest.mark.parametrize(
    ("start", "piece", "limit"),
    [
        (b"[", b"{},", "10,000 rows"),
        (b"[", b"1.0,", "10,000 rows"),
        (b'[{"a":[', b"1.0,", "entries in one list"),
        (b"[{", b'"a":1,', "entries in one list or object"),
        (b'{"a":[', b"[[]],", "500,000 objects and lists"),
        (b'{"a":[', b"[" + b"1," * 999 + b"1],", "5,000,000 values"),
    ],
    ids=lambda value: value[:12],
)
def test_a_body_past_a_limit_is_refused_in_less_memory_than_it_takes_itself(start, piece, limit):
    body = start + piece * (32_000_000 // len(piece))
    tracemalloc.start()
    try:
        assert limit in exceeded_limit(body)
        assert tracemalloc.get_traced_memory()[1] < len(body)
    finally:
        tracemalloc.stop()


def test_the_longest_list_of_wide_rows_is_within_the_limits():
    row = json.dumps({"vector": [1] * 300, "more": {"items": [{}] * 20}})
    assert exceeded_limit(f"[{','.join([row] * 10_000)}]".encode()) == ""
