"""Lifting the blocks of a verdict that is undone. One that another verdict of fraud needs passes to that verdict."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import BigIntegerField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from accounts import audit
from accounts.models import User
from investigations.alerts.members import CULPRITS
from investigations.models import DecidedRole, DecidedTransaction, Decision, Verdict
from scoring.db.bulk_sql import among
from scoring.decisions.lists import active_entries, remove_from_list
from scoring.sources.mappings import installation_schema


def block_reason(decision: Decision) -> str:
    return f"Confirmed as fraud in alert {decision.alert_id}"


def lift_blocks(actor: User, undone: Decision) -> None:
    """An entry that someone has since put in the place of one of these is theirs, and stays."""
    entries = list(active_entries().filter(pk__in=among(undone.blocked)).order_by("pk"))
    heirs = _standing_verdicts_on([entry.entity_id for entry in entries]) if entries else {}
    kept = defaultdict(list)
    for entry in entries:
        if entry.entity_id in heirs:
            kept[heirs[entry.entity_id]].append(entry.pk)
        else:
            remove_from_list(actor, entry)
    for heir in Decision.objects.filter(pk__in=among(kept)).order_by("pk"):
        heir.blocked = [*heir.blocked, *kept[heir.pk]]
        heir.save(update_fields=["blocked"])
        active_entries().filter(pk__in=among(kept[heir.pk])).update(reason=block_reason(heir))
        details = {"decision": heir.pk, "entries": kept[heir.pk], "undone_alert": undone.alert_id}
        audit.record(actor, "alert.blocks_kept", heir.alert, **details)


def _standing_verdicts_on(entities: Collection[int]) -> dict[int, int]:
    """By entity, the newest decision of fraud that covers a use of it as an identifier, or names it a culprit."""
    stands = {"decision__verdict": Verdict.FRAUD, "decision__undone_at": None}
    culprits = DecidedRole.objects.filter(entity__in=among(entities), role__in=CULPRITS, **stands)
    found = set(culprits.values_list("entity", "decision"))
    covered = DecidedTransaction.objects.filter(covered=True, transaction__voided=False, **stands)
    for link in installation_schema().written_links:
        if link.role == "identifier":
            uses = covered.annotate(used=Cast(KeyTextTransform(link.name, "transaction__entities"), BigIntegerField()))
            found.update(uses.filter(used__in=among(entities)).values_list("used", "decision"))
    return dict(sorted(found))
