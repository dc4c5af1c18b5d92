"""Uploads through the pages, with their jobs run in the test's own process."""

import csv
import io
import re
from datetime import timedelta
from html import unescape

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from accounts.actions import create_user
from accounts.models import AuditEntry
from celery_app.job_kinds import work_for
from frontend.views.data.mapping_form import MappingForm
from graphml.data.mapping import parse_mapping
from jobs.models import Job
from jobs.runner import run_next
from scoring.events.writer import TransactionWriter
from scoring.imports import chunks, encrypted_uploads, uploads
from scoring.models import Entity, Fact, Import, Transaction
from scoring.sources.mappings import current_mapping
from tests.scoring.files import MAPPING, row, store
from tests.scoring.imports.test_label_guess import STRIPE

pytestmark = pytest.mark.django_db(transaction=True)
CARD = "4242424242424242"
ORDERS = f"""\
order_id,placed_at,amount,customer_id,card,shop,gender,channel,is_fraud
1,2025-03-14 10:00,12.50,c1,{CARD},s1,f,web,no
2,2025-03-15 10:00,7,c2,{CARD},s2,m,app,yes
3,2025-03-16 10:00,=1+1,c1,{CARD},s1,f,web,no
4,2025-03-17 10:00,3,c2,,s2,m,app,no
"""
CUSTOMERS = "id,signed_up_at,email,age\nc1,2025-03-04 10:00,a@example.com,31\nc2,2025-03-15 09:00,b@example.com,52\n"


class Admin(Client):
    def upload(self, content, kind="transactions", name="orders.csv", **sides):
        def file(name, content):
            return SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())

        files = {"file": file(name, content), "sides": [file(f"{side}.csv", text) for side, text in sides.items()]}
        return self.go("/data/upload/", {"kind": kind, **files})

    def submit(self, to="submit", uses=None, **fields):
        draft = Import.objects.latest("pk")
        places = {each.name: place for place, each in enumerate(MappingForm(draft).rows)} if uses else {}
        for name, (use, *more) in (uses or {}).items():
            fields |= {
                f"{part}-{places[name]}": value
                for part, value in zip(("use", "detail", "known"), (use, *more), strict=False)
            }
        return self.go(f"/data/{draft.pk}/{to}/", {"revision": draft.revision} | fields)

    def go(self, path, data):
        """The text of the page that follows, once the jobs have run."""
        response = self.post(path, data)
        if response.status_code == 302:
            while any(run_next(kind, work_for(kind)) for kind in ("inspect", "import")):
                pass
            response = self.get(response.url)
        assert response.status_code == 200
        return re.sub(r"\s+", " ", unescape(re.sub(r"<[^>]+>", " ", response.content.decode())))


@pytest.fixture
def admin():
    (admin := Admin()).force_login(create_user(None, "dana", ["admin"], "a long enough password"))
    return admin


def drafted():
    return parse_mapping(Import.objects.latest("pk").mapping)


def files_with_the_card(home):
    return [path for path in home.rglob("*") if path.is_file() and CARD.encode() in path.read_bytes()]


@pytest.mark.slow
def test_an_upload_is_proposed_checked_and_imported_and_its_cards_are_never_at_rest(admin, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 10
    page = admin.upload(ORDERS, name=f"orders {CARD}.csv", customers=CUSTOMERS)
    for shown in ("Import 3 rows", "•••• 4242", "should not judge people", "'=1+1' is not a number", "3 rows found in"):
        assert shown in page
    stored = [name for _, name in Import.objects.get().files]
    assert (Transaction.objects.count(), files_with_the_card(settings.HOME), CARD in page) == (0, [], False)

    assert "Transactions stored 3" in admin.submit(start="", train="on")
    first, done = Transaction.objects.get(external_id="1"), Import.objects.get()
    assert first.features == {"channel": "web", "days_since_signed_up_at": "10"}
    assert first.entities.keys() == {"customer_id", "card", "shop", "email"}
    assert (done.training.kind, done.training.params["promote"]) == ("train", True)
    assert not any(map(default_storage.exists, stored)) and not done.secret
    assert files_with_the_card(settings.HOME) == list((settings.HOME / "scratch").iterdir()) == []
    (bad,) = csv.DictReader(io.StringIO(admin.get(f"/data/{done.pk}/left-out.csv").getvalue().decode()))
    assert (bad["line"], bad["column"]) == ("4", "amount")
    assert parse_mapping(admin.get(f"/data/{done.pk}/mapping.toml").text) == current_mapping()
    assert parse_mapping(admin.get("/data/mapping.toml").text) == current_mapping()
    assert AuditEntry.objects.get(action="transactions.imported").actor_name == "dana"


@pytest.mark.slow
def test_the_form_changes_only_what_was_changed_and_a_change_is_checked_before_it_is_imported(admin):
    admin.upload(ORDERS)
    toml = Import.objects.get().mapping + '[subjects.customer_id]\nname = ["gender", "shop"]\n'
    admin.submit(
        "toml", toml=toml.replace("[entities]", '[entities]\npair = { type = "p", columns = ["shop", "card"] }')
    )
    before = drafted()
    uses = {"channel": ("completed", "web, app"), "shop": ("identifier", "Store"), "is_fraud": ("",)}
    fields = {
        "timezone": "Europe/Berlin",
        "currency.base": "eur",
        "derived-name": "half",
        "derived-expression": "amount/2",
    }
    assert "checked again" in admin.submit(uses=uses, start="", **fields)
    after = drafted()
    assert (after.completed.values, after.label, after.features) == (("web", "app"), None, ("half",))
    assert (after.entities["shop"].type, after.entities["shop"].role) == ("store", "identifier")
    assert (after.timezone, after.base_currency) == ("Europe/Berlin", "EUR")
    assert (after.subjects, after.entities["pair"]) == (before.subjects, before.entities["pair"])
    assert not Transaction.objects.exists()


@pytest.mark.parametrize(
    ("content", "told", "uses", "fields"),
    [
        ("date,amount,note\n2025-03-01,5,é\n".encode("cp1252"), "is not utf-8", None, {"encoding": "cp1252"}),
        ("date,amount\n2025-03-01,5\n".encode("utf-16-le"), "is not utf-8", None, {"encoding": "utf-16-le"}),
        (
            "date,amount\n03/04/2025,5\n",
            "orders.csv: '03/04/2025' in column 'date' is",
            None,
            {"date_order": "day-first"},
        ),
        (
            "date,units\n2025-03-01,5\n",
            "Choose the column that holds each transaction's amount",
            {"units": ("amount",)},
            {},
        ),
        ("date,amount,ccy\n2025-03-01,5,USD\n2025-03-01,5,EUR\n", "has no rate", None, {"typed-0": "1.1"}),
    ],
    ids=range(5),
)
def test_what_keeps_a_file_from_reading_is_told_and_the_form_puts_it_right(admin, content, told, uses, fields):
    page = admin.upload(content)
    assert told in page and "scratch" not in page
    assert ("Read it so" in page) == bool(fields.keys() & {"encoding", "date_order", "typed-0"})
    assert told not in admin.submit(uses=uses, **fields)
    assert "Left out 0" in admin.submit(start="")


@pytest.mark.parametrize(
    "fields",
    [{"timezone": "Mars"}, {"time.origin": "soon"}, {"currency.rates": "a, =, EUR 1e"}, {"label_delay": '"\n['}],
    ids=str,
)
def test_a_bad_value_stays_in_the_form_beside_its_cause_and_nothing_can_be_imported(admin, fields):
    admin.upload(ORDERS)
    assert "The mapping can't be used" in admin.submit(uses={"channel": ("outcome",)}, **fields)
    assert "until its rows read" in admin.submit(start="")
    assert not Transaction.objects.exists()


def test_bad_toml_is_kept_as_typed_and_a_mapping_reads_no_file_but_those_uploaded(admin, tmp_path):
    admin.upload(ORDERS)
    page = admin.submit("toml", toml="time = my own words")
    assert "is not valid TOML" in page and "my own words" in page
    (tmp_path / "customers.csv").write_text(CUSTOMERS)
    side = f'[tables]\nc = {{ file = "{tmp_path}/customers.csv", key = "id", on = "customer_id" }}'
    page = admin.submit("toml", toml=f'time = "placed_at"\namount = "amount"\n{side}')
    assert "which wasn't uploaded" in page and "example.com" not in page


@pytest.mark.slow
def test_a_later_file_reads_by_the_kept_mapping_and_a_change_shows_its_effect_first(admin, tmp_path):
    store(tmp_path, row("a"))
    later = "".join(f"{','.join(cells)}\n" for cells in ([*row("a"), "ip"], [*row("a").values(), "10.0.0.1"]))
    assert "Not in this file" in admin.upload(later.replace(",user,", ",buyer,"))
    page = admin.submit(uses={"user": ("",), "buyer": ("payer", "user")})
    assert "1 already known" in page and "Could be: entity (ip)" in page and "changes the mapping" not in page
    page = admin.submit(uses={"ip": ("identifier",)})
    assert "Adds the entity 'ip'" in page and "filled in on 1 of the 1" in page
    assert current_mapping() == parse_mapping(MAPPING)
    assert "1 gained new columns" in admin.submit(start="")
    assert Transaction.objects.get().entities.keys() == {"user", "ip"}
    assert admin.get("/data/").text.count("Imported") == 2


@pytest.mark.slow
def test_the_button_promises_no_rows_when_none_is_new(admin):
    admin.upload(ORDERS)
    admin.submit(start="")
    unlabelled = ORDERS.replace(",no\n", ",\n").replace(",yes\n", ",\n")
    assert "Import nothing" in admin.upload(unlabelled)
    assert "Import any accepted corrections " in admin.upload(unlabelled.replace("03-14", "03-13"))
    assert "Import any new labels" in admin.upload(ORDERS.replace("web,no\n2", "web,yes\n2"))
    assert "Transactions stored 0 Labels and outcomes stored 1" in admin.submit(start="")


def test_an_effect_that_nobody_saw_is_not_imported(admin, tmp_path):
    admin.upload(ORDERS)
    draft = Import.objects.get()
    store(tmp_path, row("a"), mapping='id = "id"\ntime = "time"\namount = "amount"\nfeatures = ["note"]')
    assert "Check again to see" in admin.go(f"/data/{draft.pk}/submit/", {"revision": 1, "start": ""})
    assert "another window" in admin.go(f"/data/{draft.pk}/submit/", {"revision": 0, "start": ""})
    assert Transaction.objects.count() == 1


@pytest.mark.parametrize(
    ("content", "fields", "facts"),
    [
        ("Order,Card,Chargeback date\na,x,2025-02-01\nzz,x,2025-02-01\n", {}, [("a", None, "fraud", 2025)]),
        (f"Blocked card\n{CARD}\n", {}, [(None, "card", "fraud", None)]),
        (f"Card,Chargeback date\n{CARD},2025-02-01\n", {}, [(None, "card", "fraud", 2025)]),
        ("id,fraud,known_at\na,no,2025-02-01\n", {}, [("a", None, "legitimate", 2025)]),
        ("ref,what\na,Returned\n", {"says": "outcome:status", "value": "what"}, [("a", None, "returned", None)]),
    ],
    ids=["chargebacks", "bad cards", "cards charged back", "usual", "outcomes"],
)
def test_later_files_are_understood_as_their_senders_wrote_them(admin, tmp_path, content, fields, facts):
    store(tmp_path, row("a", card=CARD))
    assert "Import 1 label" in admin.upload(content, "labels")
    if fields:
        admin.submit(**fields)
    assert "Labels and outcomes stored 1" in admin.submit(start="")
    found = Fact.objects.values_list("transaction__external_id", "entity__type", "value", "known_at__year")
    assert list(found) == [(*fact[:3], fact[3] or timezone.now().year) for fact in facts]


def test_disputes_that_are_not_fraud_are_passed_over_and_the_form_says_which(admin, tmp_path):
    store(tmp_path, row("a"), row("b"), row("c"))
    disputes = 'Order,Reason\na,Fraud - card absent\nb,Goods not received\nc,"Late, or damaged"\n'
    assert "Import 1 label" in admin.upload(disputes, "labels")
    assert "Import 3 labels" in admin.submit(only="", only_values=["Fraud - card absent"])
    assert "Passed over 1" in admin.submit(only="Reason", only_values=["Fraud - card absent", "Late, or damaged"])
    admin.submit(start="")
    assert set(Fact.objects.values_list("transaction__external_id", flat=True)) == {"a", "c"}


@pytest.mark.slow
def test_a_providers_disputes_are_labels_and_the_button_counts_only_what_is_new(admin, tmp_path):
    store(tmp_path, row("p1"), row("p2"), row("p3"))
    page = admin.upload(STRIPE, "labels")
    assert "Import 1 label (1 fraud)" in page and "Passed over 2" in page
    admin.submit(start="")
    assert list(Fact.objects.values_list("transaction__external_id", "name", "value")) == [("p1", "label", "fraud")]
    assert "Import nothing" in admin.upload(STRIPE, "labels")
    page = admin.upload("id,fraud,status\np1,1,returned\np2,1,\np3,0,\n", "labels")
    assert "Import 2 labels (1 fraud, 1 legitimate) and 1 outcome" in page


@pytest.mark.parametrize("names", ["Charge ID,Customer", "Maksu,Asiakas", "id,user"])
def test_payments_under_an_id_that_is_not_stored_are_not_guessed_to_label_customers(admin, tmp_path, names):
    store(tmp_path, row("a"))
    page = admin.upload(f"{names}\nch_3Nq81,u1\n", "labels")
    assert "No stored transaction has an id from" in page and "ch_3Nq81" in page
    admin.submit(start="")
    assert not Fact.objects.exists()


def test_long_reasons_that_differ_only_at_their_ends_are_told_apart(admin, tmp_path):
    store(tmp_path, row("a"), row("b"))
    start = "The cardholder disputes this transaction for the following reason:"
    page = admin.upload(f"Order,Reason\na,{start} fraud\nb,{start} late goods\n", "labels")
    assert "Import 1 label" in page
    assert f"{start} late goods" in page
    admin.submit(start="")
    assert list(Fact.objects.values_list("transaction__external_id", flat=True)) == ["a"]


def test_a_preview_shows_times_in_the_chosen_zone_and_counts_a_repeated_row_once(admin):
    admin.upload("id,date,amount\n" + "1,2025-08-24 00:27,5\n" * 2)
    page = admin.submit(uses={"id": ("id",)}, timezone="Europe/London")
    for shown in (
        "24 Aug 2025, 00:27:00 BST",
        "24 Aug 2025 \N{EN DASH} 24 Aug",
        "1 repeated in the file",
        "Import 1 row",
    ):
        assert shown in page


def test_an_import_that_breaks_off_is_resumed_by_its_job(admin, monkeypatch):
    admin.upload(ORDERS)
    monkeypatch.setattr(chunks, "ROWS_PER_CHUNK", 2)
    with monkeypatch.context() as broken:
        append = TransactionWriter.write
        broken.setattr(TransactionWriter, "write", lambda *a: 1 / 0 if Transaction.objects.exists() else append(*a))
        assert "Waiting for a worker" in admin.submit(start="")
    assert Transaction.objects.count() == 2
    Job.objects.update(not_before=timezone.now())
    assert run_next("import", work_for("import"))
    assert (Transaction.objects.count(), Import.objects.get().state) == (3, "done")


def test_abandoned_uploads_and_what_a_killed_job_left_are_deleted(admin, settings, monkeypatch):
    admin.upload(ORDERS)
    draft = Import.objects.get()
    (left := settings.HOME / "scratch" / "killed").mkdir()
    (left / "orders.csv").write_text(ORDERS)
    left.with_suffix(".lock").touch()
    with encrypted_uploads.decrypted(draft.files, draft.secret) as (in_use,):
        uploads.tidy_uploads()
        assert files_with_the_card(settings.HOME) == [in_use]
    monkeypatch.setattr(uploads, "KEPT_FOR", timedelta())
    uploads.tidy_uploads()
    assert (Import.objects.get().state, default_storage.listdir("uploads")[1]) == ("discarded", [])


def test_an_upload_that_is_empty_too_large_or_lost_is_refused_with_its_cause(admin, monkeypatch, settings):
    assert "is empty" in admin.upload("")
    assert "Two of the files" in admin.upload(ORDERS, orders=CUSTOMERS)
    assert "No transactions are stored yet" in admin.upload("id\n1\n", "labels")
    monkeypatch.setattr(encrypted_uploads, "_PIECE", len(ORDERS))
    assert "Import 3 rows" in admin.upload(ORDERS)
    with default_storage.open(Import.objects.get().files[0][1], "r+b") as file:
        file.truncate(file.size - 16)
    assert "missing or damaged. Upload it again" in admin.submit(start="")
    settings.UPLOAD_MAX_BYTES = 10
    assert "Compress it" in admin.upload(ORDERS)
    far_too_large = {"kind": "transactions", "file": SimpleUploadedFile("a.csv", b"x" * 2**22)}
    assert admin.post("/data/upload/", far_too_large).status_code == 400


def test_a_list_with_no_header_does_not_lose_its_first_row(admin, tmp_path):
    store(tmp_path, row("first"), row("second"))
    assert "needs a header" in admin.upload("first\nsecond\n", "labels")
    assert "until its rows read" in admin.submit(start="")
    for unseen in ("u7\nu1\n", "5555555555554444\n4111111111111111\n", "a@example.com\n"):
        assert "needs a header" in admin.upload(unseen, "labels")


def test_a_utf16_list_of_cards_not_seen_yet_is_stored_on_import_and_no_sooner(admin, tmp_path):
    store(tmp_path, row("a"))
    content = f"Card number\tNote\r\n{CARD}\tvolée\r\n5555555555554444\t\r\n".encode("utf-16")
    assert "2 labels on entities not seen yet" in admin.upload(content, "labels")
    assert not Entity.objects.filter(type="card").exists()
    assert "2 on entities not seen yet" in admin.submit(start="")
    assert list(Fact.objects.values_list("entity__type", "bad")) == [("card", True)] * 2
    assert admin.get(f"/entities/{Fact.objects.first().entity_id}/").status_code == 200


def test_excels_unicode_text_and_its_side_table_need_no_encoding(admin):
    orders, customers = (text.replace(",", "\t").encode("utf-16") for text in (ORDERS, CUSTOMERS))
    assert "Import 3 rows" in admin.upload(orders, customers=customers)
    assert "email" in drafted().entities


def test_profiles_are_previewed_corrected_and_imported(admin, tmp_path):
    store(tmp_path, row("a", user="u1"))
    page = admin.upload("Kunde;Name;KYC Level\nu1;Jürgen;full\nu9;Nia;\n".encode("cp1252"), "profiles", "people.csv")
    assert "Import the profiles" not in page
    page = admin.submit(encoding="cp1252")
    assert "no column that is known to name a user" in page and "--key" not in page
    page = admin.submit(encoding="cp1252", key="Kunde")
    assert "Profiles to update 2 1 customer not seen before" in page and not Entity.objects.filter(value="u9")
    assert "Profiles updated 2" in admin.submit(encoding="cp1252", key="Kunde", start="")
    assert "Jürgen" in admin.get(f"/entities/{Entity.objects.get(value='u1').pk}/").text
