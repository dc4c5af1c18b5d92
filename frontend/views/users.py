"""The admin's pages for users, their roles and their logins."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts import actions, second_factor
from accounts.models import User
from accounts.roles import Permission, Role
from accounts.second_factor_policy import is_second_factor_required, require_second_factor
from accounts.single_sign_on import linked_users
from frontend.views.common import Request, action, flash_input_errors, page, paged
from frontend.views.once import only_once
from graphml.errors import InputError

DUTIES = {
    Role.ANALYST: "works alerts and cases, and drafts the reports of their own cases",
    Role.APPROVER: "also sees and approves all reports, and sets the budget",
    Role.ADMIN: "manages data, models, settings and users, and never sees a report",
    Role.AUDITOR: "reads everything and changes nothing",
    Role.SERVICE: "is for programs that send data, and sees no page",
}


@page(Permission.READ_SYSTEM)
def users(request: Request) -> HttpResponse:
    return _users_page(request, username="", chosen=[Role.ANALYST])


def _users_page(request: Request, status: int = 200, **form: object) -> HttpResponse:
    context = {"page": paged(request, User.objects.all()), "duties": DUTIES, **_login_methods(), **form}
    context["second_factor_required"] = is_second_factor_required()
    return render(request, "frontend/users.html", context, status=status)


def _login_methods() -> dict[str, set[int]]:
    return {"protected": second_factor.protected_users(), "linked": linked_users()}


@action(Permission.MANAGE_USERS)
@only_once("users")
def add(request: Request) -> HttpResponse:
    username, chosen = request.POST.get("username", ""), request.POST.getlist("roles")
    email, sign_on_only = request.POST.get("email", ""), "sign_on_only" in request.POST
    with flash_input_errors(request):
        if sign_on_only and not email.strip():
            raise InputError("Single sign-on finds a user by their e-mail address. Enter it.")
        password = actions.generate_password()
        created = actions.create_user(request.user, username, chosen, password, email)
        first_password = "" if sign_on_only else password  # one that nobody knows leaves only single sign-on
        # Not a redirect with a message, which would put the password in a cookie.
        return _users_page(request, chosen=[Role.ANALYST], created=created, first_password=first_password)
    return _users_page(
        request, status=400, username=username, email=email, chosen=chosen, with_password=not sign_on_only
    )


@action(Permission.MANAGE_USERS)
def roles(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    with flash_input_errors(request):
        actions.set_roles(request.user, user, request.POST.getlist("roles"))
        messages.success(request, f"The roles of {user} are saved.")
    return redirect("queue" if user == request.user and not user.may(Permission.READ_SYSTEM) else "users")


@action(Permission.MANAGE_USERS)
def access(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        actions.set_active(request.user, get_object_or_404(User, pk=pk), request.POST.get("active") == "yes")
    return redirect("users")


@action(Permission.MANAGE_USERS)
def login_policy(request: Request) -> HttpResponse:
    require_second_factor(request.user, request.POST.get("required") == "yes")
    return redirect("users")


@page(Permission.MANAGE_USERS)
def user(request: Request, pk: int) -> HttpResponse:
    return _user_page(request, get_object_or_404(User, pk=pk))


def _user_page(request: Request, person: User, status: int = 200, **shown: str) -> HttpResponse:
    methods = {name: person.pk in users for name, users in _login_methods().items()}
    context = {"person": person, "email": person.email, **methods, **shown}
    return render(request, "frontend/user.html", context, status=status)


@action(Permission.MANAGE_USERS)
def email(request: Request, pk: int) -> HttpResponse:
    person, typed = get_object_or_404(User, pk=pk), request.POST.get("email", "")
    with flash_input_errors(request):
        actions.set_email(request.user, person, typed)
        messages.success(request, "The address is saved.")
        return redirect("user", pk)
    return _user_page(request, person, status=400, email=typed)


@action(Permission.MANAGE_USERS)
@only_once("user")
def reset_password(request: Request, pk: int) -> HttpResponse:
    person, password = _someone_else(request, pk), actions.generate_password()
    actions.set_password(request.user, person, password)
    return _user_page(request, person, new_password=password)


@action(Permission.MANAGE_USERS)
def remove_second_factor(request: Request, pk: int) -> HttpResponse:
    second_factor.remove_second_factor(request.user, _someone_else(request, pk))
    messages.success(request, "The authenticator app is removed.")
    return redirect("user", pk)


@action(Permission.MANAGE_USERS)
def unlink_sign_on(request: Request, pk: int) -> HttpResponse:
    actions.unlink_sign_on(request.user, get_object_or_404(User, pk=pk))
    messages.success(request, "The sign-on account is unlinked.")
    return redirect("user", pk)


def _someone_else(request: Request, pk: int) -> User:
    if pk == request.user.pk:
        raise PermissionDenied("Change your own login on your account page, which asks for your password.")
    return get_object_or_404(User, pk=pk)
