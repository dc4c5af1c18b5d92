"""The parser of the acknowledgement file with which FinCEN answers a batch."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, fromstring

from graphml.errors import InputError
from investigations.reports.form.formats import is_bsa_id

LARGEST_ACKNOWLEDGEMENT = 2_000_000
LONGEST_MESSAGE = 300
MOST_MESSAGES = 20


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


def _messages(element: Element) -> list[str]:
    found = []
    for error in element.findall(".//*[{*}ErrorText]")[:MOST_MESSAGES]:
        level, code, field, text = (
            (error.findtext(f"{{*}}Error{name}") or "").strip()
            for name in ("LevelText", "TypeCode", "ElementNameText", "Text")
        )
        if text:
            found.append(f"{' '.join(filter(None, [level, code, field]))}: {text}"[:LONGEST_MESSAGE])
    return found
