"""What a file leaves open is asked, and each answer gives a mapping that reads it so."""

import copy
import re

import pytest

from graphml.data.formats import base
from graphml.data.mapping import parse_mapping, toml_keys
from graphml.data.proposal import column_profile
from graphml.data.proposal.preview import preview
from graphml.data.proposal.propose import propose_mapping
from graphml.data.proposal.questions import set_keys
from graphml.data.proposal.toml_writer import keys_toml, proposal_toml
from graphml.data.summary import summarise
from graphml.errors import InputError
from tests.graphml.data.proposal.shop import totals

AT = "2025-03-01 10:00"
ENTRIES = "line_no,transaction_id,at,account,amount\n" + "".join(
    f"{n},T{n // 2},{AT},A{n},{n // 2 + 1}.00\n" for n in range(6)
)
# A file, the key that it leaves open, a total, and that total under each choice.
CASES = [
    ("date,amount\n03/04/2025,5\n", "date_order", "first_time", ["2025-04-03T00", "2025-03-04T00"]),
    (f"date;amount\n{AT};1.234\n", "decimal", "amount_total", [1.23, 1234]),
    (f"at,amount,currency\n{AT},1999,usd\n{AT},4500,usd\n", "amount.minor_units", "amount_total", [64.99, 6499]),
    ("created,amount\n1740823200,1999\n1740823300,4500\n", "amount.minor_units", "amount_total", [64.99, 6499]),
    (f"order_id,at,amount\nA1,{AT},5.50\nA1,{AT},7.00\nA2,{AT},1.00\n", "lines", "rows", [3, 2, 2]),
    (ENTRIES, "lines", "amount_total", [12, 6, 12]),
    (f"order_id,at,item,amount\nA1,{AT},a,5.50\nA1,{AT},b,5.50\n", "amount.per_line", "amount_total", [5.5, 11]),
    (f"at,zone,amount\n{AT},CST,5\n", "time.zone", "first_time", ["2025-03-01T16", "2025-03-01T02"]),
    ("step,amount\n2,5\n", "time.unit", "first_time", ["2025-01-03T00", "2025-01-01T02", *["2025-01-01T00"] * 2]),
    (f"at,amount,status\n{AT},5,paid\n{AT},5,failed\n{AT},5,parked\n", "completed.parked", "attempts", [1, 1, 2, 1]),
    (f"at,amount,ccy\n{AT},5,USD\n{AT},5,USD\n{AT},7,EUR\n", "currency.rates.EUR", "amount_total", [10]),
    (f"at,amount,ccy,rate\n{AT},5,EUR,1\n{AT},8,CHF,1.05\n", "currency.inverse", "amount_total", [13.4, 12.62]),
    (f"at,x,y\n{AT},5.50,1.25\n", "amount.column", "amount_total", [5.5, 1.25]),
    (f"at,x,y,z\n{AT},5.50,,EUR\n{AT},,1.25,EUR\n", "amount.debit", "currency", ["EUR", "EUR"]),
    (f"at,x,y,z\n{AT},5.50,1.25,EUR\n", "amount.column", "currency", ["EUR", "EUR"]),
]


@pytest.mark.parametrize(("text", "key", "total", "results"), CASES, ids=[case[1] for case in CASES])
def test_an_open_choice_is_asked_and_keeps_the_saved_proposal_from_use(tmp_path, text, key, total, results):
    (path := tmp_path / "orders.csv").write_text(text)
    preview(proposal := propose_mapping(path), path)
    (question,) = proposal.questions
    with pytest.raises(InputError, match=re.escape(f"`{key}` is an open question")):
        parse_mapping(proposal_toml(proposal))
    found = []
    for choice in question.choices:
        set_keys(keys := copy.deepcopy(proposal.keys), choice.keys)
        mapping = parse_mapping(keys_toml(keys))
        value = totals(summarise(path, mapping), mapping, [total])[total]
        found.append(value[:13] if isinstance(value, str) else value)
    assert found == results


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (f"local_time,amount\n{AT},5\n", ["time.zone"]),
        (f"Name,Financial Status,Created at,Total\n#1,paid,{AT},5.00\n", ["time.zone"]),
        ("date,amount,ccy\n03/04/2025,5,USD\n03/04/2025,5,EUR\n", ["currency.rates.EUR", "date_order"]),
        (f"at,amount\n{AT},9500\n", []),
        (f"local_time,utc_time,amount\n{AT},{AT},5\n", []),
        (f"at,zone,amount\n{AT},CST,5\n2025-04-01 10:00,CDT,5\n", []),
        (f"at,amount,currency\n{AT},1999,JPY\n", []),
        ("hour,amount\n2,5\n", []),
        ("date,shipped,amount\n03/04/2025,25/04/2025,5\n", []),
    ],
)
def test_all_that_is_open_is_asked_at_once_and_nothing_that_the_file_settles(tmp_path, text, keys):
    (path := tmp_path / "orders.csv").write_text(text)
    read = preview(proposal := propose_mapping(path), path)
    assert ([question.key for question in proposal.questions], read is None) == (keys, bool(keys))


def test_a_files_text_stays_text_in_a_question(tmp_path):
    (path := tmp_path / "orders.csv").write_text(f'at,amount,status\n{AT},5,failed\n{AT},5,"a.b""\nid = ""x"\n')
    proposal = propose_mapping(path)
    with pytest.raises(InputError, match="is an open question"):
        parse_mapping(proposal_toml(proposal))
    set_keys(proposal.keys, proposal.questions[0].choices[2].keys)
    mapping = parse_mapping(keys_toml(proposal.keys))
    assert (mapping.id, summarise(path, mapping).attempts) == (None, 2)


@pytest.mark.slow
def test_words_beyond_the_first_rows_are_listed_or_asked_about(tmp_path, monkeypatch):
    monkeypatch.setattr(column_profile, "_SAMPLE_CELLS", 60)
    monkeypatch.setattr(base, "BATCH_ROWS", 10)
    last = f"{AT},5.00,USD,GatewayRejected,,\n{AT},5.00,EUR,paid,Stolen card,2025-03-09\n"
    header = "at,amount,currency,status,dispute_reason,dispute_date\n"
    (path := tmp_path / "orders.csv").write_text(header + f"{AT},5.00,USD,paid,,\n" * 50 + last)
    proposal = propose_mapping(path)
    assert (len(proposal.columns[0].text), [each.key for each in proposal.questions]) == (10, ["currency.rates.EUR"])
    proposal.keys["currency"]["rates"]["EUR"] = 1
    summary = summarise(path, parse_mapping(keys_toml(proposal.keys)))
    assert (summary.rejected, summary.attempts, summary.labels["fraud"]) == (0, 1, 1)


@pytest.mark.parametrize("sign", ["\n", "\x01", "\x7f"])
def test_a_files_text_in_a_question_stays_in_its_comment(tmp_path, sign):
    (path := tmp_path / "rows.csv").write_text(f'at,amount,ccy\n{AT},5.5,USD\n{AT},5,USD\n{AT},7,"E{sign}ID = 1"\n')
    proposal = propose_mapping(path)
    assert len(proposal.questions) == 1
    assert toml_keys(proposal_toml(proposal)) == toml_keys(keys_toml(proposal.keys))


def test_a_ledgers_fees_are_skipped_though_its_first_rows_have_none(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 20)
    monkeypatch.setattr(column_profile, "_SAMPLE_CELLS", 100)
    lines = [f"t{n},{AT},{'charge' if n < 60 else 'monthly_fee'},{n + 1}.50,0.30,{n + 1}.20\n" for n in range(63)]
    (path := tmp_path / "ledger.csv").write_text("id,created,type,amount,fee,net\n" + "".join(lines))
    mapping, summary = preview(propose_mapping(path), path)
    assert totals(summary, mapping, ["rows", "lines_skipped"]) == {"rows": 60, "lines_skipped": 3}
