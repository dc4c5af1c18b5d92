"""What must hold of a stored installation, once it is unpacked or restored, and served."""

import hashlib
import json
import tarfile

import pytest

from tests.caller import Caller
from tests.installation import log_in


class Release:
    def __init__(self, folder):
        self.folder, self.backup = folder, folder / "backup.zip"
        self.facts = json.loads((folder / "facts.json").read_text())

    def unpack(self, home):
        with tarfile.open(self.folder / "home.tar.xz") as archive:
            archive.extractall(home, filter="data")

    def caller(self, role, *urls):
        return Caller(self.facts["keys"][role], *urls)

    def check(self, installation, *urls):
        """Its work reads as it was left, its model scores as it did, and work goes on."""
        facts, approver = self.facts, self.caller("approver", *urls)
        number, digest = facts["audit"]
        assert installation.query(f"SELECT hash FROM accounts_auditentry WHERE number = {number}") == [(digest,)]
        assert all(installation.count(table) >= count for table, count in facts["counts"].items())
        assert "/alerts/" in log_in(urls[0], "approver", facts["password"])

        assert approver.call(f"alerts/{facts['alert']}")["decisions"][0]["verdict"] == "fraud"
        assert facts["alert"] in approver.call(f"cases/{facts['case']}")["alerts"]
        attachment = approver.call(f"attachments/{facts['attachment']['id']}")
        assert hashlib.sha256(attachment).hexdigest() == facts["attachment"]["sha256"]
        report = approver.call(f"reports/{facts['report']['id']}")
        assert {name: report[name] for name in facts["report"]} == facts["report"]
        assert b"EFilingBatchXML" in approver.call(f"reports/{report['id']}/fincen.xml")
        filer = approver.call(f"reports/institutions/{report['institution']}")
        assert (filer["regime"], filer["name"]) == ("fincen", approver.call("reports/institution")["name"])
        assert approver.call("reports/institutions", {"regime": "plain", "name": "Second"})["id"] > filer["id"]

        answers = self.caller("admin", *urls).call("transactions", facts["next_rows"])
        assert [answer["score"] for answer in answers] == pytest.approx(facts["next_scores"], abs=1e-4)
        assert len(set(facts["next_scores"])) > 3
        assert self.caller("analyst", *urls).call(f"cases/{facts['case']}/notes", {"text": "Opened again"})["id"]
        assert "intact" in installation.run("verifyaudit").stdout
