import random
from decimal import Decimal

import pytest

from graphml.data.mapping import parse_mapping
from graphml.data.mapping_diff import clashes
from graphml.data.summary import summarise
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, read_columns, read_file

PARTIES = """
[entities]
own = { type = "account", role = "payer" }
other = { type = "account", role = "payee" }
own_bank = { type = "bank" }
other_bank = { type = "bank", of = "payee" }
phone = { type = "phone" }
[subjects.own]
name = "holder"
"""
RATES = BASE + 'currency = { column = "ccy", base = "USD", rate_column = "rate" }\n'
DATED = RATES + '[tables]\nfx = { file = "fx.csv", key = "ccy", dated = "day" }'


def amount(spec):
    return f'time = "at"\namount = {spec}\n'


@pytest.mark.parametrize(
    ("spec", "columns"),
    [
        ('{ debit = "out", credit = "in" }', {"out": ["-5.50", "0.00"], "in": ["-", "1,200.00"]}),
        ('{ column = "amount", credit_sign = "+" }', {"amount": ["-5.5", "1200"]}),
        (
            '{ column = "amount", direction = { column = "side", credit = "H", debit = "S" } }',
            {"amount": ["5.5", "1200"], "side": ["s", "H"]},
        ),
    ],
)
def test_on_a_credit_the_parties_swap_with_what_is_theirs(spec, columns):
    cells = {"own": "A", "other": "B", "own_bank": "X", "other_bank": "Y", "phone": "5550123", "holder": "Ann"}
    rows = read_columns(amount(spec) + PARTIES, **columns, **{name: [cell] * 2 for name, cell in cells.items()}).rows
    links = [f"entity:{name}" for name in ("own", "other", "own_bank", "other_bank", "phone")]
    assert rows.select("amount", *links, "detail:own:name", "detail:other:name").rows() == [
        ("5.5", "A", "B", "X", "Y", "5550123", "Ann", None),
        ("1200", "B", "A", "Y", "X", None, None, "Ann"),
    ]


def test_a_posting_has_exactly_one_side():
    columns = {"out": ["5", "5", "5", "5", "0", ""], "in": ["", "", "", "6", "", "x"]}
    assert read_columns(amount('{ debit = "out", credit = "in" }'), **columns).rejected.rows() == [
        (5, "in", "'6' is a credit on a row that has a debit too"),
        (6, "out", "the row has neither a debit nor a credit"),
        (7, "in", "'x' is not a number"),
    ]


def test_parties_that_swap_need_one_type():
    with pytest.raises(InputError, match="same type"):
        parse_mapping(amount('{ debit = "out", credit = "in" }') + PARTIES.replace('"account"', '"user"', 1))


def test_minor_units_follow_each_rows_currency():
    toml = amount('{ column = "amount", minor_units = true, decimals = { ISK = 2 } }')
    toml += 'currency = { column = "ccy", base = "USD", rates = { JPY = 0.01, KWD = 3, ISK = 1 } }'
    batch = read_columns(
        toml,
        amount=["1250", "-5", "0", "1200", "1250", "500", "12.5"],
        ccy=["usd", "USD", "USD", "JPY", "KWD", "ISK", "USD"],
    )
    assert batch.rows["amount"].to_list() == ["12.5", "-0.05", "0", "1200", "1.25", "5"]
    assert batch.rows["base_amount"].to_list() == [12.5, -0.05, 0, 12, 3.75, 5]
    assert "not a whole number" in batch.rejected["reason"].item()


@pytest.mark.parametrize(("more", "expected"), [("", [6.25, 5, 15]), (", inverse = true", [4, 5, 15])])
def test_a_rows_own_rate_comes_before_the_mappings(more, expected):
    toml = RATES.replace(" }", ", rates = { GBP = 3 }" + more + " }")
    batch = read_columns(toml, ccy=["EUR", "USD", "GBP", "EUR", "EUR"], rate=["1.25", "0", "", "", "0"])
    assert batch.rows["base_amount"].to_list() == expected
    assert batch.rejected["column"].to_list() == ["ccy", "rate"]


def test_a_dated_table_gives_the_latest_row_at_or_before_each_time(tmp_path):
    rng = random.Random(0)
    rates = {(code, day): Decimal(rng.randint(5000, 20000)) / 10**4 for code in ("EU", "EUR") for day in (5, 12, 20)}
    lines = [f"{code},2025-03-{day:02},{rate:.4f}" for (code, day), rate in rng.sample([*rates.items()], len(rates))]
    (tmp_path / "fx.csv").write_text("\n".join(["ccy,day,rate", *lines]))
    rows = [(code, day) for day in range(1, 29) for code in ("EU", "EUR")]
    lines = [f"2025-03-{day:02},0.10,{code}" for code, day in rows]
    (tmp_path / "rows.csv").write_text("\n".join(["at,amount,ccy", *lines, "2025-03-09,1,GBP", "soon,1,EUR"]))
    used = [rates[code, max(each for each in (5, 12, 20) if each <= day)] for code, day in rows if day >= 5]
    batch = read_file(tmp_path / "rows.csv", DATED)
    assert batch.rows["base_amount"].to_list() == [0.1 * float(rate) for rate in used]
    assert batch.rejected.height == 8 + 2
    assert summarise(tmp_path / "rows.csv", parse_mapping(DATED)).amount_total == sum(used) / 10


def test_a_dated_table_needs_no_key(tmp_path):
    (tmp_path / "fx.csv").write_text("day,rate\n2025-03-01,2\n2025-03-03,3")
    (tmp_path / "rows.csv").write_text("at,amount,ccy\n2025-03-02 23:59,1,EUR\n2025-03-03 00:00,1,EUR")
    assert read_file(tmp_path / "rows.csv", DATED.replace('key = "ccy", ', "")).rows["base_amount"].to_list() == [2, 3]


@pytest.mark.parametrize(
    ("second", "cause"), [("EUR,2025-03-01,3", "same key and date, 'EUR'"), ("EUR,soon,3", "line 3, column 'day'")]
)
def test_a_dated_table_with_no_one_row_for_a_time_is_refused(tmp_path, second, cause):
    (tmp_path / "fx.csv").write_text(f"ccy,day,rate\nEUR,2025-03-01,2\n{second}")
    (tmp_path / "rows.csv").write_text("at,amount,ccy\n2025-03-02,1,EUR")
    with pytest.raises(InputError, match=cause):
        read_file(tmp_path / "rows.csv", DATED)


def test_amounts_with_no_currency_may_be_given_one_but_never_lose_it():
    none, dollars, euros = (parse_mapping(BASE + line) for line in ("", 'currency = "USD"', 'currency = "EUR"'))
    assert list(clashes(none, dollars)) == []
    assert [key for new in (none, euros) for key, _ in clashes(dollars, new)] == ["currency"] * 2
