from django.urls import reverse


def test_a_service_is_offered_a_key_and_no_login(desk, client):
    client.force_login(desk.admin)
    page = client.post(reverse("add_user"), {"username": "shop", "roles": ["service"]}, follow=True).text
    assert "sees no page. Give it an" in page and "can log in" not in page
