from django.http import Http404, HttpRequest, HttpResponse


def transactions(request: HttpRequest, **kwargs: int) -> HttpResponse:
    raise Http404


def table(request: HttpRequest, **kwargs: int) -> HttpResponse:
    raise Http404


def export(request: HttpRequest, **kwargs: int) -> HttpResponse:
    raise Http404


def transaction(request: HttpRequest, **kwargs: int) -> HttpResponse:
    raise Http404
