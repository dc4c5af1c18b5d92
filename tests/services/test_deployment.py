"""An embedded installation is moved to docker-compose.yml's processes, worked in, and broken in every way.

The tests share it, in any order. Each fault strikes under traffic, which then checks that nothing that was acknowledged
is lost, and that nothing is doubled.
"""

import signal
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from ringtrace.demo_reports import UNUSUAL_FOR_THE_CUSTOMER
from scoring.imports.chunks import ROWS_PER_CHUNK
from tests.caller import Caller, Refused
from tests.installation import PATIENCE, Installation, wait_until
from tests.investigations.reports.llm.server import OPENING, SILENCE, faithful, serving_a_model
from tests.needs import REPOSITORY
from tests.releases.opening import Release
from tests.scoring.files import write
from tests.services.deployment import Deployment
from tests.services.traffic import Traffic, assert_holds, new_row

pytestmark = pytest.mark.slow

ANALYSTS = 20
UPLOAD_AND_IMPORT = """
import time
from django.core.files import File
from accounts.models import User
from scoring.imports.uploads import start_import, upload
from scoring.models import Import

admin = User.objects.get(username="admin")
draft = upload(admin, "transactions", File(open({!r}, "rb"), name="killed.csv"))
while Import.objects.get(pk=draft.pk).is_working:
    time.sleep(0.2)
start_import(admin, draft, draft.revision)
"""
TAKE_AN_ID = """
CREATE TEMPORARY TABLE taken AS SELECT * FROM scoring_transaction LIMIT 1;
UPDATE taken SET seq = -1, external_id = '{}';
INSERT INTO scoring_transaction SELECT * FROM taken
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = [sys.executable, "-m", "tests.releases.store", "--under", folder]
    subprocess.run(command, cwd=REPOSITORY, check=True)
    return Release(next(folder.iterdir()))


@pytest.fixture(scope="module")
def language_model():
    with serving_a_model() as server:
        yield server


@pytest.fixture(scope="module")
def running(release, language_model, tmp_path_factory):
    address = f"http://127.0.0.1:{language_model.server_port}/v1"
    settings = {"RINGTRACE_LLM_MODEL": "test-model", "OPENAI_BASE_URL": address, "no_proxy": "127.0.0.1"}
    deployment = Deployment(tmp_path_factory.mktemp("deployment"), **settings)
    with deployment.running(release.backup):
        yield deployment
        assert "intact" in deployment.installation.run("verifyaudit").stdout
    assert [container.process.returncode for container in deployment.containers] == [0] * 5


@pytest.fixture
def deployment(running, language_model):
    language_model.answers, language_model.requests = [faithful], []
    before = running.query("SELECT coalesce(max(id), 0) FROM jobs_job")[0][0]
    yield running
    for container in running.containers:
        print(f"--- {container.name}\n{container.output[-3000:]}")
    running.wait_until_healthy()
    # A job of one attempt is a step of another, such as an import, which is the one that is tried again.
    failed = f"SELECT kind, error FROM jobs_job WHERE state = 'failed' AND max_attempts > 1 AND id > {before}"
    assert not running.query(failed)


@pytest.fixture
def traffic(deployment, release):
    return Traffic(release, deployment.query, deployment.urls)


class Team:
    def __init__(self, release, query, urls):
        self.query, self.example = query, release.facts["next_rows"][0]
        self.analyst, self.approver, self.admin = (release.caller(role, *urls) for role in release.facts["keys"])

    def rows(self, count):
        """Of strangers to each other."""
        name = uuid.uuid4().hex[:8]
        parties = ({role: f"{role} {name} {n}" for role in ("payer", "payee", "device")} for n in range(count))
        return [new_row(self.example | each, name) for each in parties]

    def write_file(self, path, count):
        write(path, rows := [dict.fromkeys(self.example, "") | row for row in self.rows(count)])
        return rows

    def alerts(self, count, **options):
        self.admin.call("transactions", rows := self.rows(count))
        return [self.analyst.call("alerts", {"transaction": row["id"], "reason": "A call", **options}) for row in rows]

    def decide(self, alert, analyst=None):
        verdict = {"verdict": "fraud", "reason": "Confirmed", "revision": alert["revision"]}
        return (analyst or self.analyst).call(f"alerts/{alert['id']}/decide", verdict)

    def decide_unless_changed(self, pk):
        try:
            return self.decide(self.analyst.call(f"alerts/{pk}"))
        except Refused as refusal:
            assert refusal.status == 409

    def new_report(self):
        (alert,) = self.alerts(1, case=True)
        self.decide(self.analyst.call(f"alerts/{alert['id']}"))
        return self.analyst.call("reports", {"case": alert["case"]})

    def ask_for_a_draft(self, report):
        """Returns its job."""
        self.analyst.call(f"reports/{report['id']}/drafts", method="POST")
        return self.query("SELECT max(job_id) FROM investigations_draft")[0][0]

    def assert_drafted_once(self, report):
        now = self.analyst.call(f"reports/{report['id']}")
        assert OPENING in now["narrative"] and now["version"] == report["version"] + 1


@pytest.fixture
def team(deployment, release):
    return Team(release, deployment.query, deployment.urls)


@contextmanager
def holding(deployment, sql):
    """A lock in the database, which keeps a job from getting past it however fast it is."""
    with deployment.connect() as connection:
        connection.execute(sql)
        yield
        connection.rollback()


def test_the_moved_installation_reads_and_scores_as_the_embedded_one_did(deployment, release):
    release.check(deployment.installation, *deployment.urls)
    assert not list(deployment.installation.home.glob("*.sqlite3"))


def test_a_backup_from_a_machine_without_the_stored_files_is_no_success(deployment, tmp_path):
    elsewhere = Installation(tmp_path / "home", **deployment.installation.environment | {"RINGTRACE_HOME": tmp_path})
    result = elsewhere.run("backup", tmp_path, "--without-keys", check=False)
    assert result.returncode == 1 and "lacks the files of model 1" in result.stderr


def test_work_goes_from_a_payment_to_an_approved_report_whichever_process_answers(deployment, team):
    """Each call goes to the other web process, and either worker may raise the alert."""
    (row,) = team.rows(1)
    team.admin.call("thresholds", {"review_rate": 0.999, "block_rate": 0}, "PUT")
    try:
        burst = [new_row(row | {"amount": 900 + n}, row["id"]) for n in range(6)]
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(lambda each: team.admin.call("transactions", each), burst * 2))
    finally:
        team.admin.call("thresholds", {"review_rate": 0.001, "block_rate": 0}, "PUT")
    assert answers[:6] == answers[6:]
    seq = team.admin.call(f"transactions/{next(each['id'] for each in answers if each['decision'] == 'review')}")["seq"]
    alerted = f"SELECT alert_id FROM investigations_alertitem WHERE transaction_id = {seq}"
    ((alert,),) = wait_until(lambda: deployment.query(alerted), "the alert")

    case = team.analyst.call("cases", {"alert": alert})["id"]
    scan = team.analyst.upload(f"cases/{case}/attachments", "scan.bin", b"\0\xff")["id"]
    assert team.analyst.call(f"attachments/{scan}") == b"\0\xff"
    wait_until(lambda: team.decide_unless_changed(alert), "the alert to stop growing")
    report = team.analyst.call("reports", {"case": case})
    at = f"reports/{report['id']}"
    change = {"revision": report["revision"], "activity": {"types": [UNUSUAL_FOR_THE_CUSTOMER]}}
    change["subjects"] = {
        subject["key"]: {"kind": "individual", "last_name": "Example", "relationship": "customer"}
        for subject in report["subjects"]
    }
    report = team.analyst.call(f"{at}/submit", {"revision": team.analyst.call(at, change, "PATCH")["revision"]})
    team.approver.call(f"{at}/confirm", {"revision": report["revision"], "sentences": report["unconfirmed"]})
    assert team.approver.call(f"{at}/approve", {"revision": report["revision"]})["state"] == "approved"
    assert team.analyst.call(f"{at}/fincen.xml") == team.analyst.call(f"{at}/fincen.xml")


def test_a_web_process_is_killed_under_load(deployment, traffic):
    with traffic.flowing():
        for web in deployment.webs:
            web.kill()
            assert not web.is_healthy()
            traffic.wait_for_more()
            web.start()
            web.wait_until_healthy()
    assert traffic.failures


def test_a_worker_is_killed_half_way_through_an_import(deployment, team, traffic, tmp_path):
    rows = team.write_file(tmp_path / "file.csv", ROWS_PER_CHUNK + 100)
    of_the_file = f"SELECT seq FROM scoring_transaction WHERE external_id LIKE '{rows[0]['id'].partition('-')[0]}%'"

    def count(sql):
        return deployment.query(f"SELECT count(*) FROM ({sql}) AS found")[0][0]

    with holding(deployment, TAKE_AN_ID.format(rows[-1]["id"])):
        deployment.installation.python(UPLOAD_AND_IMPORT.format(str(tmp_path / "file.csv")))
        assert wait_until(lambda: count(of_the_file), pause=0.3) == ROWS_PER_CHUNK
        job = deployment.kill_the_worker_of("import")
    with traffic.flowing():
        assert deployment.finished(job) == 2
    deployment.run_again(job)
    scores = f"SELECT id FROM scoring_score WHERE transaction_id IN ({of_the_file})"
    assert count(of_the_file) == count(scores) == len(rows)
    entries = (
        "SELECT 1 FROM accounts_auditentry WHERE action = 'transactions.imported' AND details_json LIKE '%killed%'"
    )
    assert count(entries) == 1


def test_a_worker_is_killed_during_training(deployment, team, traffic):
    with traffic.flowing(), holding(deployment, "LOCK TABLE scoring_trainedmodel IN SHARE MODE"):
        team.admin.call("models/training", {"name": "trees"})
        job = deployment.kill_the_worker_of("train")
    assert deployment.finished(job) == 2
    deployment.run_again(job)
    assert deployment.query(f"SELECT is_live FROM scoring_trainedmodel WHERE job_id = {job}") == [(False,)]


def test_a_worker_is_killed_during_drafting(deployment, team, traffic, language_model):
    language_model.answers.insert(0, SILENCE)
    report = team.new_report()
    with traffic.flowing():
        job = team.ask_for_a_draft(report)
        wait_until(lambda: language_model.requests)
        deployment.kill_the_worker_of("draft")
    assert deployment.finished(job) == 2
    team.assert_drafted_once(report)


def test_redis_is_flushed_with_a_message_in_it(deployment, team, traffic):
    report = team.new_report()
    with traffic.flowing(), deployment.workers_paused() as redis:
        job = team.ask_for_a_draft(report)
        assert redis.llen("default")
        redis.flushall()
    assert deployment.finished(job) == 1
    team.assert_drafted_once(report)
    assert not traffic.failures and not any(answer["degraded"] for answer in traffic.answers.values())


def test_redis_is_killed_and_started_again(deployment, team, traffic):
    report = team.new_report()
    with traffic.flowing():
        deployment.redis.stop(signal.SIGKILL)
        try:
            job = team.ask_for_a_draft(report)
            traffic.wait_for_more()
            for container in (*deployment.workers, deployment.beat):
                (container.folder / "alive").unlink()  # so that each has to show that it is back
        finally:
            deployment.redis.start()
    assert deployment.finished(job) == 1
    team.assert_drafted_once(report)
    assert not traffic.failures and not any(answer["degraded"] for answer in traffic.answers.values())


def test_postgresql_crashes_and_recovers_while_a_job_runs(deployment, team, traffic, language_model):
    crashed = threading.Event()
    language_model.answers.insert(0, lambda request: crashed.wait(PATIENCE) and faithful(request))
    report = team.new_report()
    with traffic.flowing():
        job = team.ask_for_a_draft(report)
        wait_until(lambda: language_model.requests)
        deployment.postgres.stop(signal.SIGQUIT)  # at once, so that the next start has to replay its log
        try:
            crashed.set()
            traffic.wait_for(lambda: len(traffic.failures) >= 6)
            wait_until(lambda: any("draft job failed" in worker.output for worker in deployment.workers))
            assert not deployment.webs[0].is_healthy()
        finally:
            deployment.postgres.start()
    assert deployment.finished(job) == 2
    team.assert_drafted_once(report)


def test_a_task_is_delivered_twice(deployment, team, traffic, language_model):
    report = team.new_report()
    with traffic.flowing(), deployment.workers_paused() as redis:
        job = team.ask_for_a_draft(report)
        redis.lpush("default", *redis.lrange("default", 0, -1) * 3)
    assert deployment.finished(job) == 1
    asked = len(language_model.requests)
    deployment.run_again(job)
    assert len(language_model.requests) == asked
    team.assert_drafted_once(report)


def test_twenty_analysts_take_the_next_alert_at_once(deployment, team):
    keys = "\n".join(f"print(create_key(None, 'analyst{n}', ['analyst'])[1])" for n in range(ANALYSTS))
    keys = deployment.installation.python(f"from accounts.api_keys import create_key\n{keys}").split()
    analysts = [Caller(key, deployment.urls[n % 2]) for n, key in enumerate(keys)]
    opened = [alert["id"] for alert in team.alerts(ANALYSTS + 1)]
    team.analyst.call("alerts/release", {"alerts": opened})
    contested = team.analyst.call(f"alerts/{opened[0]}")
    together = threading.Barrier(ANALYSTS, timeout=PATIENCE)

    def decide(analyst):
        together.wait()
        try:
            return team.decide(contested, analyst)["actor"]
        except Refused as refusal:
            assert refusal.status == 409

    def take(analyst):
        together.wait()
        return analyst.call("alerts/take-next", {})["id"]

    with ThreadPoolExecutor(ANALYSTS) as pool:
        (winner,) = filter(None, pool.map(decide, analysts))
        taken = list(pool.map(take, analysts))
    assert [each["actor"] for each in team.analyst.call(f"alerts/{contested['id']}")["decisions"]] == [winner]
    assert [team.analyst.call(f"alerts/{pk}")["holder"] for pk in taken] == [f"analyst{n}" for n in range(ANALYSTS)]


def test_embedded_a_large_import_and_a_backup_hold_up_neither_analysts_nor_scoring(release, tmp_path):
    installation = Installation(tmp_path / "home")
    release.unpack(installation.home)
    with installation.serve() as server:
        team, traffic = (kind(release, installation.query, [server.url]) for kind in (Team, Traffic))
        rows = team.write_file(tmp_path / "large.csv", 30_000)
        last, decided = f"SELECT 1 FROM scoring_transaction WHERE external_id = '{rows[-1]['id']}'", []
        with traffic.flowing(), installation.start("ingest", tmp_path / "large.csv") as ingest:
            ingest.wait_for_output("Storing")
            before_the_backup = list(traffic.answers), list(traffic.notes)
            with installation.start("backup", tmp_path / "backup.zip") as backup:
                while ingest.process.poll() is None:
                    decided.append(team.decide(*team.alerts(1))["id"])
                    traffic.wait_for_more()
                assert (ingest.process.returncode, backup.process.wait(PATIENCE)) == (0, 0)
        assert not traffic.failures and "locked" not in server.output and "Traceback" not in server.output
    assert installation.query(last)
    assert installation.count("investigations_decision") == release.facts["counts"]["investigations_decision"] + len(
        decided
    )

    copy = Installation(tmp_path / "copy")
    copy.run("restore", tmp_path / "backup.zip")
    assert_holds(copy.query, traffic.name, *before_the_backup)
