from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.models import Sum
from django.utils import timezone

from accounts import audit
from accounts.append_only import AppendOnlyError
from accounts.models import User
from scoring.events.labels import add_labels, known_fraud
from scoring.events.log import last_seq
from scoring.imports import chunks
from scoring.models import Fact, Transaction
from tests.scoring.files import row, store

pytestmark = pytest.mark.django_db(transaction=True)


def test_writers_at_the_same_time_share_one_series_without_gaps(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "ROWS_PER_CHUNK", 5)
    store(tmp_path, row("first"))

    def work(number):
        try:
            if number:
                add_labels(None, [1], fraud=True, source="case")
            else:
                store(tmp_path, *(row(name, user=name) for name in range(40)))
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(31)))
    seqs = [*Transaction.objects.values_list("seq", flat=True), *Fact.objects.values_list("seq", flat=True)]
    assert sorted(seqs) == list(range(1, 72)) and last_seq() == 71
    assert audit.verify().number == 33


def test_the_latest_verdict_wins_and_both_are_kept(tmp_path):
    store(tmp_path, row("a"), row("b"))
    add_labels(None, [1, 2], fraud=True, source="case 1")
    between = timezone.now()
    add_labels(None, [2], fraud=False, source="case 2")
    assert (known_fraud([1, 2], between), known_fraud([1, 2], timezone.now())) == ({1, 2}, {1})
    assert (Fact.objects.count(), known_fraud([], between)) == (3, set())


def test_an_auditor_may_not_label():
    with pytest.raises(PermissionDenied):
        add_labels(User(roles=["auditor"]), [1], fraud=True, source="case 1")


def test_a_stored_transaction_is_never_edited(tmp_path):
    store(tmp_path, row("a"))
    stored, rows = Transaction.objects.get(), Transaction.objects.all()
    for change in (stored.save, stored.delete, rows.delete, lambda: rows.update(voided=True)):
        with pytest.raises(AppendOnlyError):
            change()


def test_a_sum_in_the_database_is_exact_or_refused(tmp_path):
    store(tmp_path, row("a", amount="0.1"), row("b", amount="0.2"))
    if connection.vendor == "sqlite":
        with pytest.raises(TypeError, match="exact"):
            Transaction.objects.aggregate(Sum("amount"))
    else:
        assert str(Transaction.objects.aggregate(total=Sum("amount"))["total"]) == "0.3"
