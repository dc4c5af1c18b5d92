"""Secrets that the first release stored in clear are encrypted by the upgrade, and go on working."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.accounts.authenticator import code_for
from tests.installation import Installation
from tests.releases.opening import Release

APP, SEED, WEBHOOK = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP", "5eed" * 20, "whsec_c2VjcmV0"
READ = """
from allauth.mfa.models import Authenticator
from accounts.encryption import decrypt
from scoring.models import Webhook
app, codes = (Authenticator.objects.get(type=kind) for kind in ("totp", "recovery_codes"))
print(app.wrap().validate_code("{code}"), decrypt(codes.data["seed"]), decrypt(Webhook.objects.get().secret))
"""


@pytest.mark.slow
def test_the_upgrade_waits_for_the_right_key_and_then_encrypts(tmp_path):
    Release(Path(__file__).parents[1] / "releases" / "0.1.0").unpack(tmp_path)
    with closing(sqlite3.connect(tmp_path / "ringtrace.sqlite3")) as database, database:
        database.executemany(
            "INSERT INTO mfa_authenticator (type, data, created_at, user_id) VALUES (?, ?, '2026-01-01', 1)",
            [("totp", json.dumps({"secret": APP})), ("recovery_codes", json.dumps({"seed": SEED, "used_mask": 0}))],
        )
        database.execute(
            "REPLACE INTO scoring_webhook (id, url, secret, delivered_to, failures, error, not_before) "
            "VALUES (1, 'http://127.0.0.1/', ?, 0, 0, '', '2026-01-01')",
            [WEBHOOK],
        )
    refused = Installation(tmp_path, RINGTRACE_CARD_KEY="another" * 8).run("verifyaudit", check=False)
    assert refused.returncode and "needs the database's own card key" in refused.stderr

    installation = Installation(tmp_path)
    installation.run("verifyaudit")
    stored = str(installation.query("SELECT data FROM mfa_authenticator UNION SELECT secret FROM scoring_webhook"))
    assert not any(secret in stored for secret in (APP, SEED, WEBHOOK))
    assert installation.python(READ.format(code=code_for(APP))).split() == ["True", SEED, WEBHOOK]
