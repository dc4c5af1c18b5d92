"""The rule editor, and the backtest that it shows while one types."""

from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, page, page_errors, posted_numbers
from frontend.views.rules.charts import hits_chart
from frontend.views.source_choice import source_choice
from graphml.data.canonical_names import masked_whole
from graphml.errors import InputError
from graphml.expressions import signatures
from graphml.expressions.errors import ExpressionError
from graphml.expressions.fixed_times import time_limit, without_fixed_times
from graphml.expressions.writing import all_of
from investigations.queues.budgets import todays_budgets
from investigations.rules.backtest import backtest
from scoring.conditions.parsing import current_columns, parse_condition, stored_vocabularies
from scoring.errors import StaleError
from scoring.events.clock import newest_time_of
from scoring.models import Rule, RuleAction, RuleState, Source, SourceRef
from scoring.priorities import PRIORITY_WORDS
from scoring.rules.actions import LONGEST_NAME, LONGEST_NOTE, RuleTerms, create_rule, edit_rule
from scoring.rules.periods import all_rules
from scoring.sources.mappings import required_version
from scoring.typed_text import without_cards
from scoring.typologies import Typology

PERIODS = {"": "All history", "90": "Last 90 days", "30": "Last 30 days", "7": "Last 7 days"}
ACTIONS = {
    RuleAction.ALERT.value: "Alert only",
    RuleAction.REVIEW.value: "Hold for review",
    RuleAction.CHALLENGE.value: "Challenge",
    RuleAction.BLOCK.value: "Block",
    RuleAction.ALLOW.value: "Allow",
}
FUNCTIONS = {
    "Windows": signatures.WINDOWS,
    "Facts of an entity": signatures.ENTITY_FACTS,
    "Near links": signatures.NEAR_LINKS,
    "Functions": signatures.ROW_FUNCTIONS | {"list": signatures.FUNCTIONS["list"]},
}


class RuleForm(forms.Form):
    """It reads what was typed. The actions judge it."""

    name = forms.CharField(max_length=LONGEST_NAME, widget=forms.TextInput({"autocomplete": "off"}))
    when = forms.CharField(strip=False)
    action = forms.ChoiceField(choices=ACTIONS)
    priority = forms.ChoiceField(choices={word: word.capitalize() for word in PRIORITY_WORDS})
    typology = forms.ChoiceField(choices=[("", "Not stated"), *Typology.choices], required=False)
    expires_at = forms.DateTimeField(
        required=False, label="Expires", widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    )
    note = forms.CharField(required=False, max_length=LONGEST_NOTE, label="Why", widget=forms.Textarea({"rows": 2}))
    template = forms.ChoiceField(choices=Typology, required=False, widget=forms.HiddenInput)
    based_on = forms.IntegerField(required=False, widget=forms.HiddenInput)

    @classmethod
    def showing(cls, name: str, terms: RuleTerms, **others: Any) -> "RuleForm":
        return cls(initial=asdict(terms) | {"name": name} | others)

    def terms(self, before: RuleTerms | None) -> RuleTerms:
        typed = {name: self.cleaned_data[name] for name in asdict(RuleTerms("", ""))}
        typed |= {name: typed[name].replace("\r\n", "\n").strip() for name in ("when", "note")}
        if before and before.expires_at and typed["expires_at"] == before.expires_at.replace(second=0, microsecond=0):
            typed["expires_at"] = before.expires_at  # the form shows no seconds
        return RuleTerms(**typed)


@page(Permission.DRAFT_RULES)
@page_errors
def new(request: Request) -> HttpResponse:
    when, source = request.GET.get("when", ""), source_in(request)
    with suppress(ExpressionError):  # the editor marks it
        when, fixed = without_fixed_times(when, current_columns(source))
        if fixed:
            left_out = masked_whole(all_of(*fixed))
            messages.warning(request, f"A rule is for new transactions, so this part is left out: {left_out}")
    return editor_page(request, RuleForm.showing("", RuleTerms(when, RuleAction.ALERT)), source)


@page(Permission.DRAFT_RULES)
def edit(request: Request, pk: int) -> HttpResponse:
    rule = get_object_or_404(all_rules(), pk=pk)
    form = RuleForm.showing(rule.name, RuleTerms.of(rule.newest), based_on=rule.newest.number)
    return editor_page(request, form, rule.source, rule)


@action(Permission.DRAFT_RULES)
@page_errors
def save(request: Request, pk: int | None = None) -> HttpResponse:
    rule, sent = get_object_or_404(all_rules(), pk=pk) if pk is not None else None, request.POST.copy()
    source = rule.source if rule else source_in(request)
    if (form := RuleForm(sent)).is_valid():
        try:
            return _saved(request, form, source, rule)
        except InputError as error:
            form.add_error(None, str(error))
            if rule and isinstance(error, StaleError):
                rule = all_rules().get(pk=rule.pk)
                sent["based_on"] = str(rule.newest.number)
    for name in ("name", "note"):
        sent[name] = without_cards(sent.get(name, ""))
    return editor_page(request, form, source, rule)


def _saved(request: Request, form: RuleForm, source: Source, rule: Rule | None) -> HttpResponse:
    typed, state = form.cleaned_data, request.POST.get("state") or None
    if rule is None:
        terms = form.terms(None)
        rule = create_rule(request.user, typed["name"], terms, state or RuleState.DRAFT, typed["template"], source)
        version = rule.newest
    else:
        terms = form.terms(before := RuleTerms.of(rule.newest))
        if state == RuleState.SHADOW and terms == before and rule.live and rule.live.version == rule.newest:
            raise InputError(
                f"This is the same as version {rule.newest.number}, which is live. "
                "Change something, or move that version to shadow on the rule's page."
            )
        version = edit_rule(request.user, rule, typed["based_on"], state, name=typed["name"], **asdict(terms))
    outcome = {"live": "live", "shadow": "in shadow"}.get(state or "", "saved")
    messages.success(request, f"Version {version.number} is {outcome}.")
    return redirect("rule", rule.pk)


def source_in(request: Request) -> Source:
    """The one that it names, or else the first. An InputError until rows are stored."""
    return source_choice(request)[0] or required_version().source


def editor_page(request: Request, form: RuleForm, source: Source, rule: Rule | None = None) -> HttpResponse:
    names = {
        vocabulary.source_name: [
            vocabulary.columns.spelling(each) for each in vocabulary.columns.all if not each.known_later
        ]
        for vocabulary in stored_vocabularies().values()
    }
    context = {"form": form, "rule": rule, "source": source, "when": _shown(form["when"].value() or "", source)}
    choices = {"periods": PERIODS, "names": names, "functions": FUNCTIONS}
    return render(request, "frontend/rules/editor.html", context | choices)


def _shown(when: str, source: SourceRef) -> str:
    """With no card's number."""
    try:
        return parse_condition(when, source=source).text
    except InputError:
        return masked_whole(when)


@action(Permission.READ_CASEWORK)
def backtest_panel(request: Request) -> HttpResponse:
    """A mistake is an answer like any other, since most of what is half typed has one."""
    rule = Rule.objects.filter(pk__in=posted_numbers(request, "rule")[:1]).first()
    try:
        source = rule.source if rule else source_in(request)
        days, now = request.POST.get("days", ""), newest_time_of(source)
        since = now - timedelta(int(days)) if now and days and days in PERIODS else None
        test = backtest(parse_condition(request.POST.get("when", ""), source=source), since, rule)
    except InputError as error:
        context: dict[str, Any] = {"error": error, "has_place": isinstance(error, ExpressionError)}
        return render(request, "frontend/rules/parts/mistake.html", context)
    budget = sum(each.daily for each in todays_budgets())
    chart = hits_chart({each.day: each for each in test.by_day})
    limit = time_limit(test.condition.text, test.history.columns)
    context = {"test": test, "source": source, "chart": chart, "budget": budget, "time_limit": limit}
    return render(request, "frontend/rules/parts/backtest.html", context)
