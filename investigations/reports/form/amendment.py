"""What an amendment changes in the report before it, which its narrative must describe first (p. 142)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile
from operator import attrgetter

from graphml import humanize
from investigations.reports.form.details import Details, Subject
from investigations.reports.form.dollars import total_dollars
from investigations.reports.form.filled_form import FilledForm
from investigations.reports.form.ip_addresses import filed_ip_addresses
from investigations.reports.narrative_text import sentence_spans
from investigations.sources import count_rows

MOST_NAMED = 10
PRIOR_REFERENCE = re.compile(
    r"^This report (?:amends|continues) "
    r"(?:an earlier report|the report filed under (?:reference “[^\n]*?”|[^\n]*?))\.(?:\s+|$)",
    re.MULTILINE,
)
_CHANGES = re.compile(
    r"(?i)\b(?:amend|correct|add(?:s|ed|ing)?\b|remov|chang(?:e|ing)|updat|revis|replac|withdraws|delet)"
)
# A subject's fields: what a sentence calls each, and the other words that do for it.
_FIELDS = {
    "kind": ("kind", "individual|organi[sz]ation|entity|business"),
    **dict.fromkeys(("last_name", "first_name", "middle_name"), ("name", "spell")),
    "street": ("street", "address"),
    "city": ("city", "address"),
    "state": ("state", "address|province"),
    "zip": ("ZIP code", "address|zip|postal"),
    "country": ("country", "address"),
    "birth_date": ("date of birth", "birth|born|dob"),
    **dict.fromkeys(("tin", "tin_type"), ("tax id", r"tax|\b(?:i?tin|ssn|ein)\b|social security")),
    "occupation": ("occupation", "business"),
    "phone": ("phone number", "phone"),
    "email": ("email address", "e-?mail"),
    "account": ("account number", "account"),
    **dict.fromkeys(
        ("relationship", "other_relationship", "insider_status", "insider_until"), ("relationship", "customer")
    ),
}
_PARTS = {  # what else is filed, and the words that do for it
    "amount": "amount|total|sum|rate|dollar",
    "kinds of activity": "kind|type|categor|classif",
    "note to FinCEN": "note|advisory",
    "IP addresses": r"\bIP\b",
    "details of the filing institution": "institution|filer|bank|contact",
}
# What a sentence in the words of `changes` claims.
_CLAIMED = re.compile(
    rf"(?:adds|removes|corrects) [\d,]+ transaction|(?:to|from) the subjects|(?<=corrects the )(?:{'|'.join(_PARTS)})\."
    rf"|(?:(?<=corrects the )|(?<=, )|(?<= and ))(?:{'|'.join(name for name, _ in _FIELDS.values())})(?=,| and | of )"
)


@dataclass(frozen=True)
class Change:
    sentence: str
    cues: tuple[str, ...]  # patterns, all of which a description in other words has too

    def is_described_in(self, opening: str) -> bool:
        return self.sentence in opening or all(re.search(cue, opening, re.IGNORECASE) for cue in self.cues)


def split_opening(narrative: str) -> tuple[str, str, str]:
    """The sentence that names the prior report, the paragraph on what changed, and the rest. Each may be blank."""
    reference = found[0] if (found := PRIOR_REFERENCE.match(narrative)) else ""
    paragraph, _, rest = narrative[len(reference) :].partition("\n")
    first = next((paragraph[start:end] for start, end in sentence_spans(paragraph)), "")
    if _CHANGES.search(first):
        return reference.strip(), paragraph.strip(), rest.lstrip()
    return reference.strip(), "", narrative[len(reference) :]


def described_changes(narrative: str, prior: FilledForm) -> str:
    """The opening paragraph, if it tells of changes and was not just copied from the prior narrative."""
    paragraph = split_opening(narrative)[1]
    return "" if paragraph in without_changes(prior) else paragraph


def without_changes(form: FilledForm) -> str:
    """What an amendment's narrative says after its changes. Any other narrative, whole."""
    _, opening, rest = split_opening(form.narrative)
    others = dropwhile(_CHANGES.search, (opening[start:end] for start, end in sentence_spans(opening)))
    kept = " ".join(each for each in others if not each.startswith("This amendment"))
    return (form.is_amendment and f"{kept}\n\n{rest}".strip()) or form.narrative


def changes(old: FilledForm, new: FilledForm) -> list[Change]:
    found = [*_transactions(old, new), *_subjects(old.details, new.details)]
    return found + [
        Change(f"This amendment corrects the {name}.", (cue,))
        for (name, cue), before, after in zip(_PARTS.items(), _parts(old), _parts(new), strict=True)
        if before != after
    ]


def unmade_changes(old: FilledForm, new: FilledForm) -> list[str]:
    """The opening's sentences that tell of a change to the form which was never made, or was taken back."""
    opening = described_changes(new.narrative, old)
    made = {claim for each in changes(old, new) for claim in _CLAIMED.findall(each.sentence)}
    said = (opening[start:end] for start, end in sentence_spans(opening))
    of_the_form = (each for each in said if each.startswith("This amendment ") and "narrative" not in each)
    return [each for each in of_the_form if not made.issuperset(_CLAIMED.findall(each))]


def _transactions(old: FilledForm, new: FilledForm) -> Iterator[Change]:
    before, after = ({entry.key: entry for entry in form.sheet.reported} for form in (old, new))
    if new.sheet.is_retraction and not old.sheet.is_retraction:
        yield Change(
            "This amendment withdraws the finding of suspicious activity.", ("withdraw|retract|legitimate|no longer",)
        )
    stated = attrgetter("amount", "currency", "result")
    changed = {
        "adds": [entry for key, entry in after.items() if key not in before],
        "removes": [entry for key, entry in before.items() if key not in after],
        "corrects": [entry for key, entry in after.items() if stated(before.get(key, entry)) != stated(entry)],
    }
    for verb, entries in changed.items():
        if entries:
            cue = "transaction|payment|transfer|purchase" + "|event" * any(entry.is_event for entry in entries)
            yield Change(f"This amendment {verb} {count_rows(entries)}.", (cue,))


def _subjects(old: Details, new: Details) -> Iterator[Change]:
    before, after = ({subject.key: subject for subject in details.subjects} for details in (old, new))
    for verb, where, one, other in (("adds", "to", after, before), ("removes", "from", before, after)):
        if group := [subject for key, subject in one.items() if key not in other]:
            yield _naming(f"{verb} {{}} {where} the subjects", group)
    edited: dict[tuple[tuple[str, str], ...], list[Subject]] = {}
    for key in (key for key in after if key in before):
        was, now = before[key].person, after[key].person
        if fields := tuple(
            dict.fromkeys(words for name, words in _FIELDS.items() if getattr(was, name) != getattr(now, name))
        ):
            edited.setdefault(fields, []).append(after[key])
    for fields, group in edited.items():
        what = humanize.listed(name for name, _ in fields)
        yield _naming(f"corrects the {what} of {{}}", group, *(f"{name}|{others}" for name, others in fields))


def _naming(words: str, subjects: list[Subject], *cues: str) -> Change:
    who = words.format(humanize.some_of([str(subject) for subject in subjects], MOST_NAMED))
    names = [subject.person.last_name or str(subject).split(" ", 1)[-1] for subject in subjects]
    named = map(re.escape, names) if len(names) <= MOST_NAMED else ["subjects"]
    return Change(f"This amendment {who}.", (*named, *cues))


def _parts(form: FilledForm) -> list[object]:
    """In the order of _PARTS."""
    sheet, details, activity = form.sheet, form.details, form.details.activity
    return [
        (total_dollars(sheet, activity), activity.earlier_dollars),
        (sorted(activity.types), activity.other_type),
        activity.note,
        {ip.address for ip in filed_ip_addresses(sheet, details)},
        form.institution.model_dump(exclude={"control_code"}),
    ]
