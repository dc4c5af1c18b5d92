from django.db import connection
from django.test.utils import CaptureQueriesContext

from investigations.appraisal import appraise_alerts
from investigations.models import Alert
from tests.investigations.queues import fill


def test_a_row_counts_money_that_moved_in_the_base_currency(desk):
    id = desk.pay("u", 0.5, amount="100", currency="EUR")
    desk.pay("u", 0.4, amount="-50")
    desk.pay("u", 0.9, amount="999", result="declined")
    desk.run()
    alert = desk.alert_of(id)
    assert (alert.risk, alert.at_stake, alert.expected_loss, alert.size, alert.pattern) == (0.9, 250, 120, 3, "payer")


def test_appraisal_touches_only_the_alerts_named_and_asks_no_more_queries_for_more(desk):
    ids = fill(desk, 40)
    Alert.objects.update(size=0)
    counts = []
    for some in (ids[:1], ids[:30]):
        with CaptureQueriesContext(connection) as queries:
            appraise_alerts(some)
        counts.append(len(queries))
        assert set(Alert.objects.filter(size=1).values_list("pk", flat=True)) == set(some)
    assert counts[0] == counts[1]
