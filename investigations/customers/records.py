"""A customer as pages show them: name, fields, tags, newest note and back-office link. It reads no report."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Max

from graphml.clock import to_datetime
from graphml.data.profile_fields import REPORT_FIELDS, field_label, holder_name
from investigations.activity import Party, named_parties
from investigations.customers.display import back_office_url
from investigations.customers.notes import standing_notes
from investigations.models import CustomerNote, CustomerTag, ProfileDisplay
from scoring.db.bulk_sql import among
from scoring.profiles.store import StoredProfile, details_of, stored_profiles

USUAL_KEY_FIELDS = 4
_TELLING = {"kyc", "risk", "pep", "status", "tier", "segment"}  # words in the fields that an alert shows first


@dataclass(frozen=True)
class ProfileField:
    name: str
    value: str
    as_of: datetime
    is_update: bool  # or else it is from a row

    @property
    def label(self) -> str:
        return field_label(self.name)


@dataclass(frozen=True)
class CustomerRecord:
    party: Party
    name: str  # blank if the profile has none
    fields: list[ProfileField]
    key_fields: list[ProfileField]
    tags: list[CustomerTag]
    newest_note: CustomerNote | None
    back_office: str

    @property
    def is_annotated(self) -> bool:
        return bool(self.tags or self.newest_note)

    @property
    def is_blank(self) -> bool:
        return not (self.name or self.key_fields or self.is_annotated or self.back_office)


def customer_records(entity_ids: Collection[int]) -> dict[int, CustomerRecord]:
    ids, profiles = among(entity_ids), stored_profiles(entity_ids)
    displays = {display.entity_type: display for display in ProfileDisplay.objects.all()}
    tags = defaultdict(list)
    for tag in CustomerTag.objects.filter(entity__in=ids).select_related("author").order_by("entity", "key"):
        tags[tag.entity_id].append(tag)
    newest = standing_notes().filter(entity__in=ids).order_by().values("entity").annotate(last=Max("pk")).values("last")
    notes = {note.entity_id: note for note in standing_notes().filter(pk__in=newest)}
    records = {}
    for pk, party in named_parties(entity_ids).items():
        display, fields = displays.get(party.type, ProfileDisplay()), _fields(profiles.get(pk, StoredProfile()))
        values = {field.name: field.value for field in fields}
        link = back_office_url(display.back_office, party.name, values)
        key_fields = _key_fields(fields, display.key_fields)
        records[pk] = CustomerRecord(party, holder_name(values), fields, key_fields, tags[pk], notes.get(pk), link)
    return records


def holder_names(entity_ids: Collection[int]) -> dict[int, str]:
    """Of those whose profile has one."""
    return {pk: name for pk, values in details_of(entity_ids).items() if (name := holder_name(values))}


def with_name(value: str, name: str) -> str:
    """An entity's value beside the name in its profile, unless it says that already."""
    return value if name in value else f"{name} ({value})"


def shown_value(field: str, text: str) -> str:
    """Only a report has the whole of a tax ID."""
    return f"•••• {text[-4:] if len(text) > 6 else ''}".rstrip() if field == "tin" else text


def _fields(profile: StoredProfile) -> list[ProfileField]:
    names = profile.texts().keys()
    ordered = [*(name for name in REPORT_FIELDS if name in names), *sorted(names - {*REPORT_FIELDS})]
    return [
        ProfileField(name, shown_value(name, held.text), to_datetime(held.time), held.is_update)
        for name in ordered
        if (held := profile.held(name)) and held.text
    ]


def _key_fields(fields: list[ProfileField], chosen: list[str]) -> list[ProfileField]:
    if chosen:
        return [field for name in chosen for field in fields if field.name == name]
    telling = [field for field in fields if _TELLING.intersection(field.name.split("_"))]
    contacts = [field for field in fields if field.name in ("email", "phone", "country")]
    others = [field for field in fields if field.name not in REPORT_FIELDS]
    return list(dict.fromkeys([*telling, *contacts, *others]))[:USUAL_KEY_FIELDS]
