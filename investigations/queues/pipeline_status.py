"""The status of training, scoring and ring finding, which says why the queue may be empty or incomplete."""

from dataclasses import dataclass

from django.db.models import Max

from investigations.models import Policy, RingCursor
from jobs.models import Job
from scoring.models import ScoringCursor, TrainedModel, Transaction
from scoring.serving.batch import last_score_id

STAGES = {"train": "Training a model", "score": "Scoring transactions", "rings": "Finding rings"}


@dataclass(frozen=True)
class PipelineStatus:
    has_data: bool
    has_model: bool
    stage: str = ""  # what has yet to finish
    job: Job | None = None  # the newest job of that stage

    @property
    def failed(self) -> bool:
        return self.job is not None and self.job.state == Job.State.FAILED

    @property
    def working(self) -> bool:
        return bool(self.stage) and not self.failed


def pipeline_status() -> PipelineStatus:
    """Judged by the cursors, since the schedule also runs jobs that find nothing to do."""
    last_seq = Transaction.objects.aggregate(last=Max("seq"))["last"]
    if last_seq is None:
        return PipelineStatus(has_data=False, has_model=False)
    if not (modelled := list(TrainedModel.objects.filter(is_live=True).values_list("source", flat=True))):
        job = Job.objects.filter(kind="train").order_by("pk").last()
        training = job is not None and job.state not in (Job.State.DONE, Job.State.CANCELLED)
        return PipelineStatus(True, False, STAGES["train"], job) if training else PipelineStatus(True, False)

    rings, last_score = RingCursor.objects.first() or RingCursor(), last_score_id()
    if any(_awaits_scores(source, last_seq) for source in modelled):
        kind = "score"
    elif last_score and (rings.last_score, rings.threshold) != (last_score, Policy.current().threshold):
        kind = "rings"
    else:
        return PipelineStatus(True, True)
    return PipelineStatus(True, True, STAGES[kind], Job.objects.filter(kind=kind).order_by("pk").last())


def _awaits_scores(source: int, last_seq: int) -> bool:
    cursor = ScoringCursor.objects.filter(source=source).first()
    if cursor is None or cursor.rescore_from is not None:
        return True
    newer = Transaction.objects.filter(seq__gt=cursor.scored_to, source=source)
    return cursor.scored_to < last_seq and newer.exists()
