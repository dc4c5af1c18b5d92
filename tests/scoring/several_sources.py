"""Three small sources about the same users: orders (the first source), sign-ins, and transfers between users.

`store_all(tmp_path)` stores ORDERS, SIGN_INS and TRANSFERS. Each has a row with the id "1", so a test notices when
sources are confused. For rows of your own: `store_sign_ins(tmp_path, sign_in("s9", "2025-03-02T09:00:00", ...))`.
"""

from typing import NamedTuple

from scoring.models import Source, Transaction
from tests.scoring.files import store_file, write

ORDERS_MAPPING = """
id = "id"
time = "time"
amount = "amount"
label = "fraud"
label_time = "label_at"
features = ["note"]

[entities]
user = { type = "user", role = "payer" }
card = { type = "card" }
"""
SIGN_INS_MAPPING = """
source = "sign-ins"
id = "id"
time = "time"
features = ["kind"]

[entities]
user = { type = "user", role = "payer" }
device = { type = "device" }
ip = { type = "ip" }
"""
TRANSFERS_MAPPING = """
source = "transfers"
id = "id"
time = "time"
amount = "amount"
label = "fraud"
label_time = "label_at"

[entities]
sender = { type = "user", role = "payer" }
receiver = { type = "user", role = "payee" }
"""


def order(id, time, user="u1", amount="10", card="", note="", fraud="", label_at=""):
    return locals()


def sign_in(id, time, user="u1", device="d1", ip="", kind="sign_in"):
    return locals()


def transfer(id, time, sender="u1", receiver="u2", amount="100", fraud="", label_at=""):
    return locals()


# Three users share the device d1. u1 resets a password on it, orders ten minutes later, and pays u2.
ORDERS = [
    order("1", "2025-03-01T08:00:00", "u1", "10", "c1"),
    order("o2", "2025-03-01T10:10:00", "u1", "250", "c1"),
    order("o3", "2025-03-01T11:00:00", "u2", "40", "c2"),
    order("o4", "2025-03-01T12:00:00", "u4", "15", "c4"),
]
SIGN_INS = [
    sign_in("1", "2025-03-01T09:00:00", "u2", "d1", "192.0.2.7"),
    sign_in("s2", "2025-03-01T09:30:00", "u3", "d1", "192.0.2.7"),
    sign_in("s3", "2025-03-01T10:00:00", "u1", "d1", "192.0.2.7", "password_reset"),
    sign_in("s4", "2025-03-01T11:55:00", "u4", "d4", "198.51.100.4"),
]
TRANSFERS = [
    transfer("1", "2025-03-01T10:30:00", "u1", "u2", "500"),
    transfer("t2", "2025-03-01T11:30:00", "u2", "u3", "480"),
]


class Sources(NamedTuple):
    orders: Source
    sign_ins: Source
    transfers: Source


def store_orders(folder, *rows, mapping=ORDERS_MAPPING, **options):
    return store_file(write(folder / "orders.csv", rows or ORDERS), mapping, **options)


def store_sign_ins(folder, *rows, mapping=SIGN_INS_MAPPING, **options):
    return store_file(write(folder / "sign-ins.csv", rows or SIGN_INS), mapping, **options)


def store_transfers(folder, *rows, mapping=TRANSFERS_MAPPING, **options):
    return store_file(write(folder / "transfers.csv", rows or TRANSFERS), mapping, **options)


def store_all(folder):
    return Sources(*(store(folder).source for store in (store_orders, store_sign_ins, store_transfers)))


def stored_row(source, id):
    return Transaction.objects.get(source=source, external_id=id)
