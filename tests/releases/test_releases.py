"""Every release opens what the earlier ones stored. A failure here asks for a migration, never for new stored files."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytest

from graphml.models.model import Model
from tests.installation import Installation
from tests.releases import networks
from tests.releases.opening import Release

HERE = Path(__file__).parent
STORED = sorted(path.parent.name for path in HERE.glob("*/facts.json"))


def test_this_release_is_stored():
    assert version("ringtrace") in STORED, "Run: python -m tests.releases.store"


@pytest.mark.slow
@pytest.mark.parametrize("name", [*(pytest.param(name, marks=pytest.mark.slow) for name in STORED[:-1]), STORED[-1]])
@pytest.mark.parametrize("form", ["home", pytest.param("backup", marks=pytest.mark.slow)])
def test_a_stored_installation_opens_and_works(name, form, tmp_path):
    release, installation = Release(HERE / name), Installation(tmp_path / "home")
    if form == "home":
        release.unpack(installation.home)
    else:
        installation.run("restore", release.backup)
    with installation.serve(command="web") as server:
        release.check(installation, server.url)
        assert "Traceback" not in server.output
    if form == "home":
        # An edited migration would leave the tables as they were stored. A backup reads every column of each.
        installation.run("backup", tmp_path)


@pytest.mark.parametrize("name", STORED)
def test_a_stored_network_gives_its_scores_and_loads_for_explanations(name, tmp_path):
    shutil.unpack_archive(HERE / name / "networks.tar.xz", tmp_path, filter="data")
    dataset = networks.read(tmp_path)
    for kind, scores in json.loads((tmp_path / "scores.json").read_text()).items():
        exported = Model.load(tmp_path / kind)
        in_torch = replace(exported, members={kind: exported.members[kind].network})
        for model in (exported, in_torch):
            assert networks.newest_scores(model, dataset) == pytest.approx(scores, abs=1e-4), kind


@pytest.mark.slow
def test_late_results_of_the_first_release_become_amendments(tmp_path):
    installation = Installation(tmp_path / "home")
    Release(HERE / "0.1.0-965d02b").unpack(installation.home)
    with closing(sqlite3.connect(installation.home / "ringtrace.sqlite3")) as database, database:
        (completed,), (awaited,) = database.execute("SELECT seq FROM scoring_transaction ORDER BY seq DESC LIMIT 2")
        database.execute("UPDATE scoring_transaction SET completed = false WHERE seq = ?", (awaited,))
        (event,) = database.execute("UPDATE scoring_eventlog SET last_seq = last_seq + 1 RETURNING last_seq").fetchone()
        database.execute("INSERT INTO scoring_lateresult VALUES (?), (?)", (completed, awaited))
        database.execute(
            "INSERT INTO scoring_fact (seq, transaction_id, name, value, known_at, source) "
            "VALUES (?, ?, 'late result', 'completed', '2026-01-01 00:00:00', 'API')",
            (event, completed),
        )
    before = dict(installation.query("SELECT seq, iif(completed, 'completed', 'declined') FROM scoring_transaction"))

    installation.run("verifyaudit")
    assert dict(installation.query("SELECT seq, result FROM scoring_transaction")) == before
    assert installation.query("SELECT seq FROM scoring_transaction WHERE amended") == [(completed,)]
    amendments = installation.query("SELECT seq, transaction_id, result, source FROM scoring_amendment")
    assert amendments == [(event, completed, "declined", "API")]
    assert installation.query(f"SELECT * FROM scoring_fact WHERE seq = {event}") == []


@pytest.mark.slow
def test_stored_attachments_are_encrypted_and_leave_no_clear_copy(tmp_path):
    installation, clear = Installation(tmp_path / "home"), b"4532015112830366 " * 2000
    Release(HERE / "0.1.0-965d02b").unpack(installation.home)
    with closing(sqlite3.connect(installation.home / "ringtrace.sqlite3")) as database, database:
        database.execute("UPDATE investigations_attachment SET content = ?", (clear,))
    installation.run("verifyaudit")
    assert not [path for path in installation.home.glob("ringtrace.sqlite3*") if clear[:16] in path.read_bytes()]
