"""The settings pages of the queues and the alert threshold."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page, posted_number
from graphml.errors import InputError
from investigations.models import Policy, Queue
from investigations.queues import actions, conditions
from investigations.queues.alert_rows import PATTERNS
from investigations.queues.budgets import FEWEST_TIMED, todays_budgets
from investigations.queues.simple_conditions import BOUNDS, SimpleConditions


class PerCentField(forms.FloatField):
    """A share that is typed, and refused, in per cent."""

    def __init__(self, most: float = 1, **options: Any) -> None:
        rule = f"Give a percentage from 0 to {most * 100:g}."
        errors = dict.fromkeys(("min_value", "max_value"), rule)
        super().__init__(min_value=0, max_value=round(most * 100), error_messages=errors, **options)

    def clean(self, value: Any) -> float | None:
        typed = super().clean(value)
        return None if typed is None else typed / 100


class QueueForm(forms.Form):
    """The form of a queue's settings. It reads what was typed, in its own units. `save_queue` judges the rest."""

    name = forms.CharField(max_length=60)
    patterns = forms.MultipleChoiceField(choices=PATTERNS, required=False, widget=forms.CheckboxSelectMultiple)
    min_amount = forms.FloatField(required=False, label="At stake, from")
    max_amount = forms.FloatField(required=False, label="At stake, below")
    min_score = PerCentField(required=False, label="Risk from (%)")
    max_score = PerCentField(required=False, label="Risk below (%)")
    rest = forms.CharField(
        required=False,
        strip=False,
        label="And this condition",
        widget=forms.Textarea({"rows": 2, "spellcheck": "false", "aria-describedby": "condition-help"}),
    )
    budget = forms.FloatField(label="Daily budget")
    budget_unit = forms.ChoiceField(choices=Queue.Unit, label="Counted in")
    minutes_per_alert = forms.FloatField(label="Minutes an alert")
    sample_share = PerCentField(actions.LARGEST_SAMPLE_SHARE, label="Random share (%)")
    deadline_hours = forms.FloatField(label="Deadline (hours)")

    @classmethod
    def showing(cls, queue: Queue) -> "QueueForm":
        initial = {name: getattr(queue, name) for name in actions.SETTINGS} | vars(SimpleConditions.read(queue.when))
        for name, value in initial.items():
            if isinstance(value, int | float):
                scale = 100 if isinstance(cls.base_fields[name], PerCentField) else 1
                initial[name] = f"{value * scale:.15g}"
        return cls(initial=initial)

    def clean_rest(self) -> str:
        try:
            return conditions.checked_condition(self.cleaned_data["rest"])
        except InputError as error:
            raise ValidationError(str(error)) from None

    def settings(self) -> dict[str, Any]:
        typed = self.cleaned_data
        simple = SimpleConditions(**{name: typed[name] for name in ("patterns", *BOUNDS, "rest")})
        return {name: typed[name] for name in actions.SETTINGS if name in typed} | {"when": conditions.written(simple)}


@page(Permission.READ_SYSTEM, Permission.MANAGE_QUEUES)
def settings(request: Request) -> HttpResponse:
    vocabularies = conditions.queue_vocabularies()
    queues = [
        (budget, conditions.condition_in_words(budget.queue), conditions.condition_fault(budget.queue, vocabularies))
        for budget in todays_budgets()
    ]
    return render(request, "frontend/queue_settings.html", {"policy": Policy.current(), "queues": queues})


@action(Permission.MANAGE_SYSTEM)
def threshold(request: Request) -> HttpResponse:
    with flash_input_errors(request):
        try:
            actions.set_threshold(request.user, forms.FloatField().clean(request.POST.get("threshold")))
            messages.success(request, "The threshold is saved.")
        except ValidationError as error:
            messages.error(request, f"The threshold was not saved. {error.messages[0]}")
    return redirect("settings")


@page(Permission.MANAGE_QUEUES)
def edit_queue(request: Request, pk: int | None = None) -> HttpResponse:
    queue = actions.find_queue(pk) if pk is not None else None
    return _form_page(request, queue, QueueForm.showing(queue or Queue()))


@action(Permission.MANAGE_QUEUES)
def save_queue(request: Request, pk: int | None = None) -> HttpResponse:
    queue, form = actions.find_queue(pk) if pk is not None else None, QueueForm(request.POST)
    if form.is_valid():
        try:
            saved = actions.save_queue(request.user, queue, **form.settings())
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"The queue {saved} is saved.")
            return redirect("settings")
    return _form_page(request, queue, form)


@action(Permission.MANAGE_QUEUES)
def move_queue(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        queue, position = actions.find_queue(pk), posted_number(request, "position")
        actions.save_queue(request.user, queue, min(position, actions.MOST_QUEUES))
    return redirect("settings")


@action(Permission.MANAGE_QUEUES)
def remove_queue(request: Request, pk: int) -> HttpResponse:
    queue = actions.find_queue(pk)
    with flash_input_errors(request):
        actions.remove_queue(request.user, queue)
        messages.success(
            request, f"The queue {queue} is removed. Its open alerts went to the next queue that they fit."
        )
    return redirect("settings")


def _form_page(request: Request, queue: Queue | None, form: QueueForm) -> HttpResponse:
    of_sources = [vocabulary.columns for vocabulary in conditions.queue_vocabularies().values()]
    names = list(dict.fromkeys(columns.spelling(column) for columns in of_sources for column in columns.all))
    context = {"queue": queue, "form": form, "fewest_timed": FEWEST_TIMED, "names": names}
    return render(request, "frontend/queue_form.html", context)
