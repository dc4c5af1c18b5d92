"""The list of rules, one rule's page with its changes of state, and the register for an examiner."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page, paged, posted_numbers
from frontend.views.rules.charts import hits_chart
from graphml.expressions.terms import for_reading
from investigations.alerts.titles import alert_title
from investigations.rules.hits import hit_rows, rule_alerts, rule_hits
from investigations.rules.problems import RuleProblem, rule_problems
from investigations.rules.results import RuleResults, Tally, rule_results
from scoring.errors import StaleError
from scoring.models import Rule, RulePeriod, RuleState, RuleVersion, Source
from scoring.rules.actions import set_rule_state
from scoring.rules.periods import all_rules
from scoring.typologies import Typology

_ORDER = (RuleState.LIVE, RuleState.SHADOW, RuleState.DRAFT, RuleState.RETIRED)
_TABS = {
    "live": ("Live hits", RuleState.LIVE),
    "shadow": ("Hits in shadow", RuleState.SHADOW),
    "alerts": ("Alerts", RuleState.LIVE),
}
HITS_A_PAGE = 15


@dataclass(frozen=True)
class VersionSheet:
    version: RuleVersion
    periods: list[RulePeriod]
    results: dict[str, Tally]  # by state

    @property
    def when(self) -> str:
        return for_reading(self.version.when)

    @property
    def typology(self) -> str:
        return dict(Typology.choices).get(self.version.typology, "")

    @property
    def state(self) -> str | None:
        return next((period.state for period in self.periods if period.is_running), None)


@dataclass(frozen=True)
class RuleSheet:
    rule: Rule
    results: RuleResults
    problems: list[RuleProblem]
    named_source: Source | None  # its own, where there are several

    @property
    def versions(self) -> list[VersionSheet]:
        """Newest first."""
        return [self._sheet(version) for version in reversed(list(self.rule.versions.all()))]

    @property
    def current(self) -> VersionSheet:
        return self._sheet(self.rule.current)

    @property
    def counted(self) -> str | None:
        """The state whose results lead: live, or shadow for a rule that is on trial or never was live."""
        states = {period.state for period in self.rule.periods.all()}
        is_live = RuleState.LIVE in states and self.rule.state != RuleState.SHADOW
        return RuleState.LIVE.value if is_live else RuleState.SHADOW.value if states else None

    @property
    def tally(self) -> Tally:
        return self.results.live if self.counted == RuleState.LIVE else self.results.shadow

    @property
    def first_period(self) -> RulePeriod | None:
        return next((period for period in self.rule.periods.all() if period.state == self.counted), None)

    def _sheet(self, version: RuleVersion) -> VersionSheet:
        periods = [period for period in self.rule.periods.all() if period.version_id == version.pk]
        results = {each.state: self.results.by_version.get((version.number, each.state), Tally()) for each in periods}
        return VersionSheet(version, periods, results)


def _sheets(rules: Iterable[Rule]) -> list[RuleSheet]:
    ordered = sorted(rules, key=lambda rule: (_ORDER.index(rule.state), rule.name.casefold()))
    results, problems = rule_results(ordered), list(rule_problems(set(ordered)))
    has_several = Source.objects.count() > 1
    return [
        RuleSheet(
            rule,
            results[rule.pk],
            [each for each in problems if each.period.rule_id == rule.pk],
            rule.source if has_several else None,
        )
        for rule in ordered
    ]


@page(Permission.READ_CASEWORK)
def rule_list(request: Request) -> HttpResponse:
    shows_retired = "retired" in request.GET
    context = {"sheets": _sheets(all_rules().filter(retired_at__isnull=not shows_retired)), "retired": shows_retired}
    return render(request, "frontend/rules/list.html", context)


@page(Permission.READ_CASEWORK)
def rule_detail(request: Request, pk: int) -> HttpResponse:
    (sheet,) = _sheets([get_object_or_404(all_rules(), pk=pk)])
    chart = hits_chart({day: tally for (day, state), tally in sheet.results.by_day.items() if state == sheet.counted})
    context = {"sheet": sheet, "rule": sheet.rule, "chart": chart, "seen": _what_runs(sheet.rule)}
    versions = {str(version.number): version for version in sheet.rule.versions.all()}
    context["tested"] = versions.get(request.GET.get("version", ""), sheet.rule.current)
    return render(request, "frontend/rules/rule.html", context | _hits_panel(request, sheet))


def _hits_panel(request: Request, sheet: RuleSheet) -> dict[str, Any]:
    states = {period.state for period in sheet.rule.periods.all()}
    tabs = {name: title for name, (title, state) in _TABS.items() if state in states}
    if (tab := request.GET.get("show")) not in tabs and (tab := sheet.counted) is None:
        return {}
    if tab == "alerts":
        found = paged(request, rule_alerts(sheet.rule), HITS_A_PAGE)
        return {"tabs": tabs, "tab": tab, "page": found, "alerts": [(each, alert_title(each)) for each in found]}
    found = paged(request, rule_hits(sheet.rule, str(tab)), HITS_A_PAGE)
    return {"tabs": tabs, "tab": tab, "page": found, "hits": hit_rows(found)}


def _what_runs(rule: Rule) -> str:
    return " ".join([rule.state, *(str(period.pk) for period in rule.periods.all() if period.is_running)])


@action(Permission.DRAFT_RULES)
def set_state(request: Request, pk: int) -> HttpResponse:
    rule = get_object_or_404(Rule, pk=pk)
    number = next(iter(posted_numbers(request, "version")), None)
    with flash_input_errors(request):
        # On a page that is out of date, "Restore" and "Run in shadow" would stop a live version without a warning.
        if request.POST.get("seen") not in (None, _what_runs(rule)):
            raise StaleError("Someone has started or stopped this rule since you opened it. Look at it, and try again.")
        set_rule_state(request.user, rule, state := request.POST.get("state", ""), number)
        outcome = {"live": "live", "shadow": "in shadow", "draft": "stopped"}.get(state, state)
        messages.success(request, f"{f'Version {number}' if number else 'The rule'} is {outcome}.")
    return redirect("rule", pk)


@page(Permission.READ_CASEWORK)
def register(request: Request) -> HttpResponse:
    return render(request, "frontend/rules/register.html", {"sheets": _sheets(all_rules()), "now": timezone.now()})
