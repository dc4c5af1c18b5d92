from tests.access.routes import ADMIN, EVERYONE, get, post

WATCHERS = ADMIN | {"auditor"}

ROUTES = [
    get("/api/v1/schema", EVERYONE),
    get("/password/", EVERYONE),
    post("/password/", EVERYONE),
    get("/account/", EVERYONE),
    *(send("/accounts/confirm/", EVERYONE) for send in (get, post)),
    *(
        send(f"/accounts/{path}/", EVERYONE, answers=(302, 404))  # to confirm the password first, or no app to remove
        for path in ("second-factor/add", "second-factor/remove", "recovery-codes/replace")
        for send in (get, post)
    ),
    get("/accounts/recovery-codes/", EVERYONE, answers=(404,)),
    get("/audit/", WATCHERS),
    get("/audit/export.csv", WATCHERS, audits=True),
    get("/users/", WATCHERS),
    post("/users/add/", ADMIN, {"username": "new", "roles": "analyst"}),
    post("/users/{desk.bob.pk}/roles/", ADMIN, {"roles": "auditor"}),
    post("/users/login-policy/", ADMIN, {"required": "yes"}),
    get("/users/{desk.bob.pk}/", ADMIN),
    *(
        post(f"/users/{{desk.bob.pk}}/{path}/", ADMIN)
        for path in ("access", "email", "password", "second-factor/remove", "sign-on/unlink")
    ),
]
