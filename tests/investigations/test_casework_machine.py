"""Two analysts and an approver work in any order, while payments and chargebacks arrive.

`CASEWORK_EXAMPLES=100` makes the slow run longer.
"""

import os
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import count
from unittest.mock import patch

import pytest
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from graphml.errors import InputError
from investigations.alert_generation.triggers import raise_alerts
from investigations.alerts import assignment
from investigations.alerts.block_offer import block_entities, block_offer
from investigations.alerts.decisions import decide_alert, undo_decision
from investigations.alerts.manual_alerts import open_alert_on
from investigations.cases import actions as cases
from investigations.cases.queries import cases_with_counts
from investigations.models import Alert, Case, Decision, Policy, Queue, Trigger
from investigations.queues.actions import remove_queue, save_queue
from investigations.queues.budgets import todays_budgets
from investigations.transactions import load_rows
from scoring.decisions.lists import active_entries, add_to_list
from scoring.events.benign import mark_benign, unmark_benign
from scoring.features.history import history_cache
from scoring.models import Entity, Transaction
from scoring.priorities import Priority
from scoring.serving.labels import receive_labels
from tests.desk import ids_in, labels, seq_of
from tests.investigations.ledger import BY_HAND, Ledger, Payment, Ruling

STAFF = ("ana", "bob", "pia")  # pia approves
DEVICES = ("farm", "yard", "phone")
USERS = ("u0", "u1", "u2", "u3", "u4", "u5", "u6", "u7")
# Two rings, a lone payer with a quiet payment beside the suspicious one, and an attempt.
OPENING = [
    *(Payment(f"u{number}", DEVICES[number // 3], 100 + number, 0.9, False) for number in range(6)),
    Payment("u6", "phone", 40, 0.6, False),
    Payment("u6", "phone", 15, 0.01, False),
    Payment("u7", "tablet", 70, 0.8, True),
]

staff = st.sampled_from(STAFF)
pick = st.integers(0, 11)
payments = st.builds(
    Payment,
    *(st.sampled_from(USERS), st.sampled_from(DEVICES), st.integers(1, 900)),
    *(st.sampled_from([0.9, 0.4, 0.01]), st.sampled_from([False, False, True])),
)


def one_of(things, number):
    things = list(things)
    return things[number % len(things)]


def open_alerts():
    return Alert.objects.filter(state="open").order_by("pk")


def live_cases():
    return Case.objects.exclude(status="merged").order_by("pk")


def entity(value):
    return Entity.objects.get(value=value)


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def a_month_later():
    """When every snooze is over."""

    class Clock(datetime):
        @staticmethod
        def now(tz):
            return datetime.now(tz) + timedelta(days=31)

    return patch.object(timezone, "datetime", Clock)


def send(desk, payment, time):
    cells = {"amount": str(payment.amount), "result": "refused" if payment.declined else "done"}
    return desk.pay(payment.user, payment.score, device=payment.device, time=time.isoformat(), **cells)


with_alerts = precondition(lambda self: open_alerts().exists())
with_verdicts = precondition(lambda self: self.ledger.verdicts())
with_cases = precondition(lambda self: live_cases().exists())


class Casework(RuleBasedStateMachine):
    def __init__(self, desk, opening):
        super().__init__()
        self.desk, self.ledger, self.job_is_late = desk, Ledger(dict(opening)), False
        desk.numbers = count(len(opening) + 1)
        self.cleanup = ExitStack()
        self.cleanup.callback(history_cache.indexes.clear)
        self.cleanup.enter_context(rolled_back())

    def teardown(self):
        self.cleanup.close()

    def user(self, name):
        return getattr(self.desk, name)

    def attempt(self, action, who, *arguments, **options):
        """The result, or None if the action is refused with a message."""
        try:
            return action(self.user(who), *arguments, **options)
        except (InputError, PermissionDenied) as refusal:
            note(f"refused: {refusal}")
            return None

    # The world

    @rule(payment=payments, hours_ago=st.sampled_from([0, 0, 5]))
    def pay(self, payment, hours_ago):
        self.store(payment, timezone.now() - timedelta(hours=hours_ago))

    def store(self, payment, time):
        id = send(self.desk, payment, time)
        self.ledger.payments[id] = payment
        self.desk.store()
        return id

    @rule(number=pick, days_ago=st.sampled_from([0, 1]))
    def charge_back(self, number, days_ago):
        id = one_of(reversed(self.ledger.payments), number)
        known_at = timezone.now() - timedelta(days=days_ago)
        receive_labels(None, [{"id": id, "fraud": True, "known_at": known_at.isoformat()}])
        self.ledger.rulings.append(Ruling("fraud", {id}))

    @rule(payment=payments, priority=st.sampled_from([Priority.HIGH, Priority.URGENT]))
    def hit_a_rule(self, payment, priority):
        id = self.store(payment, timezone.now())
        raise_alerts(Trigger(key=priority.word, source="rule", type="Odd", priority=priority), [seq_of(id)])
        self.ledger.hits[id] = priority

    @rule(is_late=st.booleans())
    def delay_the_rings_job(self, is_late):
        self.job_is_late = is_late

    # Alerts

    @rule(who=staff)
    def take_next(self, who):
        holders = dict(open_alerts().values_list("pk", "holder__username"))
        if alert := assignment.take_next_alert(self.user(who)):
            assert holders[alert.pk] in (None, who)
            assert not alert.is_snoozed

    @with_alerts
    @rule(who=staff, number=pick, days=st.sampled_from([1, 30]))
    def snooze(self, who, number, days):
        alert = one_of(open_alerts(), number)
        if snoozed := self.attempt(assignment.snooze_alert, who, alert, timezone.now() + timedelta(days=days)):
            assert snoozed.holder == (alert.holder or self.user(who))

    @with_alerts
    @rule(who=staff, number=pick, verb=st.sampled_from(["take", "release", "assign", "escalate"]), to=staff)
    def hand_on(self, who, number, verb, to):
        more = {"assign": [self.user(to)], "escalate": ["Odd"]}.get(verb, [])
        self.attempt(getattr(assignment, f"{verb}_alert"), who, one_of(open_alerts(), number), *more)

    @rule(who=staff, number=pick, about_the_payer=st.booleans())
    def complain(self, who, number, about_the_payer):
        id = one_of(self.ledger.payments, number)
        subject = {"transaction": Transaction.objects.get(external_id=id)}
        if about_the_payer:
            subject = {"entity": entity(self.ledger.payments[id].user)}
        self.attempt(open_alert_on, who, reason="A complaint", **subject)
        if self.ledger.undecided([id]):
            assert self.desk.alert_of(id).is_open

    @with_alerts
    @rule(
        number=pick,
        verdict=st.sampled_from(["fraud", "fraud", "legitimate", "inconclusive", "suspicious"]),
        leave_out=st.sampled_from([None, None, 0, 1]),  # how many. None names no exceptions
        then_block=st.booleans(),
    )
    def decide(self, number, verdict, leave_out, then_block):
        self.give_verdict(one_of(open_alerts(), number), verdict, leave_out, then_block)

    @initialize(leave_out=st.sampled_from([0, 1]), then_block=st.booleans())
    def begin_with_a_verdict(self, leave_out, then_block):
        """Or most runs would have little to undo."""
        self.give_verdict(self.desk.alert_of("t1"), "fraud", leave_out, then_block)

    @with_verdicts
    @rule(number=pick, user=st.sampled_from(USERS))
    def confirm_another_fraud_on_a_decided_device(self, number, user):
        device = min(self.ledger.devices_of(one_of(self.ledger.verdicts(), number)))
        id = self.store(Payment(user, device, 300, 0.9, False), timezone.now())
        self.desk.run()
        self.give_verdict(self.desk.alert_of(id), "fraud")

    def give_verdict(self, alert, verdict, leave_out=None, then_block=False):
        free_to = "pia" if alert.escalated_at else one_of(STAFF, len(self.ledger.rulings))
        who = alert.holder.username if alert.holder else free_to
        choices, held = {"spare_own": False}, ids_in(alert)
        if leave_out is None:
            left_out = self.ledger.last_left_out({alert.pk, *alert.absorbed.values_list("pk", flat=True)}, verdict)
        else:
            left_out = set(sorted(held)[:leave_out])
            choices["left_out"] = [seq_of(id) for id in left_out]

        undecided = self.ledger.undecided(held)
        covered = (undecided if undecided or verdict == "legitimate" else held) - left_out
        decision = self.attempt(decide_alert, who, alert, verdict, "Checked", alert.revision, **choices)
        assert set(decision.transaction_ids() if decision else ()) == covered
        assert bool(decision) == bool(covered)
        if decision:
            self.ledger.rulings.append(Ruling(verdict, covered, left_out & held, decision.pk, alert.pk, who))
            if then_block:
                self.block(who, -1)

    @with_verdicts
    @rule(who=staff, number=pick, then_repeat=st.booleans())
    def undo(self, who, number, then_repeat):
        ruling = one_of(self.ledger.verdicts(), number)
        reopened = self.attempt(undo_decision, who, Decision.objects.get(pk=ruling.decision))
        assert bool(reopened) == (who in (ruling.actor, "pia"))
        if reopened:
            self.ledger.undo(ruling)
            if then_repeat and reopened.is_open:
                self.check_labels_and_blocks()
                self.give_verdict(reopened, ruling.verdict)

    @with_verdicts
    @rule(number=pick, user=st.sampled_from(USERS), then_repeat=st.booleans())
    def undo_after_more_fraud(self, number, user, then_repeat):
        """This order and the next are too rare to be left to chance."""
        number %= len(self.ledger.verdicts())
        self.block("bob", number)
        self.confirm_another_fraud_on_a_decided_device(number, user)
        self.undo("pia", number, then_repeat)

    @with_verdicts
    @rule(who=staff, number=pick)
    def undo_after_closing_a_case(self, who, number):
        alert = Alert.objects.get(pk=one_of(self.ledger.verdicts(), number).alert)
        case = alert.cases.first() or cases.open_case(self.user(who), alert)
        self.attempt(cases.close_case, "pia", case, case.revision, "Done")
        self.undo("pia", number, then_repeat=False)

    @with_verdicts
    @rule(who=staff, number=pick)
    def block(self, who, number):
        ruling = one_of(self.ledger.verdicts(), number)
        decision = Decision.objects.get(pk=ruling.decision)
        offered = [each.party for each in block_offer(decision).candidates if each.party.type == "device"]
        if offered:
            block_entities(self.user(who), decision, [party.id for party in offered])
            self.ledger.blocks |= {party.name: ruling for party in offered}

    @rule(who=staff, device=st.sampled_from(DEVICES))
    def block_by_hand(self, who, device):
        add_to_list(self.user(who), [entity(device).pk], "block", "Seen elsewhere")
        self.ledger.blocks[device] = BY_HAND

    @rule(who=staff, device=st.sampled_from(DEVICES), action=st.sampled_from([mark_benign, unmark_benign]))
    def mark(self, who, device, action):
        action(self.user(who), entity(device), "A library's computer")

    # Cases and queues

    @rule(who=staff, number=pick, joins=st.booleans(), then_close=st.booleans())
    def put_in_a_case(self, who, number, joins, then_close):
        decided = Alert.objects.filter(state="decided").order_by("pk")
        alert = one_of((then_close and decided) or Alert.objects.order_by("pk"), number)
        own = live_cases().filter(owner=self.user(who)).last()
        if joins and own:
            case = self.attempt(cases.add_to_case, who, own, alert)
        else:
            case = self.attempt(cases.open_case, who, alert)
        if case and then_close:
            self.attempt(cases.close_case, who, case, case.revision, "Done")

    @with_cases
    @rule(number=pick)
    def close_or_reopen_a_case(self, number):
        case = one_of(live_cases(), number)
        if case.is_active:
            self.attempt(cases.close_case, case.owner.username, case, case.revision, "Done")
        else:
            cases.reopen_case(self.desk.bob, case)

    @with_cases
    @rule(number=pick, to=staff, merges=st.booleans())
    def hand_a_case_over(self, number, to, merges):
        case = one_of(live_cases(), number)
        owner, theirs = case.owner.username, live_cases().filter(owner=self.user(to)).last()
        held = list(open_alerts().filter(cases=case, holder=case.owner, escalated_at=None).values_list("pk", flat=True))
        if merges and theirs:
            handed = self.attempt(cases.merge_case, owner, case, theirs, case.revision)
        else:
            handed = self.attempt(cases.edit_case, owner, case, case.revision, owner=self.user(to))
        if handed:
            assert not open_alerts().filter(pk__in=held).exclude(holder=self.user(to)).exists()

    @rule(amount=st.sampled_from([None, 50, 200]), budget=st.sampled_from([1, 3]))
    def edit_queues(self, amount, budget):
        *added, general = Queue.in_use()
        save_queue(self.desk.pia, general, budget=budget)
        if amount:
            save_queue(self.desk.pia, *added, name="Large", min_amount=amount, budget=budget)
        elif added:
            remove_queue(self.desk.pia, *added)

    # What holds after every step

    @invariant()
    def all_is_in_order(self):
        self.check_labels_and_blocks()
        if not self.job_is_late:
            self.desk.run()
            self.check_figures()
        self.check_every_open_alert_is_reachable()

    def check_labels_and_blocks(self):
        expected = self.ledger.labels()
        assert labels() == expected
        rows = load_rows(Transaction.objects.values_list("seq", flat=True))
        assert {row.external_id for row in rows if row.known_fraud} == expected.keys() - self.ledger.undecided(expected)
        decided = Alert.objects.filter(state="decided").values_list("pk", "verdict")
        assert dict(decided) == {each.alert: each.verdict for each in self.ledger.verdicts()}
        assert set(active_entries().values_list("entity__value", flat=True)) == self.ledger.blocks.keys()

    def check_figures(self):
        for alert in Alert.objects.filter(state=Alert.State.DECIDED):
            assert alert.size <= alert.items.count(), "it still counts a payment that another alert has"
        in_open_alerts = set()
        for alert in open_alerts():
            held = ids_in(alert)
            in_open_alerts |= held
            work = [self.ledger.payments[id] for id in self.ledger.undecided(held)]
            assert (alert.size, alert.at_stake) == (len(work), sum(each.at_stake for each in work))
            assert alert.expected_loss == pytest.approx(sum(each.score * each.at_stake for each in work))
            hits = [self.ledger.hits.get(id, Priority.NORMAL) for id in self.ledger.undecided(held)]
            assert alert.priority == max(hits, default=Priority.NORMAL)
        assert self.ledger.awaiting_review(Policy.current().threshold) <= in_open_alerts
        for case in cases_with_counts():
            alerts = [alert for alert in case.alerts.all() if alert.state != "merged"]
            assert (case.alert_count, case.at_stake) == (len(alerts), sum(alert.at_stake for alert in alerts))
        assert sum(budget.used for budget in todays_budgets()) == len(self.ledger.verdicts())

    def check_every_open_alert_is_reachable(self):
        assert not open_alerts().filter(cases__status="closed").exists()
        queues = Queue.in_use()
        with rolled_back(), a_month_later():
            for alert in open_alerts():
                assert alert.queue in queues
                assert any(self.can_reach(self.user(name), alert) for name in STAFF), f"Nobody gets {alert}."

    def can_reach(self, user, alert):
        """By Take next, or else from one's own case or escalation, which Take next leaves alone."""
        if alert.holder_id not in (None, user.pk):
            return False
        if assignment.take_next_alert(user, among=Q(pk=alert.pk)):
            return True
        if alert.escalated_by_id == user.pk or alert.cases.filter(status__in=Case.ACTIVE).exists():
            with suppress(InputError):
                return bool(assignment.take_alert(user, alert))
        return False


@pytest.mark.parametrize(
    ("examples", "steps"),
    [(2, 15), pytest.param(int(os.environ.get("CASEWORK_EXAMPLES", "10")), 40, marks=pytest.mark.slow)],
)
def test_casework_stays_right_in_any_order(desk, examples, steps):
    began = timezone.now() - timedelta(days=2)
    opening = {send(desk, each, began + timedelta(minutes=place)): each for place, each in enumerate(OPENING)}
    desk.run()
    limits = settings(
        max_examples=examples,
        stateful_step_count=steps,
        phases=[Phase.generate],  # shrinking would take many minutes
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Casework(desk, opening), settings=limits)
