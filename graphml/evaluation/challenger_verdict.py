"""The verdict on whether a challenger is better than the live model. docs/models.md states the rule."""

from typing import Any

BETTER, LEVEL, WORSE, UNDECIDED = "better", "level", "worse", "undecided"
FEWEST_FRAUDS = 5
# A gap in recall or average precision that could be chance counts only above both of these. Otherwise noise would
# block every other retraining, and keep a stale model live.
MARGIN, MARGIN_IN_FRAUDS = 0.1, 2


def undecided(cause: str) -> dict[str, Any]:
    return {"verdict": UNDECIDED, "summary": f"It can't be judged yet: {cause}."}


def verdict_on(figures: dict[str, Any], gains: dict[str, Any]) -> dict[str, Any]:
    """The verdict, and a summary that gives the measure which decided it as the reason."""
    ours, theirs = figures["challenger"], figures["live"]
    caught = (
        f"at {figures['budget']:,} reviews a day it catches {ours['caught']:,.0f} of {figures['frauds']:,} known "
        f"frauds against {theirs['caught']:,.0f}"
    )
    ranking = f"its average precision is {ours['ap']:.3f} against {theirs['ap']:.3f}"
    measure = deciding_measure(gains, figures["frauds"])
    if measure is None:
        summary = f"It is level with the live model, within chance: {caught}, and {ranking}."
        return {"verdict": LEVEL, "summary": summary}
    verdict = BETTER if gains[measure]["gain"] > 0 else WORSE
    reason, other = (caught, ranking) if measure == "recall" else (ranking, caught)
    doubt = "" if clear_sign(gains[measure]["interval"]) else " The gap is large, but could be chance."
    summary = f"It is {verdict} than the live model: {reason}.{doubt} {other.capitalize()}."
    return {"verdict": verdict, "summary": summary}


def deciding_measure(gains: dict[str, Any], frauds: int) -> str | None:
    """A gap that chance doesn't explain comes before one that it could, and the budget before the whole ranking."""
    measures, margin = ("recall", "ap"), max(MARGIN, MARGIN_IN_FRAUDS / frauds)
    clear = [name for name in measures if clear_sign(gains[name]["interval"])]
    large = [name for name in measures if abs(gains[name]["gain"]) > margin]
    return next(iter(clear or large), None)


def clear_sign(interval: list[float] | None) -> int:
    """1 or -1 if a gain's interval, to three decimals, lies wholly on that side of zero. Otherwise 0."""
    return (round(interval[0], 3) > 0) - (round(interval[1], 3) < 0) if interval else 0
