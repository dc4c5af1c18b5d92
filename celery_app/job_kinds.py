"""The function behind each kind of job. They are imported on first use: an idle worker stays small."""

from django.utils.module_loading import import_string

from jobs.runner import Work
from monitoring.logs import allow_words

FUNCTIONS = {
    "train": "scoring.registry.training.train",
    "inspect": "scoring.imports.upload_jobs.inspect_upload",
    "import": "scoring.imports.upload_jobs.import_upload",
    "take_back": "scoring.imports.take_back.undo_import",
    "uploads": "scoring.imports.uploads.tidy_uploads",
    "pull": "scoring.sources.pulls.job.run_pulls",
    "evaluate": "scoring.registry.evaluations.evaluate",
    "registry": "scoring.registry.schedule.keep_models_current",
    "shadow": "scoring.registry.shadow.score_in_shadow",
    "score": "scoring.serving.batch.score_pending",
    "rings": "investigations.rings.job.update_stored_rings",
    "explain": "investigations.explanations.explain_alerts",
    "embed": "scoring.features.embedding_job.warm_embeddings",
    "webhook": "scoring.outbound.webhook.deliver",
    "words": "scoring.profiles.value_words.index_values",
    "monitor": "monitoring.jobs.monitor",
    "notify": "monitoring.jobs.notify",
    "draft": "investigations.reports.draft_job.run_draft",
}
# These follow durable cursors, so the schedule may run them at any time.
ROUTINE = ("pull", "score", "rings", "explain", "embed", "shadow", "registry", "uploads", "words", "monitor", "notify")
# A process that has run other native code, or is kept for days, is no place to train.
IN_FRESH_PROCESS = {"train", "evaluate"}
allow_words(FUNCTIONS)


def work_for(kind: str) -> Work:
    """The import happens inside the job, so that a broken one fails the job with its cause."""
    return lambda progress, **params: import_string(FUNCTIONS[kind])(progress, **params)
