"""The function behind each kind of job. They are imported on first use: an idle worker stays small."""

from django.utils.module_loading import import_string

from jobs.running import Work

FUNCTIONS = {
    "train": "scoring.training.train",
    "score": "scoring.scores.score_pending",
    "rings": "investigations.rings.update_stored_rings",
    "explain": "investigations.explanations.explain_alerts",
    "embed": "scoring.embeddings.warm_embeddings",
    "webhook": "scoring.webhook.deliver",
    "draft": "investigations.reports.drafting.run_draft",
}
# These follow durable cursors, so the schedule may run them at any time.
ROUTINE = ("score", "rings", "explain", "embed")
# A process that has run other native code, or is kept for days, is no place to train.
IN_FRESH_PROCESS = {"train"}


def work_for(kind: str) -> Work:
    """The import happens inside the job, so that a broken one fails the job with its cause."""
    return lambda progress, **params: import_string(FUNCTIONS[kind])(progress, **params)
