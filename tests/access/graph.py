import json

from investigations.graph.snapshots import save_snapshot
from tests.access.routes import READERS, WORKERS, get, post


def prepare(world):
    world.snapshot = save_snapshot(world.desk.ana, "As found", {"alert": world.alert.pk})


def snapshot(world):
    return {"title": "Again", "view": {"alert": world.alert.pk}}


def table(world):
    return {"alert": world.alert.pk}


ROUTES = [
    get("/entities/{entity.pk}/", READERS),
    get("/rings/{alert.ring_id}/", READERS, answers=(302,)),
    get("/transactions/?entity={entity.pk}", READERS),
    get("/transactions/{transaction.pk}/", READERS),
    post("/transactions/table/", READERS, table),
    post("/transactions/export.csv", READERS, table),
    get("/graph/?alert={alert.pk}", READERS),
    get("/graph/export.csv?alert={alert.pk}", READERS, audits=True),
    post("/snapshots/", WORKERS, lambda world: {"snapshot": json.dumps(snapshot(world))}),
    get("/snapshots/{snapshot.pk}/", READERS),
    get("/search/?q={case.pk}", READERS),
    post("/search/", READERS, {"q": "1"}),
    post("/search/suggestions/", READERS, {"q": "1"}),
    get("/api/v1/graph?alert={alert.pk}", READERS),
    get("/api/v1/graph.csv?alert={alert.pk}", READERS, audits=True),
    get("/api/v1/snapshots", READERS),
    post("/api/v1/snapshots", WORKERS, snapshot),
    get("/api/v1/snapshots/{snapshot.pk}", READERS),
    get("/api/v1/rows?alert={alert.pk}", READERS),
    get("/api/v1/rows.csv?alert={alert.pk}", READERS, audits=True),
    get("/api/v1/rows/{transaction.pk}", READERS),
    get("/api/v1/entities/{entity.pk}", READERS),
    get("/api/v1/search?q={case.pk}", READERS),
    post("/api/v1/search", READERS, {"q": "1"}),
]
