from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from django.core.files.storage import FileSystemStorage, Storage, default_storage
from django.core.management import CommandError, call_command
from django.utils import timezone

from accounts.models import AuditEntry
from graphml.data.cards import display_value
from graphml.data.formats.open_table import open_table
from graphml.data.proposal.column_profile import profile_columns
from graphml.errors import InputError
from graphml.history.features import feature_names, read_features
from graphml.progress import silent
from scoring.events.labels import known_fraud
from scoring.features.history import current_history
from scoring.imports import labels
from scoring.imports.label_guess import guess_layout
from scoring.imports.labels import import_labels
from scoring.models import Fact
from scoring.sources.mappings import current_mapping
from tests.scoring.files import MAPPING, row, store

pytestmark = pytest.mark.django_db(transaction=True)
A, B = 1, 2


@pytest.fixture
def send(tmp_path):
    store(tmp_path, row("a", card="4242424242424242"), row("b"))

    def send(text):
        (tmp_path / "labels.csv").write_text(text)
        return import_labels(None, tmp_path / "labels.csv", silent)

    return send


def test_a_label_counts_from_its_time_and_repeating_it_adds_nothing(send):
    text = "id,fraud,known_at\na,1,2025-02-01\nb,0,2025-02-01\n"
    assert (send(text).stored, send(text).stored) == (2, 0)
    assert known_fraud([A, B], datetime(2025, 1, 31, tzinfo=UTC)) == set()
    assert known_fraud([A, B], datetime(2025, 2, 3, tzinfo=UTC)) == {A}


def test_a_bare_date_on_the_transactions_own_day_is_the_same_fact_as_in_an_export(send, tmp_path):
    assert send("id,fraud,known_at\na,1,2025-01-01\n").stored == 1
    assert known_fraud([A], datetime(2025, 1, 1, 23, tzinfo=UTC)) == set()
    assert known_fraud([A], datetime(2025, 1, 2, tzinfo=UTC)) == {A}
    assert store(tmp_path, row("a", card="4242424242424242", fraud="1", label_at="2025-01-01")).counts.facts == 0


def test_a_label_with_no_time_is_known_now_and_repeating_it_adds_nothing(send):
    before, text = timezone.now() - timedelta(seconds=1), "id,fraud\na,0\na,1\n"
    assert (send(text).stored, send(text).stored) == (1, 0)
    assert (known_fraud([A], before), known_fraud([A], timezone.now())) == (set(), {A})


def test_a_label_can_be_reversed_and_given_again(send):
    assert [send(f"id,fraud\na,{value}\n").stored for value in (1, 0, 1)] == [1, 1, 1]
    assert known_fraud([A], timezone.now()) == {A}


def test_a_dated_label_can_change_back_but_not_by_sending_an_old_file_again(send):
    first, second = (f"id,fraud,known_at\na,{value},2025-02-01\n" for value in (1, 0))
    assert [send(text).stored for text in (first, second, first, first + "b,0,2025-02-01\n", second)] == [1, 1, 0, 2, 0]
    assert known_fraud([A], timezone.now()) == {A}


def test_unmatched_ids_are_reported_and_the_rest_stored(send):
    imported = send("id,fraud\na,1\nnope,1\nb,perhaps\n")
    assert (imported.stored, imported.unmatched, imported.rejected) == (1, 1, 1)
    assert "line 3" in imported.examples[0] and "'nope'" in imported.examples[0]
    assert "nope" in default_storage.open(imported.problems_file).read().decode()
    assert AuditEntry.objects.get(action="labels.imported").details["unmatched"] == 1


def test_an_entity_is_labelled_even_before_it_is_seen_and_its_first_transaction_sees_that(send, tmp_path):
    cards = ["4242-4242-4242-4242", "5555555555554444", "x" * 300]
    text = "type,value,fraud,known_at\n" + "".join(f"card,{card},1,2025-01-05\n" for card in cards)
    first, again = send(text), send(text)
    assert (first.stored, first.unseen, first.unmatched, first.rejected, again.stored) == (2, 1, 0, 1, 0)
    assert [display_value(fact.entity.value) for fact in Fact.objects.order_by("seq")] == ["•••• 4242", "•••• 4444"]

    later = {"c": "5555 5555 5555 4444", "d": "4111111111111111"}
    store(tmp_path, *(row(name, card=card, user=name, time="2025-01-06") for name, card in later.items()))
    with current_history() as history:
        listed, other = read_features(history, np.array([2, 3]))
        names = feature_names(history.schema)
    differing = [name for name, one, two in zip(names, listed, other, strict=True) if one > two]
    assert differing and all("card" in name and "fraud" in name for name in differing)


def test_an_outcome_is_stored(send):
    send("id,status\nb,returned\n")
    assert list(Fact.objects.values_list("transaction", "name", "bad")) == [(B, "status", True)]


def test_a_mostly_bad_file_stores_nothing(send):
    with pytest.raises(InputError, match="refused"):
        send("id,fraud\na,1\nb,perhaps\nb,maybe\n")
    assert not Fact.objects.exists()


def test_labels_need_transactions(tmp_path):
    with pytest.raises(InputError, match="ringtrace ingest"):
        import_labels(None, tmp_path / "labels.csv", silent)


def test_the_command_reads_a_file_whose_columns_have_other_names(send, tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "FACTS_IN_MEMORY", 1)
    (path := tmp_path / "chargebacks.csv").write_text("Order,Buyer,Disputed on\na,u1,2025-02-01\nb,,2025-02-05\n")
    call_command("labels", path, "--target", "order", "--all", "fraud", "--known-at", "disputed_on")
    assert known_fraud([A, B], datetime(2025, 2, 3, tzinfo=UTC)) == {A}
    assert known_fraud([A, B], datetime(2025, 2, 6, tzinfo=UTC)) == {A, B}
    call_command("labels", path, "--target", "buyer", "--entity", "user", "--all", "fraud")
    assert list(Fact.objects.exclude(entity=None).values_list("entity__value", "bad")) == [("u1", True)]
    with pytest.raises(CommandError, match="no type of entity here"):
        call_command("labels", path, "--target", "buyer", "--entity", "planet", "--all", "fraud")


def guessed(path, text):
    path.write_text(text)
    table = open_table(path, "utf-8")
    return guess_layout(table, profile_columns(table), current_mapping())


@pytest.mark.parametrize(
    ("names", "known_at"),
    [
        ("Order Date,Opened", "Opened"),
        ("Respond By,Date Raised", "Date Raised"),
        ("Disputed Transaction Date,Received", "Received"),
        ("Charge Date,Charge Back Date", "Charge Back Date"),
        ("Payment Date,Created", "Created"),
        ("Account Opened,Date", None),
        ("Order Received,Closed", None),
    ],
)
def test_the_day_of_the_report_is_guessed_and_never_that_of_the_payment(send, tmp_path, names, known_at):
    keys = guessed(tmp_path / "disputes.csv", f"Reference,{names}\na,2025-01-01,2025-02-01\n")
    assert (keys["target"], keys.get("known_at")) == ("Reference", known_at)


def test_disputes_that_are_no_fraud_say_nothing(send, tmp_path, capsys):
    text = "Reference,Reason\na,Fraud - card absent\nb,Goods not received\nb,Non-fraud\nb,\n"
    keys = guessed(path := tmp_path / "disputes.csv", text)
    assert (keys["only"], keys["only_values"]) == ("Reason", ["Fraud - card absent"])
    call_command("labels", path, "--target", "Reference", "--all", "fraud", "--only", "reason", "FRAUD - card absent")
    assert "0 rejected. Passed over for their 'reason': 3." in capsys.readouterr().out
    assert list(Fact.objects.values_list("transaction", "bad")) == [(A, True)]


@pytest.mark.parametrize(("other", "month"), [("03/25/2025", 2), ("25/03/2025", 3), ("04/04/2025", 3)])
def test_a_file_of_labels_has_the_mappings_order_of_dates_unless_it_shows_the_other(send, tmp_path, other, month):
    store(tmp_path, row("a", card="4242424242424242"), mapping='date_order = "day-first"' + MAPPING)
    assert send(f"id,fraud,known_at\na,1,02/03/2025\nb,1,{other}\n").stored == 2
    assert Fact.objects.get(transaction=A).known_at.month == month


@pytest.mark.parametrize("backend", ["FileSystemStorage", "Bucket"])
def test_the_list_of_problems_is_named_where_it_is_stored(send, tmp_path, settings, capsys, backend):
    module = __name__ if backend == "Bucket" else "django.core.files.storage"
    storage = {"BACKEND": f"{module}.{backend}", "OPTIONS": {"location": tmp_path / "elsewhere"}}
    settings.STORAGES = settings.STORAGES | {"default": storage}
    (tmp_path / "labels.csv").write_text("id,fraud\nnobody,1\n")
    call_command("labels", tmp_path / "labels.csv")
    (written,) = (tmp_path / "elsewhere").rglob("*.csv")
    place = f"the file storage, as rejected/{written.name}" if backend == "Bucket" else written
    assert f"listed in {place}" in capsys.readouterr().out


class Bucket(Storage):
    """One whose files have no paths."""

    def __init__(self, location):
        folder = FileSystemStorage(location)
        self._save, self.exists = folder._save, folder.exists
