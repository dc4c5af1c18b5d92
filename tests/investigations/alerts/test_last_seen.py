from django.db.models import F

from investigations.alerts.assignment import release_alert, take_alert
from investigations.alerts.last_seen import SAME_VISIT, record_seen, unseen_changes
from investigations.models import Look
from investigations.timeline import timeline_events
from tests.desk import seq_of


def look(user, alert):
    unseen = unseen_changes(user, alert)
    record_seen(user, alert, alert.revision)
    return unseen


def test_news_is_what_changed_since_this_persons_last_sitting(desk):
    first = desk.pay("known", device="farm", fraud_known=1)
    desk.ring("farm")
    desk.run()
    assert look(desk.ana, desk.alert_of(first)) is None
    joined = desk.pay("new", device="farm", day=2)
    desk.run()
    alert = release_alert(desk.bob, take_alert(desk.bob, desk.alert_of(joined)))
    take_alert(desk.ana, alert)
    assert look(desk.bob, alert) is None
    for _reload in range(2):
        unseen = look(desk.ana, alert)
        assert (unseen.transactions, unseen.known_fraud) == ([seq_of(joined)], [seq_of(first)])
        assert [event.action for event in timeline_events(unseen.by_others)] == ["alert.released", "alert.taken"]
    Look.objects.update(at=F("at") - SAME_VISIT)
    assert look(desk.ana, alert).transactions == []


def test_a_look_counts_only_what_the_page_showed_and_follows_a_merge(desk):
    id = desk.pay("u", device="farm")
    desk.run()
    seen = desk.alert_of(id)
    look(desk.ana, seen)
    joined = desk.ring("farm", day=1)
    desk.run()
    heir = desk.alert_of(id)
    record_seen(desk.ana, heir, heir.revision - 1)
    assert heir != seen
    assert unseen_changes(desk.ana, heir).transactions == list(map(seq_of, joined))
