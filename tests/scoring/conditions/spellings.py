"""Orders with the entities that have near links."""

from datetime import UTC, datetime, timedelta
from itertools import count

MAPPING = """
id = "id"
time = "time"
amount = "amount"
[entities]
user = { type = "user", role = "payer" }
email = { type = "email" }
address = { type = "address" }
ip = { type = "ip" }
"""
_numbers = count()


def order(**cells):
    """A second after the last."""
    number = next(_numbers)
    time = (datetime(2025, 3, 1, tzinfo=UTC) + timedelta(seconds=number)).isoformat()
    return {"id": f"o{number}", "time": time, "amount": "10", "user": "u", "email": "", "address": "", "ip": ""} | cells
