"""The queue's filters in an address or a session, which may outlast the queue that they name."""

from django.contrib import messages
from django.http import QueryDict

from frontend.views.common import Request
from investigations.queues.filters import removal_notice, removed_queue


def without_removed_queue(request: Request, query: str) -> str | None:
    """The other filters, if these name a queue that was removed. The analyst is then told so."""
    filters = QueryDict(query, mutable=True)
    if not (queue := removed_queue(filters)):
        return None
    messages.info(request, removal_notice(queue))
    del filters["queue"]
    return filters.urlencode()
