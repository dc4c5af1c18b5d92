"""Workbooks and JSON Lines, whose cells have types of their own."""

import gzip
import io
import json
import sys
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from graphml.data.formats import base, xlsx_process, xlsx_table
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, read

MAPPING = BASE + 'id = "order_id"\nfeatures = ["note"]\n'
CLEAN = "order_id,at,amount,note\n1,2025-03-01 10:00:00,1.234,café\n2,2025-03-02,7,\n3,2025-03-03,0.3,true\n"
HEADER = ["Order ID", "At", "Amount", "Note"]
ROWS = [
    [1, datetime.fromisoformat("2025-03-01 10:00"), 1.234, "café"],
    [2.0, date(2025, 3, 2), 7, None],
    ["3", date(2025, 3, 3), 0.1 + 0.2, True],
]
LINES = [
    '{"order_id": 2, "at": "2025-03-02", "amount": 7}',
    '{"order_id": "3", "at": "2025-03-03", "amount": 3e-1, "note": true}',
]
FIRST = '{"order_id": 1, "at": "2025-03-01T10:00:00Z", "amount": 1.234, "note": "caf\\u00e9"}'


def workbook(adjust=lambda book: None, **sheets):
    book, content = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    adjust(book)
    book.save(content)
    return content.getvalue()


def rezipped(content, old, new):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as before, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as after:
        parts = {name: before.read(name) for name in before.namelist()}
        assert any(old in part for part in parts.values())
        for name, part in parts.items():
            after.writestr(name, part.replace(old, new))
    return changed.getvalue()


def hide_old(book):
    book["old"].sheet_state = "hidden"


SHEET = workbook(orders=[HEADER, *ROWS])
JSON_LINES = "\n".join([FIRST, *LINES])


@pytest.mark.parametrize("decimal", ["", 'decimal = ","\n', 'decimal = "."\n'])
@pytest.mark.parametrize(
    "content",
    [
        SHEET,
        workbook(notes=[["Read me", "first"]], orders=[["March"], [], HEADER, ROWS[0], [None, " "], *ROWS[1:]]),
        workbook(hide_old, old=[HEADER], orders=[HEADER, *ROWS[:2], [3, "3 Mar 2025", 0.3, "TRUE", "a remark"]]),
        workbook(orders=[[], *([None, *row] for row in (HEADER, *ROWS)), [None] * 6 + ["a remark"]]),
        rezipped(SHEET, b'ref="A1:D4"', b'ref="A1:B2"'),
        JSON_LINES,
        JSON_LINES.replace("}", "},"),
        gzip.compress(("\ufeff\r\n" + JSON_LINES.replace("\n", "\r\n\r\n")).encode()),
    ],
    ids=lambda _: "",
)
def test_they_read_like_the_clean_csv(content, decimal, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 2)
    batch, clean = read(content, decimal + MAPPING), read(CLEAN, MAPPING)
    assert batch.rows.drop("line").equals(clean.rows.drop("line"))
    assert batch.rows["amount"].to_list() == ["1.234", "7", "0.3"]


def test_a_sheets_bad_row_has_its_row_number_and_shown_zeros_are_kept():
    def pad(book):
        book["orders"]["A3"].number_format = "00000"

    batch = read(workbook(pad, orders=[["title"], HEADER, *ROWS[:2], [], [9, "#REF!", 1]]), MAPPING)
    assert batch.rows["id"].to_list() == ["00001", "2"]
    assert batch.rejected.select("line", "column").rows() == [(6, "At")]


def test_zeros_are_kept_cell_by_cell_in_every_batch(monkeypatch):
    def pad(book):
        book["orders"]["B4"].number_format = "000"
        book["orders"]["B7"].number_format = "00000"

    monkeypatch.setattr(base, "BATCH_ROWS", 2)
    rows = [[None, name, *ROWS[0][1:]] for name in (1, 2, 1234567890123456, 4)]
    content = workbook(pad, orders=[[], [None, *HEADER], *rows[:2], [], *rows[2:]])
    assert read(content, MAPPING).rows["id"].to_list() == ["1", "002", "1234567890123456", "00004"]


def test_a_workbook_past_its_unpacked_size_is_refused(monkeypatch):
    monkeypatch.setattr(xlsx_table, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        read(SHEET, MAPPING)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems may not cap a process's memory")
def test_a_sheet_that_needs_too_much_memory_is_refused(monkeypatch):
    monkeypatch.setattr(xlsx_process, "MAX_MEMORY_BYTES", 2**29)
    assert read(SHEET, MAPPING).rows.height == 3
    with pytest.raises(InputError, match="of memory, which is the limit"):
        read(rezipped(SHEET, b'r="D4"', b'r="AZ1048576"'), MAPPING)


def test_json_keys_may_be_nested_or_come_late_and_bad_lines_are_rejected_alone():
    rows = [{"at": "2025-03-01", "amount": number} for number in range(4)]
    rows += [{"at": "2025-03-01", "amount": 5, "user": {"id": each}} for each in ("007", ["x"])]
    text = "\n".join([*map(json.dumps, rows), '{"at": ', "[1]"])
    batch = read(text, BASE + '[entities]\nuser = { type = "user", columns = ["user.id"] }')
    assert batch.rows["entity:user"].to_list() == [None] * 4 + ["007"]
    assert batch.rejected["line"].to_list() == [6, 7, 8]
    assert "'user.id'" in batch.rejected["reason"][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook(), "is empty"),
        (workbook(march=[HEADER, ROWS[0]], april=[[*HEADER, "more"], ROWS[1]]), "several sheets with these columns"),
        (workbook(orders=[HEADER, [1234567890123450, *ROWS[0][1:]]]), "turned into rounded numbers"),
        (rezipped(SHEET, b"</sheetData>", b"<"), "damaged or incomplete xlsx"),
        (rezipped(SHEET, b"<v>2</v>", b"<v>12345678901234567</v>"), "turned into rounded numbers"),
        (rezipped(SHEET, b'r="D4"', b'r="XFD1048576"'), "needs over 4 GB of memory"),
        (SHEET[:-99], "damaged or incomplete"),
        (rezipped(SHEET, b"</sheetData>", b" " * 8_000_000 + b"</sheetData>"), "decompresses to over 300"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old Excel file, or has a password"),
        (f"[{FIRST}]", "Save it as JSON Lines"),
        (json.dumps(dict.fromkeys(map(str, range(2001)))), "the limit is 2,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_one_that_cannot_be_read_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content, MAPPING)
