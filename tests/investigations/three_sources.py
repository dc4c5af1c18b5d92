"""A takeover across three sources: orders in dollars, transfers in euros, and sign-ins, which alone have the device.

Ann, Ben and Cal each sign in from their own phone a week before. On the day, the device "rig" resets each one's
password, and ten minutes later there is an order. Ann and Ben then send euros to Mo. Every source has a row "1".
"""

from datetime import timedelta

import pytest

from graphml.history.schema import FIRST_SOURCE
from investigations.alert_generation.triggers import raise_alerts
from investigations.alerts.decisions import decide_alert
from investigations.cases.actions import add_to_case, open_case
from investigations.models import AlertItem, Trigger
from investigations.rings.job import update_stored_rings
from scoring.events.log import last_seq
from scoring.models import Score, TrainedModel, Transaction
from scoring.sources.mappings import current_version
from tests.desk import START
from tests.scoring import several_sources as files
from tests.scoring.several_sources import order, sign_in, transfer

ORDERS, SIGN_INS, TRANSFERS = FIRST_SOURCE, "sign-ins", "transfers"
USERS = ("ann", "ben", "cal")


def at(days=0, minutes=0):
    return (START + timedelta(days=days, minutes=minutes)).isoformat()


def store_orders(folder, *rows):
    files.store_orders(folder, *rows, mapping='currency = "USD"' + files.ORDERS_MAPPING)


def store_transfers(folder, *rows):
    """In euros, of which one is worth two dollars."""
    currency = 'currency = { column = "currency", base = "USD", rates = { EUR = 2.0 } }'
    rows = [each | {"currency": "EUR"} for each in rows]
    files.store_transfers(folder, *rows, mapping=currency + files.TRANSFERS_MAPPING)


def row(source, id):
    return Transaction.objects.get(source__name=source, external_id=id)


def alert_of(source, id):
    return AlertItem.objects.get(transaction=row(source, id)).alert


def score(source, *ids, probability=0.5):
    for stored in (row(source, id) for id in ids):
        terms = {"source": stored.source, "mapping": current_version(stored.source), "fit_until": START}
        model, _ = TrainedModel.objects.get_or_create(name="trees", **terms)
        Score.objects.create(transaction=stored, model=model, probability=probability, cutoff=last_seq())


def flag(source, *ids):
    """As a rule would."""
    trigger = Trigger(key="rule 1 version 1", source="rule", type="Reset", reason="The rule “Reset” flagged it.")
    raise_alerts(trigger, [row(source, id).seq for id in ids])
    return alert_of(source, ids[0])


class Takeover:
    def __init__(self, desk):
        self.desk, folder = desk, desk.folder
        orders = [order(f"old-{user}", at(-8), user, "20") for user in USERS]
        orders += [order(str(n), at(0, 60 * n + 10), user, f"{n}00") for n, user in enumerate(USERS, 1)]
        store_orders(folder, *orders)
        own = [sign_in(f"own-{user}", at(-7), user, f"phone-{user}", f"198.51.100.{n}") for n, user in enumerate(USERS)]
        resets = [
            sign_in(str(n), at(0, 60 * n), user, "rig", "192.0.2.7", "password_reset")
            for n, user in enumerate(USERS, 1)
        ]
        files.store_sign_ins(folder, *own, *resets, sign_in("lone", at(1), "dee", "tablet", "203.0.113.9"))
        transfers = [transfer("1", at(0, 90), "ann", "mo", "7000"), transfer("t2", at(0, 150), "ben", "mo", "40")]
        store_transfers(folder, *transfers)

    def anns_alert(self):
        """It has her order of USD 100 and her transfer of EUR 7,000."""
        score(ORDERS, "1")
        score(TRANSFERS, "1")
        update_stored_rings()
        return alert_of(ORDERS, "1")

    def decide(self, alert, verdict="fraud", **choices):
        alert.refresh_from_db()
        return decide_alert(self.desk.ana, alert, verdict, "The customer denies it", alert.revision, **choices)

    def whole_case(self):
        """All three orders, Ann's transfer and Cal's password reset, decided as fraud."""
        score(ORDERS, "2", "3")
        case = open_case(self.desk.ana, self.anns_alert())
        flag(SIGN_INS, "3")
        for alert in dict.fromkeys(item.alert for item in AlertItem.objects.order_by("pk")):
            if case not in alert.cases.all():
                add_to_case(self.desk.ana, case, alert)
            self.decide(alert)
        return case

    def case_of_one_sign_in(self):
        alert = flag(SIGN_INS, "lone")
        case = open_case(self.desk.ana, alert)
        self.decide(alert)
        return case


@pytest.fixture
def takeover(desk):
    return Takeover(desk)
