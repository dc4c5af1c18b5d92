"""With amendments and voids mixed in, a file equals the API, and no later event reaches an earlier score."""

from datetime import timedelta

import numpy as np
import pytest
from django.db import transaction
from hypothesis import example, given, settings
from hypothesis import strategies as st

from graphml.clock import to_micros
from graphml.history.features import read_features
from graphml.history.overlays import as_of
from investigations.explanations import score_without
from scoring.events.log import last_seq
from scoring.events.voids import restore_row, take_back_rows
from scoring.features import history as histories
from scoring.features.history import current_history
from scoring.models import Score, Transaction
from tests.scoring.files import store_file, write
from tests.scoring.serving.shop import simulation, trained_shop  # noqa: F401

pytestmark = pytest.mark.slow

PAYMENTS = 4
CHANGES = {
    "result": ["", "approved", "declined"],
    "amount": ["12", "950.50"],
    "channel": ["web", "app", ""],
    "device": ["shared", "another", ""],
}
message = st.fixed_dictionaries({name: st.sampled_from(values) for name, values in CHANGES.items()})
payment = st.integers(0, PAYMENTS - 1)
step = st.dictionaries(payment, message, min_size=1) | st.tuples(st.sampled_from(["void", "restore"]), payment)

PENDING = {"result": "", "amount": "950.50", "channel": "web", "device": "shared"}
DECLINED = {"result": "declined", "amount": "12", "channel": "app", "device": "another"}
EVERY_KIND = [{0: PENDING}, {1: PENDING}, {0: DECLINED}, {2: PENDING}, ("void", 1), {3: PENDING}, ("restore", 1)]


class Payments:
    """One payer's, a minute apart, after all that the model was trained on."""

    def __init__(self, shop):
        self.shop, self.first = shop, shop.rows[0] | {"is_fraud": None, "label_at": None, "status": None}
        self.start = Transaction.objects.latest("time").time
        mapping = 'completed = { column = "result", values = ["approved"] }\n' + simulation().mapping
        store_file(write(shop.folder / "results.csv", [self.row(PAYMENTS, PENDING)]), mapping)

    def row(self, number, cells):
        time = self.start + timedelta(minutes=number + 1)
        row = self.first | cells | {"id": f"p{number}", "created_at": time.isoformat()}
        return {name: "" if cell is None else str(cell) for name, cell in row.items()}

    def by_file(self, rows):
        store_file(write(self.shop.folder / "later.csv", [row | {"export": last_seq()} for row in rows]), None)

    def play(self, steps, deliver):
        """Yields after each step."""
        for each in steps:
            if isinstance(each, dict):
                deliver([self.row(number, cells) for number, cells in each.items()])
            elif row := Transaction.with_voided.filter(external_id=f"p{each[1]}").first():
                if each[0] == "void":
                    take_back_rows(None, [row.seq], "A test")
                elif row.voided:
                    restore_row(None, row)
            yield

    def stored(self):
        return Transaction.with_voided.filter(external_id__in=[f"p{number}" for number in range(PAYMENTS)])

    def scores(self):
        return list(Score.objects.filter(transaction__in=self.stored()).order_by("transaction", "pk"))


@pytest.fixture
def payments(trained_shop):  # noqa: F811
    trained_shop.go_live()
    return Payments(trained_shop)


def undone(check):
    """Its result, with the database as it was before."""
    with transaction.atomic():
        result = check()
        transaction.set_rollback(True)
    histories.history_cache.indexes.clear()
    return result


def test_a_file_stores_and_scores_what_the_api_does(payments):
    def outcome(steps, deliver):
        list(payments.play(steps, deliver))
        columns = ("seq", "result", "amount", "base_amount", "entities", "features", "voided")
        rows = list(payments.stored().order_by("seq").values_list(*columns))
        return last_seq(), rows, [(each.transaction_id, each.cutoff, each.probability) for each in payments.scores()]

    @settings(max_examples=5)
    @given(st.lists(step, min_size=3, max_size=7))
    @example(EVERY_KIND)
    def check(steps):
        assert undone(lambda: outcome(steps, payments.by_file)) == undone(lambda: outcome(steps, payments.shop.send))

    check()


def test_an_old_scores_cutoff_repeats_it_after_any_later_changes(payments):
    def features(history, score):
        return read_features(history, history.rows_of(np.array([score.transaction_id])))

    def repeat(steps):
        read_then = {}
        for _ in payments.play(steps, payments.shop.send):
            with current_history() as history:
                read_then |= {each: features(history, each) for each in payments.scores() if each not in read_then}
        for score, expected in read_then.items():
            with current_history() as history, as_of(history, score.cutoff, to_micros(score.transaction.time)) as then:
                np.testing.assert_array_equal(features(then, score), expected)
            assert score_without(payments.shop.admin_user, score).before == pytest.approx(score.probability, rel=1e-6)

    @settings(max_examples=10)
    @given(st.lists(step, min_size=3, max_size=7))
    @example(EVERY_KIND)
    def check(steps):
        undone(lambda: repeat(steps))

    check()


def test_a_rows_own_result_never_moves_its_score_but_a_decline_moves_the_next(payments):
    def scores(result):
        answers = [payments.shop.send(payments.row(number, PENDING | {"result": result})) for number in range(2)]
        with current_history() as history:
            return answers[0]["score"], np.nan_to_num(read_features(history, np.array([len(history) - 1]))).tolist()

    pending, approved, declined = (undone(lambda: scores(result)) for result in CHANGES["result"])  # noqa: B023
    assert pending == approved
    assert pending[0] == declined[0] and pending[1] != declined[1]
