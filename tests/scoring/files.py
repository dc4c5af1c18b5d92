"""Small transaction files, and storing them in the test's own process."""

from graphml.data.mapping import parse_mapping
from graphml.progress import silent
from scoring.imports.transactions import ingest

MAPPING = """
id = "id"
time = "time"
amount = "amount"
label = "fraud"
label_time = "label_at"
features = ["note"]

[entities]
user = { type = "user", role = "payer" }
card = { type = "card" }

[outcomes]
status = { known_at = "status_at", bad = ["returned"] }
"""
WITHOUT_ID = MAPPING.replace('id = "id"\n', "")
WITH_RESULT = 'completed = { column = "result", values = ["approved"] }' + MAPPING
DEFAULTS = {
    "time": "2025-01-01T10:00:00",
    "amount": "10",
    "user": "u1",
    "card": "",
    "note": "",
    "fraud": "",
    "label_at": "",
    "status": "",
    "status_at": "",
}


def row(id, **cells):
    return {"id": id, **DEFAULTS, **cells}


def write(path, rows):
    quoted = [[str(cell).replace('"', '""') for cell in line] for line in [rows[0], *(row.values() for row in rows)]]
    path.write_text("".join('"' + '","'.join(line) + '"\n' for line in quoted), encoding="utf-8")
    return path


def store_file(path, mapping=MAPPING, progress=silent, **options):
    reports = []
    ingest(None, [path], mapping and parse_mapping(mapping), progress, reports.append, **options)
    return reports[0]


def store(folder, *rows, **options):
    return store_file(write(folder / "transactions.csv", rows), **options)
