import pytest

from investigations.cases.actions import open_case


@pytest.mark.slow
def test_a_case_names_the_later_alerts_of_its_ring_and_offers_to_add_them(desk, client):
    first, *_ = desk.ring("farm")
    desk.run()
    case = open_case(desk.ana, desk.decide(first, "fraud"))
    client.force_login(desk.ana)
    assert "Add to this case" not in client.get(f"/cases/{case.pk}/").text
    later = desk.pay("newcomer", device="farm", day=1)
    desk.run()
    page = client.get(f"/cases/{case.pk}/")
    assert list(page.context["related_alerts"]) == [desk.alert_of(later)]
    assert "Add to this case" in page.text and "300 USD at stake in its own alerts" in page.text
    page = client.post(f"/alerts/{desk.alert_of(later).pk}/case/", {"case": case.pk}, follow=True)
    assert "Add to this case" not in page.text and "400 USD at stake<" in page.text
