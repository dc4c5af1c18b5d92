"""The pages that write a rule's first condition: suggestions and templates."""

from collections import defaultdict

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.roles import Permission
from frontend.views.common import Request, action, page, page_errors, posted_number, posted_numbers
from frontend.views.rules.editor import RuleForm, editor_page, source_in
from graphml.data.canonical_names import masked_whole
from graphml.errors import InputError
from investigations.models import Alert
from investigations.rules import suggestions
from investigations.rules.templates import Template, fitted_templates
from scoring.models import Rule, Source
from scoring.rules.periods import all_rules

FEW = 5  # transactions, of which a rule can learn little


@action(Permission.DRAFT_RULES)
@page_errors
def suggest(request: Request) -> HttpResponse:
    alert = None
    if "alert" in request.POST:
        alert = get_object_or_404(Alert, pk=posted_number(request, "alert"))
        found = suggestions.suggest_for_alert(alert)
    elif "when" in request.POST and "seq" not in request.POST:
        found = suggestions.suggest_for_filter(request.POST["when"], source_in(request))
    else:
        found = suggestions.suggest_for_rows(posted_numbers(request, "seq"))
    context = {"alert": alert, "suggestions": found, "source": found.source, "is_few": found.chosen < FEW}
    return render(request, "frontend/rules/suggestions.html", context)


@page(Permission.READ_CASEWORK)
@page_errors
def templates(request: Request) -> HttpResponse:
    source = source_in(request)
    return _templates_page(request, source, fitted_templates(source))


@action(Permission.DRAFT_RULES)
@page_errors
def adopt(request: Request, key: str) -> HttpResponse:
    """It only fills in the editor."""
    source = source_in(request)
    if (template := fitted_templates(source).get(key)) is None:
        raise Http404
    try:
        terms = template.terms(request.POST)
    except InputError as error:
        return _templates_page(request, source, {key: template}, str(error))
    return editor_page(request, RuleForm.showing(template.name, terms, template=key), source)


def _templates_page(request: Request, source: Source, fitted: dict[str, Template], error: str = "") -> HttpResponse:
    adopted = defaultdict[str, list[Rule]](list)
    for rule in all_rules().filter(source=source, retired_at=None).exclude(template=""):
        adopted[rule.template].append(rule)
    cards = []
    for key, template in fitted.items():
        parameters = [] if (obstacle := template.obstacle()) else template.parameters()
        fields = [(each, masked_whole(request.POST.get(each.name, each.default))) for each in parameters]
        cards.append({"template": template, "obstacle": obstacle, "fields": fields, "rules": adopted[key]})
    context = {"cards": cards, "error": error, "source": source, "sources": Source.objects.all()}
    return render(request, "frontend/rules/templates.html", context)
