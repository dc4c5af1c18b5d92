"""The results of the team's verdicts, by analyst, pattern and day: precision, money caught and handling time."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.db.models import BooleanField, Case, Count, Exists, ExpressionWrapper, OuterRef, Q, Sum, When
from django.db.models.functions import Abs

from accounts.models import User
from investigations.models import Alert, Verdict
from investigations.queues.alert_rows import PATTERNS
from investigations.queues.budgets import TIMED, decided_since
from scoring.models import Amendment, Result


@dataclass
class VerdictTally:
    name: str
    fraud: int = 0
    suspicious: int = 0
    legitimate: int = 0
    inconclusive: int = 0
    caught: float = 0  # the money in the transactions that were decided as fraud
    timed: int = 0  # alerts with a recorded handling time; the next two are of those alone
    hours: float = 0
    caught_in_those_hours: float = 0

    @property
    def decided(self) -> int:
        return self.fraud + self.suspicious + self.legitimate + self.inconclusive

    @property
    def precision(self) -> float | None:
        """The share that was fraud or suspicious. Inconclusive alerts are left out."""
        upheld = self.fraud + self.suspicious
        return upheld / (upheld + self.legitimate) if upheld + self.legitimate else None

    @property
    def caught_per_hour(self) -> float | None:
        """None until there is an hour to speak of: one large find in seconds of work is no hourly rate."""
        return self.caught_in_those_hours / self.hours if self.hours >= 1 else None

    @property
    def minutes_per_alert(self) -> float | None:
        return self.hours * 60 / self.timed if self.timed else None


@dataclass(frozen=True)
class DayVerdicts:
    day: date
    fraud: int
    legitimate: int
    inconclusive: int
    suspicious: int


@dataclass(frozen=True)
class TeamResults:
    total: VerdictTally
    by_analyst: list[VerdictTally]
    by_pattern: list[VerdictTally]
    by_day: list[DayVerdicts]


def results_since(start: datetime, days: int, wanted: Q) -> TeamResults:
    alerts = Alert.objects.annotate(timed=ExpressionWrapper(TIMED, BooleanField()))
    decided = alerts.filter(wanted, state=Alert.State.DECIDED, decided_at__gte=start)
    groups = ("holder", "pattern", "timed")
    total, analysts, patterns = VerdictTally("All"), dict[int, VerdictTally](), dict[str, VerdictTally]()
    names = dict(User.objects.values_list("pk", "username"))

    def tallies(holder: int, pattern: str) -> list[VerdictTally]:
        return [
            total,
            analysts.setdefault(holder, VerdictTally(names.get(holder, ""))),
            patterns.setdefault(pattern, VerdictTally(PATTERNS.get(pattern, pattern))),
        ]

    counts = decided.values_list(*groups, "verdict").annotate(Count("pk"), Sum("handling_seconds"))
    for holder, pattern, timed, verdict, count, seconds in counts:
        for tally in tallies(holder, pattern):
            setattr(tally, verdict, getattr(tally, verdict) + count)
            tally.timed += count if timed else 0
            tally.hours += seconds / 3600 if timed else 0
    confirmed = decided_since(start).filter(wanted, verdict=Verdict.FRAUD).values("pk")
    frauds = alerts.filter(_had_money_at_stake(), pk__in=confirmed, items__verdict=Verdict.FRAUD)
    amounts = frauds.values_list(*groups).annotate(money=Sum(Abs("items__transaction__base_amount")))
    for holder, pattern, timed, money in amounts:
        for tally in tallies(holder, pattern):
            tally.caught += money
            tally.caught_in_those_hours += money if timed else 0
    by_analyst, by_pattern = (
        sorted(each.values(), key=lambda tally: (-tally.decided, tally.name)) for each in (analysts, patterns)
    )
    return TeamResults(total, by_analyst, by_pattern, _by_day(start, days, wanted))


def _had_money_at_stake() -> Q:
    """Of an alert's items. A payment that was pending at the verdict, and declined after it, was stopped in time."""
    stopped = Amendment.objects.filter(
        transaction=OuterRef("items__transaction"), result=Result.PENDING, made_at__gte=OuterRef("decided_at")
    )
    went_ahead = Q(items__transaction__result__in=[Result.COMPLETED, Result.PENDING])
    return Q(items__transaction__voided=False) & (went_ahead | Q(Exists(stopped)))


def _by_day(start: datetime, days: int, wanted: Q) -> list[DayVerdicts]:
    # Comparisons, since SQLite would call Python for each row to find its date in a time zone.
    starts = [start + timedelta(days=day) for day in range(days)]
    place = Case(*(When(decided_at__gte=starts[day], then=day) for day in reversed(range(days))))
    counts: dict[tuple[int, str], int] = defaultdict(int)
    rows = decided_since(start).filter(wanted).annotate(place=place).values_list("place", "verdict")
    counts |= {(day, verdict): count for day, verdict, count in rows.annotate(Count("pk"))}
    return [
        DayVerdicts(starts[day].date(), *(counts[day, verdict] for verdict in Verdict.values)) for day in range(days)
    ]
