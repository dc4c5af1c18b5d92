from django.core.files.uploadedfile import SimpleUploadedFile

from investigations.cases.actions import add_attachment, open_case
from tests.access.routes import ADMIN, READERS, WORKERS, WRITERS, delete, get, patch, post

IN_CHARGE = WRITERS | ADMIN  # of the owner's case or decision


def prepare(world):
    desk = world.desk
    decided, free, other = desk.ring("decided")[0], desk.pay("free"), desk.pay("other")
    desk.run()
    world.decision = desk.decide(decided, "fraud").decisions.get()
    world.free, world.other_case = desk.alert_of(free), open_case(desk.ana, desk.alert_of(other))
    world.file = add_attachment(desk.ana, world.case, SimpleUploadedFile("letter.txt", b"Dear bank"))


def verdict(world):
    return {"verdict": "fraud", "reason": "Checked", "revision": world.free.revision}


def in_bulk(world):
    return {"verdict": "fraud", "reason": "Checked", "alerts": [{"id": world.free.pk, "revision": world.free.revision}]}


def both(path, who, data=None, **options):
    return [post(f"{path}/", who, data, **options), post(f"/api/v1{path}", who, data, **options)]


ROUTES = [
    *(get(f"/alerts/{{alert.pk}}/{part}", READERS) for part in ("", "evidence/", "members/")),
    *(get(f"/alerts/{{alert.pk}}/{side}/", READERS, answers=(302,)) for side in ("next", "previous")),
    *(get(f"/api/v1/alerts/{{alert.pk}}{part}", READERS) for part in ("", "/members", "/timeline")),
    *both("/alerts/{alert.pk}/seen", READERS, {"revision": 1}, audits=False),
    *both("/alerts/{alert.pk}/coverage", WORKERS, {"verdict": "fraud"}, audits=False),
    *both("/alerts/{free.pk}/decide", WORKERS, verdict),
    post("/api/v1/alerts/decide", WORKERS, in_bulk),
    post("/decisions/undo/", IN_CHARGE, lambda world: {"decision": world.decision.pk}),
    post("/api/v1/alerts/{decision.alert_id}/undo", IN_CHARGE),
    get("/decisions/{decision.pk}/offer/", WORKERS),
    post("/decisions/{decision.pk}/block/", WORKERS),
    get("/api/v1/alerts/{decision.alert_id}/block", WORKERS),
    post("/api/v1/alerts/{decision.alert_id}/block", WORKERS),
    post("/alerts/{free.pk}/case/", WORKERS),
    post("/api/v1/cases", WORKERS, lambda world: {"alert": world.free.pk}),
    *(get(path, READERS) for path in ("/cases/", "/cases/{case.pk}/", "/api/v1/cases")),
    *(get(f"/api/v1/cases/{{case.pk}}{part}", READERS) for part in ("", "/timeline", "/notes", "/attachments")),
    *(get(path, READERS, audits=True) for path in ("/attachments/{file.pk}/", "/api/v1/attachments/{file.pk}")),
    *both("/cases/{case.pk}/notes", WORKERS, {"text": "A note"}),
    *both("/cases/{case.pk}/reopen", WORKERS),
    *both("/cases/{case.pk}/close", IN_CHARGE, {"revision": 0, "reason": "Done"}),
    *both("/cases/{case.pk}/merge", IN_CHARGE, lambda world: {"revision": 0, "into": world.other_case.pk}),
    post("/cases/{case.pk}/attachments/", WORKERS),
    post("/api/v1/cases/{case.pk}/attachments", WORKERS, answers=(400, 415)),
    post("/cases/{case.pk}/edit/", IN_CHARGE, {"revision": 0, "title": "New"}),
    patch("/api/v1/cases/{case.pk}", IN_CHARGE, {"revision": 0, "title": "New"}),
    post("/api/v1/cases/{case.pk}/alerts", IN_CHARGE, lambda world: {"alert": world.free.pk}),
    post("/cases/{case.pk}/remove-alert/", IN_CHARGE, lambda world: {"alert": world.alert.pk}),
    delete("/api/v1/cases/{case.pk}/alerts/{alert.pk}", IN_CHARGE),
]
