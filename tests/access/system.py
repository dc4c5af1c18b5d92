from tests.access.routes import ADMIN, EVERYONE, get, post

WATCHERS = ADMIN | {"auditor"}

ROUTES = [
    get("/api/v1/schema", EVERYONE),
    get("/password/", EVERYONE),
    post("/password/", EVERYONE),
    get("/audit/", WATCHERS),
    get("/models/", WATCHERS),
    get("/models/training/", WATCHERS),
    post("/models/train/", ADMIN),
    post("/models/{model.pk}/promote/", ADMIN),
    get("/users/", WATCHERS),
    post("/users/add/", ADMIN, {"username": "new", "roles": "analyst"}),
    post("/users/{desk.bob.pk}/roles/", ADMIN, {"roles": "auditor"}),
    post("/users/{desk.bob.pk}/access/", ADMIN),
]
