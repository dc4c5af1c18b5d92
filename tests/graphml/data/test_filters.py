import pytest

from graphml.data.formats import base
from tests.graphml.data.samples import BASE, read_columns, read_rows

LINES = ["2025-03-01,5,Sale,2", "Total,n.a.,Payout,many", "2025-03-01,6,sale,3", ",11,,"]


@pytest.mark.parametrize(
    "keys",
    [
        'only = { column = "type", values = ["sale"] }',
        'skip = [{ column = "type", values = ["Payout"] }, { column = "at", values = [""] }]',
        'only = { column = "type", values = ["sale"] }\nfeatures = ["x"]\n[derived]\nx = "count * 2"',
        'only = { column = "x", values = ["sa"] }\n[derived]\nx = "left(type, 2)"',
    ],
)
def test_lines_that_are_left_out_are_counted_and_never_read(keys, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 1)
    batch = read_rows(BASE + keys, "at,amount,type,count", *LINES)
    assert batch.rows.select("line", "amount").rows() == [(2, "5"), (4, "6")]
    assert (batch.rejected.height, batch.line_counts["skipped"].sum()) == (0, 2)


def test_a_damaged_line_is_rejected_rather_than_skipped():
    batch = read_rows(BASE + 'only = { column = "type", values = "sale" }', "at,amount,type,count", *LINES, "1,2")
    assert batch.rejected["line"].to_list() == [6]


def test_only_a_dispute_about_fraud_that_is_no_inquiry_is_a_label():
    toml = f"""{BASE}label = "reason"
    label_time = "disputed"
    label_values = {{ fraud = ["fraudulent"], others = "unknown" }}
    label_unless = {{ column = "stage", values = ["warning_closed"] }}"""
    batch = read_columns(
        toml,
        reason=["fraudulent", "fraudulent", "product_not_received", ""],
        stage=["lost", "Warning Closed", "lost", ""],
        disputed=["2025-03-09"] * 3 + [""],
    )
    assert (batch.rows.height, batch.facts.select("number", "value").rows()) == (4, [(1, "fraud")])
