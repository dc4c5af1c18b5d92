"""The form of the tables in this folder. Each says who may reach the pages and API routes of one area."""

from dataclasses import dataclass, field

# "owner" is the analyst who holds the world's alert and owns its case; "analyst" is another.
ADMIN = {"admin"}
WRITERS = {"owner", "approver"}
WORKERS = WRITERS | ADMIN | {"analyst"}
READERS = WORKERS | {"auditor"}
EVERYONE = READERS | {"service"}
ANSWERED = (200, 201, 202, 204, 302, 400, 409)


@dataclass(frozen=True)
class Route:
    method: str
    path: str  # formatted with the world's attributes: "/alerts/{alert.pk}/"
    who: set[str]
    data: object = field(default_factory=dict)  # the query, form or JSON body; or a function of the world
    answers: tuple[int, ...] = ANSWERED
    refusal: int = 403
    audits: bool = True


def get(path, who, data=None, answers=(200,), audits=False, **options):
    return Route("GET", path, who, data or {}, answers, audits=audits, **options)


def post(path, who, data=None, **options):
    return Route("POST", path, who, data or {}, **options)


def put(path, who, data=None, **options):
    return Route("PUT", path, who, data or {}, **options)


def patch(path, who, data=None, **options):
    return Route("PATCH", path, who, data or {}, **options)


def delete(path, who, data=None, **options):
    return Route("DELETE", path, who, data or {}, **options)
