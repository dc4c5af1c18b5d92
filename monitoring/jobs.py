"""The "monitor" and "notify" jobs. They are apart so that measuring a large history holds up no notice."""

from django.db.models import Q

from graphml.data.mapping import Mapping
from graphml.progress import Progress, part_of
from jobs.models import Job
from monitoring import feed_silence
from monitoring.daily_measures import measure_changed_days
from monitoring.days import newest_day
from monitoring.log_consumer import consume_log
from monitoring.notices import inbox, mail, outages, triggers
from monitoring.shift_detection import clear_shifts, detect_shifts
from monitoring.shift_response import respond_to_shifts
from scoring.events.log import last_seq
from scoring.models import Source
from scoring.serving.batch import last_score_id
from scoring.sources.mappings import mappings_by_source


def monitor(progress: Progress) -> dict[str, int]:
    """The "monitor" job: measure each source's days that have changed, and send notices of new shifts."""
    mappings, days = mappings_by_source(), 0
    for place, (source, mapping) in enumerate(mappings.items()):
        days += _monitor_source(source, mapping, part_of(progress, place / len(mappings), (place + 1) / len(mappings)))
    return {"days": days}


def _monitor_source(source: Source, mapping: Mapping, progress: Progress) -> int:
    """Returns how many days it measured."""
    if _importing():
        return 0
    # In this order, every score's transaction and the newest day lie within what is read.
    newest = newest_day(source.pk, mapping.timezone)
    last_score = last_score_id()
    goal = (last_seq(), last_score)
    if _importing():
        return 0
    if newest is None:
        clear_shifts(source.pk)
        return 0
    consume_log(source.pk, goal, mapping.timezone, part_of(progress, 0, 0.2))
    days = measure_changed_days(source.pk, mapping, newest, part_of(progress, 0.2, 0.8))
    detect_shifts(source.pk, newest, mapping.timezone, part_of(progress, 0.8, 1))
    respond_to_shifts(source, newest)
    return days


def notify(progress: Progress) -> None:
    """The "notify" job: all that follows the wall clock."""
    feed_silence.record_arrivals()
    inbox.send_notices(triggers.due_notices())
    inbox.withdraw(triggers.outdated_notices())
    outages.report_outages()
    mail.mail_notices()
    inbox.delete_old_notices()


def _importing() -> bool:
    """Half of a file would look like half of a feed. A file is stored as a "score" job that is never repeated."""
    return Job.objects.filter(Q(kind="import") | Q(kind="score", max_attempts=1), state=Job.State.RUNNING).exists()
