import ipaddress

import pytest
from django.test import Client

from accounts.models import AuditEntry
from graphml.errors import InputError
from jobs.models import Job
from scoring import addresses
from scoring.models import Pull
from tests.scoring.files import row, write
from tests.scoring.sources.pulls.pulling import add, notices, pulled, run
from tests.scoring.sources.pulls.s3_server import KEY, KEY_ID, s3_server


@pytest.fixture
def s3(tmp_path, monkeypatch):
    # The machine's own key, so that the library looks nowhere else for one.
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "*")
    with s3_server() as server:
        server.put = lambda name, *rows: server.objects.update({name: write(tmp_path / "x", rows).read_bytes()})
        yield server


def add_bucket(s3, actor=None, secret=f"{KEY_ID}:{KEY}"):
    return add("s3://exports/orders", actor, endpoint=s3.url, secret=secret)


@pytest.mark.slow
def test_objects_under_the_prefix_are_taken_whole_and_once(admin, s3):
    for name in ("orders/a.csv", "orders/b.csv", "orders/2025/c.csv", "orders/d.csv.tmp", "orders-old/e.csv"):
        s3.put(name, row(name.rpartition("/")[2][0]))
    pull = add_bucket(s3)
    assert run(pull) == "" and pulled().keys() == {"a", "b", "c"}
    assert {each["Host"] for each in s3.requests} == {s3.url.removeprefix("http://")}
    s3.requests.clear()
    assert run(pull) == "" and len(s3.requests) == 2  # the pages of the listing

    s3.put("orders/a.csv", row("a", amount="11"))
    s3.before_get = lambda name: s3.put(name, row("a", amount="12"), row("f"))
    assert (run(pull), pull.waiting, pulled()["a"]) == ("", 1, 10)
    s3.cut_at = len(s3.objects["orders/a.csv"]) - 30
    assert run(pull) and pulled()["a"] == 10
    s3.cut_at = None
    assert run(pull) == "" and pulled() == {"a": 12, "b": 10, "c": 10, "f": 10}


@pytest.mark.slow
def test_the_page_keeps_a_key_secret_and_takes_a_new_one(admin, s3, caplog):
    (client := Client()).force_login(admin)
    form = {"kind": "bucket", "location": "s3://exports/orders", "endpoint": s3.url, "key_id": KEY_ID, "secret": KEY}
    shown = [client.post("/data/pulls/add/", form | {"secret": f"{KEY}x"}).text]
    assert "AccessDenied" in shown[0] and not Pull.objects.exists()
    shown.append(client.post("/data/pulls/add/", form, follow=True).text)
    pull, s3.key = Pull.objects.get(), "rotated/secret/key"
    assert "AccessDenied" in run(pull) and len(notices(admin)) == 1
    shown += [client.get(path).text for path in ("/data/", f"/data/pulls/{pull.pk}/")]
    kept = [notices(admin), *(list(model.objects.values()) for model in (Pull, AuditEntry, Job)), caplog.text]
    assert not any(secret in str(each) for each in shown + kept for secret in (KEY, KEY_ID))

    client.post(f"/data/pulls/{pull.pk}/secret/", {"key_id": KEY_ID, "secret": s3.key})
    assert run(pull) == "" and notices(admin) == []


@pytest.mark.slow
def test_only_the_command_may_use_the_machines_own_key(admin, s3):
    with pytest.raises(InputError, match="AccessDenied"):
        add_bucket(s3, admin, secret="")
    assert not any(each["Authorization"] for each in s3.requests)
    assert run(add_bucket(s3, secret="")) == ""


def test_an_endpoint_whose_name_leads_to_a_barred_address_gets_no_request(admin, s3, monkeypatch):
    pull = add_bucket(s3)
    s3.requests.clear()
    monkeypatch.setattr(addresses, "BARRED_NETWORKS", [ipaddress.ip_network("127.0.0.1")])
    assert "nothing is sent there" in run(pull) and not s3.requests
