"""The parser of the acknowledgement file with which FinCEN answers a batch."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, fromstring

from graphml.errors import InputError
from investigations.reports.form.formats import is_bsa_id

LARGEST_ACKNOWLEDGEMENT = 2_000_000
LONGEST_PART = 525  # of a message, as of FinCEN's own text (p. 118)
MOST_MESSAGES = 100
SEVERITIES = ("fatal", "primary", "secondary")
# The codes that the user guide marks with an asterisk (pp. 121-132). The acknowledgement doesn't mark them.
PRIMARY_WARNINGS = (
    *("B16", "B17", "B18", "B19", "B22", "B23", "B24", "B26", "B27", "B28", "B42", "B43", "B44", "B48"),
    *("C2", "C3", "C19", "C21", "C41", "C52", "D21", "E5", "E6", "E9"),
)
# An error as a report's history keeps it, on one line.
MESSAGE = re.compile(
    r"(?:(?P<level>\w+) )?(?P<code>[A-H]\d\d?)(?: (?P<element>\w+))?: "
    r"(?P<text>.*?)(?: \(at (?P<path>\S+)\))?"
)


@dataclass(frozen=True)
class FilingResult:
    """FinCEN's word on one report."""

    seq_num: str
    bsa_id: str  # empty if the report was not accepted
    messages: list[str]


def read_acknowledgement(content: bytes, reports: int = 1) -> list[FilingResult]:
    """The rejection of a whole file is the answer to each of its `reports`."""
    if len(content) > LARGEST_ACKNOWLEDGEMENT:
        raise InputError(f"The acknowledgement is over the limit of {LARGEST_ACKNOWLEDGEMENT // 10**6} MB.")
    try:
        root = fromstring(content.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"The acknowledgement is not readable XML: {error}.") from None
    rejected = any(each.get("StatusCode") == "R" for each in [root, *root.iterfind(".//{*}EFilingSubmissionXML")])
    activities = root.findall(".//{*}EFilingActivityXML")
    if not activities:
        if rejected:
            return [FilingResult("", "", _messages(root) or ["FinCEN rejected the whole file."])] * reports
        raise InputError("This is not an acknowledgement from FinCEN: it has no EFilingActivityXML element.")
    answers = []
    for activity in activities:
        bsa_id = (activity.findtext("{*}BSAID") or "").strip()
        if bsa_id and not is_bsa_id(bsa_id):
            raise InputError(f"The acknowledgement gives “{bsa_id[:30]}” as a BSA id, which should have 14 digits.")
        accepted = not rejected and bsa_id.strip("0")
        answers.append(FilingResult(activity.get("SeqNum", ""), bsa_id if accepted else "", _messages(activity)))
    return answers


def severity_of(level: str, code: str) -> str:
    if level and "WARN" not in level.upper():
        return "fatal"
    return "primary" if code in PRIMARY_WARNINGS else "secondary"


def _messages(element: Element) -> list[str]:
    """The gravest first, since only so many are kept."""
    found = []
    for error in element.iterfind(".//*[{*}ErrorText]"):
        level, code, field, text, path = (
            " ".join((error.findtext(f"{{*}}Error{name}") or "").split())[:LONGEST_PART]
            for name in ("LevelText", "TypeCode", "ElementNameText", "Text", "ContextText")
        )
        if text or code:
            line = f"{' '.join(filter(None, [level, code, field]))}: {text}" + (f" (at {path})" if path else "")
            found.append((SEVERITIES.index(severity_of(level, code)), line))
    return [line for _, line in sorted(found, key=lambda each: each[0])[:MOST_MESSAGES]]
