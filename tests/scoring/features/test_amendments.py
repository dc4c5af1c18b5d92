import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphml.history.events import COMPLETED, DECLINED, NO_ENTITY, PENDING
from graphml.history.index import History
from investigations.explanations import explain_alerts, request_explanation, score_without
from investigations.models import Explanation
from scoring.db import bulk_sql
from scoring.events import log_reader
from scoring.events.amendments import amend
from scoring.events.log import last_seq, locked_log
from scoring.events.log_reader import read_events
from scoring.features.columns import stored_columns
from scoring.features.history import current_history
from scoring.models import Score, Transaction
from scoring.serving.batch import score_stored
from scoring.sources.mappings import current_mapping, required_version
from tests.scoring.files import row, store
from tests.scoring.serving.shop import TrainedShop

pytestmark = pytest.mark.django_db(transaction=True)


def change(seq, source="api", **values):
    with locked_log() as log:
        amend(log, [(seq, {name.replace("__", ":"): value for name, value in values.items()})], source)


def values_in(history):
    return history.values_of(np.arange(len(history))).tobytes()


def read_up_to(cutoff):
    history = History(current_mapping().graph_schema)
    history.extend(read_events(history.schema, 0, cutoff))
    return history


def notes(seqs, cutoff):
    return stored_columns(np.array(seqs), cutoff)["feature:note"].to_list()


def test_every_cutoff_reads_later_as_it_read_then(tmp_path, monkeypatch):
    monkeypatch.setattr(log_reader, "EVENTS_PER_READ", 3)
    store(tmp_path, row("a", note="new"), row("b", user="u2", fraud=1, label_at="2025-01-02T00:00:00"))
    seen = {}
    for seq, values in [
        (1, {"result": "pending"}),
        (1, {"result": "declined", "feature__note": "blocked"}),
        (2, {"voided": True}),
        (1, {"base_amount": 7.5, "entity__user": 2}),
        (2, {"voided": False}),
        (1, {"result": "completed", "feature__note": None}),
    ]:
        change(seq, **values)
        with current_history() as history:
            seen[history.cutoff] = values_in(history), notes([1, 2] * 40, history.cutoff), history.results[0]
    assert [result for _, _, result in seen.values()] == [PENDING, *[DECLINED] * 4, COMPLETED]
    assert [texts[0] for _, texts, _ in seen.values()] == ["new", *["blocked"] * 4, None]
    for cutoff, (values, texts, _) in seen.items():
        assert (values_in(read_up_to(cutoff)), notes([1, 2] * 40, cutoff)) == (values, texts)
        assert notes([1, 2], cutoff) == texts[:2]
    assert read_up_to(6).entities[1].tolist() == [NO_ENTITY] * 2


@pytest.mark.parametrize("queries_before", range(5))
def test_an_amendment_between_any_two_queries_is_not_read(tmp_path, monkeypatch, queries_before):
    store(tmp_path, row("a"), row("b"), row("c"))
    for amount in (11, 12):
        change(1, base_amount=amount)
    cutoff, fetch, queries = last_seq(), bulk_sql.fetch, []
    expected = values_in(read_up_to(cutoff))

    def interrupted(sql, params):
        queries.append(sql)
        if len(queries) == queries_before + 1:
            for seq in (1, 2):
                change(seq, base_amount=99, result="declined")
        return fetch(sql, params)

    monkeypatch.setattr(bulk_sql, "fetch", interrupted)
    assert values_in(read_up_to(cutoff)) == expected
    assert last_seq() == cutoff + 2


def test_a_payment_takes_one_query_and_its_result_two(tmp_path):
    store(tmp_path, row("a"))
    schema = current_mapping().graph_schema

    def queries_for(seq):
        with CaptureQueriesContext(connection) as queries:
            list(read_events(schema, seq - 1, seq))
        return len(queries)

    assert queries_for(1) == 1
    change(1, result="declined")
    assert queries_for(2) == 2


@pytest.mark.slow
def test_an_old_score_is_repeated_and_explained_after_its_own_row_and_others_are_amended_and_voided(api, tmp_path):
    trained_shop = TrainedShop(api, tmp_path)
    trained_shop.go_live()
    trained_shop.send(trained_shop.rows[:40])
    newest = Score.objects.order_by("-pk")
    scores = [newest.first(), *newest.order_by("-probability")[:3]]
    blocked = {f"feature:{name}": "blocked" for name in required_version().feature_columns}
    earlier = list(Transaction.objects.values_list("seq", flat=True).order_by("-seq")[5:600:3])
    own = [score.transaction_id for score in scores]
    with locked_log() as log:
        amend(log, [(seq, blocked | {"base_amount": 3.0, "result": "declined"}) for seq in [*earlier, *own]], "api")
        amend(log, [(seq, {"voided": True}) for seq in [*earlier[::2], *own[:2]]], "api")
    for score in scores:
        assert score_without(trained_shop.admin_user, score).before == pytest.approx(score.probability, abs=1e-9)
        request_explanation(trained_shop.admin_user, score)
    explain_alerts()
    assert set(Explanation.objects.values_list("state", flat=True)) == {"ready"}
    assert "blocked" not in str(list(Explanation.objects.values_list("reasons")))
    again = score_stored(scores[0].model, own)["probability"]
    assert again.is_finite().all()
    assert not set(again) & {score.probability for score in scores}
