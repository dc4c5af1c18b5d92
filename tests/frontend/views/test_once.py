import pytest

from accounts.models import AuditEntry
from tests.accounts.test_login import PASSWORD


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("/keys/add/", {"name": "shop", "role": "service"}),
        ("/live/webhook/", {"url": "http://127.0.0.1/hook"}),
        ("/users/{bob}/password/", {}),
    ],
)
def test_a_reload_makes_no_second_secret_but_a_new_form_does(desk, client, path, form):
    client.force_login(desk.admin)
    path = path.format(bob=desk.bob.pk)

    def send(token):
        return client.post(path, form | {"csrfmiddlewaretoken": token}, follow=True).text

    assert "shown only this once" in send("first")
    entries = AuditEntry.objects.count()
    assert "already done" in send("first")
    assert AuditEntry.objects.count() == entries
    assert "shown only this once" in send("second")


def test_a_refused_form_is_refused_again(desk, client):
    client.force_login(desk.admin)
    form = {"name": "", "role": "service", "csrfmiddlewaretoken": "first"}
    assert [client.post("/keys/add/", form).status_code for _ in range(2)] == [400, 400]


def test_a_reload_keeps_the_secret_that_an_app_may_have_scanned(desk, client):
    desk.ana.set_password(PASSWORD)
    desk.ana.save()
    client.force_login(desk.ana)
    client.post("/accounts/confirm/", {"password": PASSWORD})
    assert len({client.get("/accounts/second-factor/add/").context["form"].secret for _ in range(2)}) == 1
