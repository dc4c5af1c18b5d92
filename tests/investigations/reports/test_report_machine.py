"""Reports are started, amended, continued, dropped, rejected and approved in any order, while their cases change.

`REPORT_EXAMPLES=100` makes the slow run longer.
"""

import os
import re
from collections import Counter
from contextlib import ExitStack
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from graphml.errors import InputError
from investigations.alerts.decisions import current_decision, undo_decision
from investigations.cases import actions as cases
from investigations.models import Case, Report
from investigations.reports import filing, workflow
from investigations.reports.contents import Contents, is_intact
from investigations.reports.exports.fincen_xml import batch_xml
from scoring.features.history import history_cache
from tests.desk import entity_of, seq_of
from tests.investigations.reports import filer
from tests.investigations.reports.filer import ids_of
from tests.investigations.test_casework_machine import one_of, pick, rolled_back

RINGS = ("a", "b", "c", "d", "e")
VICTIMS = {"a2", "c2"}
rings = st.sampled_from(RINGS)
changes = st.sampled_from(["move", "void", "reject", "fraud", "inconclusive", "legitimate"])


def reports(*states):
    return list(Report.objects.filter(state__in=states).order_by("created_at"))


def live_cases():
    return list(Case.objects.exclude(status="merged").order_by("pk"))


class ReportLife(RuleBasedStateMachine):
    """Beside the product, it keeps plain sets: what is fraud, and what each standing report holds."""

    def __init__(self, desk, ids, tally):
        super().__init__()
        self.desk, self.ids, self.tally, self.numbers = desk, ids, tally, count(31_000_000_000_001)
        self.verdicts, self.left_out, self.voided = dict.fromkeys(RINGS, "fraud"), set(), set()
        self.standing, self.copied, self.filings = {}, {}, {}
        self.cleanup = ExitStack()
        self.cleanup.callback(history_cache.indexes.clear)
        self.cleanup.enter_context(rolled_back())

    def teardown(self):
        self.cleanup.close()

    def attempt(self, action, *arguments):
        try:
            return action(*arguments)
        except InputError as refusal:
            note(f"refused: {refusal}")
            return None

    @property
    def suspicious(self):
        found = {id for ring in RINGS if self.verdicts[ring] != "legitimate" for id in self.ids[ring]}
        return found - self.left_out - self.voided

    # The cases

    @rule(
        ring=rings,
        verdict=st.sampled_from(["fraud", "fraud", "suspicious", "inconclusive", "legitimate"]),
        spare=st.booleans(),
    )
    def decide_again(self, ring, verdict, spare):
        first, spared, _ = self.ids[ring]
        undo_decision(self.desk.ana, current_decision(self.desk.alert_of(first)))
        left_out = {spared} - self.voided if spare else set()
        roles = {entity_of(name): "victim" for name in VICTIMS if name[0] == ring}
        self.desk.decide(first, verdict, left_out=[*map(seq_of, left_out)], roles=roles, spare_own=False)
        # A row that is taken back gets no verdict, and so counts as left out once it is restored.
        self.left_out = self.left_out - {spared} | left_out | ({spared} & self.voided)
        self.verdicts[ring] = verdict

    @rule(ring=rings)
    def take_back_or_restore(self, ring):
        id = self.ids[ring][1]
        (self.desk.restore if id in self.voided else self.desk.take_back)(id)
        self.voided ^= {id}

    @rule(ring=rings, number=pick)
    def move_an_alert(self, ring, number):
        ana, alert = self.desk.ana, self.desk.alert_of(self.ids[ring][0])
        if not (old := alert.cases.first()) or self.attempt(cases.remove_from_case, ana, old, alert):
            cases.add_to_case(ana, one_of(live_cases(), number), alert)

    # The reports

    @initialize(number=pick, change=changes)
    def begin_with_a_report_and_a_race(self, number, change):
        self.approve(0, fresh=False)
        self.race(number, "d", change)

    @rule(number=pick, ring=rings, change=changes)
    def race(self, number, ring, change):
        """Two drafts are under way while something changes, and both are sent for approval. Too rare by chance."""
        self.start_or_continue(number, 1, then_approve=False)
        if change == "move":
            self.move_an_alert(ring, number + 1)
        self.start_or_continue(number + 1, 1, then_approve=False)
        self.amend_or_correct(number, gather=True)
        if change == "void":
            self.take_back_or_restore(ring)
        elif change == "reject":
            self.hear_from_fincen(number, is_accepted=False)
        elif change != "move":
            self.decide_again(ring, change, spare=change == "fraud")
        for fresh in (False, True):
            for report in reports(*Report.OPEN):
                self.try_to_approve(report, fresh)

    @rule(number=pick, prior=pick, then_approve=st.booleans())
    def start_or_continue(self, number, prior, then_approve):
        case = one_of(live_cases(), number)
        if prior % 4:
            report = self.attempt(workflow.continue_report, self.desk.ana, one_of(self.standing, prior), case)
        else:
            report = self.attempt(filer.drafted, self.desk, case)
        if report and then_approve:
            self.try_to_approve(report)

    @rule(number=pick, gather=st.booleans())
    def amend_or_correct(self, number, gather):
        original = Report.objects.get(pk=one_of(self.standing, number).pk)
        copy = workflow.correct_report if original.rejected_at else workflow.amend_report
        if report := self.attempt(copy, self.desk.ana, original):
            self.copied[report] = original
            if gather:
                self.attempt(filer.refreshed, self.desk, report)

    @rule(number=pick)
    def drop_or_reopen(self, number):
        if not (found := reports("not_filed", *Report.OPEN)):
            return
        if (report := one_of(found, number)).state == "not_filed":
            self.attempt(workflow.reopen_report, self.desk.ana, report)
        else:
            workflow.decide_not_to_file(self.desk.ana, report.case, "Not now", report)

    @rule(number=pick, fresh=st.booleans())
    def approve(self, number, fresh):
        if found := reports(*Report.OPEN):
            report = one_of(found, number)
            self.try_to_approve(report, fresh)

    def try_to_approve(self, report, fresh=False):
        if fresh:
            self.attempt(filer.refreshed, self.desk, report)
        report.refresh_from_db()
        if report.state == "in_review":
            report = workflow.withdraw_report(self.desk.ana, report)
        report = filer.edit_form(self.desk, report, {"types": ["8/807"], "note": f"N{next(self.numbers) % 1000}"})
        if not (report := self.attempt(filer.approved, self.desk, report)):
            self.tally["refused"] += 1
            return None
        self.tally[report.kind] += 1
        sheet, held = Contents(report).sheet, ids_of(report)
        before = self.standing.pop(self.copied.get(report), set())
        if not held & self.suspicious:  # an amendment that says that all was cleared
            assert before or report in self.copied
            held = set()
        assert before & self.suspicious <= held <= self.suspicious
        for review in sheet.reviews:
            (ring,) = (ring for ring in RINGS if self.desk.alert_of(self.ids[ring][0]).pk == review.alert)
            assert review.verdict == self.verdicts[ring]
        assert report.prior is None or not report.prior.rejected_at
        self.standing[report], self.filings[report] = held, self.filing(report)
        return report

    @rule(number=pick, is_accepted=st.booleans())
    def hear_from_fincen(self, number, is_accepted):
        report = one_of(self.filings, number)
        if is_accepted:
            self.attempt(filing.record_bsa_id, self.desk.ana, report, str(next(self.numbers)))
        else:
            self.attempt(filing.record_rejection, self.desk.ana, report, "Schema error")

    @rule(number=pick)
    def report_all_that_is_left(self, number):
        """Nothing is stranded: whatever went before, the rest of a case's suspicious transactions can be reported."""
        ana, case = self.desk.ana, one_of(live_cases(), number)
        for report in reports(*Report.OPEN):
            workflow.decide_not_to_file(ana, report.case, "Start again", report)
        for report in self.standing:
            report.refresh_from_db()
        own = {id for ids in self.ids.values() if self.desk.alert_of(ids[0]).cases.first() == case for id in ids}
        left = (own & self.suspicious).difference(*self.standing.values())
        if left and not any(each.rejected_at for each in self.standing):
            report = self.try_to_approve(workflow.continue_report(ana, one_of(self.standing, number), case))
            assert ids_of(report) == left

    # What holds after every step

    def filing(self, report):
        return re.sub(rb"FilingDateText>\d+", b"", batch_xml([Contents(report)]).xml)

    @invariant()
    def all_is_in_order(self):
        held = Counter(id for ids in self.standing.values() for id in ids)
        assert set(held.values()) <= {1}
        for report in Report.objects.all():
            subjects = {each.label.removeprefix("user "): each for each in Contents(report).details.subjects}
            assert not VICTIMS & subjects.keys()
            if report.is_frozen:
                assert is_intact(report) and self.filing(report) == self.filings[report]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("examples", "steps"),
    [(3, 12), pytest.param(int(os.environ.get("REPORT_EXAMPLES", "3")), 40, marks=pytest.mark.slow)],
)
def test_reports_stay_right_in_any_order(desk, examples, steps):
    ids = {ring: desk.ring(ring, day=10 * place) for place, ring in enumerate(RINGS)}
    desk.run()
    roles, tally = dict.fromkeys(VICTIMS, "victim"), Counter()
    one, two = (filer.decided_case(desk, ids[ring][0], roles) for ring in "ab")
    filer.decided_case(desk, ids["c"][0], roles, into=one)
    filer.drafted(desk, one)
    filer.decided_case(desk, ids["d"][0], into=one)
    filer.decided_case(desk, ids["e"][0], into=two)
    limits = settings(
        max_examples=examples,
        stateful_step_count=steps,
        phases=[Phase.generate],  # shrinking would take many minutes
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(1)(lambda: ReportLife(desk, ids, tally)), settings=limits)
    assert tally["continuing"] and tally["refused"], tally
