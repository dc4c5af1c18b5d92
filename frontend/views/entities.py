from django.http import Http404, HttpRequest, HttpResponse


def entity(request: HttpRequest, **kwargs: int) -> HttpResponse:
    raise Http404
