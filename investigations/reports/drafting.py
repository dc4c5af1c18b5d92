"""Having a language model draft a report's narrative."""

from django.conf import settings

from accounts.models import User
from investigations.models import Draft, Report


def model_name() -> str:
    """Empty unless RINGTRACE_LLM_MODEL is set, and then nothing is sent anywhere."""
    return str(getattr(settings, "LLM_MODEL", "") or "")


def latest_draft(report: Report) -> Draft | None:
    return Draft.objects.filter(report=report).select_related("job").order_by("-pk").first()


def request_draft(actor: User, report: Report) -> Draft:
    raise NotImplementedError
