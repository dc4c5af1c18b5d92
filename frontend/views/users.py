from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from accounts import actions
from accounts.models import User
from accounts.roles import Permission, Role
from frontend.views.common import Request, action, page, paged, refusal_shown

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
    context = {"page": paged(request, User.objects.all()), "duties": DUTIES, **form}
    return render(request, "frontend/users.html", context, status=status)


@action(Permission.MANAGE_USERS)
def add(request: Request) -> HttpResponse:
    username, chosen = request.POST.get("username", ""), request.POST.getlist("roles")
    with refusal_shown(request):
        first_password = actions.generate_password()
        created = actions.create_user(request.user, username, chosen, first_password)
        # Not a redirect with a message, which would put the password in a cookie.
        return _users_page(request, chosen=[Role.ANALYST], created=created, first_password=first_password)
    return _users_page(request, status=400, username=username, chosen=chosen)


@action(Permission.MANAGE_USERS)
def roles(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    with refusal_shown(request):
        actions.set_roles(request.user, user, request.POST.getlist("roles"))
        messages.success(request, f"The roles of {user} are saved.")
    return redirect("queue" if user == request.user and not user.may(Permission.READ_SYSTEM) else "users")


@action(Permission.MANAGE_USERS)
def access(request: Request, pk: int) -> HttpResponse:
    with refusal_shown(request):
        actions.set_active(request.user, get_object_or_404(User, pk=pk), request.POST.get("active") == "yes")
    return redirect("users")


@sensitive_post_parameters()
@require_http_methods(["GET", "POST"])
def password(request: Request) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusal_shown(request):
            actions.set_password(request.user, request.user, form.cleaned_data["new_password1"])
            update_session_auth_hash(request, request.user)
            messages.success(request, "Your password is changed.")
            return redirect("password")
    return render(request, "frontend/password.html", {"form": form})
