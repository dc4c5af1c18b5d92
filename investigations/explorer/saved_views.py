"""Saving, renaming, sharing and deleting the explorer's views. Each action checks the role, writes and audits."""

from dataclasses import asdict

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.expressions.checker import check_condition
from graphml.expressions.terms import Condition
from graphml.expressions.vocabulary import Vocabulary
from investigations.errors import StaleError
from investigations.explorer.query import Query, check_fits_address
from investigations.models import SavedView
from scoring.conditions.parsing import current_columns, parse_condition, stored_condition
from scoring.models import SourceRef, source_pk
from scoring.typed_text import checked_text

LONGEST_NAME = 100
MOST_VIEWS = 100  # of one person


def views_of(user: User) -> QuerySet[SavedView]:
    """Their own, and those that are shared."""
    return (
        SavedView.objects.filter(Q(owner=user) | Q(shared=True))
        .select_related("owner", "source")
        .order_by("name", "pk")
    )


def query_of(view: SavedView) -> Query:
    return Query(view.when, view.group, view.rank, view.sort, view.source.mapping_name or "")


def fault_of(view: SavedView, vocabulary: Vocabulary) -> str:
    """Why it no longer works, as after a change of the mapping. Blank if it does."""
    try:
        if view.when:
            check_condition(view.when, vocabulary)
        query_of(view).group_column(vocabulary.columns)
        query_of(view).sort_column(vocabulary.columns)
    except InputError as error:
        return str(error)
    return ""


def read_filter(user: User, text: str, source: SourceRef = None) -> Condition | None:
    """A saved view's filter is spared the checks of typed values, which later data may fail."""
    if not text.strip():
        return None
    check_fits_address(text)
    is_saved = "\0" not in text and views_of(user).filter(when=text, source=source_pk(source)).exists()
    condition = (stored_condition if is_saved else parse_condition)(text, True, source)
    check_fits_address(condition.text)
    return condition


def may_change(user: User, view: SavedView) -> bool:
    if view.owner_id == user.pk:
        return user.may(Permission.WORK_CASES)
    return view.shared and user.may(Permission.MANAGE_QUEUES)


def save_view(actor: User, name: str, query: Query, shared: bool) -> SavedView:
    """It replaces the actor's own view of that name."""
    require(actor, Permission.WORK_CASES)
    source = query.stored_source()
    name, condition, columns = _checked(name), read_filter(actor, query.when, source), current_columns(source)
    query.group_column(columns)
    query.sort_column(columns)
    fields = asdict(query) | {"when": condition.text if condition else "", "shared": shared, "source": source.name}
    with audit.locked():
        if SavedView.objects.filter(owner=actor).exclude(name=name).count() >= MOST_VIEWS:
            raise InputError(f"You have {MOST_VIEWS} saved views, which is the limit. Delete one first.")
        view, _ = SavedView.objects.update_or_create(owner=actor, name=name, defaults=fields | {"source": source})
        audit.record(actor, "view.saved", view, name=name, **fields)
    return view


def edit_view(actor: User, view: SavedView, name: str, shared: bool) -> SavedView:
    with audit.locked():
        view, name = _for_change(actor, view), _checked(name)
        if SavedView.objects.filter(owner=view.owner, name=name).exclude(pk=view.pk).exists():
            raise InputError(f"{'You have' if view.owner == actor else 'Its owner has'} another view {quoted(name)}.")
        if (name, shared) != (view.name, view.shared):
            audit.record(actor, "view.edited", view, was=view.name, name=name, shared=shared)
            view.name, view.shared = name, shared
            view.save()
    return view


def delete_view(actor: User, view: SavedView) -> None:
    with audit.locked():
        view = _for_change(actor, view)
        audit.record(actor, "view.deleted", view, name=view.name, when=view.when)
        view.delete()


def _checked(name: str) -> str:
    return checked_text(" ".join(name.split()), "name", LONGEST_NAME)


def _for_change(actor: User, view: SavedView) -> SavedView:
    require(actor, Permission.WORK_CASES)
    if (current := views_of(actor).filter(pk=view.pk).first()) is None:
        raise StaleError("That view has been deleted, or is no longer shared.")
    if not may_change(actor, current):
        raise PermissionDenied(f"That view belongs to {current.owner}. Ask them, an approver or an admin.")
    return current
