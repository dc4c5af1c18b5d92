from accounts.keys import create_key
from scoring.lists import add_to_list
from tests.access.routes import ADMIN, EVERYONE, READERS, WORKERS, delete, get, post, put

WATCHERS = ADMIN | {"auditor"}
SENDERS = ADMIN | {"service"}
RATES = {"review_rate": 0.02, "block_rate": 0}


def prepare(world):
    (world.entry,) = add_to_list(world.desk.ana, [world.entity.pk], "block", "a farm")
    world.key, _ = create_key(None, "checkout", ["service"])


ROUTES = [
    get("/lists/", READERS),
    post("/lists/add/", WORKERS, {"type": "device", "value": "d", "kind": "block", "reason": "x"}, answers=(302,)),
    post("/lists/{entry.pk}/remove/", WORKERS),
    get("/live/", WATCHERS),
    post("/live/thresholds/", ADMIN, {"review": 2, "block": 0}),
    post("/live/webhook/", ADMIN, {"url": ""}),
    post("/live/webhook/retry/", ADMIN),
    post("/live/webhook/remove/", ADMIN),
    get("/keys/", WATCHERS),
    post("/keys/add/", ADMIN, {"name": "shop", "role": "service"}, answers=(200,)),
    post("/keys/{key.pk}/revoke/", ADMIN),
    post("/api/v1/transactions", SENDERS, {"id": "new", "time": "2019-03-02", "amount": 1, "currency": "USD"}),
    get("/api/v1/transactions/{transaction.external_id}", EVERYONE),
    post("/api/v1/labels", SENDERS, lambda world: {"id": world.transaction.external_id, "fraud": True}, answers=(200,)),
    get("/api/v1/feed", SENDERS | WATCHERS),
    get("/api/v1/lists", READERS),
    post("/api/v1/lists", WORKERS, {"list": "allow", "type": "user", "value": "u", "reason": "x"}, answers=(201,)),
    delete("/api/v1/lists/{entry.pk}", WORKERS),
    get("/api/v1/thresholds", WATCHERS, answers=(404,)),
    put("/api/v1/thresholds", ADMIN, RATES),
    get("/api/v1/thresholds/preview", WATCHERS, RATES, answers=(400,)),
    get("/api/v1/models", WATCHERS),
    get("/api/v1/models/{model.pk}", WATCHERS),
    post("/api/v1/models/{model.pk}/promote", ADMIN),
    get("/api/v1/models/training", WATCHERS, answers=(200, 404)),
    post("/api/v1/models/training", ADMIN, answers=(202,)),
    post("/api/v1/models/training/cancel", ADMIN),
    get("/api/v1/models/schedule", WATCHERS, answers=(404,)),
    put("/api/v1/models/schedule", ADMIN, {"every_days": 7, "hour": 2}, answers=(200,)),
    delete("/api/v1/models/schedule", ADMIN),
    post("/api/v1/models/{model.pk}/rollback", ADMIN),
    post("/api/v1/models/{model.pk}/evaluate", ADMIN, answers=(202,)),
    get("/api/v1/models/{model.pk}/shadow", WATCHERS),
    put("/api/v1/models/{model.pk}/shadow", ADMIN),
    delete("/api/v1/models/{model.pk}/shadow", ADMIN),
    get("/api/v1/models/{model.pk}/card", WATCHERS, audits=True),
]
