"""The Data, Models and Thresholds pages of an installation with several sources."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from jobs.models import Job
from scoring.decisions.thresholds import current_thresholds
from scoring.models import Fact, Import, Source, Transaction
from scoring.registry.schedule import current_schedule
from scoring.sources.mappings import current_mapping
from tests.frontend.test_data_pages import admin, drafted  # noqa: F401
from tests.scoring.several_sources import store_all, store_orders, stored_row

# ruff: noqa: F811
pytestmark = pytest.mark.django_db(transaction=True)
SIGN_INS = """\
event_id,signed_in_at,customer_id,device_id,kind
e1,2025-03-01 09:00,u1,d1,sign_in
e2,2025-03-01 09:30,u2,d1,password_reset
e3,2025-03-01 09:40,u1,d2,sign_in
e4,2025-03-01 09:50,u9,d3,sign_in
"""


def upload(admin, text, kind="transactions", **fields):
    return admin.go("/data/upload/", {"kind": kind, "file": SimpleUploadedFile("file.csv", text.encode()), **fields})


def text_of(admin, path):
    return admin.get(path).text


@pytest.mark.slow
def test_an_upload_names_a_new_source_whose_customers_are_the_stored_ones(admin, tmp_path):
    first = current_mapping(store_orders(tmp_path).source)
    assert "Sources" not in text_of(admin, "/data/")
    page = upload(admin, SIGN_INS, new_source="Sign ins")
    assert "Events of the new source sign-ins" in page and "New events 4" in page
    assert "with your other sources: user ." in page and "This changes the mapping" not in page
    admin.submit("toml", toml="")
    assert drafted().source == "sign-ins"
    assert "Events stored 4" in admin.submit(start="")
    source = Source.objects.get(name="sign-ins")
    assert not source.moves_money and current_mapping() == first
    assert stored_row(source, "e1").entities["sign-ins.customer_id"] == stored_row(1, "1").entities["user"]

    page = upload(admin, SIGN_INS + "e5,2025-03-02 09:00,u1,d1,sign_in\n", source="sign-ins")
    assert "New events 1 4 already known" in page and "read as in earlier files" in page
    assert "called sign-ins already" in upload(admin, SIGN_INS, new_source="sign-ins")
    assert "must be a name such as" in upload(admin, SIGN_INS, new_source="sign/ins")


@pytest.mark.slow
def test_another_export_that_was_sent_to_the_first_source_is_offered_one_of_its_own(admin, tmp_path):
    store_orders(tmp_path)
    assert "Add it as a source of its own" in upload(admin, SIGN_INS)
    assert "New events 4" in admin.submit("toml", new_source="sign-ins")
    admin.submit(start="")
    assert Import.objects.latest("pk").source.name == "sign-ins" and Transaction.objects.of_source(None).count() == 4


@pytest.mark.slow
def test_the_first_source_may_be_one_of_events(admin):
    assert "Name their source" in upload(admin, SIGN_INS)
    admin.submit("toml", new_source="sign-ins")
    admin.submit(start="")
    assert "4 already known" in upload(admin, SIGN_INS) and Source.objects.get().name == "sign-ins"


def test_totals_labels_and_taking_back_go_by_source(admin, tmp_path):
    sources = store_all(tmp_path)
    assert "980.00" in text_of(admin, "/data/?source=transfers") and "315.00" in text_of(admin, "/data/")
    events = text_of(admin, "/data/totals/?source=sign-ins")
    assert "Events stored</dt><dd>4<" in events and "0.00" not in events
    assert "No model is live" not in text_of(admin, "/data/?source=sign-ins")
    assert 'source = "transfers"' in text_of(admin, "/data/mapping.toml?source=transfers")
    assert admin.get("/data/?source=nope").status_code == 404

    upload(admin, "id,fraud\n1,1\n", "labels", source="transfers")
    admin.submit(start="")
    assert Fact.objects.get().transaction == stored_row(sources.transfers, "1")
    shown = admin.post("/data/take-back/", {"ids": "1", "source": "sign-ins"}).context["shown"]
    assert shown == str(stored_row(sources.sign_ins, "1").seq)


def test_training_schedules_and_thresholds_go_by_source(admin, tmp_path):
    sources = store_all(tmp_path)
    assert "Events need no model" in text_of(admin, "/models/?source=sign-ins")
    for path, fields, back in [
        ("/models/train/", {}, "/models/"),
        ("/models/schedule/", {"every_days": 7, "hour": 2}, "/models/"),
        ("/live/thresholds/", {"review_from": "0.6"}, "/live/"),
    ]:
        assert '<input type="hidden" name="source" value="transfers">' in text_of(admin, f"{back}?source=transfers")
        assert admin.post(path, fields | {"source": "transfers"}).url == f"{back}?source=transfers"
    assert Job.objects.get(kind="train").params["source"] == "transfers"
    assert "In progress" in text_of(admin, "/models/?source=transfers")
    assert "In progress" not in text_of(admin, "/models/")
    assert current_schedule(sources.transfers) and current_thresholds(sources.transfers).review_from == 0.6
    assert current_schedule() is None and current_thresholds() is None
