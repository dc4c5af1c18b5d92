import json
from io import StringIO

import openpyxl
import pytest
from django.core.management import call_command

from accounts.actions import create_user
from accounts.models import AuditEntry
from graphml.data.profile_file import ProfileLayout
from graphml.errors import InputError
from graphml.progress import silent
from scoring.events.amendments import TAKEN_BACK, void
from scoring.events.log import last_seq, locked_log
from scoring.imports.profiles import import_profiles
from scoring.models import Entity, Transaction
from scoring.profiles.updates import SentProfile, update_profiles
from tests.scoring.events.test_entity_details import NAMED, known, store


@pytest.fixture
def load(db, tmp_path):
    store(tmp_path, NAMED, "1,2020-01-01,5,u1,Ann Old,,,", "2,2020-01-01,5,U2,,,,")

    def load(*lines, **layout):
        (tmp_path / "people.csv").write_text("\n".join(lines))
        return import_profiles(None, tmp_path / "people.csv", silent, ProfileLayout(**layout))[0]

    return load


@pytest.fixture
def program(api, load):
    return api(create_user(None, "crm", ["service"], "a long enough password"))


def send(**fields):
    return update_profiles(None, [SentProfile("u1", fields)])[0]


def test_a_file_gives_any_fields_and_is_no_event(load):
    seq = last_seq()
    record = load(
        "Customers", "", "User ID;Surname;E-Mail;kycLevel;Card;Country", "u1;Nan;a@b.org;2;4242424242424242;NA"
    )
    fields = {"last_name": "Nan", "email": "a@b.org", "kyc_level": "2", "card": "•••• 4242", "country": "NA"}
    assert known("u1") == {"name": "Ann Old"} | fields
    assert (record.counts["stored"], last_seq()) == (1, seq)
    assert AuditEntry.objects.get(action="profiles.imported").details["file"] == "people.csv"


def test_columns_that_the_mapping_names_fill_the_same_fields(load):
    load("user,number,street", "u1,12,Alder Row")
    assert known("u1") == {"name": "Ann Old", "street": "12 Alder Row"}


def test_an_old_export_imported_again_overwrites_nothing_even_if_saved_anew(load):
    load("user,risk", "u1,low", "U2,low")
    load("user,risk", "u1,medium")
    assert load("RISK;User", "low;U2", "low;u1").counts["outdated"] == 1
    assert known("u1")["risk"] == "medium"
    load("user,risk", "u1,low", "U2,low", as_of="now")
    assert known("u1")["risk"] == "low"


def test_an_export_that_repeats_the_last_one_leaves_a_change_by_api(load):
    load("user,risk", "u1,low")
    send(risk="high")
    for _ in range(2):
        load("user,risk", "u1,low", "U2,low")
        assert (known("u1")["risk"], known("U2")) == ("high", {"risk": "low"})
    load("user,risk", "u1,medium")
    assert known("u1")["risk"] == "medium"


def test_the_latest_date_wins_among_files_and_rows_in_any_order(load, tmp_path):
    load("user,name,Last updated", "u1,Ann March,2020-03-01", "u1,Ann February,2020-02-01")
    load("user,name", "u1,Ann Earlier", as_of="2020-02-15")
    store(tmp_path, NAMED, "1,2020-01-01,5,u1,Ann Old,,,")
    assert known("u1") == {"name": "Ann March"}
    store(tmp_path, NAMED, "3,2020-04-01,5,u1,Ann April,,,")
    assert known("u1") == {"name": "Ann April"}
    with locked_log() as log:
        void(log, [Transaction.objects.get(external_id="3").pk], TAKEN_BACK)
    assert known("u1") == {"name": "Ann March"}


def test_of_two_files_with_one_date_the_one_that_came_first_stays_the_older(load):
    for risk in ("low", "high", "low"):
        load("user,risk,updated_at", f"u1,{risk},2020-03-01")
    assert known("u1")["risk"] == "high"


def test_a_blank_leaves_a_field_and_clearing_lasts(load, tmp_path):
    load("user,name,risk", "u1,N/A,low")
    assert send(name=" ", risk="").changed == [] and known("u1") == {"name": "Ann Old", "risk": "low"}
    assert send(name=None).changed == ["name"]
    load("user,risk,tier", "u1,,gold", clear_blanks=True)
    store(tmp_path, NAMED, "1,2020-01-01,5,u1,Ann Old,,,")
    assert known("u1") == {"tier": "gold"}


def test_a_customer_needs_no_row_yet_but_another_case_is_no_new_customer(load, tmp_path):
    record = load("user,name", "u9,Nia New", "u2,Typo", ",Nobody", "u1,Ann")
    assert (record.counts["unseen"], record.counts["rejected"]) == (1, 2)
    assert "line 3, column 'user': 'u2' differs from the stored 'U2' only in case" in record.examples[0]
    store(tmp_path, NAMED, "4,2020-05-01,5,u9,,,,02110")
    assert known("u9") == {"name": "Nia New", "zip": "02110"} and not Entity.objects.filter(value="u2")


@pytest.mark.parametrize(
    ("lines", "layout", "cause"),
    [
        (["who,name", "u1,Ann"], {}, r"no column that is known to name a user, such as 'user'. Say which does \(--key"),
        (["user,DOB,Birth date", "u1,1,2"], {}, "'DOB' and 'Birth date' are both the field `birth_date`"),
        (["user", "u1"], {}, "0 columns of fields"),
        (["user,name"], {}, "no customers"),
        (["user,name,updated_at", "u1,Ann,03/04/2020"], {}, r"ambiguous.*\(--date-order\)"),
        (["user,name", "u1,Ann"], {"as_of": "2999-01-01"}, "in the future"),
        (["user,name", "u1,Ann"], {"entity": "shop"}, "no entity type 'shop'"),
    ],
)
def test_a_file_that_is_unclear_is_refused_with_the_cause(load, lines, layout, cause):
    with pytest.raises(InputError, match=cause):
        load(*lines, **layout)
    assert known("u1") == {"name": "Ann Old"}


def test_the_command_reads_a_workbook(load, tmp_path):
    book, out = openpyxl.Workbook(), StringIO()
    for row in (["Who", "KYC level"], ["u1", 2.0], [17, "full"]):
        book.active.append(row)
    book.save(tmp_path / "people.xlsx")
    call_command("profiles", str(tmp_path / "people.xlsx"), "--key", "who", stdout=out)
    assert (known("u1")["kyc_level"], known("17")) == ("2", {"kyc_level": "full"})
    assert "updated 2 profiles" in out.getvalue() and "not seen before: 1" in out.getvalue()


def test_the_api_updates_one_or_many_and_audits_no_value(program):
    fields = {"Risk Rating": "secret", "pep": True, "level": 2, "memo": "card 4242 4242 4242 4242"}
    answer = program.post("profiles", {"value": "u1", "fields": fields}).json()
    assert answer["changed"] == ["risk_rating", "pep", "level", "memo"]
    stored = {"risk_rating": "secret", "pep": "true", "level": "2", "memo": "card •••• 4242"}
    assert known("u1") == {"name": "Ann Old"} | stored
    late = {"value": "u1", "fields": {"level": 1}, "updated_at": "2021-01-01T00:00:00Z"}
    answers = program.post("profiles", [late, {"type": "user", "value": 7, "fields": {"level": 1}}]).json()
    assert [(each["changed"], each["outdated"]) for each in answers] == [([], ["level"]), (["level"], [])]
    entries = [entry.details for entry in AuditEntry.objects.filter(action="profile.updated")]
    assert len(entries) == 3 and "secret" not in json.dumps(entries)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"value": "u2", "fields": {}}, "only in case"),
        ({"value": "null", "fields": {}}, "placeholder"),
        ({"value": "u1", "name": "Ann"}, "go under `fields`"),
        ({"value": "u1", "fields": {"a": [1]}}, "must be text"),
        ({"value": "u1", "fields": {"--": "x"}}, "needs a letter"),
        ({"value": "u1", "fields": {"dob": "x", "birth_date": "y"}}, "two names"),
        ({"value": "u1", "fields": {}, "updated_at": "2999-01-01T00:00:00Z"}, "future"),
    ],
)
def test_a_list_with_a_bad_profile_stores_none(program, bad, cause):
    answer = program.post("profiles", [{"value": "u1", "fields": {"name": "Ann"}}, bad])
    assert (answer.status_code, known("u1")) == (400, {"name": "Ann Old"})
    assert answer.json()["detail"].startswith("Row 1") and cause in answer.json()["detail"]
