"""Every test runs on a real SQLite file and on a real PostgreSQL server."""

import ipaddress
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import psycopg
import pytest
from django.test import Client

from accounts.models import AuditEntry
from graphml.errors import InputError
from scoring import addresses
from scoring.models import Import, Pull, Transaction
from scoring.sources.pulls import query_sweep
from scoring.sources.pulls.run import PullRun
from tests.installation import free_port
from tests.scoring.files import store_file
from tests.scoring.sources.pulls.pulling import Crash, add, notices, pulled, run
from tests.services.servers import postgresql_server

PASSWORD = "p@ss/word:for-tests"
TABLE = """CREATE TABLE orders (id text PRIMARY KEY, n bigint, changed timestamptz, time timestamp,
    amount numeric(12, 2), "user" text, card text, note text)"""
QUERY = "SELECT *, NULL AS fraud, NULL AS label_at, NULL AS status, NULL AS status_at FROM orders"
NOON = datetime(2025, 1, 1, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def server():
    with postgresql_server(port := free_port(), password=PASSWORD):
        with psycopg.connect(f"postgres://postgres@127.0.0.1:{port}", password=PASSWORD, autocommit=True) as session:
            session.execute(f"CREATE ROLE shop LOGIN PASSWORD '{PASSWORD}'")
        yield port


class Shop:
    """A team's database. Its user owns the table, so only the pull keeps itself from writing."""

    def __init__(self, location, connect, secret=""):
        self.location, self.connect, self.secret = location, connect, secret
        self.execute(TABLE)

    def execute(self, sql):
        with closing(self.connect()) as session:
            result = session.execute(sql)
            rows = result.fetchall() if result.description else None
            session.commit()
            return rows

    def insert(self, *rows):
        self.execute(inserting(*rows))

    def add(self, actor=None, **settings):
        return add(self.location, actor, **{"query": QUERY, "cursor_column": "n", "secret": self.secret} | settings)


def inserting(*rows):
    """Rows are (id, n). `changed` is n minutes after noon."""
    cursors = {id: "NULL, NULL" if n is None else f"{n}, '{NOON + timedelta(minutes=n)}'" for id, n in rows}
    values = [f"('{id}', {both}, '2025-01-01 10:00:00', 12.5, 'u1')" for id, both in cursors.items()]
    return f'INSERT INTO orders (id, n, changed, time, amount, "user") VALUES {", ".join(values)}'


@pytest.fixture
def postgresql(server):
    name, host = f"shop_{uuid.uuid4().hex}", f"localhost:{server}"
    with psycopg.connect(f"postgres://postgres@{host}", password=PASSWORD, autocommit=True) as session:
        session.execute(f"CREATE DATABASE {name} OWNER shop")
    location = f"postgresql://shop@{host}/{name}"
    return Shop(location, lambda: psycopg.connect(location, password=PASSWORD), PASSWORD)


@pytest.fixture
def sqlite(tmp_path):
    return Shop(f"sqlite:///{tmp_path}/shop.db", lambda: sqlite3.connect(tmp_path / "shop.db"))


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def shop(request, admin):
    return request.getfixturevalue(request.param)


@pytest.fixture
def clock(monkeypatch):
    """Set `clock.minutes` to move the wall clock. Marks lie one row from the end, and the first at three."""
    clock = SimpleNamespace(minutes=0, time=lambda: time.time() + 60 * clock.minutes)
    monkeypatch.setattr(query_sweep, "time", clock)
    monkeypatch.setattr(query_sweep, "MARK_ROWS", 1)
    monkeypatch.setattr(query_sweep, "FIRST_OVERLAP_ROWS", 3)
    return clock


def numbered(*numbers):
    return [(f"r{n}", n) for n in numbers]


def test_pieces_keep_rows_that_share_a_cursor_and_a_crash_loses_and_doubles_none(shop, monkeypatch):
    rows = [(f"r{place}", n) for place, n in enumerate([None, 1, 2, 2, 2, 2, 3, 4, 5, 5, 6])]
    shop.insert(*rows)
    monkeypatch.setattr(query_sweep, "PIECE_ROWS", 3)
    pull, save = shop.add(), PullRun.save

    def crash_after_the_second_piece(self, **fields):
        if len(pulled()) > 6:
            raise Crash
        save(self, **fields)

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(PullRun, "save", crash_after_the_second_piece)
        run(pull)
    assert run(pull) == "" and pulled() == {id: 12.5 for id, _ in rows}
    pieces = Import.objects.filter(pull_number=pull.pk).order_by("pk")
    assert [(each.counts["stored"], each.counts["repeated"]) for each in pieces] == [(6, 0), (4, 0), (0, 4), (1, 0)]


@pytest.mark.parametrize("cursor", ["n", "changed"])
def test_late_rows_and_changes_are_found_and_old_rows_are_not_read_again(shop, clock, cursor):
    shop.insert(*numbered(1, 2, 3, 10, 20, 30, 40), ("stray", 500_000), ("undated", None))
    pull = shop.add(cursor_column=cursor, overlap_minutes=60)
    assert run(pull) == "" and run(pull) == "" and Import.objects.filter(pull_number=pull.pk).count() == 1

    clock.minutes = 30
    shop.insert(("late", 25), ("tie", 40), ("also undated", None), *numbered(50, 60))
    assert run(pull) == "" and len(pulled()) == 14

    # It took its cursor after the first run, and no run sees it for longer than the overlap.
    clock.minutes = 85
    assert run(pull) == ""
    clock.minutes = 500
    shop.insert(("slow", 45))
    shop.execute("UPDATE orders SET amount = 7 WHERE id IN ('r1', 'r60')")
    assert run(pull) == ""
    assert (pulled()["slow"], pulled()["r60"], pulled()["r1"]) == (12.5, 7, 12.5)
    assert Import.objects.latest("pk").counts["repeated"] == 0


def test_rows_dated_in_the_future_do_not_move_the_cursor(shop, clock):
    shop.insert(*numbered(1, 2, 3), *((f"ahead{n}", 50_000_000 + n) for n in range(5)))
    pull = shop.add(cursor_column="changed", overlap_minutes=0)
    assert run(pull) == ""
    shop.insert(*numbered(4))
    assert run(pull) == "" and "r4" in pulled()


@pytest.mark.slow
def test_a_transaction_that_commits_after_later_ones_is_found(admin, postgresql, clock):
    postgresql.insert(*numbered(1, 2, 3, 4))
    pull = postgresql.add()
    run(pull)
    with postgresql.connect() as slow:
        slow.execute(inserting(("slow", 5)))
        postgresql.insert(*numbered(*range(6, 20)))
        for clock.minutes in (10, 20, 30):
            assert run(pull) == "" and "slow" not in pulled()
    assert run(pull) == "" and "slow" in pulled()


def test_a_cursor_that_goes_back_is_a_failure(shop, clock):
    shop.insert(*numbered(11, 12, 13))
    pull = shop.add(overlap_minutes=0)
    run(pull)
    shop.execute("DELETE FROM orders")
    assert run(pull) == ""
    shop.insert(*numbered(1))
    assert "has gone back" in run(pull)


def test_changed_columns_store_nothing_and_the_notice_clears(shop, admin):
    pull = shop.add()
    run(pull)
    shop.insert(*numbered(1))
    shop.execute("ALTER TABLE orders RENAME card TO instrument")
    assert "Gone: 'card'. New: 'instrument'." in run(pull) and pulled() == {} and len(notices(admin)) == 1
    (client := Client()).force_login(admin)
    assert "accept" not in pull.error and "Accept the columns" not in client.get(f"/data/pulls/{pull.pk}/").text
    assert "mapping can&#x27;t read the columns" in client.post(f"/data/pulls/{pull.pk}/columns/", follow=True).text
    assert "The mapping needs 'card'." in run(pull) and pulled() == {}
    shop.execute("ALTER TABLE orders RENAME instrument TO card")
    assert run(pull) == "" and pulled() == {"r1": 12.5} and notices(admin) == []


def test_values_arrive_as_they_are_whatever_the_mapping_says_of_files(shop, tmp_path):
    mapping = 'source = "eu"\nid = "id"\ntime = "time"\namount = "amount"\ndecimal = ","\nencoding = "cp1252"\n'
    (tmp_path / "eu.csv").write_text("id;time;amount;note\nfirst;2025-01-01;1,5;x\n")
    source = store_file(tmp_path / "eu.csv", mapping + 'features = ["note"]').source
    shop.insert(*numbered(1))
    shop.execute("UPDATE orders SET note = '東京 :a 5%', amount = 1234.5")
    query = "SELECT * FROM orders WHERE note LIKE '%:a 5%' -- all of them\n;"
    assert run(shop.add(source=source, query=query, cursor_column="N")) == ""
    stored = Transaction.objects.get(external_id="r1")
    assert (stored.amount, stored.features, stored.time.hour) == (1234.5, {"note": "東京 :a 5%"}, 10)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders RETURNING *",
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
        f"{QUERY}) AS a; COMMIT; BEGIN READ WRITE; DELETE FROM orders; COMMIT; SELECT * FROM ({QUERY}",
    ],
)
def test_a_query_that_would_write_is_refused(shop, query):
    shop.insert(*numbered(1))
    with pytest.raises(InputError, match="The database says"):
        shop.add(query=query)
    assert shop.execute("SELECT id FROM orders") == [("r1",)]


@pytest.mark.slow
def test_a_function_in_the_query_can_not_write(admin, postgresql):
    postgresql.insert(*numbered(1))
    postgresql.execute("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM orders RETURNING 1'")
    assert "read-only transaction" in run(postgresql.add(query=QUERY.replace("*", "*, wipe()")))
    assert postgresql.execute("SELECT id FROM orders") == [("r1",)]


def test_bad_queries_and_ringtraces_own_database_are_refused(shop, admin):
    for typed, cause in [
        ({"cursor_column": "nope"}, "no cursor column 'nope'"),
        ({"cursor_column": ""}, "needs a query, and the cursor column"),
        ({"query": "SELECT id, n FROM orders"}, "has no column 'time'"),
        ({"query": "SELECT * FROM nowhere"}, "nowhere"),
    ]:
        with pytest.raises(InputError, match=cause):
            shop.add(admin, **typed)
    pull = shop.add(admin)
    shop.execute("CREATE TABLE accounts_audithead (id int)")
    assert "Ringtrace's own" in run(pull)


def test_a_file_in_the_home_is_refused(admin, settings):
    with pytest.raises(InputError, match="own home"):
        add(f"sqlite:///{settings.HOME}/broker.sqlite3", admin, query="SELECT 1 AS n", cursor_column="n")


@pytest.mark.slow
def test_the_page_gets_none_of_the_machines_access_and_shows_no_password(admin, postgresql, monkeypatch, tmp_path):
    (passfile := tmp_path / "pgpass").write_text("*:*:*:*:" + PASSWORD.replace(":", r"\:"))
    passfile.chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(passfile))
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    (client := Client()).force_login(admin)
    form = {"kind": "database", "query": QUERY, "cursor_column": "n"}
    quoted = "p%40ss%2Fword%3Afor-tests"
    shown = []
    for location, cause in [
        (postgresql.location, "no password supplied"),
        (postgresql.location.replace("shop@", f"postgres:{quoted}@"), "as a superuser can"),
        (postgresql.location.replace("shop@", f"shop:{PASSWORD}@"), "Give the password apart"),
        (f"{postgresql.location}?passfile={passfile}", "takes no options but"),
        (postgresql.location.replace("shop@", f"shop:{quoted}@"), "is set up"),
    ]:
        shown.append(client.post("/data/pulls/add/", form | {"location": location}, follow=True).text)
        assert cause in shown[-1]
    assert "for-tests" not in str([shown, list(Pull.objects.values()), list(AuditEntry.objects.values())])
    assert run(postgresql.add(secret="", query=f"{QUERY} -- by command")) == ""

    monkeypatch.setattr(addresses, "BARRED_NETWORKS", [ipaddress.ip_network("127.0.0.1")])
    assert "nothing is sent there" in run(Pull.objects.earliest("pk"))
