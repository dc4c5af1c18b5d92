"""Runs code from standard input inside an installation, so that a test sets its scene with no new process."""

import csv
import json
import os
import sys
import tempfile
import traceback
from datetime import timedelta
from pathlib import Path

import django


def store(rows):
    """Import rows dated at the data's now, with the scores that they name, and run the rings job."""
    from django.db import transaction

    from graphml.progress import silent
    from investigations.models import AlertItem
    from investigations.rings.job import update_stored_rings
    from scoring.events.clock import newest_time
    from scoring.events.log import last_seq
    from scoring.imports.transactions import ingest
    from scoring.models import Score, Transaction
    from scoring.registry.trained_models import live_model

    now, scores = newest_time(), {row["id"]: row.pop("score") for row in rows}
    for place, row in enumerate(rows, start=1):
        row["created_at"] = (now + timedelta(seconds=place)).isoformat()
    # One transaction, so that the server's rings job never sees the model's own scores alone.
    with tempfile.TemporaryDirectory() as folder, transaction.atomic():
        path = Path(folder, "rows.csv")
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        ingest(None, [path], None, silent, lambda report: None)
        seqs = dict(Transaction.objects.filter(external_id__in=scores).values_list("external_id", "seq"))
        model, cutoff = live_model(), last_seq()
        Score.objects.bulk_create(
            Score(transaction_id=seqs[id], model=model, probability=score, cutoff=cutoff)
            for id, score in scores.items()
        )
    update_stored_rings()
    item = AlertItem.objects.filter(pk__in=seqs.values()).order_by("pk").first()
    return {"alert": item and item.alert_id, "ring": item and item.alert.ring_id, "seqs": [seqs[id] for id in scores]}


def session_of(name, roles):
    """The key of a logged-in session, for a user who is made if need be."""
    from django.conf import settings
    from django.test import Client

    from accounts.actions import create_user
    from accounts.models import User

    client = Client()
    client.force_login(User.objects.filter(username=name).first() or create_user(None, name, roles, PASSWORD))
    return [settings.SESSION_COOKIE_NAME, client.session.session_key]


PASSWORD = "a long enough password"

if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    os.environ["DJANGO_SETTINGS_MODULE"] = "ringtrace.settings"
    django.setup()
    from django.apps import apps

    known = {model.__name__: model for model in apps.get_models()} | {"store": store, "session_of": session_of}
    for line in sys.stdin:
        code, values = json.loads(line)
        names = known | values
        try:
            exec(code, names)
            answer = json.dumps({"result": names.get("result")}, default=str)
        except Exception:
            answer = json.dumps({"error": traceback.format_exc()})
        print(answer, file=answers, flush=True)
