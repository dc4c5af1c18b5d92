import csv
import io
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from investigations.csv_export import csv_response, write_csv


def read(content, delimiter=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter))


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "text", ["=1+1", "+44 20", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", "a\n=1", 'a;"=1', "\uff1d1"]
)
def test_no_cell_starts_a_formula_whatever_the_spreadsheet_splits_at(text, delimiter):
    for row in read(write_csv([text], [["x", text]]), delimiter):
        assert not any(cell.lstrip().startswith(tuple("=+-@\uff1d")) for cell in row)


def test_numbers_times_and_plain_text_are_kept():
    row = [Decimal("-5.10"), -3, 0.5, None, True, datetime(2019, 3, 1, tzinfo=UTC), 'Zoë "Z", a-b']
    assert read(write_csv(["a"], [row]))[1] == ["-5.10", "-3", "0.5", "", "yes", "2019-03-01T00:00:00+00:00", row[-1]]


def test_a_response_is_a_download_that_excel_reads_as_utf8():
    response = csv_response('a "b".csv', ["é"], [])
    assert response["Content-Disposition"] == r'attachment; filename="a \"b\".csv"'
    assert response.content.startswith(b"\xef\xbb\xbf")
