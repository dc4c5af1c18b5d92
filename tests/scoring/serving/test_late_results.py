import numpy as np
import pytest

from graphml.data.mapping import parse_mapping
from graphml.errors import InputError
from graphml.history.features import feature_names, read_features
from graphml.history.layout import ATTEMPT
from graphml.history.views import as_of
from scoring.events.log import last_seq
from scoring.features import history as stored
from scoring.features.snapshots import load_snapshot, save_snapshot
from scoring.models import LATE_RESULT, Transaction
from tests.scoring.files import MAPPING, row, store
from tests.scoring.serving.shop import Shop

WITH_RESULT = 'completed = { column = "result", values = ["approved"] }' + MAPPING


@pytest.fixture
def shop(api, tmp_path):
    store(tmp_path, row("first", result="approved"), mapping=WITH_RESULT)
    return Shop(api)


def completed():
    return set(Transaction.objects.filter(completed=True).values_list("external_id", flat=True)) - {"first"}


@pytest.mark.parametrize("blank", [{}, {"result": None}, {"result": " N/A"}])
def test_a_payment_sent_without_its_result_is_completed_by_sending_it_again(shop, blank):
    answer = shop.send(row("a", **blank))
    assert shop.send(row("a", result="declined")) == answer and not shop.look_up("a")["completed"]
    assert shop.send(row("a", result="Approved")) == answer and shop.look_up("a")["completed"]
    logged = last_seq()
    assert shop.send([row("a", **blank), row("a", result="approved")]) == [answer, answer]
    shop.send(row("a", result="declined"), 409)
    assert (completed(), last_seq()) == ({"a"}, logged)


def test_a_result_that_was_given_and_all_other_content_stay_as_they_are(shop):
    shop.send([row("declined", result="declined"), row("approved", result="approved"), row("open")])
    shop.send(row("declined", result="approved"), 409)
    shop.send(row("approved"), 409)
    shop.send(row("open", result="approved", amount="11"), 409)
    shop.send([row("open", result="approved"), row("declined", result="approved")], 409)
    assert completed() == {"approved"}


@pytest.mark.parametrize("rebuilt_from", [0, 1])
def test_later_scores_see_it_as_completed_and_an_earlier_score_can_be_repeated(shop, monkeypatch, rebuilt_from):
    def attempts(history):
        features = read_features(history, np.arange(len(history)))
        columns = [feature_names(history.schema).index(name) for name in ("attempt", "user/attempts_1d")]
        return features[1:, columns].T.tolist()

    monkeypatch.setattr("graphml.history.views.REBUILT_FROM", rebuilt_from)
    shop.send([row(name) for name in "abc"])
    with stored.current_history() as history:
        cutoff, before = history.cutoff, attempts(history)
    assert before == [[1, 1, 1], [0, 1, 2]]
    shop.send([row(name, result="approved") for name in "ca"])
    for _ in ("caught up", "built anew"):
        with stored.current_history() as history:
            with as_of(history, cutoff, int(history.times[-1])) as then:
                assert attempts(then) == before
            assert attempts(history) == [[0, 1, 0], [0, 0, 1]]
        stored._kept.clear()


def test_a_later_file_completes_payments_and_brings_their_labels(shop, tmp_path):
    shop.send([row("a"), row("b"), row("c", result="declined")])
    rows = [row("a", result="approved", fraud="1", label_at="2025-01-05T00:00:00"), row("b", result="declined")]
    for facts in (2, 0):
        counts = store(tmp_path, *rows, row("c", result="approved"), mapping=None).counts
        assert (counts.repeated, counts.conflicts, counts.facts) == (2, 1, facts)
    assert (completed(), shop.look_up("a")["label"]) == ({"a"}, "fraud")


def test_completing_the_newest_payment_keeps_the_history_and_its_snapshot(shop):
    shop.send(row("a"))
    with stored.current_history() as before:
        save_snapshot(before, filled := stored._kept[0].filled)
    shop.send(row("a", result="approved"))
    assert load_snapshot(before.schema, filled) is not None
    with stored.current_history() as history:
        assert history is before and not history.index.rows[1, ATTEMPT]


def test_no_outcome_can_pass_for_a_late_result():
    with pytest.raises(InputError, match=f"can't be called {LATE_RESULT}"):
        parse_mapping(WITH_RESULT.replace("status = {", f'"{LATE_RESULT}" = {{'))


def test_a_file_of_completed_payments_alone_completes_them(shop, tmp_path):
    shop.send(row("a"))
    counts = store(tmp_path, row("a"), row("b"), mapping=MAPPING).counts
    assert (counts.stored, counts.repeated, completed()) == (1, 1, {"a", "b"})
