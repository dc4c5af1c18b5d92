import pytest
from django.core.exceptions import PermissionDenied

from accounts.actions import create_user, has_admin, set_active, set_password, set_roles
from accounts.models import AuditEntry, User
from accounts.roles import Permission
from graphml.errors import InputError

pytestmark = pytest.mark.django_db
PASSWORD = "correct horse battery"


def test_creating_a_user_is_audited_without_the_password():
    assert not has_admin()
    user = create_user(None, "root", ["admin", "analyst", "admin"], PASSWORD)
    assert has_admin() and user.check_password(PASSWORD)
    assert AuditEntry.objects.get().details == {"username": "root", "roles": ["analyst", "admin"], "email": ""}


@pytest.mark.parametrize(
    ("name", "roles", "password", "message"),
    [
        ("ANA", ["analyst"], PASSWORD, "already a user"),
        ("two words", ["analyst"], PASSWORD, "valid username"),
        ("", ["analyst"], PASSWORD, "blank"),
        ("bo", ["boss"], PASSWORD, "no role 'boss'"),
        ("bo", [], PASSWORD, "at least one role"),
        ("bo", ["analyst"], "short", "too short"),
    ],
)
def test_a_bad_user_is_refused(name, roles, password, message):
    create_user(None, "ana", ["analyst"], PASSWORD)
    with pytest.raises(InputError, match=message):
        create_user(None, name, roles, password)
    assert User.objects.count() == 1


def test_only_an_admin_manages_others_but_anyone_changes_their_own_password():
    ana, bo = (create_user(None, name, ["approver"], PASSWORD) for name in ("ana", "bo"))
    for action in (
        lambda: create_user(ana, "cy", ["admin"], PASSWORD),
        lambda: set_roles(ana, ana, ["admin"]),
        lambda: set_active(ana, bo, False),
        lambda: set_password(ana, bo, "another long password"),
    ):
        with pytest.raises(PermissionDenied):
            action()
    set_password(ana, ana, "another long password")
    assert User.objects.get(username="ana").check_password("another long password")


def test_the_last_admin_stays():
    root = create_user(None, "root", ["admin"], PASSWORD)
    for action in (lambda: set_roles(root, root, ["analyst"]), lambda: set_active(root, root, False)):
        with pytest.raises(InputError, match="only admin"):
            action()
    set_roles(create_user(root, "next", ["admin"], PASSWORD), root, ["analyst"])
    assert User.objects.get(username="root").roles == ["analyst"]


def test_an_admin_may_do_everything_but_reports_and_an_auditor_only_reads():
    assert {permission for permission in Permission if not User(roles=["admin"]).may(permission)} == {
        permission for permission in Permission if "REPORTS" in permission.name
    }
    assert {permission for permission in Permission if User(roles=["auditor"]).may(permission)} == {
        permission for permission in Permission if permission.name.startswith(("READ", "SEE"))
    }
    assert not any(User(roles=["admin", "approver"], is_active=False).may(permission) for permission in Permission)


@pytest.mark.parametrize(
    ("email", "cause"),
    [(" ANA@example.com", "already has"), ("ana", "not an e-mail"), ("a@b.c\nBcc: d", "not an e-mail")],
)
def test_an_address_is_valid_and_belongs_to_one_user(db, email, cause):
    create_user(None, "first", ["analyst"], None, "Ana@Example.com")
    with pytest.raises(InputError, match=cause):
        create_user(None, "second", ["analyst"], None, email)
