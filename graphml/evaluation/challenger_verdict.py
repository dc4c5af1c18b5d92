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
    """A gap that chance doesn't explain comes before one that it could, and the budget before the whole ranking."""
    ours, theirs = figures["challenger"], figures["live"]
    facts = (
        f"at {figures['budget']:,} reviews a day it catches {ours['caught']:,.0f} of {figures['frauds']:,} known "
        f"frauds against {theirs['caught']:,.0f}, and its average precision is {ours['ap']:.3f} against "
        f"{theirs['ap']:.3f}"
    )
    measures = gains["recall"], gains["ap"]
    clear = [each["gain"] for each in measures if clear_sign(each["interval"])]
    margin = max(MARGIN, MARGIN_IN_FRAUDS / figures["frauds"])
    gaps = clear or [each["gain"] for each in measures if abs(each["gain"]) > margin]
    if not gaps:
        return {"verdict": LEVEL, "summary": f"It is level with the live model, within chance: {facts}."}
    verdict = BETTER if gaps[0] > 0 else WORSE
    doubt = "" if clear else " The gap is large, but could be chance."
    return {"verdict": verdict, "summary": f"It is {verdict} than the live model: {facts}.{doubt}"}


def clear_sign(interval: list[float] | None) -> int:
    """1 or -1 if a gain's interval, to three decimals, lies wholly on that side of zero. Otherwise 0."""
    return (round(interval[0], 3) > 0) - (round(interval[1], 3) < 0) if interval else 0
