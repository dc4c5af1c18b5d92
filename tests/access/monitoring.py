from monitoring.models import Notice
from tests.access.routes import ADMIN, EVERYONE, get, post, put

WATCHERS = ADMIN | {"auditor"}
OPTIONS = {"retrain_on_shift": True, "watch_feed": True, "silence_hours": 30}


def prepare(world):
    world.notice = Notice.objects.create(user=world.desk.ana, key="k", kind="job", title="T", needs="READ_CASEWORK")


ROUTES = [
    get("/monitoring/", WATCHERS),
    get("/monitoring/options/", WATCHERS),
    post("/monitoring/options/save/", ADMIN, OPTIONS),
    post("/monitoring/mail/test/", ADMIN),
    get("/notices/", EVERYONE),
    post("/notices/read/", EVERYONE, audits=False),
    post("/notices/{notice.pk}/read/", {"owner"}, refusal=404, audits=False),
    get("/api/v1/monitoring", WATCHERS),
    get("/api/v1/monitoring/options", WATCHERS),
    put("/api/v1/monitoring/options", ADMIN, OPTIONS),
    get("/api/v1/metrics", WATCHERS | {"service"}),
    get("/api/v1/notices", EVERYONE),
    post("/api/v1/notices/read", EVERYONE, audits=False),
]
