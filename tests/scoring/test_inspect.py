import io
import json
import tomllib

import pytest
from django.core.management import CommandError, call_command

from graphml.data.mapping import load_mapping
from tests.installation import Installation
from tests.scoring.several_sources import order, store_orders

ORDERS = """\
order_id,placed_at,amount,currency,user,card,is_fraud,label_at
1,2025-03-02 10:00:00,0.10,USD,ann,4242 4242 4242 4242,1,2025-03-09
2,2025-03-01 10:00:00,0.20,USD,bob,4242424242424242,0,2025-03-09
3,2025-03-03 10:00:00,10,EUR,ann,,1,
3,2025-03-04 10:00:00,-5,USD,N/A,,,
5,2025-03-05 10:00:00,4242424242424242,USD,cy,,0,2025-03-09
"""
MAPPING = """\
id = "order_id"
time = "placed_at"
timezone = "Europe/Berlin"
amount = "amount"
currency = { column = "currency", base = "USD", rates = { EUR = 1.1 } }
label = "is_fraud"
label_time = "label_at"
[entities]
user = { type = "user", role = "payer" }
card = { type = "card" }
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "mapping.toml").write_text(MAPPING)


def inspect(*arguments):
    output = io.StringIO()
    call_command("inspect", *arguments, stdout=output)
    return output.getvalue()


@pytest.mark.slow
def test_json_gives_the_files_totals_and_nothing_is_stored(tmp_path):
    home = tmp_path / "home"
    run = Installation(home).run("inspect", tmp_path / "orders.csv", "--mapping", tmp_path / "mapping.toml", "--json")
    expected = {
        "rows": 4,
        "rejected": 1,
        "amount_total": 6.3,
        "amount_by_currency": {"EUR": 10, "USD": -4.7},
        "first_time": "2025-03-01T09:00:00+00:00",
        "last_time": "2025-03-04T09:00:00+00:00",
        "entities": {"card": 1, "user": 2},
        "labels": {"fraud": 1, "legitimate": 1, "unknown": 2},
        "undated": {"label": 1},
        "repeated_ids": 1,
        "first_repeated_ids": ["3"],
    }
    assert {key: json.loads(run.stdout)[key] for key in expected} == expected
    assert not home.exists()


def test_the_plain_output_tells_what_needs_attention():
    output = inspect("orders.csv", "--mapping", "mapping.toml")
    for text in ("4 accepted, 1 rejected", "6.30 USD", "line 6, column 'amount'", "repeat an earlier", "`label_time`"):
        assert text in output


@pytest.mark.parametrize(
    "options", [[], ["--json"], ["--mapping", "mapping.toml"], ["--mapping=mapping.toml", "--json"]]
)
def test_no_output_holds_a_card_number(options):
    output = inspect("orders.csv", *options).replace(" ", "")
    assert "4242" in output
    assert "42424242" not in output


def test_the_output_without_a_mapping_works_as_one_when_saved(tmp_path):
    (tmp_path / "köln.csv").write_text(ORDERS.replace("EUR", "USD").replace("ann", "zoë"), encoding="cp1252")
    (tmp_path / "proposed.toml").write_text(inspect("köln.csv", "--encoding", "cp1252"), encoding="utf-8")
    summary = json.loads(inspect("köln.csv", "--mapping", "proposed.toml", "--json"))
    assert (summary["rows"], summary["entities"]) == (4, {"card": 1, "user": 2})


@pytest.mark.parametrize("name", ["ki\x7fnd", "ki\x1bnd", "-"])
def test_so_it_does_with_an_odd_name_for_a_feature(tmp_path, name):
    rows = [f"2025-03-{day:02} 10:00:00,{day}.50,u{day % 5},{'ab'[day % 2]}" for day in range(1, 29)]
    (tmp_path / "odd.csv").write_text("\n".join([f"time,amount,user,{name}", *rows]))
    (tmp_path / "proposed.toml").write_text(inspect("odd.csv"))
    assert list(load_mapping(tmp_path / "proposed.toml").features) == [name]
    assert f"{name}='b'" in inspect("odd.csv", "--mapping", "proposed.toml")


def test_an_ambiguous_file_gets_a_proposal_and_the_line_to_add(tmp_path):
    (tmp_path / "dates.csv").write_text("date,amount\n03/04/2025,5\n")
    output = io.StringIO()
    with pytest.raises(CommandError, match='date_order = "day-first"'):
        call_command("inspect", "dates.csv", stdout=output)
    assert 'time = "date"' in output.getvalue()


def test_questions_are_in_the_json_and_the_saved_proposal_is_refused_until_they_are_answered(tmp_path):
    (tmp_path / "whole.csv").write_text("at,amount,currency\n2025-03-01,1999,usd\n2025-03-02,4500,usd\n")
    as_json, as_text = io.StringIO(), io.StringIO()
    for output, options in ((as_json, ["--json"]), (as_text, [])):
        with pytest.raises(CommandError, match=r"1999 is 19\.99: set amount\.minor_units = true"):
            call_command("inspect", "whole.csv", *options, stdout=output)
    found = json.loads(as_json.getvalue())
    assert ([each["key"] for each in found["questions"]], "amount_total" in found) == (["amount.minor_units"], False)

    (saved := tmp_path / "proposed.toml").write_text(as_text.getvalue())
    with pytest.raises(CommandError, match=r"`amount\.minor_units` is an open question"):
        inspect("whole.csv", "--mapping", "proposed.toml")
    saved.write_text(as_text.getvalue().replace('minor_units = "?"', "minor_units = true"))
    assert json.loads(inspect("whole.csv", "--mapping", "proposed.toml", "--json"))["amount_total"] == 64.99


def test_a_missing_rate_is_asked_beside_the_totals_of_the_other_rows():
    found = json.loads(inspect("orders.csv", "--json"))
    assert ([each["key"] for each in found["questions"]], found["rows"]) == (["currency.rates.EUR"], 3)


def write_sign_ins(path, column, users):
    rows = [{"event_id": n, "ts": f"2025-03-01T10:{n:02}:00Z", column: users[n % len(users)]} for n in range(40)]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize(("column", "users"), [("uid", range(1000, 1010)), ("actor", ["kx", "ky", "kz"])])
def test_a_further_source_takes_the_type_of_the_stored_payers(db, tmp_path, column, users):
    mapping = 'id = "id"\ntime = "time"\namount = "amount"\n[entities]\nuser = { type = "member", role = "payer" }'
    store_orders(tmp_path, *(order(f"o{user}", "2025-03-01T08:00:00", str(user)) for user in users), mapping=mapping)
    proposed = tomllib.loads(inspect(write_sign_ins(tmp_path / "log.jsonl", column, users), "--source", "sign-ins"))
    assert (proposed["source"], proposed["entities"]) == ("sign-ins", {column: {"type": "member", "role": "payer"}})
    assert "amount" not in proposed and not proposed.get("features")


def test_a_missing_column_is_reported_with_only_the_columns_that_the_file_has(tmp_path):
    with pytest.raises(CommandError, match=r"Its columns are 'event_id', 'ts', 'uid'\.$") as refusal:
        inspect(write_sign_ins(tmp_path / "log.jsonl", "uid", [1]), "--mapping", "mapping.toml")
    assert "did you mean" not in str(refusal.value)
