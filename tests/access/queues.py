from datetime import timedelta

from django.utils import timezone

from investigations.queues.actions import save_queue
from tests.access.routes import ADMIN, READERS, WORKERS, delete, get, patch, post, put

LEADS = {"approver", "admin"}
HOLDER = LEADS | {"owner"}
OUTSIDE = {"source": "Screening", "type": "sanctions hit"}
BODIES = {
    "take": lambda world: {},
    "release": lambda world: {},
    "assign": lambda world: {"to": "bob"},
    "snooze": lambda world: {"until": (timezone.now() + timedelta(hours=1)).isoformat()},
    "escalate": lambda world: {"note": "Odd"},
}


def prepare(world):
    save_queue(None, name="First", min_amount=10**6)
    world.queue = save_queue(None, name="Large", min_amount=10**6)


def form(world):
    return {"alerts": world.alert.pk, "to": world.desk.pia.pk, "for": "1h", "note": "Odd"}


def several(verb):
    return lambda world: BODIES[verb](world) | {"alerts": [world.alert.pk]}


ROUTES = [
    *(get(path, READERS) for path in ("/", "/queue/status/", "/overview/")),
    *(get(path, READERS, audits=True) for path in ("/queue/alerts.csv", "/api/v1/alerts.csv")),
    post("/queue/take-next/", WORKERS),
    post("/queue/decide/", WORKERS),
    *(post(f"/queue/{verb}/", WORKERS, form) for verb in BODIES),
    *(post(f"/alerts/{{alert.pk}}/{verb}/", WORKERS, form) for verb in BODIES),
    post("/alerts/{alert.pk}/working/", WORKERS, form, audits=False),
    post("/alerts/open/", WORKERS, lambda world: {"entity": world.entity.pk, "reason": "A complaint"}),
    get("/settings/", LEADS | {"auditor"}),
    post("/settings/threshold/", ADMIN, {"threshold": 0.5}),
    *(get(f"/settings/queues/{which}/", LEADS) for which in ("new", "{queue.pk}")),
    *(post(f"/settings/queues/{which}/save/", LEADS) for which in ("new", "{queue.pk}")),
    post("/settings/queues/{queue.pk}/move/", LEADS, {"position": 1}),
    post("/settings/queues/{queue.pk}/remove/", LEADS),
    *(get(f"/api/v1/{path}", READERS) for path in ("alerts", "queues", "queues/{queue.pk}", "overview")),
    post("/api/v1/alerts", WORKERS, lambda world: {"entity": world.entity.pk, "reason": "A complaint"}),
    post("/api/v1/alerts", WORKERS | {"service"}, lambda world: OUTSIDE | {"entity": world.entity.pk}, answers=(201,)),
    post("/api/v1/alerts/take-next", WORKERS),
    get("/api/v1/alerts/threshold", READERS),
    put("/api/v1/alerts/threshold", ADMIN, {"threshold": 0.5}),
    *(post(f"/api/v1/alerts/{{alert.pk}}/{v}", WORKERS if v == "take" else HOLDER, BODIES[v]) for v in BODIES),
    *(post(f"/api/v1/alerts/{verb}", WORKERS if verb == "take" else HOLDER, several(verb)) for verb in BODIES),
    post("/api/v1/queues", LEADS, {"name": "Sure", "min_score": 0.9}),
    patch("/api/v1/queues/{queue.pk}", LEADS, {"budget": 5}),
    delete("/api/v1/queues/{queue.pk}", LEADS),
]
