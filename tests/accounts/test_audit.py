from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction

from accounts import audit
from accounts.append_only import AppendOnlyError
from accounts.models import AuditEntry, User
from graphml.errors import InputError

pytestmark = pytest.mark.django_db


@pytest.fixture
def entries():
    ana = User.objects.create(username="ana", roles=["analyst"])
    audit.record(ana, "case.opened", ana, note="é\x00", amount=Decimal("1.10"), large=1e22)
    audit.record(ana, "report.drafted", None)
    audit.record(None, "model.promoted", None)


def test_an_untouched_log_verifies(entries):
    assert audit.verify().hash == AuditEntry.objects.get(number=3).hash
    assert AuditEntry.objects.get(number=1).details == {"note": "é\x00", "amount": "1.10", "large": 1e22}


@pytest.mark.parametrize(
    ("tampering", "message"),
    [
        ("UPDATE accounts_auditentry SET details_json = '{}' WHERE number = 1", "entry 1 was altered"),
        ("UPDATE accounts_auditentry SET actor_id = NULL WHERE number = 2", "entry 2 was altered"),
        ("UPDATE accounts_auditentry SET at = '2020-01-01 00:00:00' WHERE number = 3", "entry 3 was altered"),
        ("DELETE FROM accounts_auditentry WHERE number = 1", "entry 1 is missing"),
        ("DELETE FROM accounts_auditentry WHERE number = 3", "entry 3 is missing"),
        ("DELETE FROM accounts_audithead", "outside the recorded chain"),
    ],
)
def test_tampering_is_found(entries, tampering, message):
    connection.cursor().execute(tampering)
    with pytest.raises(InputError, match=message):
        audit.verify()


def test_a_kept_hash_shows_a_chain_that_was_rebuilt(entries):
    kept = audit.verify().hash
    audit.record(None, "case.closed", None)
    call_command("verifyaudit", kept.upper())
    for table in ("accounts_auditentry", "accounts_audithead"):
        connection.cursor().execute(f"DELETE FROM {table}")
    for _ in range(4):
        audit.record(None, "case.closed", None)
    assert audit.verify().number == 4
    with pytest.raises(CommandError, match=f"no entry has the hash {kept}"):
        call_command("verifyaudit", kept)
    with pytest.raises(CommandError, match="64 hexadecimal digits"):
        call_command("verifyaudit", kept[:-1])


def test_entries_cannot_be_changed_through_the_orm(entries):
    with pytest.raises(AppendOnlyError):
        AuditEntry.objects.update(action="nothing")


def test_an_action_that_rolls_back_leaves_no_entry_and_no_gap(entries):
    with transaction.atomic():
        audit.record(None, "case.closed", None)
        transaction.set_rollback(True)
    assert audit.record(None, "case.opened", None).number == audit.verify().number == 4


@pytest.mark.parametrize(
    ("role", "count"), [("admin", 2), ("analyst", 2), ("approver", 3), ("auditor", 3), ("service", 0)]
)
def test_reports_are_hidden_from_roles_that_may_not_see_them_all(entries, role, count):
    assert audit.visible_to(User(roles=[role])).count() == count
