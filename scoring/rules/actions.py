"""What people do with rules. An edit adds a version, and changes nothing that runs until that version is started."""

from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Any

from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.expressions.checker import check_condition
from scoring.conditions.parsing import parse_condition, rule_vocabularies, vocabulary_of
from scoring.errors import StaleError
from scoring.models import Rule, RuleAction, RuleState, RuleVersion, SourceRef, source_pk
from scoring.priorities import Priority
from scoring.rules.periods import end_expired_rules, end_period, note_change, start_period
from scoring.typed_text import checked_text
from scoring.typologies import Typology

LONGEST_NAME = 100
LONGEST_NOTE = 2000


@dataclass(frozen=True)
class RuleTerms:
    """What a version says."""

    when: str
    action: str
    priority: str = Priority.HIGH.word
    typology: str = ""
    expires_at: datetime | None = None
    note: str = ""

    @classmethod
    def of(cls, version: RuleVersion) -> "RuleTerms":
        return cls(**{field.name: getattr(version, field.name) for field in fields(cls)})


def create_rule(
    actor: User | None,
    name: str,
    terms: RuleTerms,
    state: str = RuleState.DRAFT,
    template: str = "",
    source: SourceRef = None,
) -> Rule:
    require(actor, Permission.RELEASE_RULES if state == RuleState.LIVE else Permission.DRAFT_RULES)
    name, terms = _checked_name(name), _checked_terms(terms, source)
    with audit.locked():
        _refuse_taken_name(name)
        rule = Rule.objects.create(name=name, template=template, source_id=source_pk(source))
        version = RuleVersion.objects.create(rule=rule, number=1, author=actor, **asdict(terms))
        audit.record(actor, "rule.created", rule, name=name, source=rule.source.name, version=1, **asdict(terms))
        _set_state(actor, rule, state, version)
    return rule


def edit_rule(
    actor: User | None, rule: Rule, based_on: int | None = None, state: str | None = None, **changes: Any
) -> RuleVersion:
    """Add a version with `changes` to the newest one's `RuleTerms`, and give it `state`. `name` renames the rule.

    `based_on` is the newest version's number when the person began. If nothing differs, no version is added.
    """
    require(actor, Permission.RELEASE_RULES if state == RuleState.LIVE else Permission.DRAFT_RULES)
    name = _checked_name(changes.pop("name")) if "name" in changes else None
    rule.refresh_from_db()
    version = rule.newest
    before = RuleTerms.of(version)
    terms = replace(before, **changes)
    terms = (
        terms if terms == before else _checked_terms(terms, rule.source_id, before)
    )  # it reads rows, so before the lock
    with audit.locked():
        rule.refresh_from_db()
        _refuse_if_stale(rule, version.number, based_on)
        is_unseen = based_on is None and "when" not in changes and rule.live and rule.live.version != version
        if state == RuleState.LIVE and is_unseen:
            raise StaleError(
                f"This would also make the condition of version {version.number} live. "
                f"If you mean that, send {version.number} as the revision."
            )
        if name is not None and name != rule.name:
            _rename(actor, rule, name)
        if terms != before:
            version = RuleVersion.objects.create(rule=rule, number=version.number + 1, author=actor, **asdict(terms))
            audit.record(actor, "rule.edited", rule, name=rule.name, version=version.number, **asdict(terms))
        if state is not None:
            _set_state(actor, rule, state, version)
    return version


def set_rule_state(
    actor: User | None, rule: Rule, state: str, number: int | None = None, based_on: int | None = None
) -> None:
    """Give a version a state, in place of the one that has it. Making an earlier version live rolls the rule back.

    Without `number`, the newest version goes live or into shadow, and "draft" stops all. "Retired" always does.
    """
    require(actor, Permission.RELEASE_RULES if state == RuleState.LIVE else Permission.DRAFT_RULES)
    with audit.locked():
        rule.refresh_from_db()
        _refuse_if_stale(rule, based_on)
        version = next((each for each in rule.versions.all() if each.number == number), None)
        if number is not None and version is None:
            raise InputError(f"The rule has no version {number}.")
        _set_state(actor, rule, state, version)


def _set_state(actor: User | None, rule: Rule, state: str, version: RuleVersion | None) -> None:
    if state not in RuleState.values:
        raise InputError(f"There is no state {quoted(state)}. The states are {', '.join(RuleState.values)}.")
    end_expired_rules()
    running = list(rule.periods.filter(ended_at=None).select_related("version"))
    starts = state in (RuleState.LIVE, RuleState.SHADOW)
    chosen = version or rule.newest
    if starts:
        if any(period.version == chosen and period.state == state for period in running):
            return
        _refuse_unless_runnable(chosen)
    stops_all = state == RuleState.RETIRED or (version is None and not starts)
    ending = [period for period in running if stops_all or period.version == chosen or period.state == state]
    if any(period.state == RuleState.LIVE for period in ending):
        require(actor, Permission.RELEASE_RULES)
    for period in ending:
        end_period(actor, period)
    _set_retired(actor, rule, state == RuleState.RETIRED)
    if starts:
        start_period(actor, chosen, RuleState(state))


def _set_retired(actor: User | None, rule: Rule, is_retired: bool) -> None:
    if is_retired == bool(rule.retired_at):
        return
    if not is_retired:
        _refuse_taken_name(rule.name, rule)
    rule.retired_at = timezone.now() if is_retired else None
    rule.save(update_fields=["retired_at"])
    audit.record(actor, "rule.retired" if is_retired else "rule.restored", rule, name=rule.name)


def _rename(actor: User | None, rule: Rule, name: str) -> None:
    if rule.live:  # its name is in every answer
        require(actor, Permission.RELEASE_RULES)
    _refuse_taken_name(name, rule)
    audit.record(actor, "rule.renamed", rule, name=name, former_name=rule.name)
    rule.name = name
    rule.save(update_fields=["name"])
    note_change()


def _refuse_if_stale(rule: Rule, *seen: int | None) -> None:
    newest = rule.newest
    if set(seen) - {None, newest.number}:
        author = newest.author.username if newest.author else "Someone"
        raise StaleError(f"{author} has saved version {newest.number} meanwhile. Look at it, and try again.")


def _refuse_unless_runnable(version: RuleVersion) -> None:
    if version.has_expired:
        raise InputError(f"Version {version.number} has expired. Save it with a later expiry, or with none.")
    try:
        check_condition(version.when, vocabulary_of(rule_vocabularies(), version.rule.source_id))
    except InputError as error:
        raise InputError(f"Version {version.number} no longer fits the mapping. {error}") from None


def _refuse_taken_name(name: str, rule: Rule | None = None) -> None:
    others = Rule.objects.filter(retired_at=None).exclude(pk=rule.pk if rule else 0).values_list("pk", "name")
    if taken := next((pk for pk, other in others if other.casefold() == name.casefold()), None):
        raise InputError(f"Rule {taken} is named {quoted(name)} already. Edit that one, or choose another name.")


def _checked_name(name: str) -> str:
    return checked_text(" ".join(name.split()), "name", LONGEST_NAME)


def _checked_terms(terms: RuleTerms, source: SourceRef, before: RuleTerms | None = None) -> RuleTerms:
    if terms.action not in RuleAction.values:
        raise InputError(f"There is no action {quoted(terms.action)}. The actions are {', '.join(RuleAction.values)}.")
    if terms.typology not in ("", *Typology.values):
        raise InputError(f"There is no typology {quoted(terms.typology)}. They are {', '.join(Typology.values)}.")
    if terms.expires_at is not None and terms.expires_at <= timezone.now():
        raise InputError("The expiry is in the past.")
    priority = Priority.named(terms.priority or RuleTerms.priority).word
    when = terms.when if before and terms.when == before.when else parse_condition(terms.when, source=source).text
    note = checked_text(terms.note, "note", LONGEST_NOTE, required=False)
    return replace(terms, when=when, priority=priority, note=note)
