"""The diff between two versions of a report: of its narrative, its form and its evidence."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from investigations.models import ReportVersion
from investigations.reports.form import codes
from investigations.reports.form.details import Activity, Details, Person
from investigations.reports.regime import regime_of


@dataclass(frozen=True)
class Piece:
    kind: Literal["same", "removed", "added"]
    text: str


def compared_with(version: ReportVersion, number: int | None) -> ReportVersion | None:
    """The version of that number or, by default, the one that this version replaced."""
    others = ReportVersion.objects.filter(report=version.report_id).order_by("-number")
    if number is not None:
        return others.filter(number=number).first()
    return others.filter(number__lt=version.number).exclude(change=ReportVersion.Change.UNUSED).first()


def text_diff(old: str, new: str) -> list[Piece]:
    """The diff by sentence, then by word within those that changed: by word alone, a long text takes seconds."""
    pieces: list[Piece] = []
    for same, before, after in _compare(old, new, r"(?s).+?(?:[.!?\n]\s+|$)"):
        by_word = not same and len(before) * len(after) < 4_000_000
        for equal, removed, added in _compare(before, after, r"\S+\s*|\s+") if by_word else [(same, before, after)]:
            # A word that only gained or lost the space after it hasn't changed.
            word = re.match(r"\S*", added)
            kept = len(word[0]) if word and not equal and re.match(rf"{re.escape(word[0])}(?!\S)", removed) else 0
            changed = [Piece("same", added[:kept]), Piece("removed", removed[kept:]), Piece("added", added[kept:])]
            pieces += [Piece("same", added)] if equal else changed
    return [piece for piece in pieces if piece.text]


def other_changes(old: ReportVersion | None, new: ReportVersion) -> list[Piece]:
    """The lines of the form and of the evidence's outline that went or came."""
    before, after = (dict.fromkeys(_lines(version) if version else ()) for version in (old, new))
    return [
        *(Piece("removed", line) for line in before if line not in after),
        *(Piece("added", line) for line in after if line not in before),
    ]


def _compare(old: str, new: str, token: str) -> Iterator[tuple[bool, str, str]]:
    before, after = re.findall(token, old), re.findall(token, new)
    for tag, a, b, c, d in difflib.SequenceMatcher(None, before, after, autojunk=len(after) > 1000).get_opcodes():
        yield tag == "equal", "".join(before[a:b]), "".join(after[c:d])


def _lines(version: ReportVersion) -> Iterator[str]:
    regime = regime_of(version.report.filer)
    details = Details.model_validate_json(regime.details_json(Details.model_validate_json(version.details)))
    activity = details.activity
    yield from version.evidence_outline
    yield from (f"Kind of activity: {codes.ACTIVITIES.get(code, code)}" for code in activity.types)
    yield from (
        f"Rate for {name or 'amounts'}: {rate.dollars} ({rate.source})" for name, rate in activity.rates.items()
    )
    yield from (f"IP address {ip}: {'filed' if filed else 'not filed'}" for ip, filed in activity.ip_addresses.items())
    for name in Activity.model_fields:
        if name not in ("types", "rates", "ip_addresses") and (value := getattr(activity, name)):
            yield f"{regime.label(Activity, name)}: {value}"
    for subject in details.subjects:
        who = f"Subject {subject.label or subject.key[1:]}"
        yield who
        yield from (f"{who} · {regime.label(Person, name)}: {value}" for name, value in subject.person if value)
