from django.http import Http404, HttpRequest, HttpResponse


def drawing(request: HttpRequest, **kwargs: int) -> HttpResponse:
    raise Http404


def export(request: HttpRequest, **kwargs: int) -> HttpResponse:
    raise Http404


def save(request: HttpRequest, **kwargs: int) -> HttpResponse:
    raise Http404


def snapshot(request: HttpRequest, **kwargs: int) -> HttpResponse:
    raise Http404
