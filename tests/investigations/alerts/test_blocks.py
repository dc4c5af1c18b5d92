from investigations.alerts.block_offer import block_entities
from investigations.alerts.decisions import undo_decision
from scoring.decisions.lists import active_entries
from tests.desk import entity_of


def test_a_block_stays_until_the_last_verdict_that_needs_it_is_undone(desk):
    ring = desk.ring("farm")
    desk.run()
    first = desk.decide(ring[0], "fraud").decisions.get()
    block_entities(desk.ana, first, [entity_of("farm")])
    later = desk.pay("u", device="farm", day=1)
    desk.run()
    second = desk.decide(later, "fraud").decisions.get()
    undo_decision(desk.ana, first)
    reasons = dict(active_entries().values_list("entity__value", "reason"))
    assert reasons == {"farm": f"Confirmed as fraud in alert {second.alert_id}"}
    undo_decision(desk.ana, second)
    assert not active_entries().exists()
