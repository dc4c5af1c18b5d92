import json

import pytest

from graphml.errors import InputError
from tests.graphml.data.samples import read

MAPPING = """
id = "id"
time = "at"
amount = "amount"
completed = { column = "status", values = ["paid"] }
label = "fraud"
label_time = "reported"
features = ["coupon", "domain"]
[entities]
"card.fingerprint" = { type = "card" }
[derived]
domain = 'after(email, "@")'
"""
LINE = {"id": "a", "at": "2025-03-01T10:00:00Z", "amount": 5, "status": "paid", "card": {"fingers": 3}}


def test_keys_that_no_json_line_has_are_blank():
    blanks = dict.fromkeys(("fraud", "reported", "coupon", "email", "card.fingerprint"))
    batch = read(json.dumps(LINE), MAPPING)
    assert batch.rows.height == 1
    assert batch.rows.equals(read(json.dumps(LINE | blanks), MAPPING).rows)


@pytest.mark.parametrize("key", ["id", "at", "amount", "status"])
def test_a_file_needs_the_keys_without_which_its_rows_would_be_wrong(key):
    with pytest.raises(InputError, match=f"no column '{key}'"):
        read(json.dumps({name: value for name, value in LINE.items() if name != key}), MAPPING)


def test_a_misspelt_key_is_not_taken_for_an_absent_one():
    with pytest.raises(InputError, match="did you mean 'coupons'"):
        read(json.dumps(LINE | {"coupons": "x"}), MAPPING)


def test_a_csv_file_needs_every_column():
    with pytest.raises(InputError, match="no column 'email'"):
        read("id,at,amount,status\na,2025-03-01,5,paid\n", MAPPING)
