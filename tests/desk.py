"""A small installation for casework tests: real imports, history and rings, with scores that the test chooses."""

import csv
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from django.db import connection, transaction
from django.utils import timezone

from accounts.actions import create_user
from accounts.models import AuditEntry
from graphml.data.mapping import parse_mapping
from graphml.progress import silent
from investigations.alerts.decisions import decide_alert
from investigations.models import AlertItem
from investigations.rings.job import update_stored_rings
from scoring.events.amendments import RESTORED, TAKEN_BACK, amend
from scoring.events.log import last_seq, locked_log
from scoring.imports.transactions import ingest
from scoring.models import LABEL, Entity, Fact, Score, TrainedModel, Transaction
from scoring.sources.mappings import current_version

START = datetime(2019, 3, 1, 9, tzinfo=UTC)
PASSWORD = "a long enough password"
ENTITIES = """
user = { type = "user", role = "payer" }
shop = { type = "shop", role = "payee" }
device = { type = "device" }
"""
MAPPING = """
id = "id"
time = "time"
timezone = "{timezone}"
amount = "amount"
currency = {{ column = "currency", base = "USD", rates = {{ EUR = 2.0 }} }}
completed = {{ column = "result", values = ["done"] }}
label = "fraud"
label_time = "label_at"
[entities]
{entities}
"""


class Desk:
    def __init__(self, folder):
        self.folder, self.entities, self.timezone = folder, ENTITIES, "UTC"
        self.waiting, self.scores, self.numbers = [], {}, count(1)
        self.ana, self.bob = self.user("ana", "analyst"), self.user("bob", "analyst")
        self.pia, self.pat = self.user("pia", "approver"), self.user("pat", "approver")
        self.admin, self.auditor = self.user("root", "admin"), self.user("aud", "auditor")

    def user(self, name, *roles):
        return create_user(None, name, roles, PASSWORD)

    def pay(self, user, score=0.9, *, day=0, fraud_known=None, **cells):
        """Add a transaction and return its id. `fraud_known` is the day on which it is labelled fraud."""
        number = next(self.numbers)
        time = START + timedelta(days=day, seconds=number)
        label_at = "" if fraud_known is None else max(START + timedelta(days=fraud_known), time).isoformat()
        row = {"id": f"t{number}", "time": time.isoformat(), "user": user, "shop": f"s{number}", "device": f"d{number}"}
        row |= {"amount": "100", "currency": "USD", "result": "done", "fraud": label_at and "1", "label_at": label_at}
        self.waiting.append(row | cells)
        if score is not None:
            self.scores[row["id"]] = score
        return row["id"]

    def ring(self, name, size=3, **options):
        """Transactions of several users on one device."""
        return [self.pay(f"{name}{number}", device=name, **options) for number in range(size)]

    def store(self, **options):
        if self.waiting:
            with (self.folder / "rows.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, self.waiting[0])
                writer.writeheader()
                writer.writerows(self.waiting)
            mapping = parse_mapping(MAPPING.format(entities=self.entities, timezone=self.timezone))
            ingest(None, [self.folder / "rows.csv"], mapping, silent, lambda report: None, **options)
        model, _ = TrainedModel.objects.get_or_create(name="trees", mapping=current_version(), fit_until=START)
        seqs, cutoff = dict(Transaction.objects.values_list("external_id", "seq")), last_seq()
        Score.objects.bulk_create(
            Score(transaction_id=seqs[id], model=model, probability=score, cutoff=cutoff)
            for id, score in self.scores.items()
        )
        self.waiting, self.scores = [], {}

    def run(self):
        """Store what was added, and run the rings job."""
        self.store()
        update_stored_rings()

    def amend(self, ids, source="test", **values):
        """Give stored transactions other values, as `scoring.events.amendments` names them."""
        with transaction.atomic(), locked_log() as log:
            amend(log, [(seq_of(id), values) for id in ids], source)

    def take_back(self, *ids):
        self.amend(ids, TAKEN_BACK, voided=True)

    def restore(self, *ids):
        self.amend(ids, RESTORED, voided=False)

    def alert_of(self, id):
        item = AlertItem.objects.filter(transaction__external_id=id).first()
        return item and item.alert

    def decide(self, id, verdict, reason="Checked", actor=None, **options):
        alert = self.alert_of(id)
        return decide_alert(actor or self.ana, alert, verdict, reason, alert.revision, **options).alert


def seq_of(id):
    """Of the row that stands under the id, or else of the last one that was taken back."""
    rows = Transaction.with_voided.filter(external_id=id)
    return (rows.filter(voided=False).first() or rows.filter(voided=True).latest("seq")).seq


def misdate(seqs, time):
    """Move stored rows to a time in the future, which no import takes."""
    with connection.cursor() as cursor:
        stored = connection.ops.adapt_datetimefield_value(time)
        cursor.executemany("UPDATE scoring_transaction SET time = %s WHERE seq = %s", [(stored, seq) for seq in seqs])


def entity_of(value):
    return Entity.objects.get(value=value).pk


def labels():
    """The label that holds now, by transaction id."""
    known = Fact.objects.filter(name=LABEL, known_at__lte=timezone.now()).order_by("known_at", "seq")
    return {id: value for id, value in dict(known.values_list("transaction__external_id", "value")).items() if value}


def ids_in(alert):
    return set(alert.items.values_list("transaction__external_id", flat=True))


def audited(action):
    return list(AuditEntry.objects.filter(action=action).order_by("number"))


@pytest.fixture
def desk(db, tmp_path):
    return Desk(tmp_path)
