import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from investigations.alert_generation.context import read_alert_context
from investigations.alert_generation.priority import update_priorities
from investigations.alerts.decisions import undo_decision
from investigations.alerts.manual_alerts import open_alert_on
from investigations.models import Alert, AlertItem
from scoring.events.benign import mark_benign, unmark_benign
from scoring.models import Entity, Transaction
from tests.investigations.queues.backlog import fill


def test_a_row_counts_money_that_moved_in_the_base_currency(desk):
    id = desk.pay("u", 0.5, amount="100", currency="EUR")
    desk.pay("u", 0.4, amount="-50")
    desk.pay("u", 0.9, amount="999", result="declined")
    desk.run()
    alert = desk.alert_of(id)
    assert (alert.risk, alert.at_stake, alert.expected_loss, alert.size, alert.pattern) == (0.9, 250, 120, 3, "payer")


def test_updating_priorities_touches_only_the_alerts_named_and_asks_no_more_queries_for_more(desk):
    ids = fill(desk, 40)
    Alert.objects.update(size=0)
    counts, context = [], read_alert_context(list(AlertItem.objects.values_list("pk", flat=True)))
    for some in (ids[:1], ids[:30]):
        with CaptureQueriesContext(connection) as queries:
            update_priorities(some, context)
        counts.append(len(queries))
        assert set(Alert.objects.filter(size=1).values_list("pk", flat=True)) == set(some)
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    ("strangers", "named"), [(20, "4 users share one IP address"), (21, "3 users share one device")]
)
def test_a_summary_passes_over_an_identifier_that_is_mostly_used_by_others(desk, strangers, named):
    desk.entities += 'address = { type = "ip" }'
    first, *_ = desk.ring("farm", address="carrier", shop="front")
    desk.pay("fourth", address="carrier", shop="front")
    for number in range(strangers):
        desk.pay(f"stranger{number}", None, address="carrier", day=-9)
    desk.run()
    assert desk.alert_of(first).summary == f"4 users paid shop front · {named}"
    assert undo_decision(desk.ana, desk.decide(first, "legitimate").decisions.get()).summary.endswith(named)


def test_an_alert_opened_by_hand_claims_no_tie_through_a_common_identifier(desk):
    for number in range(30):
        desk.pay(f"u{number}", 0.01, device="kiosk", shop="corner" if number < 3 else "other")
    desk.run()
    alert = open_alert_on(desk.ana, entity=Entity.objects.get(value="corner"), reason="A complaint")
    assert alert.summary == "Paid by 3 users"


def test_shared_entities_are_counted_on_either_side_unless_benign(desk):
    desk.entities = desk.entities.replace('type = "shop"', 'type = "user"')
    for number in range(12):
        desk.pay(f"u{number % 3}", None, shop=f"u{number % 5}", device=f"d{number % 2}")
    desk.store()
    mark_benign(desk.pia, Entity.objects.get(value="d0"), "A kiosk")
    uses = read_alert_context(list(Transaction.objects.values_list("pk", flat=True))).uses
    ids = dict(Entity.objects.values_list("value", "pk"))
    assert [uses.get(ids[value]) for value in ("u0", "u4", "d0", "d1")] == [7, 2, None, 6]


def test_a_summary_claims_no_tie_through_a_device_while_it_is_benign(desk):
    for number in range(3):
        desk.pay(f"u{number}", 0.01, device="kiosk", shop="corner")
    desk.run()
    alert = open_alert_on(desk.ana, entity=Entity.objects.get(value="corner"), reason="A complaint")
    for change, tie in [(mark_benign, ""), (unmark_benign, " · 3 users share one device")]:
        change(desk.pia, Entity.objects.get(value="kiosk"), "A kiosk")
        desk.run()
        alert.refresh_from_db()
        assert alert.summary == f"Paid by 3 users{tie}"


def test_a_summary_counts_no_refund_as_a_payment(desk):
    for user, amount in [("u", "50"), ("v", "50"), ("w", "-50")]:
        desk.pay(user, 0.01, shop="corner", amount=amount)
    desk.pay("x", 0.01, shop="kiosk", amount="-50")
    desk.run()
    shops = [Entity.objects.get(value=name) for name in ("corner", "kiosk")]
    summaries = [open_alert_on(desk.ana, entity=shop, reason="A complaint").summary for shop in shops]
    assert summaries == ["Paid by 2 users", "1 transaction"]
