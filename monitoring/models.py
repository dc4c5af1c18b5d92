"""Monitoring's tables: its cursors and options, measured days, shifts, arrivals and notices."""

import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from scoring.models.sources import SOURCE_KEY, Source, SourceRef, source_pk


class Monitor(models.Model):
    """Monitoring's cursors in the event log and the scores, and its other state. A source's row has its pk."""

    last_event = models.BigIntegerField(default=0)
    last_score = models.BigIntegerField(default=0)
    newest = models.DateField(null=True)  # the data's own day, when days were last judged
    retrained_at = models.DateTimeField(null=True)
    mail_error = models.TextField(blank=True)  # only on the first source's row

    @classmethod
    def current(cls, source: SourceRef = None) -> "Monitor":
        return cls.objects.filter(pk=source_pk(source)).first() or cls(pk=source_pk(source))

    @classmethod
    def lock(cls, source: SourceRef = None) -> "Monitor":
        return cls.objects.select_for_update().get_or_create(pk=source_pk(source))[0]


class Options(models.Model):
    """The options for monitoring that an admin has chosen. There is one row."""

    retrain_on_shift = models.BooleanField(default=False)
    watch_feed = models.BooleanField(default=True)
    silence_hours = models.PositiveIntegerField(null=True)  # of the first source. Null: learnt, as for the others

    @classmethod
    def current(cls) -> "Options":
        return cls.objects.first() or cls(pk=1)


class Day(models.Model):
    """A day of transaction time on which a source has rows, in its mapping's time zone."""

    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    day = models.DateField()
    rows = models.BigIntegerField(default=0)
    grew_on = models.DateField(null=True)  # the wall clock's day
    late_by = models.PositiveIntegerField(default=0)  # days of data that came before a good part of its rows
    threshold = models.FloatField(null=True)  # the alert threshold when it was first scored
    tally = models.JSONField(default=dict)  # scored rows, by graphml.monitoring.performance.tally_key

    changes = models.BigIntegerField(default=0)  # rows and scores since it was measured
    measured_at = models.DateTimeField(null=True)
    judged = models.BooleanField(default=True)
    measures = models.JSONField(default=dict)  # graphml.monitoring.measures.Values
    sketches = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["day"], condition=models.Q(changes__gt=0), name="day_to_measure"),
            models.Index(fields=["day"], condition=models.Q(judged=False), name="day_to_judge"),
        ]
        constraints = [models.UniqueConstraint(fields=["source", "day"], name="one_day_per_source")]


class FirstUse(models.Model):
    """The day on which a source first used an entity, which tells new from known without reading earlier days."""

    entity = models.BigAutoField(primary_key=True)  # an auto field for SQLite's sake, which then keys the table by it
    day = models.IntegerField()  # its ordinal

    @staticmethod
    def offset(source: SourceRef) -> int:
        """What `entity` has added to the id for this source. One number keys this large table best."""
        return (source_pk(source) - 1) << 40


class Shift(models.Model):
    """A run of days on which one measure was unusual in one direction."""

    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    key = models.TextField()
    rising = models.BooleanField()
    first_day = models.DateField()
    last_day = models.DateField(db_index=True)
    days = models.JSONField(default=dict)  # ISO date: [value, usual]
    drifted_from = models.DateField(null=True)  # of a slow drift: the first day that it is compared with
    told = models.BooleanField(default=False)


class Arrival(models.Model):
    """A source's rows that were stored within a quarter of an hour of the wall clock."""

    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    at = models.DateTimeField()
    rows = models.BigIntegerField()
    last_seq = models.BigIntegerField()
    last_at = models.DateTimeField(null=True)  # when its last rows were noticed, which takes up to a minute

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "at"], name="one_arrival_per_slot")]


class Notice(models.Model):
    """A message in one user's inbox, which may also be e-mailed."""

    class Kind(models.TextChoices):
        SHIFT = "shift"
        FEED = "feed"
        JOB = "job"
        OUTAGE = "outage"
        REPORT = "report"
        DEADLINE = "deadline"
        CASE = "case"
        RULE = "rule"

    # Random, since gaps between numbers would tell of other people's reports.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, related_name="+")
    key = models.TextField()  # names the event, of which a user is told once
    kind = models.CharField(max_length=16, choices=Kind)
    title = models.TextField()  # may be e-mailed, so it quotes no data
    text = models.TextField(blank=True)
    link = models.TextField(blank=True)
    # Who may see it is asked again on each look, since roles and cases change hands.
    needs = models.CharField(max_length=40)  # the name of a Permission
    report = models.ForeignKey("investigations.Report", models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    read_at = models.DateTimeField(null=True)
    mail_at = models.DateTimeField(null=True)  # while an e-mail is owed

    class Meta:
        ordering = ["-created_at", "key"]
        constraints = [models.UniqueConstraint(fields=["key", "user"], name="one_notice_per_event")]
        indexes = [
            models.Index(fields=["user", "read_at"], name="notice_by_user"),
            models.Index(fields=["mail_at"], condition=models.Q(mail_at__isnull=False), name="notice_to_mail"),
        ]
