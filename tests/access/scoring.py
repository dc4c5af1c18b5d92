from accounts.api_keys import create_key
from scoring.decisions.lists import add_to_list
from scoring.decisions.named_lists import change_list, create_list
from scoring.rules.actions import RuleTerms, create_rule
from tests.access.routes import ADMIN, EVERYONE, READERS, WORKERS, delete, get, patch, post, put

WATCHERS = ADMIN | {"auditor"}
SENDERS = ADMIN | {"service"}
RATES = {"review_rate": 0.02, "block_rate": 0}


def prepare(world):
    (world.entry,) = add_to_list(world.desk.ana, [world.entity.pk], "block", "a farm")
    world.named = create_list(None, "Countries")
    change_list(None, world.named, ["GB"])
    world.named_value = world.named.entries.get()
    world.key, _ = create_key(None, "checkout", ["service"])
    world.drafted = create_rule(None, "Drafted", RuleTerms("amount > 5", "alert"))


ROUTES = [
    get("/lists/", READERS),
    post("/lists/add/", WORKERS, {"type": "device", "value": "d", "kind": "block", "reason": "x"}, answers=(302,)),
    post("/lists/{entry.pk}/remove/", WORKERS),
    get("/lists/file/", WORKERS),
    post("/lists/file/load/", WORKERS, answers=(200,), audits=False),
    get("/named-lists/", READERS),
    post("/named-lists/create/", WORKERS, {"name": "BINs"}),
    get("/named-lists/{named.pk}/", READERS),
    post("/named-lists/{named.pk}/add/", WORKERS, {"values": "IE"}),
    post("/named-lists/{named.pk}/remove/", WORKERS, lambda world: {"entry": world.named_value.pk}),
    post("/named-lists/{named.pk}/delete/", WORKERS),
    get("/live/", WATCHERS),
    post("/live/thresholds/", ADMIN, {"review": 2, "block": 0}),
    post("/live/webhook/", ADMIN, {"url": ""}),
    post("/live/webhook/retry/", ADMIN),
    post("/live/webhook/remove/", ADMIN),
    get("/keys/", WATCHERS),
    post("/keys/add/", ADMIN, {"name": "shop", "role": "service"}, answers=(200,)),
    post("/keys/{key.pk}/revoke/", ADMIN),
    post(
        "/api/v1/transactions",
        SENDERS,
        {"id": "new", "time": "2019-03-02", "amount": 1, "currency": "USD"},
        audits=False,
    ),
    get("/api/v1/transactions/{transaction.external_id}", EVERYONE),
    post(
        "/api/v1/labels",
        SENDERS,
        lambda world: {"id": world.transaction.external_id, "fraud": True},
        answers=(200,),
        audits=False,
    ),
    get("/api/v1/sources", EVERYONE),
    post(
        "/api/v1/sources/{transaction.source}/events",
        SENDERS,
        {"id": "newer", "time": "2019-03-02", "amount": 1, "currency": "USD"},
        audits=False,
    ),
    get("/api/v1/sources/{transaction.source}/events/{transaction.external_id}", EVERYONE),
    post(
        "/api/v1/sources/{transaction.source}/labels",
        SENDERS,
        lambda world: {"id": world.transaction.external_id, "fraud": True},
        answers=(200,),
        audits=False,
    ),
    get("/api/v1/feed", SENDERS | WATCHERS),
    get("/api/v1/lists", READERS),
    post("/api/v1/lists", WORKERS, {"list": "allow", "type": "user", "value": "u", "reason": "x"}, answers=(201,)),
    delete("/api/v1/lists/{entry.pk}", WORKERS),
    get("/api/v1/named-lists", READERS),
    post("/api/v1/named-lists", WORKERS, {"name": "BINs"}, answers=(201,)),
    delete("/api/v1/named-lists/{named.pk}", WORKERS),
    get("/api/v1/named-lists/{named.pk}/values", READERS),
    post("/api/v1/named-lists/{named.pk}/values", WORKERS, {"add": ["IE"]}, answers=(200,)),
    get("/api/v1/rules", READERS),
    post("/api/v1/rules", WORKERS, {"name": "New", "when": "amount > 1", "action": "review"}, answers=(201,)),
    get("/api/v1/rules/{drafted.pk}", READERS),
    patch("/api/v1/rules/{drafted.pk}", WORKERS, {"state": "shadow"}),
    get("/api/v1/thresholds", WATCHERS, answers=(404,)),
    put("/api/v1/thresholds", ADMIN, RATES),
    get("/api/v1/thresholds/preview", WATCHERS, RATES, answers=(400,)),
]
