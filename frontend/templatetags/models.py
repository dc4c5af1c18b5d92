"""Tags and filters for the pages of trained models."""

from typing import Any

from django import template
from django.utils import timezone

from graphml.evaluation import challenger_verdict, plots
from graphml.models.catalogue import FEWEST_OF_EACH
from scoring.events.labels import known_fraud
from scoring.models import LABEL, Fact, TrainedModel
from scoring.registry.training import latest_training_of

register = template.Library()

_TONES = {
    challenger_verdict.BETTER: "good",
    challenger_verdict.WORSE: "danger",
    challenger_verdict.UNDECIDED: "outline",
}
_KINDS = {
    "ensemble": "trees and graph network",
    "trees": "trees",
    "flat": "trees without history",
    "sage": "graph network",
    "htgnn": "temporal graph network",
    "trustmesh": "sequence and graph network",
    "unusual": "unusual activity",
}
_LABELS_LOOKED_AT = 500


@register.filter
def kind_in_words(name: str) -> str:
    return _KINDS.get(name, name)


@register.inclusion_tag("frontend/models/provisional.html", takes_context=True)
def provisional_notice(context: template.Context, live: TrainedModel | None) -> dict[str, Any]:
    """Why the live model is provisional, and what would give it a successor."""
    if not live or not live.metrics.get("provisional"):
        return {}
    shown = {"live": live, "user": context["user"]}
    if live.name != "unusual":
        return shown
    if (job := latest_training_of(live.source_id)) and not job.is_finished:
        return shown | {"training": True}
    later = TrainedModel.objects.filter(source=live.source_id, pk__gt=live.pk, promoted_at=None)
    if successor := later.exclude(name=live.name).last():
        return shown | {"successor": successor}
    own = Fact.objects.filter(transaction__source=live.source_id, transaction__voided=False)
    frauds = own.filter(name=LABEL, bad=True).order_by("-known_at")
    newest = dict(frauds.values_list("seq", "transaction")[:_LABELS_LOOKED_AT])
    known = len(known_fraud(set(newest.values()), timezone.now()))
    if known < FEWEST_OF_EACH:
        return shown | {"known": known, "needed": FEWEST_OF_EACH}
    return shown | {"can_learn": max(newest) > live.cutoff}


@register.filter
def verdict_tone(verdict: str) -> str:
    return _TONES.get(verdict, "")


@register.filter
def verdict_reason(result: dict[str, Any]) -> str:
    """The figures that decided a comparison, in a few words."""
    if result["verdict"] == challenger_verdict.UNDECIDED:
        return ""
    ours, theirs = result["challenger"], result["live"]
    if challenger_verdict.deciding_measure(result["gains"], result["frauds"]) == "ap":
        return f"average precision {ours['ap']:.3f} against {theirs['ap']:.3f}"
    caught = f"catches {ours['caught']:,.0f} against {theirs['caught']:,.0f}"
    is_by_chance = result["verdict"] == challenger_verdict.LEVEL and ours["caught"] != theirs["caught"]
    return f"{caught}, within chance" if is_by_chance else caught


@register.filter
def hundredths(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


@register.filter
def signed(number: float, spec: str = ".3f") -> str:
    return format(number, f"+z{spec}")


@register.inclusion_tag("frontend/models/plot.html")
def plot(kind: str, title: str, *figures: Any) -> dict[str, Any]:
    """The chart that the function named `kind` in graphml.evaluation.plots makes of the figures."""
    return {"title": title, "chart": getattr(plots, kind)(*figures)}


@register.filter
def sides(comparison: dict[str, Any]) -> list[dict[str, Any]]:
    return [comparison["challenger"], comparison["live"]]
