"""Making and changing the named lists. Each action checks the role, writes and audits in one transaction."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.data.cards import display_value
from graphml.errors import InputError
from graphml.expressions.checker import check_condition
from graphml.expressions.vocabulary import Vocabulary
from scoring.conditions.named_lists import list_key
from scoring.conditions.parsing import stored_vocabularies
from scoring.db.bulk_sql import in_chunks
from scoring.decisions.list_values import check_entity_type, listable_values
from scoring.errors import StaleError
from scoring.events.log import locked_log
from scoring.models import NamedList, NamedValue, Rule, RulePeriod, RuleState, RuleVersion
from scoring.typed_text import checked_text

LONGEST_NAME = 60
MOST_LISTS = 200
MOST_VALUES = 200_000  # on one list
MOST_AUDITED = 1000  # values in one entry. The list itself keeps who added each


def all_lists() -> QuerySet[NamedList]:
    return NamedList.objects.annotate(size=Count("entries", filter=Q(entries__last_seq=None))).order_by("key")


def present_values(named: NamedList, text: str = "") -> QuerySet[NamedValue]:
    """Newest first."""
    values = named.entries.filter(last_seq=None).select_related("added_by").order_by("-pk")
    text = text.replace("\0", "").strip("• ")
    return values.filter(value__icontains=text) if text else values


def value_key(named: NamedList, value: str) -> str:
    return value if named.entity_type else value.casefold()


def create_list(actor: User | None, name: str, entity_type: str = "") -> NamedList:
    """An empty list of one type of entity, or with none, of plain text."""
    require(actor, Permission.DRAFT_RULES)
    name = " ".join(checked_text(name, "name", LONGEST_NAME).split())
    if not name.isprintable() or re.search(r'["\\]', name):
        raise InputError("A list's name can't hold a double quote, a backslash or a character that can't be printed.")
    if entity_type:
        check_entity_type(entity_type)
    with audit.locked():
        if NamedList.objects.filter(key=list_key(name)).exists():
            raise InputError(f"There is a list {quoted(name)} already.")
        if NamedList.objects.count() >= MOST_LISTS:
            raise InputError(f"There are {MOST_LISTS} named lists, which is the limit. Delete one first.")
        named = NamedList.objects.create(name=name, key=list_key(name), entity_type=entity_type, changed_at=_later())
        audit.record(actor, "named_list.created", named, name=name, type=entity_type)
    return named


def change_list(
    actor: User | None, named: NamedList, add: Sequence[str] = (), remove: Sequence[str] = ()
) -> tuple[int, int]:
    """Add and remove values as people write them, all or none. Returns how many it added and removed."""
    require(actor, Permission.DRAFT_RULES)
    texts, values = [*add, *remove], []
    for text, value in zip(texts, listable_values(named.entity_type, texts), strict=True):
        if isinstance(value, InputError):
            raise InputError(f"{quoted(text)}: {value}" if len(texts) > 1 else str(value))
        values.append(value)
    return change_stored_values(actor, named, values[: len(add)], values[len(add) :])


def change_stored_values(
    actor: User | None, named: NamedList, add: Collection[str] = (), remove: Collection[str] = ()
) -> tuple[int, int]:
    """The same, for values as they are stored.

    Until a rule has run on the list, a change holds for all earlier rows too, so that a new list can be tested.
    """
    require(actor, Permission.DRAFT_RULES)
    with audit.locked():
        if not NamedList.objects.filter(pk=named.pk).exists():
            raise StaleError(f"The list {quoted(named.name)} was deleted.")
        periods = periods_reading(named)
        require(actor, needed_to_change(periods))
        present = dict(named.entries.filter(last_seq=None).values_list("key", "pk"))
        leaving = {key: value for value in remove if (key := value_key(named, value)) in present}
        joining = {key: value for value in add if (key := value_key(named, value)) not in present}
        if len(present) + len(joining) - len(leaving) > MOST_VALUES:
            raise InputError(f"A list holds {MOST_VALUES:,} values at most.")
        if not (joining or leaving):
            return 0, 0
        details = {"added": len(joining), "removed": len(leaving)}
        shown = {"added_values": _shown(joining.values()), "removed_values": _shown(leaving.values())}
        audit.record(actor, "named_list.changed", named, name=named.name, **details, **shown)
        with locked_log() as log:
            seq, now = log.last_seq if periods else 0, _later()
            for some in in_chunks([present[key] for key in leaving]):
                NamedValue.objects.filter(pk__in=some).update(last_seq=seq)
            terms = {"named_list": named, "after_seq": seq, "added_by": actor, "added_at": now}
            values = (NamedValue(key=key, value=value, **terms) for key, value in joining.items())
            NamedValue.objects.bulk_create(values, batch_size=1000)
            NamedList.objects.filter(pk=named.pk).update(changed_at=now)
    return len(joining), len(leaving)


def needed_to_change(periods: Iterable[RulePeriod]) -> Permission:
    """Changing what a live rule reads changes that rule."""
    is_live = any(period.state == RuleState.LIVE and period.is_running for period in periods)
    return Permission.RELEASE_RULES if is_live else Permission.DRAFT_RULES


def periods_reading(named: NamedList) -> list[RulePeriod]:
    """Past and present."""
    return list(RulePeriod.objects.filter(version__in=_versions_reading(named)).select_related("version"))


def rules_reading(named: NamedList) -> list[Rule]:
    """Those that aren't retired, and whose newest version reads it, or one that is running."""
    versions = _versions_reading(named)
    rules = Rule.objects.filter(pk__in={version.rule_id for version in versions}, retired_at=None).order_by("pk")
    return [
        rule
        for rule in rules.prefetch_related("versions", "periods__version")
        if rule.newest in versions or any(each and each.version in versions for each in (rule.live, rule.shadow))
    ]


def reads_list(when: str, named: NamedList, vocabularies: Iterable[Vocabulary]) -> bool:
    for vocabulary in vocabularies:
        with suppress(InputError):
            return named.key in map(list_key, check_condition(when, vocabulary).lists)
    return named.key in list_key(when)  # it may work again under a later mapping


def _versions_reading(named: NamedList) -> list[RuleVersion]:
    versions = list(RuleVersion.objects.filter(when__icontains="list").select_related("rule"))
    vocabularies = stored_vocabularies() if versions else {}
    return [each for each in versions if reads_list(each.when, named, [vocabularies[each.rule.source_id]])]


def _later() -> datetime:
    """Than every earlier change, whatever the machines' clocks say."""
    now = timezone.now()
    newest: datetime = NamedList.objects.aggregate(newest=Max("changed_at", default=now))["newest"]
    return max(now, newest + timedelta(microseconds=1))


def _shown(values: Iterable[str]) -> list[str]:
    return [display_value(value) for value in list(values)[:MOST_AUDITED]]
