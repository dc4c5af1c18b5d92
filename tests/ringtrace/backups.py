"""A small installation of awkward values, and a way to compare installations in any database."""

import json

from tests.scoring.files import MAPPING, row, write
from tests.scoring.several_sources import SIGN_INS, SIGN_INS_MAPPING

ROWS = [
    row("ü ", amount="900719925474.099301", note='tab\t "quote" \\N \\ 🙂\nline', card="4111111111111111"),
    row("whole second", amount="100", time="2025-01-01T10:00:00", fraud=1, label_at="2025-01-02T00:00:00.000001"),
    *(row(number, user=f"u{number % 7}", amount=f"0.{number}1") for number in range(300)),
]
FILL = r"""
from datetime import timedelta
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import JSONField, Value
from django.contrib.sessions.backends.db import SessionStore
from accounts.actions import create_user
from investigations.cases.actions import add_attachment
from investigations.models import Case
from jobs.models import Job

ana = create_user(None, "ana", ["analyst"], None)
case = Case.objects.create(title="", owner=ana)
for content in [b"\0\xff\\.\n", bytes(range(256)) * 5000]:
    add_attachment(ana, case, SimpleUploadedFile("scan.bin", content))
for result in [None, Value(None, JSONField()), "null", {"a": [1.5e-9, "\\u0000"]}, "deleted"]:
    newest = Job.objects.create(kind="test", state="done", result=result, progress=1 / 3)
newest.delete()
default_storage.save("models/a/weights", ContentFile(bytes(range(256))))
default_storage.save("uploads/empty é", ContentFile(b""))
SessionStore().create()
"""
DESCRIBE = """
import hashlib, json
from django.apps import apps
from django.conf import settings
from django.db import transaction
from jobs.models import Job
from scoring.models import MappingVersion, Transaction

def spelt(value):
    return hashlib.sha256(value).hexdigest() if isinstance(value, bytes | memoryview) else repr(value)

found = {m._meta.db_table: list(m._base_manager.order_by("pk").values()) for m in apps.get_models(True)}
found["sql nulls"] = Job.objects.filter(result__isnull=True).count()
found["found by time"] = Transaction.objects.filter(time="2025-01-01T10:00:00Z").count()
with transaction.atomic():
    found["next job"] = Job.objects.create(kind="test").pk
    transaction.set_rollback(True)
files = [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]
found["files"] = {str(path.relative_to(settings.HOME)): path.read_bytes() for path in files}
found["keys"] = {path.name: path.read_text() for path in settings.HOME.glob("*.key")}
print(json.dumps(found, default=spelt))
"""


def fill(installation, folder):
    (folder / "mapping.toml").write_text(MAPPING)
    installation.run("ingest", write(folder / "rows.csv", ROWS), "--mapping", folder / "mapping.toml")
    (folder / "sign-ins.toml").write_text(SIGN_INS_MAPPING)
    installation.run("ingest", write(folder / "sign-ins.csv", SIGN_INS), "--mapping", folder / "sign-ins.toml")
    installation.python(FILL)


def described(installation):
    """Every row as Django reads it, and every file and key."""
    return json.loads(installation.python(DESCRIBE))


def assert_restored(copy, original):
    """Descriptions of a restored installation, and of its original from just before the backup."""
    copy, original = dict(copy), dict(original)
    *entries, restored = copy.pop("accounts_auditentry")
    assert (entries, restored["action"]) == (original.pop("accounts_auditentry"), "backup.restored")
    assert not copy.pop("django_session")
    (log,), (original_log,) = copy.pop("scoring_eventlog"), original.pop("scoring_eventlog")
    assert [name for name in log if log[name] != original_log[name]] == ["uid"]
    del copy["accounts_audithead"]
    assert copy == {name: original[name] for name in copy}
    assert len(copy["scoring_transaction"]) == len(ROWS) + len(SIGN_INS) and len(copy["files"]) >= 2 and copy["keys"]
