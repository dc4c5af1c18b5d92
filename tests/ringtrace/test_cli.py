import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.core.management import get_commands

from tests.installation import Installation, wait_until
from tests.needs import REPOSITORY
from tests.scoring.files import MAPPING, WITHOUT_ID, row, write

pytestmark = pytest.mark.slow


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path / "a home")


def test_help_and_inspect_create_no_home(installation, tmp_path):
    listed = installation.run("--help").stdout
    ours = {name for name, app in get_commands().items() if (REPOSITORY / app).is_dir()}
    assert {name for name in ours if f"\n  {name} " not in listed} == {"createsuperuser"}
    installation.run("inspect", write(tmp_path / "t.csv", [row("a")]))
    assert 'source = "refunds"' in installation.run("inspect", tmp_path / "t.csv", "--source", "refunds").stdout
    installation.run("ingest", "--help")
    assert "Did you mean ingest?" in installation.run("injest", check=False).stderr
    assert not installation.home.exists()


def test_commands_that_start_together_set_up_one_private_home(installation):
    with ThreadPoolExecutor() as pool:
        passwords = list(pool.map(installation.create_user, ["ana", "bo"], ["admin", "analyst"]))
    assert len(set(passwords)) == 2 and all(len(password) == 20 for password in passwords)
    assert stat.S_IMODE(installation.home.stat().st_mode) == 0o700
    assert installation.query("PRAGMA journal_mode") == [("wal",)]
    assert "number 2" in installation.run("verifyaudit").stdout


def test_djangos_way_to_add_an_admin_works_and_a_password_can_be_piped_in(installation):
    installation.environment["DJANGO_SUPERUSER_PASSWORD"] = "the first password"
    installation.run("createsuperuser", "--noinput", "--username", "root", "--email", "root@example.com")
    assert installation.run("changepassword", "root", "--password-stdin", input="the second password\n").stdout == ""
    ((roles, stored),) = installation.query("SELECT roles, password FROM accounts_user")
    assert roles == '["admin"]' and PBKDF2PasswordHasher().verify("the second password", stored)


def test_a_failure_prints_its_cause_and_exits_non_zero(installation, tmp_path):
    (tmp_path / "mapping.toml").write_text(MAPPING)
    (tmp_path / "file").touch()
    for failing, arguments, cause in [
        (installation, ["ingest", "absent.csv", "--mapping", tmp_path / "mapping.toml"], "absent.csv"),
        (installation, ["changepassword", "Ren\udce9"], "UTF-8"),
        (installation, ["train"], "No transactions are stored yet"),
        (Installation(tmp_path / "file" / "home"), ["verifyaudit"], "Not a directory"),
        (Installation(tmp_path, DATABASE_URL="nonsense"), ["verifyaudit"], "DATABASE_URL"),
        (Installation(tmp_path, RINGTRACE_URL="fraud.example.com"), ["verifyaudit"], "RINGTRACE_URL"),
    ]:
        result = failing.run(*arguments, check=False)
        assert result.returncode == 1 and cause in result.stderr


def test_a_killed_import_is_completed_by_running_it_again(installation, tmp_path):
    rows = [row("", amount=number % 40_000, fraud=0, label_at="2025-01-02T00:00:00") for number in range(50_000)]
    (tmp_path / "mapping.toml").write_text(WITHOUT_ID)
    arguments = ["ingest", write(tmp_path / "t.csv", rows), "--mapping", tmp_path / "mapping.toml"]
    with installation.start(*arguments) as ingest:
        ingest.wait_for_output("Storing")
        wait_until(lambda: installation.count("scoring_transaction"))
        ingest.process.kill()
    kept = installation.count("scoring_transaction")
    assert f"{kept:,} already stored" in installation.run(*arguments).stdout
    assert installation.count("scoring_transaction") == installation.count("scoring_fact") == 50_000
