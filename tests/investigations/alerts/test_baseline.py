from investigations.alerts.detail import evidence_of
from investigations.alerts.members import Membership


def test_known_fraud_is_no_part_of_a_payers_earlier_payments(desk):
    desk.pay("u", 0.01, amount="48.70", device="own")
    desk.pay("u", 0.01, amount="293.78", device="thief", day=1, fraud_known=2)
    id = desk.pay("u", amount="300", device="thief", shop="kiosk", day=3)
    desk.run()
    earlier, *seen = evidence_of(Membership(desk.alert_of(id)))[-2:]
    assert earlier.startswith("Apart from known fraud, the last payment") and earlier.endswith("was for USD 48.70.")
    assert seen == ["Not seen then: device thief and shop kiosk."]
