"""`ringtrace backup` and `restore`. tests/services has the move to PostgreSQL, and a backup under load."""

import io
import json
import shutil
import stat
import subprocess
import tracemalloc
import zipfile
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accounts.actions import create_user
from graphml.errors import InputError
from graphml.progress import silent
from investigations.models import Attachment, Case
from ringtrace.backup import archive, rows
from ringtrace.backup.restore import refuse_a_newer_schema
from tests.installation import COMMAND, Installation
from tests.ringtrace.backups import assert_restored, described, fill

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backup")
    installation = Installation(folder / "home")
    fill(installation, folder)
    description = described(installation)
    path = folder / installation.run("backup", folder).stdout.strip()
    return SimpleNamespace(installation=installation, description=description, path=path, content=path.read_bytes())


def checked(content):
    zipped, manifest = archive.open_checked(io.BytesIO(content), silent)
    refuse_a_newer_schema(manifest)
    return manifest, {path: zipped.read(path) for path in manifest.members()}


def rewritten(content, change):
    """A backup that is whole again after `change(manifest, members)`."""
    manifest, members = checked(content)
    manifest, file = json.loads(manifest.model_dump_json()), io.BytesIO()
    change(manifest, members)
    with zipfile.ZipFile(file, "w") as zipped:
        for path, member in members.items():
            zipped.writestr(path, member)
        for name, table in manifest["tables"].items():
            table.update(archive.measure([members[archive.table_path(name)]]))
        zipped.writestr(archive.MANIFEST, json.dumps(manifest))
    return file.getvalue()


def refusal(installation, *arguments):
    result = installation.run(*arguments, check=False)
    assert result.returncode == 1
    return result.stderr


def test_a_restored_installation_equals_its_original(original, tmp_path):
    assert stat.S_IMODE(original.path.stat().st_mode) == 0o600
    assert original.installation.query("SELECT 1 FROM accounts_auditentry WHERE action = 'backup.made'")
    copy = Installation(tmp_path / "copy")
    assert "audit log is intact" in copy.run("restore", original.path).stdout
    assert_restored(described(copy), original.description)
    assert not [path for path in [copy.home, *copy.home.glob("*.key")] if path.stat().st_mode & 0o077]


def test_nothing_is_overwritten(original, tmp_path):
    assert "already holds an installation" in refusal(original.installation, "restore", original.path)
    assert "overwrites nothing" in refusal(original.installation, "backup", original.path)
    assert "part of every backup" in refusal(original.installation, "backup", original.installation.home / "files")
    assert original.path.read_bytes() == original.content
    for number, name in enumerate(["card.key", "files/models/a/weights"]):
        other = Installation(tmp_path / str(number))
        (other.home / name).parent.mkdir(parents=True)
        (other.home / name).write_text("another installation's")
        assert f"{name} differs" in refusal(other, "restore", original.path)
        assert (other.home / name).read_text() == "another installation's"


def test_a_mistyped_home_is_not_backed_up_as_an_empty_one(tmp_path):
    assert "no installation" in refusal(Installation(tmp_path / "typo"), "backup", tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_backup_that_lacks_the_card_key_is_kept_but_is_no_success(original, tmp_path):
    without = shutil.copytree(original.installation.home, tmp_path / "home", ignore=shutil.ignore_patterns("card.key"))
    Installation(without).run("migrate", "sessions", "zero")  # as just before an upgrade
    assert "lacks the database's card key" in refusal(Installation(without), "backup", tmp_path / "backup.zip")
    assert "card.key" not in checked((tmp_path / "backup.zip").read_bytes())[0].keys


def test_a_restore_that_fails_half_way_leaves_room_for_the_next(original, tmp_path):
    def lose_the_users(manifest, members):
        members[archive.table_path("accounts_user")] = b""

    (tmp_path / "bad.zip").write_bytes(rewritten(original.content, lose_the_users))
    copy = Installation(tmp_path / "copy")
    assert "nothing was restored" in refusal(copy, "restore", tmp_path / "bad.zip")
    assert not copy.query("SELECT name FROM sqlite_master")
    copy.run("restore", original.path)


def test_a_backup_of_an_older_schema_goes_through_a_pipe_without_keys_and_is_migrated(original, tmp_path):
    older = Installation(shutil.copytree(original.installation.home, tmp_path / "older"))
    older.run("migrate", "contenttypes", "0001")  # which has one more column
    migrations = older.count("django_migrations")
    pipe = {"check": True, "capture_output": True}
    content = subprocess.run([*COMMAND, "backup", "-", "--without-keys"], env=older.environment, **pipe).stdout
    assert older.count("django_migrations") == migrations < original.installation.count("django_migrations")
    assert "name" in checked(content)[0].tables["django_content_type"].columns

    copy = Installation(tmp_path / "copy")
    said = subprocess.run([*COMMAND, "restore", "-"], env=copy.environment, input=content, **pipe).stdout
    assert b"keys back" in said and not list(copy.home.glob("*.key"))
    for table in ("django_migrations", "django_content_type", "scoring_transaction"):
        assert copy.count(table) == original.installation.count(table)


@given(st.data())
def test_damage_anywhere_is_refused_or_harmless(original, data):
    place = len(original.content) - data.draw(st.integers(1, len(original.content)))
    with pytest.raises(InputError, match=r"cut short|damaged"):
        checked(original.content[:place])
    damaged = bytearray(original.content)
    damaged[place] ^= data.draw(st.integers(1, 255))
    try:
        assert checked(bytes(damaged)) == checked(original.content)
    except InputError as error:
        assert "cut short" in str(error) or "damaged" in str(error)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, members: manifest.update(format=2, release="9.0", files=[]), "newer Ringtrace, 9.0"),
        (lambda manifest, members: manifest["migrations"].append(["jobs", "0099_later"]), "newer Ringtrace"),
        (lambda manifest, members: manifest["migrations"].append(["later", "0001_initial"]), "newer Ringtrace"),
        (lambda manifest, members: members.pop("files/models/a/weights"), "files/models/a/weights is missing"),
        (lambda manifest, members: members.update({"keys/card.key": b"x" * 64}), "card.key is missing or has changed"),
        (lambda manifest, members: manifest["files"].update({"../a": manifest["keys"]["card.key"]}), "manifest.json"),
        (
            lambda manifest, members: manifest["keys"].update({"../a.key": manifest["keys"]["card.key"]}),
            "manifest.json",
        ),
    ],
)
def test_a_backup_that_cannot_be_trusted_is_refused_with_the_cause(original, change, cause):
    content = rewritten(original.content, change)
    with pytest.raises(InputError, match=cause):
        checked(content)


def test_memory_is_bounded_by_a_row_and_not_by_the_table(db, tmp_path):
    ana = create_user(None, "ana", ["analyst"], None)
    case = Case.objects.create(title="Scans", owner=ana)
    for _ in range(40):
        case.attachments.create(author=ana, name="scan", size=2**20, content=b"x" * 2**20)
    tracemalloc.start()
    try:
        with (tmp_path / "rows").open("w+b") as file:
            for lines in rows.dump(Attachment):
                file.writelines(line + b"\n" for line in lines)
            rows.bulk_sql.execute("DELETE FROM investigations_attachment")
            file.seek(0)
            assert sum(rows.load(Attachment, list(rows.fields_of(Attachment)), file)) == 40
        assert tracemalloc.get_traced_memory()[1] < 16 * 2**20
    finally:
        tracemalloc.stop()
