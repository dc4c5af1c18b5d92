"""The estimate of fraud below the line, against a simulated team whose truth is known."""

import os
from collections import defaultdict

import numpy as np
import pytest
from django.db import transaction
from django.utils import timezone

from investigations.models import Alert, Queue
from investigations.queues.actions import remove_queue, save_queue
from investigations.queues.below_the_line import draw_samples
from investigations.queues.budgets import midnight
from investigations.queues.missed_fraud import missed_fraud
from investigations.queues.routing import route_alerts
from tests.investigations.queues.backlog import decide, fill

RUNS = int(os.environ.get("SAMPLING_RUNS", 60))
# New alerts on each day, for a budget of 20, and whether the queues are edited at noon.
SCENARIOS = {
    "standing backlog": ([90, 20, 20, 20, 20, 20], False),
    "days without overflow": ([8, 45, 0, 5, 34, 0], False),
    "queues edited at noon": ([110, 30, 30, 30], True),
}


def test_a_queue_added_after_the_draw_counts_no_alert_twice(desk, wait):
    fill(desk, 24, budget=8, sample_share=0.25)
    draw_samples()
    save_queue(None, name="Small", max_amount=990, budget=4, sample_share=0.25)
    for budget in draw_samples():
        for pick in budget.picks:
            decide(desk, pick, "fraud")
    assert missed_fraud(midnight()).alerts.estimate == 18


def test_a_day_without_overflow_counts_as_nothing_missed(desk, wait):
    fill(desk, 11, budget=3)
    start = midnight()
    decide(desk, draw_samples()[0].picks[0], "fraud")
    save_queue(None, Queue.in_use()[0], budget=10)
    for _ in range(2):
        wait(days=1)
        draw_samples()
    missed = missed_fraud(start)
    assert (missed.days, missed.overflow_days, missed.alerts.estimate) == (3, 1, 3)


def test_a_queue_is_sampled_once_it_overflows_and_has_room_and_is_reported_apart_until_then(desk, wait):
    fill(desk, 10, budget=10, sample_share=0)
    for settings, picks in [({}, 0), ({"budget": 4}, 0), ({"sample_share": 0.25}, 1), ({"sample_share": 0.5}, 1)]:
        save_queue(None, Queue.in_use()[0], **settings)
        assert len(draw_samples()[0].picks) == picks
    assert (missed_fraud(midnight()).days, missed_fraud(midnight()).unsampled) == (1, 7)


class Team:
    """Amounts have a long tail, and fraud leans to the large ones. Each day's work is done, but for a few picks."""

    def __init__(self, random):
        self.random, self.fraud, self.stakes = random, {}, {}
        self.below = defaultdict(dict)  # by day and queue, the ids below the line when it first overflowed

    def receive(self, number):
        logs = self.random.normal(size=number)
        stakes, risks = np.exp(4 + logs), 1 / (1 + np.exp(0.5 - 0.5 * logs - self.random.normal(size=number)))
        made = Alert.objects.bulk_create(
            Alert(kind="day", at_stake=stake, risk=risk, expected_loss=stake * risk)
            for stake, risk in zip(stakes, risks, strict=True)
        )
        self.fraud |= {each.pk: self.random.random() < each.risk for each in made}
        self.stakes |= {each.pk: each.at_stake for each in made}
        route_alerts(Alert.objects.filter(state="open"))

    def look(self):
        waiting = list(Alert.objects.filter(state="open", sampled=False).values_list("pk", "queue"))
        budgets, today = draw_samples(), self.below[timezone.now().date()]
        for budget in budgets:
            if below := {pk for pk, queue in waiting if queue == budget.queue.pk} - set(budget.ranked):
                today.setdefault(budget.queue.pk, below)
        return budgets

    def work(self, budgets):
        done = [pk for budget in budgets for pk in budget.ranked]
        done += [pk for budget in budgets for pk in budget.picks if self.random.random() < 0.85]
        for verdict, is_fraud in [("fraud", True), ("legitimate", False)]:
            alerts = Alert.objects.filter(pk__in=[pk for pk in done if self.fraud[pk] == is_fraud])
            alerts.update(state="decided", verdict=verdict, decided_at=timezone.now())

    def truth(self):
        frauds = [pk for day in self.below.values() for pk in set().union(*day.values()) if self.fraud[pk]]
        return np.array([len(frauds), sum(self.stakes[pk] for pk in frauds)]) / len(self.below)


def simulate(random, wait, arrivals, edits):
    team, start, added = Team(random), midnight(), None
    for number in arrivals:
        team.receive(number)
        budgets = team.look()
        if edits:
            if added:
                added = remove_queue(None, added)
            else:
                added = save_queue(None, name="Small", max_amount=60, budget=10, sample_share=0.3)
            budgets = team.look()
        team.work(budgets)
        wait(days=1)
    missed = missed_fraud(start)
    return team.truth(), [missed.alerts, missed.money]


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_estimate_is_unbiased_and_its_interval_covers_the_truth(db, wait, monkeypatch, scenario):
    random, runs = np.random.default_rng(1), []
    monkeypatch.setattr(np.random, "default_rng", lambda: random)
    save_queue(None, Queue.in_use()[0], sample_share=0.25)
    for _ in range(RUNS):
        with transaction.atomic():
            runs.append(simulate(random, wait, *SCENARIOS[scenario]))
            transaction.set_rollback(True)
    truth, found = map(np.array, zip(*runs, strict=True))
    estimate, low, high = np.moveaxis(found, 2, 0)
    errors = (estimate - truth) / truth.mean(axis=0)
    bias, standard_error = errors.mean(axis=0), errors.std(axis=0, ddof=1) / np.sqrt(RUNS)
    coverage = ((low <= truth) & (truth <= high)).mean(axis=0)
    print(f"{scenario}, for alerts and money: {bias=}, {standard_error=}, {coverage=}")
    assert (np.abs(bias) < 3 * standard_error).all()
    assert (coverage >= 0.9).all()
