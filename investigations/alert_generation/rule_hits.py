"""Raising alerts from the hits of live rules, with the earlier transactions that their windows counted."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import QuerySet

from graphml.errors import InputError
from graphml.expressions.checker import check_condition
from graphml.expressions.columns import Column
from graphml.expressions.terms import Window
from graphml.expressions.vocabulary import Vocabulary
from graphml.history.events import NO_ENTITY
from investigations.alert_generation.triggers import raise_alerts
from investigations.models import Trigger
from scoring.conditions.parsing import stored_vocabulary
from scoring.conditions.rows import rows_of
from scoring.db.bulk_sql import among
from scoring.models import RuleAction, RuleHit, RulePeriod, RuleVersion
from scoring.priorities import Priority
from scoring.typologies import LAUNDERING

HITS_PER_STEP = 2_000  # each can bring 500 rows of a window


def waiting_hits() -> QuerySet[RuleHit]:
    return RuleHit.objects.filter(awaits_alert=True)


def raise_rule_alerts() -> None:
    waiting = waiting_hits().order_by("transaction").values_list("pk", "period", "transaction")
    while hits := list(waiting[:HITS_PER_STEP]):
        by_period = defaultdict(list)
        for _, period_id, seq in hits:
            by_period[period_id].append(seq)
        for period in RulePeriod.objects.filter(pk__in=by_period).select_related("rule", "version"):
            try:
                groups = _with_windows(period.version, by_period[period.pk])
            except InputError:  # the mapping has dropped a column since, so only the hits themselves are known
                groups = {None: set(by_period[period.pk])}
            for entity, seqs in groups.items():
                raise_alerts(_trigger(period, entity), seqs)
        RuleHit.objects.filter(pk__in=among(pk for pk, _, _ in hits)).update(awaits_alert=False)


def _trigger(period: RulePeriod, entity: int | None) -> Trigger:
    rule, version = period.rule, period.version
    return Trigger(
        key=f"rule {rule.pk} version {version.number}" + (f" entity {entity}" if entity else ""),
        source="rule",
        type=rule.name,
        reason=f"The rule “{rule.name}”, version {version.number}, flagged it.",
        priority=Priority.named(version.priority),
        typology=version.typology,
        entity_id=entity,
    )


def _with_windows(version: RuleVersion, seqs: list[int]) -> dict[int | None, set[int]]:
    """The transactions to review, by the entity that their alert is about, or under None if each is its payer's."""
    vocabulary = stored_vocabulary(source=version.rule.source_id)
    payer, rows = vocabulary.columns.payer, rows_of(seqs)
    counted: dict[Column, list[set[int]]] = {}  # by the windows' `by`, the rows that they counted for each hit
    has_others = set[Column]()
    for window, by, on in _telling_windows(version, vocabulary):
        # A pass-through's alert is about the account in the middle, though others paid some of its rows.
        has_others |= set() if by == on == payer else {by}
        earlier = counted.setdefault(by, [set() for _ in seqs])
        for members, more in zip(earlier, rows.window_members(window), strict=True):
            members.update(more.tolist())
    entities = {by: rows.entity_ids(by).tolist() for by in has_others}
    groups: dict[int | None, set[int]] = defaultdict(set)
    for place, seq in enumerate(seqs):
        # Of windows on the payer and on the payee, the fuller tells whom the hit is about.
        sizes = {by: (len(members[place]), by == payer) for by, members in counted.items()}
        if (about := max(sizes, key=sizes.__getitem__, default=None)) is None:
            groups[None].add(seq)
        else:
            entity = entities[about][place] if about in has_others else NO_ENTITY
            groups[None if entity == NO_ENTITY else entity] |= {seq, *counted[about][place]}
    return groups


def _telling_windows(version: RuleVersion, vocabulary: Vocabulary) -> Iterator[tuple[Window, Column, Column]]:
    """Those whose rows are what the rule is about, with their `by` and `on`. Others may be of honest traffic."""
    own, payer = vocabulary.columns, vocabulary.columns.payer
    # Another source's events are only the setting, and a verdict on the alert would label them.
    sources = {own.source, *(each.columns.source for each in vocabulary.sources.values() if each.columns.moves_money)}
    for window in check_condition(version.when, vocabulary).questions:
        if not isinstance(window, Window) or len(window.by) != 1 or window.source not in sources:
            continue
        by, on = window.by[0].column, window.on[0].column
        if not (by and on and by.origin == on.origin == "entity" and by.entity_type == on.entity_type):
            continue
        is_telling = window.where is not None or version.action == RuleAction.ALERT
        if version.typology in LAUNDERING or (by == on == payer and is_telling):
            yield window, by, on
