from urllib.parse import parse_qs, urlsplit

import pytest

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("referrer", "page"),
    [
        ("http://testserver/alerts/1/?tab=a", "/alerts/1/?tab=a#unsent"),
        ("https://elsewhere.example/alerts/1/", "/"),
        ("http://testserver//elsewhere.example/", "/"),
        ("", "/"),
    ],
)
def test_a_form_or_a_part_returns_to_its_page_on_this_site(client, referrer, page):
    sent = client.post("/alerts/1/decide/", {"reason": "Typed"}, headers={"Referer": referrer})
    part = client.get("/alerts/1/members/", headers={"Referer": referrer, "HX-Request": "true"})
    for response in (sent, part):
        assert parse_qs(urlsplit(response.url).query) == {"next": [page]}
