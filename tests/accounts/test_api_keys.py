import pytest
from django.core.management import call_command

from accounts.actions import has_admin, set_active, set_roles
from accounts.api_keys import create_key, revoke_key, user_for_key
from accounts.models import ApiKey, AuditEntry, User
from accounts.roles import Permission
from graphml.errors import InputError
from tests.desk import audited, desk  # noqa: F401

pytestmark = pytest.mark.django_db


def test_the_command_prints_only_a_key_that_is_kept_nowhere(capsys):
    call_command("apikey", "checkout", "--role", "admin")
    secret = capsys.readouterr().out.removesuffix("\n")
    assert user_for_key(secret).username == "checkout"
    assert secret not in str([*ApiKey.objects.values(), *AuditEntry.objects.values()])
    assert not has_admin(), "nobody can log in yet"


def test_all_keys_of_one_name_are_one_user_and_each_has_only_its_own_roles():
    analyst, approver = (
        user_for_key(create_key(None, name, [role])[1]) for name, role in [("Kim", "analyst"), ("kim", "approver")]
    )
    assert analyst == approver == User.objects.get()
    assert (analyst.may(Permission.APPROVE_REPORTS), approver.may(Permission.APPROVE_REPORTS)) == (False, True)


def test_a_key_follows_its_users_roles_and_access_and_can_be_revoked(desk):  # noqa: F811
    key, secret = create_key(desk.admin, "pia", ["approver"])
    set_roles(None, desk.pia, ["analyst"])
    assert not user_for_key(secret).may(Permission.READ_CASEWORK)
    set_active(None, desk.pia, False)
    assert user_for_key(secret) is None
    set_active(None, desk.pia, True)
    assert user_for_key(secret)
    for _ in range(2):
        revoke_key(desk.admin, key)
    assert (user_for_key(secret), len(audited("key.revoked"))) == (None, 1)


@pytest.mark.parametrize(
    ("name", "role", "cause"),
    [
        ("ana", "approver", "doesn't hold the role"),
        ("stand-in", "approver", "a user who logs in"),
        ("till", "king", "no role 'king'"),
        ("two words", "service", "valid username"),
        ("a\0", "service", "can't be printed"),
    ],
)
def test_a_key_is_no_way_to_more_rights(desk, name, role, cause):  # noqa: F811
    with pytest.raises(InputError, match=cause):
        create_key(desk.admin, name, [role])
    assert not ApiKey.objects.exists()


def test_the_audit_log_names_the_user_and_the_key(desk, api):  # noqa: F811
    desk.pay("someone")
    desk.store()
    program = api(desk.admin)
    assert program.post("models/training", {"name": "trees"}).status_code == 202
    (entry,) = audited("training.started")
    assert (entry.actor, entry.details["api_key"]) == (desk.admin, program.key.prefix)
    assert program.get("models/training").json().items() >= {"name": "trees", "state": "queued", "model": None}.items()
