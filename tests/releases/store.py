"""Stores a small installation as this release makes it: `python -m tests.releases.store`, just before a release.

It writes a home, a backup of it, facts about both, and each network to tests/releases/VERSION. Once that version is
out, its folder never changes, and every later one has to open it. All of it is simulated, and its passwords and keys
are made anew.
"""

import argparse
import hashlib
import json
import os
import shutil
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import django

from tests.needs import REPOSITORY

SIZE = {"days": 50, "customers": 250, "fraud_rate": 0.12}
HELD_BACK = 40
ATTACHMENT = bytes(range(256))
COUNTED = ["accounts_user", "scoring_transaction", "scoring_fact", "investigations_decision", "investigations_report"]


def furnish(scratch):
    """Returns facts about what it made."""
    from django.core.files.uploadedfile import SimpleUploadedFile

    from accounts import actions, audit
    from accounts.api_keys import create_key
    from accounts.models import User
    from celery_app.job_kinds import work_for
    from graphml.data.mapping import load_mapping, parse_mapping
    from graphml.data.simulator import simulate
    from graphml.progress import silent
    from investigations.cases.actions import add_attachment
    from investigations.models import Report
    from jobs.runner import run_here
    from ringtrace.demo_reports import add_reports
    from scoring.db import bulk_sql
    from scoring.imports.transactions import ingest
    from scoring.registry.training import train_here
    from scoring.sources.mappings import save_mapping

    simulation = simulate(**SIZE)
    transactions, mapping = simulation.write(scratch, with_holders=True)
    simulation.transactions[:-HELD_BACK].write_csv(transactions)
    ingest(None, [transactions], load_mapping(mapping), silent, report=lambda imported: None)
    save_mapping(None, parse_mapping(simulation.mapping), [])
    train_here(silent, promote=True, name="trees")  # on this many links, a network's files run to 11 MB
    for kind in ("score", "rings", "explain"):
        run_here(kind, work_for(kind), silent)

    password, keys = actions.generate_password(), {}
    for role in ("analyst", "approver", "admin"):
        actions.create_user(None, role, [role], password if role == "approver" else None)
        keys[role] = create_key(None, role, [role])[1]
    add_reports()
    report = Report.objects.get(state=Report.State.APPROVED)
    scan = add_attachment(User.objects.get(username="analyst"), report.case, SimpleUploadedFile("scan.bin", ATTACHMENT))
    head = audit.verify()
    return {
        "password": password,
        "keys": keys,
        "case": report.case_id,
        "alert": report.case.alerts.get().pk,
        "attachment": {"id": scan.pk, "sha256": hashlib.sha256(ATTACHMENT).hexdigest()},
        "report": {"id": str(report.pk), "digest": report.digest, "narrative": report.narrative},
        "audit": [head.number, head.hash],
        "counts": {table: bulk_sql.fetch(f"SELECT count(*) FROM {table}", [])[0][0] for table in COUNTED},
        "next_rows": json.loads(simulation.transactions[-HELD_BACK:].write_json()),
    }


def pack(home, path):
    """What the home's owner has to keep. The rest is rebuilt."""

    def without_owner(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    kept = [home / "ringtrace.sqlite3", *home.glob("*.key"), *(home / "files").rglob("*")]
    with tarfile.open(path, "w:xz") as archive:
        for each in filter(Path.is_file, kept):
            content = each.read_bytes()
            for place in (REPOSITORY, home.parent, Path(sys.prefix), Path(sys.base_prefix, "lib")):
                assert os.fsencode(place) not in content, f"{each.name} names the folder {place}"
            archive.add(each, each.relative_to(home), filter=without_owner)


def store(folder):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        os.environ.update(RINGTRACE_HOME=str(home), DJANGO_SETTINGS_MODULE="ringtrace.settings")
        django.setup()
        from django.conf import settings
        from django.db import connection

        from accounts.management.base import prepare_installation
        from graphml.data.json_table import parse_json
        from graphml.progress import silent
        from ringtrace.backup.save import write_backup
        from scoring.db import bulk_sql
        from scoring.serving.live import answer_transactions
        from tests.releases.networks import store_networks

        prepare_installation()
        str(settings.SECRET_KEY)
        facts = furnish(Path(scratch))
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with (folder / "backup.zip").open("wb") as file:
            write_backup(file, silent)
        bulk_sql.execute("VACUUM")
        bulk_sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        connection.close()
        pack(home, folder / "home.tar.xz")
        answers = answer_transactions(None, parse_json(json.dumps(facts["next_rows"]).encode()))
        facts["next_scores"] = [reply.score for _, reply, _ in answers]
        (folder / "facts.json").write_text(json.dumps(facts) + "\n")
        store_networks(folder / "networks", SIZE)


if __name__ == "__main__":
    import tests.environment  # noqa: F401  (it clears the variables of any real installation)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--under", type=Path, default=Path(__file__).parent, help="where VERSION/ is written")
    options = parser.parse_args()
    store(options.under / version("ringtrace"))
