"""The conclusions and warnings at the top of a backtest's report, in words."""

from collections.abc import Iterator
from typing import Any

from graphml.data.canonical_names import quoted
from graphml.evaluation.challenger_verdict import clear_sign
from graphml.models.catalogue import NETWORK_NAMES

PRESENT = "present"  # the user's own score, beside the models' names
UNLABELLED_SHARE = 0.05
FEW_FRAUDS = 30
REVERSED_AUC = 0.4

# What to say when the model is ahead of each yardstick, behind it, and neither.
_VERDICTS = {
    PRESENT: (
        "The model beats your present score",
        "The model does worse than your present score",
        "The model can't be told apart from your present score",
    ),
    "flat": (
        "The graph adds to flat, which sees each row alone",
        "The graph adds nothing, and flat does better on each row alone",
        "The graph adds nothing measurable over flat",
    ),
    "trees": (
        "The graph network adds to trees",
        "The graph network adds nothing, and trees alone do better",
        "The graph network adds nothing measurable over trees",
    ),
}


def conclusions(report: dict[str, Any]) -> list[str]:
    test, has_graph = report["test"], bool(report["file"]["entities"])
    if not test["labelled"]:
        return ["No test transaction has a label, so the scores can't be judged."]
    if _has_only_fraud_labels(test):
        cautious = report["scores"][report["model"]]["ap_if_unlabelled_are_legitimate"]
        return [
            f"No test transaction is labelled legitimate yet. Counting the {test['unlabelled']:,} that have no label "
            f"as legitimate, average precision is {cautious:.3f}."
        ]
    if test["frauds"] in (0, test["labelled"]):
        kind = "legitimate" if test["frauds"] else "fraud"
        return [f"No test transaction is labelled {kind}, so there is no average precision or AUC to compare."]
    training = report["training"][report["model"]]
    has_network = any(member in NETWORK_NAMES for member in training["weights"])
    has_present = PRESENT in report["scores"] and report["scores"][PRESENT]["blank"] < test["rows"]
    worth_saying = {PRESENT: has_present, "flat": has_graph, "trees": has_network}
    lines = [
        _verdict(report["gains"][name], *_VERDICTS[name])
        for name in _VERDICTS
        if name in report["gains"] and worth_saying[name]
    ]
    if training.get("unsupervised"):
        lines.append("Too few labels were known to train on: every model here ranks by how unusual a transaction is.")
    elif not has_graph:
        lines.append("The mapping has no entities, so there is no graph: every model sees each row alone.")
    elif not has_network and report["gains"]:
        lines.append(f"The {report['model']} model holds no graph network, so none was tested.")
    return lines


def _has_only_fraud_labels(test: dict[str, Any]) -> bool:
    return bool(0 < test["frauds"] == test["labelled"] < test["rows"])


def _verdict(gain: dict[str, Any], ahead: str, behind: str, level: str) -> str:
    if gain["interval"] is None:
        return f"{level}: average precision {gain['ap']:+z.3f}, on too little fraud for an interval."
    low, high = gain["interval"]
    verdict = {1: ahead, -1: behind, 0: level}[clear_sign(gain["interval"])]
    return f"{verdict}: average precision {gain['ap']:+z.3f} (95% interval {low:+z.3f} to {high:+z.3f})."


def warnings(report: dict[str, Any]) -> list[str]:
    return [*_about_the_data(report), *report["training"][report["model"]].get("notes", ())]


def _about_the_data(report: dict[str, Any]) -> Iterator[str]:
    test, scores = report["test"], report["scores"]
    if undated := report["file"]["undated"]:
        yield (
            f"Labels and outcomes with a blank time: {undated:,}. No model learnt from them and no score used them; "
            "such a label only judges a test transaction."
        )
    for source in report["file"].get("also", ()):
        if source["rejected"]:
            yield f"Rejected rows of {source['source']}: {source['rejected']:,}. `ringtrace inspect` says why."
        if source["shared_parties"] == 0:
            yield (
                f"No payer of the scored file appears in {source['source']}. Sources share an entity only where "
                "their mappings give it the same `type` and their files the same value."
            )
    for found in report["giveaways"]:
        yield (
            f"Column {quoted(found['column'])} alone nearly gives the label away (average precision {found['ap']:.2f}, "
            f"AUC {found['auc']:.2f} before the test). If it is filled in or changed once fraud is known, take it "
            "out of the mapping: live scores will not be this good."
        )
    cautious = scores[report["model"]]["ap_if_unlabelled_are_legitimate"]
    many_unlabelled = test["unlabelled"] > UNLABELLED_SHARE * test["rows"]
    if many_unlabelled and cautious is not None and not _has_only_fraud_labels(test):
        yield (
            f"{test['unlabelled']:,} of {test['rows']:,} test transactions have no label. Where fraud is labelled "
            "sooner or more often than the rest, precision reads too high and scores look too low. Were they all "
            f"legitimate, average precision would be {cautious:.3f}."
            + (" --test-until leaves out days that await labels." if report["gains"] else "")
        )
    if 0 < test["frauds"] < FEW_FRAUDS:
        yield f"The test period has little fraud to judge by ({test['frauds']}), so every figure is rough."
    if PRESENT in scores:
        if blank := scores[PRESENT]["blank"]:
            yield f"Your present score is blank on {blank:,} of {test['rows']:,} test transactions, which rank last."
        if (auc := scores[PRESENT]["auc"]) is not None and auc < REVERSED_AUC:
            yield f"Your present score ranks fraud low (AUC {auc:.2f}). It is read as higher for riskier."
