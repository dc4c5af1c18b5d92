"""Plain rows for conditions to read, with no database."""

from datetime import datetime

import numpy as np

from graphml.clock import to_micros
from graphml.data.mapping import parse_mapping
from graphml.expressions.checker import check_condition
from graphml.expressions.columns import Columns, Kind
from graphml.expressions.terms import Rows
from graphml.expressions.values import Texts
from graphml.expressions.vocabulary import Vocabulary

ZONE = "Australia/Lord_Howe"  # its clocks change by half an hour
MAPPING = parse_mapping(f"""
id = "Order ID"
time = "placed_at"
timezone = "{ZONE}"
amount = "Total"
label = "is_fraud"
label_delay = "7d"
completed = {{ column = "status", values = ["ok"] }}
[entities]
user = {{ type = "user", role = "payer" }}
friend = {{ type = "user", role = "payee" }}
email = {{ type = "email" }}
ip = {{ type = "ip" }}
""")
FEATURES = ["items", "country", "billing", "gift", "signed_up", "Item count", "from", "score", "masked"]


def vocabulary(**options):
    return Vocabulary(Columns(MAPPING, FEATURES), ZONE, **options)


def condition(text, **options):
    return check_condition(text, vocabulary(**options))


class Table(Rows):
    def __init__(self, rows):
        self.rows, self.asked = rows, []

    def __len__(self):
        return len(self.rows)

    def column(self, column):
        cells = [row.get(column.name) for row in self.rows]
        if column.kind in (Kind.TEXT, Kind.CELL):
            return Texts.of(cells)
        return np.array([to_micros(cell) if isinstance(cell, datetime) else cell for cell in cells], np.float64)

    def history(self, question):
        self.asked.append(question)
        return np.arange(len(self), dtype=np.float64)

    def listed(self, name, values, hindsight, near):
        return values.among({name})
