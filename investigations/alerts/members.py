"""Who takes part in an alert, in what role, and so which transactions a verdict covers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from django.db.models import Q
from django.utils import timezone

from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.history.events import BAD
from graphml.history.schema import Role
from graphml.rings.enums import MemberRole
from graphml.rings.ring_features import SETTLED_AFTER
from investigations.activity import alert_rows
from investigations.graph.history_queries import history_queries
from investigations.models import UPHELD, Alert, DecidedRole, Decision, RingParty, Verdict
from investigations.related_events import related_events
from investigations.transactions import TransactionRow, load_rows
from scoring.events.benign import benign_ids
from scoring.models import Result
from scoring.sources.mappings import installation_schema

CULPRITS = (MemberRole.ORGANISER, MemberRole.MULE)
INNOCENT = (MemberRole.VICTIM, MemberRole.BYSTANDER)
PAST = 200  # of a payer's transactions, in which to look for an identifier


@dataclass(frozen=True)
class CoverageChoices:
    """An analyst's exceptions to a verdict, which by default covers everything, in the roles and typology suggested."""

    left_out: Collection[int] = ()  # transactions, by seq
    left_out_members: Collection[int] = ()  # entities, with all that they paid or received
    roles: Mapping[int, str] = field(default_factory=dict)  # blank takes a suggested role away
    spare_own: bool = True  # keep a verdict of fraud off the own purchases of victims and bystanders
    typology: str = ""  # a Typology's value, for fraud or suspicious. Blank takes the one that is suggested

    def to_json(self) -> dict[str, Any]:
        left_out = {"left_out": sorted(self.left_out), "left_out_members": sorted(self.left_out_members)}
        typology = {"typology": self.typology} if self.typology else {}
        return {**left_out, "roles": dict(self.roles), "spare_own": self.spare_own, **typology}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        roles = {int(entity): role for entity, role in stored.get("roles", {}).items()}
        return replace(cls(**stored), roles=roles)


@dataclass(frozen=True)
class Coverage:
    """The transactions that a verdict would label and leave out, and the members' roles by entity id."""

    covered: list[TransactionRow]
    left_out: list[TransactionRow]
    own: list[TransactionRow]  # whether spared or not
    roles: dict[int, str]  # blank where a suggested role is refused
    cleared: list[int]  # the members who would have been culprits, but for the verdict or its exceptions


class Membership:
    """An alert's transactions by their payers and payees."""

    def __init__(self, alert: Alert) -> None:
        self.alert, self.schema = alert, installation_schema()
        rows = alert_rows(alert)
        self.rows = [row for row in rows if not row.voided]
        self.taken_back = [row for row in rows if row.voided]
        own = [row for row in self.rows if alert.is_open and row.alert_id == alert.pk]
        # Where chargebacks have settled everything, the verdict that closes the alert confirms them.
        self.to_review = [row for row in own if not row.known_fraud] or own
        self.paid, self.received = self.by_entity("payer"), self.by_entity("payee")
        self.members = self.paid.keys() | self.received.keys()

    @cached_property
    def related_events(self) -> list[TransactionRow]:
        """The members' events beside the alert's own rows. No verdict covers them."""
        return load_rows(seqs) if (seqs := related_events([row.seq for row in self.rows]).seqs) else []

    def by_entity(self, role: Role, rows: Iterable[TransactionRow] | None = None) -> dict[int, list[TransactionRow]]:
        groups = defaultdict(list)
        for row in self.rows if rows is None else rows:
            for entity in set(row.entities_in(self.schema.links, role)):
                groups[entity].append(row)
        return dict(groups)

    def suggested_roles(self) -> dict[int, str]:
        """What the ring's structure suggests, unless an analyst has already said otherwise about this ring."""
        if not (ring := self.alert.ring):
            return {}
        suggested = RingParty.objects.filter(ring=ring.current_id).values_list("entity", "role")
        decided = DecidedRole.objects.filter(decision__alert__ring=ring, decision__undone_at=None)
        roles = dict(suggested) | dict(decided.order_by("decision").values_list("entity", "role"))
        return {entity: role for entity, role in roles.items() if role and entity in self.members}

    def coverage(self, verdict: str, choices: CoverageChoices) -> Coverage:
        self._check(choices)
        if verdict == Verdict.LEGITIMATE and any(row.known_fraud for row in self.to_review):
            raise InputError(
                f"Every transaction of alert {self.alert.pk} is known fraud, so legitimate would apply to none. "
                "Decide it as fraud or inconclusive."
            )
        excepted = set(choices.left_out)
        for entity in choices.left_out_members:
            excepted.update(row.seq for row in self._rows_of(entity))
        roles, cleared = self._roles(verdict, choices, excepted)
        own = self._own_purchases(roles) - excepted if verdict in UPHELD else set()
        if choices.spare_own:
            excepted |= own
        return Coverage(
            covered=[row for row in self.to_review if row.seq not in excepted],
            left_out=[row for row in self.to_review if row.seq in excepted],
            own=[row for row in self.to_review if row.seq in own],
            roles=roles,
            cleared=cleared,
        )

    def still_applicable(self, choices: CoverageChoices) -> CoverageChoices:
        """The choices, without the transactions and members that have since left the alert."""
        return replace(
            choices,
            left_out=sorted({row.seq for row in self.rows}.intersection(choices.left_out)),
            left_out_members=sorted(self.members.intersection(choices.left_out_members)),
            roles={entity: role for entity, role in choices.roles.items() if entity in self.members},
        )

    def _rows_of(self, entity: int) -> list[TransactionRow]:
        return [*self.paid.get(entity, ()), *self.received.get(entity, ())]

    def _roles(self, verdict: str, choices: CoverageChoices, excepted: set[int]) -> tuple[dict[int, str], list[int]]:
        """Nobody is a culprit by a verdict of legitimate, or by one that leaves out all they paid and received."""
        assumed = self.suggested_roles() if verdict in UPHELD else {}
        roles = assumed | dict(choices.roles)
        cleared = [
            entity
            for entity, role in roles.items()
            if role in CULPRITS
            and (verdict == Verdict.LEGITIMATE or all(row.seq in excepted for row in self._rows_of(entity)))
        ]
        roles |= dict.fromkeys(cleared, "")
        return {entity: role for entity, role in roles.items() if role or entity in assumed}, cleared

    def _check(self, choices: CoverageChoices) -> None:
        if unknown := set(choices.roles.values()) - {"", *MemberRole}:
            raise InputError(f"There is no role {min(unknown)!r}. A role is one of: {', '.join(MemberRole)}.")
        if strangers := {*choices.roles, *choices.left_out_members} - self.members:
            raise InputError(f"Entity {min(strangers)} is no payer or payee in alert {self.alert.pk}.")
        if strays := set(choices.left_out) - {row.seq for row in self.rows}:
            raise InputError(f"The transaction with seq {min(strays)} is not in alert {self.alert.pk}.")

    def _own_purchases(self, roles: Mapping[int, str]) -> set[int]:
        """What an innocent payer did apart from the ring. Money sent to a culprit, or from their device, is fraud."""
        innocent = [entity for entity, role in roles.items() if role in INNOCENT and entity in self.paid]
        if not innocent:
            return set()
        tied = {row.seq for entity, role in roles.items() if role in CULPRITS for row in self.received.get(entity, ())}
        uses = self._uses_with_borrowed()
        shared = {entity: rows for entity, rows in uses.items() if len(self.by_entity("payer", rows)) > 1}
        ties = {entity: shared[entity] for entity in shared.keys() - hubs_and_benign(shared)}
        habitual = self._habitual_uses(ties, innocent)
        tied.update(row.seq for entity, rows in ties.items() for row in rows if (entity, row.seq) not in habitual)
        own: set[int] = set()
        for entity in innocent:
            apart = [row for row in self.paid[entity] if row.seq not in tied]
            # With no tie to go by, as on a stolen card, only the score tells the thief's purchases from the owner's.
            by_score = len(apart) == len(self.paid[entity]) and roles[entity] == MemberRole.VICTIM
            own.update(row.seq for row in apart if not (by_score and row.raises))
        return own

    def _uses_with_borrowed(self) -> dict[int, list[TransactionRow]]:
        """By identifier. A payment also counts as made with those of its payer's last event, as it does in a ring."""
        uses, last_events = defaultdict(list), dict[int, TransactionRow]()
        own = {row.seq for row in self.rows}
        for row in sorted([*self.rows, *self.related_events], key=lambda row: (row.time, row.seq)):
            payers = row.entities_in(self.schema.links, "payer")
            lenders = [] if row.is_event else [last_events[payer] for payer in payers if payer in last_events]
            if row.is_event and row.result != Result.DECLINED:
                last_events |= dict.fromkeys(payers, row)
            for entity in self.by_entity("identifier", [row, *lenders]) if row.seq in own else ():
                uses[entity].append(row)
        return dict(uses)

    def _habitual_uses(self, ties: Mapping[int, list[TransactionRow]], payers: Collection[int]) -> set[tuple[int, int]]:
        """Each identifier and seq where one of the payers, with a low score, uses what it had before the others did."""
        links = [link.name for link in self.schema.links if link.role == "payer"]
        here, candidates, found = {row.seq for row in self.rows}, set(payers), set[tuple[int, int]]()
        with history_queries() as queries:
            for identifier, uses in ties.items():
                for payer, own in self.by_entity("payer", uses).items():
                    if payer not in candidates or not (quiet := [row.seq for row in own if not row.raises]):
                        continue
                    taken_at = min((row.time for row in uses if row not in own), default=own[0].time)
                    past = queries.rows(payer, links).between(None, to_micros(taken_at) - SETTLED_AFTER).newest(PAST)
                    past = past[(queries.entities(past) == identifier).any(axis=1)]
                    past = past[queries.history.labels(past, to_micros(timezone.now())) != BAD]
                    if not here.issuperset(queries.history.seqs[past].tolist()):
                        found.update((identifier, seq) for seq in quiet)
        return found


def undone_choices(alert: Alert, verdict: str | None = None) -> CoverageChoices:
    """The exceptions and roles of an open alert's last verdict, which was undone. The next one starts from them.

    Given a `verdict`, there are none if the undone one was another: an exception to fraud is none to legitimate.
    """
    decisions = Decision.objects.filter(alert__in=Alert.objects.filter(Q(pk=alert.pk) | Q(merged_into=alert)))
    last = decisions.order_by("pk").last() if alert.is_open else None
    if last is None or verdict not in (None, last.verdict):
        return CoverageChoices()
    choices = CoverageChoices.from_json(last.choices)
    if choices.left_out or choices.left_out_members or choices.roles:
        return Membership(alert).still_applicable(choices)
    return choices


def hubs_and_benign(entities: Collection[int]) -> set[int]:
    """Those of the entities that are hubs, or marked benign."""
    if not entities:
        return set()
    with history_queries() as queries:
        hubs = set(filter(queries.is_hub, entities))
    return hubs | benign_ids().intersection(entities)
