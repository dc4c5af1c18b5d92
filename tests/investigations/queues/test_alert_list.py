from datetime import timedelta
from itertools import product

from django.utils import timezone

from investigations.alerts.assignment import snooze_alert
from investigations.models import Alert
from investigations.queues.actions import save_queue
from investigations.queues.alert_list import AlertList
from investigations.queues.below_the_line import draw_samples
from investigations.queues.filters import ORDERS, VIEWS
from investigations.queues.next_alert import neighbour_of
from tests.investigations.queues.backlog import alert, decide, fill


def test_pages_from_either_end_add_up_to_the_list_and_its_count(desk):
    ids = fill(desk, 12, budget=4, sample_share=0.25)
    small = save_queue(None, name="Small", max_amount=993, budget=1)
    decide(desk, ids[1])
    for pk in (ids[4], ids[10]):
        snooze_alert(desk.ana, alert(pk), timezone.now() + timedelta(days=1))
    budgets = draw_samples()
    for show, narrowed in product(VIEWS, [{}, {"queue": small.pk}, {"min_stake": 991.5}]):
        for sort in ORDERS if show == "open" else ["loss"]:
            listing = AlertList(desk.ana, {"show": show, "sort": sort, **narrowed}, budgets)
            whole = listing.ids(0, 100)
            assert len(listing) == len(whole) == len(set(whole))
            assert [pk for start in range(0, len(whole), 3) for pk in listing.ids(start, start + 3)] == whole
            assert not whole or listing.ids(len(whole) - 1, len(whole)) == whole[-1:]
    assert len(AlertList(desk.ana, {}, budgets)) == 9


def test_stepping_from_neighbour_to_neighbour_passes_every_alert_even_among_equals(desk):
    ids = fill(desk, 5)
    Alert.objects.filter(pk__in=ids[1:4]).update(expected_loss=499)
    order = [ids[0], *sorted(ids[1:4]), ids[4]]
    for after, expected in [(True, [*order[1:], None]), (False, [None, *order[:-1]])]:
        assert [getattr(neighbour_of(alert(pk), after), "pk", None) for pk in order] == expected
