import re

import pytest
from django.db import connection

from graphml.progress import silent
from scoring.db import bulk_sql
from scoring.imports.labels import import_labels
from tests.scoring.files import MAPPING, row, store

LARGE = ["scoring_transaction", "scoring_fact", "scoring_entity", "scoring_entitydetails"]
NAMED = MAPPING + '[subjects.user]\nname = "note"'


def rows(numbers):
    return [row(f"t{n}", user=f"u{n}", note="Ann", fraud=0, label_at="2025-02-01T00:00:00") for n in numbers]


@pytest.mark.django_db
def test_a_days_file_and_its_labels_scan_no_large_table(tmp_path):
    store(tmp_path, *rows(range(50)), mapping=NAMED)
    queries = []

    def noting(execute, sql, params, many, context):
        if sql.startswith(("SELECT", "DELETE")) and not sql.endswith("LIMIT 1"):
            queries.append((sql, params))
        return execute(sql, params, many, context)

    labels = "".join(f"t{n},,,1\n,user,u{n},1\n" for n in range(150))
    (tmp_path / "labels.csv").write_text("id,type,value,fraud\n" + labels)
    with connection.execute_wrapper(noting):
        assert store(tmp_path, *rows(range(40, 190)), mapping=NAMED).counts.stored == 140
        assert import_labels(None, tmp_path / "labels.csv", silent).stored == 300

    explain = "EXPLAIN QUERY PLAN"
    if connection.vendor == "postgresql":  # for tables this small a scan is best, so ask whether it has a choice
        explain = "EXPLAIN"
        bulk_sql.execute("SET LOCAL enable_seqscan = off")
    plans = "\n".join(step[-1] for sql, params in queries for step in bulk_sql.fetch(f"{explain} {sql}", params))
    assert all(table in plans for table in LARGE)
    assert not re.findall(rf"(?:SCAN|Seq Scan on) (?:{'|'.join(LARGE)})\b", plans)
