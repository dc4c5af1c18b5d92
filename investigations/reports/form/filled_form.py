"""All that a filing is made from."""

from dataclasses import dataclass

from investigations.reports.evidence import Evidence
from investigations.reports.form.details import Details, Institution


@dataclass(frozen=True)
class FilledForm:
    narrative: str
    sheet: Evidence
    details: Details
    institution: Institution
    is_amendment: bool = False
