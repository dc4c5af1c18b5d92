import random
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from django.utils import timezone

from graphml.clock import DAY, to_micros
from graphml.history.events import BAD, GOOD
from graphml.progress import silent
from scoring.events.facts import FACT_TYPES, append_facts, facts_in_force, retract_facts, stored_facts, undo_labels
from scoring.events.labels import add_labels, known_fraud, retract_labels
from scoring.events.log import last_seq, locked_log
from scoring.events.precedence import AS_DATED
from scoring.features.history import current_history
from scoring.imports.labels import import_labels
from scoring.models import Entity, Fact
from scoring.serving.labels import receive_labels
from tests.scoring.files import MAPPING, row, store

pytestmark = pytest.mark.django_db(transaction=True)
A = 1
DISPUTED = datetime(2025, 2, 1, tzinfo=UTC)
SOON = timedelta(seconds=1)
WITH_WAIT = 'legitimate_after = "60d"\n' + MAPPING


def by_file(folder, text="id,fraud,known_at\na,1,2025-02-01\n"):
    (folder / "labels.csv").write_text(text)
    return import_labels(None, folder / "labels.csv", silent).stored


def by_api(folder):
    return receive_labels(None, [{"id": "a", "fraud": True, "known_at": "2025-02-01"}])["stored"]


def by_export(folder):
    return store(folder, row("a", fraud="1", label_at="2025-02-01", note=""), mapping=None).counts.facts


def is_fraud(at=None):
    """By the log, which the history must agree with."""
    at = at or timezone.now() + SOON
    with current_history() as history:
        assert (history.labels(np.array([0]), to_micros(at))[0] == BAD) == bool(known_fraud([A], at))
    return bool(known_fraud([A], at))


def verdict(folder):
    add_labels(None, [A], False, "alert 1")


def undone_verdict(folder):
    verdict(folder)
    retract_labels(None, [A], "alert 1")


def undated_label(folder):
    receive_labels(None, [{"id": "a", "fraud": False}])


def label_after_the_wait(folder):
    store(folder, row("a", fraud="0", label_at="2025-01-02"), mapping=None)


@pytest.mark.parametrize("route", [by_file, by_api, by_export])
@pytest.mark.parametrize("before", [verdict, undone_verdict, undated_label, label_after_the_wait])
def test_a_chargeback_outranks_what_was_said_without_knowing_of_it(tmp_path, before, route):
    store(tmp_path, row("a"), mapping=WITH_WAIT)
    before(tmp_path)
    assert route(tmp_path) == 1
    moments = [DISPUTED - SOON, DISPUTED, DISPUTED + timedelta(days=90), None]
    assert list(map(is_fraud, moments)) == [False, True, True, True]

    retract_labels(None, [A], "alert 1")
    if before is label_after_the_wait:
        before(tmp_path)
    assert is_fraud()
    add_labels(None, [A], False, "alert 2")
    assert (route(tmp_path), is_fraud()) == (0, False)
    retract_labels(None, [A], "alert 2")
    assert is_fraud()


def test_a_reversal_that_its_sender_dated_later_holds_in_either_order(tmp_path):
    store(tmp_path, row("a"))
    by_file(tmp_path, "id,fraud,known_at\na,0,2025-03-01\n")
    by_file(tmp_path)
    assert (is_fraud(DISPUTED), is_fraud()) == (True, False)


def test_a_verdict_of_fraud_outlasts_the_wait_unless_it_is_undone(tmp_path):
    now = timezone.now()
    paid, later = (now - timedelta(days=1)).isoformat(), now + timedelta(days=90)
    store(tmp_path, row("a", time=paid, fraud="0", label_at=paid), mapping=WITH_WAIT)
    add_labels(None, [A], True, "alert 1")
    assert is_fraud(later)
    retract_labels(None, [A], "alert 1")
    assert not is_fraud(later)


def test_a_withdrawn_chargeback_leaves_the_verdict_and_can_be_stored_again(tmp_path):
    store(tmp_path, row("a"))
    verdict(tmp_path)
    first = last_seq() + 1
    by_api(tmp_path)
    span = first, last_seq()
    with locked_log() as log:
        assert [retract_facts(log, span, "taking back import 2") for _ in range(2)] == [1, 0]
    assert not is_fraud(DISPUTED) and not is_fraud()
    with current_history() as history:
        assert history.labels(np.array([0]), to_micros(timezone.now()))[0] == GOOD
    assert (by_api(tmp_path), is_fraud(DISPUTED), is_fraud()) == (1, True, True)


def holds(said, undone, key, day):
    """The rule, slowly. `said` has (key, day, value, source) in order of arrival."""
    known = [each for each in said if each[0] == key and each[1] <= day and undone.get(each[3], day + 1) > day]
    latest = None
    for place, (_, dated, value, source) in enumerate(known):
        is_outranked = value == "legitimate" and not source.endswith(AS_DATED)
        if is_outranked and any(each[2] == "fraud" for each in known[place:]):
            continue
        if latest is None or dated >= latest[0]:
            latest = dated, value
    return latest[1] if latest else ""


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_latest_known_fact_follows_the_rule_through_any_mix_of_imports_verdicts_and_their_undoing(tmp_path, seed):
    store(tmp_path, row("a"))
    chance, entity = random.Random(seed), Entity.objects.get().pk
    keys = [(A, None, "label"), (A, None, "status"), (None, entity, "label")]
    batches, undone, verdicts = {}, {}, []
    for today in range(30):
        action = chance.choice(["import", "import", "verdict", "undo", "take back"])
        with locked_log() as log:
            first, said = log.last_seq + 1, []
            if action == "undo" and verdicts:
                source = verdicts.pop(chance.randrange(len(verdicts)))
                undone[source] = today
                undo_labels(log, [A], source, today * DAY)
            elif action == "take back" and batches:
                span = chance.choice(list(batches))
                assert retract_facts(log, span, "taking back") == len(batches.pop(span))
            elif action == "verdict":
                verdicts.append(source := f"alert {today}")
                said = [(keys[0], today, chance.choice(["fraud", "legitimate"]), source)]
            else:
                source = chance.choice(["import", "file" + AS_DATED])
                for key in chance.choices(keys, [4, 1, 1], k=3):
                    values = ["fraud", "legitimate"] if key[2] == "label" else ["returned", "kept"]
                    said.append((key, chance.randrange(0, 36, 4), chance.choice(values), source))
            if said:
                rows = [(*key, value, value in ("fraud", "returned"), day * DAY) for key, day, value, _ in said]
                append_facts(log, pl.DataFrame(rows, FACT_TYPES, orient="row"), source)
                batches[first, log.last_seq] = said
        said = [each for batch in batches.values() for each in batch]
        facts = pl.concat(
            [stored_facts("transaction_id", pl.Series([A])), stored_facts("entity_id", pl.Series([entity]))]
        )
        for day in range(36):
            read = {each[:3]: each[3] for each in facts_in_force(facts, day * DAY).rows()}
            assert [read.get(key, "") for key in keys] == [holds(said, undone, key, day) for key in keys]
    assert Fact.objects.filter(source__startswith="restating").exists()
