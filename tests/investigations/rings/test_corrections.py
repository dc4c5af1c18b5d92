"""Decided alerts, when their rows are corrected, taken back and brought again."""

from decimal import Decimal

import pytest
from django.utils import timezone

from graphml.progress import silent
from investigations.alerts.assignment import take_alert
from investigations.alerts.decisions import current_decision, undo_decision
from investigations.cases.actions import open_case
from investigations.cases.queries import cases_with_counts
from investigations.errors import StaleError
from investigations.models import Alert, Report, Ring
from investigations.queues.overview import overview
from investigations.reports.contents import Contents
from investigations.reports.evidence import build_evidence
from investigations.rings import job
from scoring.events.labels import known_fraud
from scoring.imports.take_back import take_back_import, undo_import
from scoring.models import Import, Transaction
from tests.desk import seq_of
from tests.investigations.reports.filer import approved, decided_case, drafted


def stored_ring(desk, size=8):
    ids = desk.ring("farm", size=size)
    rows = list(desk.waiting)
    desk.run()
    return ids, rows


def bring_again(desk, rows, scored=True, **cells):
    desk.waiting = [row | cells for row in rows]
    desk.scores = {row["id"]: 0.9 for row in rows if scored}
    desk.store(accept_corrections=True)


def take_back_last_import(desk):
    record = Import.objects.latest("pk")
    take_back_import(desk.admin, record, "The wrong file")
    undo_import(silent, record.pk)


def assert_whole(alert, case, ids):
    alert.refresh_from_db()
    seqs, money = set(map(seq_of, ids)), 100 * len(ids)
    assert Alert.objects.exclude(state="merged").get() == alert
    assert (alert.state, alert.size, alert.at_stake) == ("decided", len(ids), money)
    assert alert.expected_loss == pytest.approx(0.9 * money)
    assert set(alert.items.filter(verdict="fraud").values_list("pk", flat=True)) == seqs
    assert set(current_decision(alert).transactions.values_list("transaction", flat=True)) == seqs
    ring = Ring.objects.get()
    assert (set(ring.members.values_list("pk", flat=True)), ring.size, ring.pattern) == (seqs, len(ids), "account farm")
    assert {entry.seq for entry in build_evidence(case).transactions} == seqs
    assert cases_with_counts().get().at_stake == overview(7).results.total.caught == money


@pytest.mark.slow
@pytest.mark.parametrize("scored_at_once", [True, False])
@pytest.mark.parametrize(
    ("size", "corrected", "step"), [(8, 1, 1000), (8, 8, 2), pytest.param(1500, 1200, 1000, marks=pytest.mark.slow)]
)
def test_a_corrected_row_and_then_its_original_take_the_place_in_a_verdict(
    desk, monkeypatch, size, corrected, step, scored_at_once
):
    monkeypatch.setattr(job, "WRITES_PER_STEP", step)
    ids, rows = stored_ring(desk, size)
    alert = desk.decide(ids[0], "fraud")
    case = open_case(desk.ana, alert)
    bring_again(desk, rows[:corrected], scored_at_once, shop="elsewhere")
    desk.run()
    desk.scores = {} if scored_at_once else dict.fromkeys(ids[:corrected], 0.9)
    desk.run()
    assert_whole(alert, case, ids)

    take_back_last_import(desk)
    desk.run()
    assert_whole(alert, case, ids)
    assert undo_decision(desk.ana, current_decision(alert)).size == size
    assert not known_fraud(map(seq_of, ids), timezone.now())


@pytest.mark.slow
def test_a_correction_leaves_an_approved_report_as_it_was(desk):
    ids, rows = stored_ring(desk, 3)
    report = Report.objects.get(pk=approved(desk, drafted(desk, decided_case(desk, ids[0]))).pk)
    stated = Contents(report).stored_sheet
    bring_again(desk, rows[:1], shop="elsewhere")
    desk.run()
    report.refresh_from_db()
    assert report.approved_at and Contents(report).stored_sheet == stated
    assert [entry.payee.name for entry in build_evidence(report.case).transactions] == ["elsewhere", "s2", "s3"]


def test_undo_reaches_a_successor_that_the_job_has_yet_to_see(desk):
    ids, rows = stored_ring(desk, 3)
    alert = desk.decide(ids[0], "fraud")
    bring_again(desk, rows, shop="elsewhere")
    assert undo_decision(desk.ana, current_decision(alert)).size == 3
    desk.run()
    assert (Alert.objects.get().size, Ring.objects.get().size) == (3, 3)
    assert not known_fraud(map(seq_of, ids), timezone.now())


@pytest.mark.parametrize("verdict", ["legitimate", "inconclusive"])
def test_a_successor_keeps_any_verdict_and_an_exception_stays_one(desk, verdict):
    ids, rows = stored_ring(desk, 4)
    alert = desk.decide(ids[0], verdict, left_out=[seq_of(ids[0])])
    bring_again(desk, rows[:2], shop="elsewhere")
    desk.run()
    assert Alert.objects.get() == alert
    assert dict(alert.items.values_list("pk", "verdict")) == {seq_of(id): verdict * (id != ids[0]) for id in ids}


@pytest.mark.slow
def test_a_decided_ring_that_is_imported_again_stays_decided(desk, monkeypatch):
    monkeypatch.setattr(job, "WRITES_PER_STEP", 1)
    ids, rows = stored_ring(desk)
    alert = desk.decide(ids[0], "fraud")
    case, told = open_case(desk.ana, alert), Ring.objects.get().pattern_reason
    take_back_last_import(desk)
    desk.run()
    bring_again(desk, rows)
    desk.run()
    assert_whole(alert, case, ids)
    assert Ring.objects.get().pattern_reason == told


def test_another_payment_under_a_freed_id_gets_no_verdict(desk):
    id = desk.pay("ann")
    desk.run()
    decided = desk.decide(id, "fraud")
    take_back_last_import(desk)
    desk.pay("ben", None, id=id, day=3)
    desk.scores = {id: 0.9}
    desk.run()
    assert Transaction.objects.get().alert_item.alert.is_open and decided.items.get().transaction.voided


@pytest.mark.slow
def test_a_decided_ring_keeps_its_pattern_and_its_rows_as_they_go_and_return(desk):
    ids, _ = stored_ring(desk)
    alert = desk.decide(ids[0], "fraud")
    case, told = open_case(desk.ana, alert), Ring.objects.values("pattern", "pattern_reason").get()
    for change in [lambda: desk.take_back(*ids[1:]), lambda: desk.take_back(ids[0]), lambda: desk.restore(ids[3])]:
        change()
        desk.run()
        assert Ring.objects.values("pattern", "pattern_reason").get() == told
    assert Ring.objects.get().size == 1
    desk.restore(*ids)
    desk.run()
    assert_whole(alert, case, ids)


@pytest.mark.parametrize("held", [True, False])
@pytest.mark.parametrize(("result", "open_money"), [("declined", []), ("completed", [100])])
def test_a_restored_row_that_the_verdict_never_saw_is_work_if_it_has_money(desk, held, result, open_money):
    ids, _ = stored_ring(desk)
    if held:
        take_alert(desk.ana, desk.alert_of(ids[0]))
    desk.amend(ids[:1], result=result)
    desk.take_back(ids[0])
    desk.run()
    desk.decide(ids[1], "legitimate" if held else "fraud")
    desk.restore(ids[0])
    desk.run()
    assert [alert.at_stake for alert in Alert.objects.filter(state="open")] == open_money


@pytest.mark.slow
def test_an_alert_with_all_its_rows_taken_back_is_withdrawn_instead_of_reopened_or_decided(desk, client):
    ids, solo = desk.ring("farm"), desk.pay("solo")
    desk.run()
    decided, held = desk.decide(ids[0], "fraud"), take_alert(desk.ana, desk.alert_of(solo))
    desk.take_back(*ids, solo)
    desk.run()
    client.force_login(desk.ana)
    page = client.post("/decisions/undo/", {"decision": current_decision(decided).pk}, follow=True).text
    assert f"alert {decided.pk} is withdrawn" in page
    with pytest.raises(StaleError, match="taken back"):
        desk.decide(solo, "fraud")
    assert set(Alert.objects.values_list("state", "size", "at_stake")) == {("withdrawn", 0, 0)}
    assert not held.decisions.exists()
    desk.restore(*ids, solo)
    desk.run()
    assert sorted(alert.size for alert in Alert.objects.filter(state="open")) == [1, 3]


def test_closed_alerts_follow_amendments(desk):
    ids, others, solo = desk.ring("farm"), desk.ring("mill"), desk.pay("solo")
    desk.store()
    desk.amend(ids, result="pending")
    desk.run()
    alert = desk.decide(ids[0], "fraud")
    open_case(desk.ana, alert)
    desk.amend(ids[:1], result="declined")
    desk.amend(ids[1:], result="completed", amount=Decimal(40), base_amount=40.0)
    desk.take_back(*others, solo)
    desk.run()
    alert.refresh_from_db()
    assert alert.at_stake == cases_with_counts().get().at_stake == 80
    assert alert.summary == "2 users paid 2 shops · 3 users share one device · 1 attempt"
    assert list(Alert.objects.filter(state="withdrawn").values_list("size", "at_stake")) == [(0, 0)] * 2
