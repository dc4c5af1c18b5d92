from investigations.models.alerts import Alert, AlertItem, Explanation, Policy, Verdict
from investigations.models.cases import Case, Note, Report, ReportStep
from investigations.models.rings import Ring, RingCursor, RingMember

__all__ = [
    "Alert",
    "AlertItem",
    "Case",
    "Explanation",
    "Note",
    "Policy",
    "Report",
    "ReportStep",
    "Ring",
    "RingCursor",
    "RingMember",
    "Verdict",
]
