"""Clients that keep an installation busy, remember what it acknowledged, and then hold it to that."""

import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.client import HTTPException
from itertools import count

from tests.caller import Refused
from tests.installation import wait_until

AFTER_THE_STORED_DATA = datetime(2026, 1, 2, tzinfo=UTC)
PAUSE_SECONDS = 0.2

_numbers = count()


def new_row(like, name):
    """A later payment between the same parties, with no label."""
    at = AFTER_THE_STORED_DATA + timedelta(seconds=(number := next(_numbers)))
    kept = {column: like[column] for column in ("payer", "payee", "amount", "kind", "device")}
    return kept | {"id": f"{name}-{number}", "created_at": at.isoformat()}


class Traffic:
    """Payments and labels are sent until they are acknowledged, as a checkout would. A note is sent only once."""

    def __init__(self, release, query, urls):
        self.release, self.query, self.urls, self.name = release, query, urls, uuid.uuid4().hex[:8]
        self.rows, self.answers, self.notes, self.failures = [], {}, [], []
        self._stop = threading.Event()

    @contextmanager
    def flowing(self):
        with ThreadPoolExecutor() as pool:
            self._clients = [pool.submit(self._pay, size) for size in (1, 4)] + [pool.submit(self._write_notes)]
            try:
                self.wait_for_more()
                yield self
                self.wait_for_more()
            finally:
                self._stop.set()
        for client in self._clients:
            client.result()
        self._check()

    def wait_for_more(self):
        answers, notes = len(self.answers) + 10, len(self.notes) + 2
        self.wait_for(lambda: len(self.answers) >= answers and len(self.notes) >= notes)

    def wait_for(self, condition):
        wait_until(lambda: [client.result() for client in self._clients if client.done()] or condition(), "traffic")

    def _try(self, caller, route, body):
        try:
            return caller.call(route, body)
        except Refused as refusal:
            if refusal.status != 503:
                raise
            self.failures.append(refusal)
        except (OSError, HTTPException) as error:
            self.failures.append(error)

    def _insist(self, caller, route, body):
        return wait_until(lambda: self._try(caller, route, body), f"an answer to {route}", pause=PAUSE_SECONDS)

    def _pay(self, size):
        caller, examples = self.release.caller("admin", *self.urls), self.release.facts["next_rows"]
        while not self._stop.wait(PAUSE_SECONDS):
            rows = [new_row(examples[(len(self.rows) + n) % len(examples)], self.name) for n in range(size)]
            self.rows += rows
            answers = self._insist(caller, "transactions", rows)
            self._insist(
                caller, "labels", [{"id": row["id"], "fraud": False, "known_at": "2026-01-04"} for row in rows]
            )
            self.answers |= {answer["id"]: answer for answer in answers}

    def _write_notes(self):
        caller, route = self.release.caller("analyst", *self.urls), f"cases/{self.release.facts['case']}/notes"
        while not self._stop.wait(PAUSE_SECONDS):
            if self._try(caller, route, {"text": (text := f"{self.name} {next(_numbers)}")}):
                self.notes.append(text)

    def _check(self):
        caller = self.release.caller("admin", *self.urls)
        assert caller.call("transactions", self.rows) == [self.answers[row["id"]] for row in self.rows]
        assert_holds(self.query, self.name, self.answers, self.notes)
        assert self.query(f"SELECT count(*) FROM scoring_transaction WHERE external_id LIKE '{self.name}%'") == [
            (len(self.rows),)
        ]
        # One that was answered in the middle of a fault may be degraded, and is scored by the next job.
        scores = _each_row_with("scoring_score", self.name)
        wait_until(lambda: all(number for _, number in self.query(scores)), "every row to be scored", pause=0.5)
        assert {number for id, number in self.query(scores) if self.answers[id]["decision"] == "allow"} == {1}


def assert_holds(query, name, ids, notes):
    """The database has these rows, their labels and these notes once each, and its two logs have no gap."""
    labels = dict(query(_each_row_with("scoring_fact", name)))
    assert {labels.get(id) for id in ids} == {1}
    stored = Counter(text for (text,) in query(f"SELECT text FROM investigations_note WHERE text LIKE '{name}%'"))
    assert set(notes) <= set(stored) and set(stored.values()) == {1}
    gaps = """SELECT
        (SELECT last_seq FROM scoring_eventlog)
            - (SELECT count(*) FROM scoring_transaction) - (SELECT count(*) FROM scoring_fact),
        (SELECT number FROM accounts_audithead) - (SELECT count(*) FROM accounts_auditentry),
        (SELECT count(*) FROM investigations_note)
            - (SELECT count(*) FROM accounts_auditentry WHERE action = 'case.note_added')"""
    assert query(gaps) == [(0, 0, 0)]


def _each_row_with(table, name):
    number = f"SELECT count(*) FROM {table} WHERE transaction_id = t.seq"
    return f"SELECT external_id, ({number}) FROM scoring_transaction t WHERE external_id LIKE '{name}%'"
