from investigations.customers.notes import add_note, add_tag
from tests.access.routes import ADMIN, READERS, WORKERS, delete, get, post


def prepare(world):
    world.customer_note = add_note(world.desk.ana, world.entity.pk, "Called twice.")
    world.customer_tag = add_tag(world.desk.ana, world.entity.pk, "VIP")


REMOVERS = ADMIN | {"owner", "approver"}
ROUTES = [
    post("/entities/{entity.pk}/notes/", WORKERS, {"text": "Called again."}),
    post("/entities/{entity.pk}/notes/{customer_note.pk}/remove/", REMOVERS),
    post("/entities/{entity.pk}/tags/", WORKERS, {"name": "Staff"}),
    post("/entities/{entity.pk}/tags/{customer_tag.pk}/remove/", WORKERS),
    get("/settings/customers/", ADMIN | {"auditor"}),
    post("/settings/customers/save/", ADMIN, {"type": "user", "key_fields": "risk"}),
    get("/api/v1/entities/{entity.pk}/notes", READERS),
    post("/api/v1/entities/{entity.pk}/notes", WORKERS, {"text": "Called again."}),
    delete("/api/v1/entities/{entity.pk}/notes/{customer_note.pk}", REMOVERS),
    post("/api/v1/entities/{entity.pk}/tags", WORKERS, {"name": "Staff"}),
    delete("/api/v1/entities/{entity.pk}/tags/{customer_tag.pk}", WORKERS),
    post("/api/v1/profiles", ADMIN | {"service"}, {"value": "farm0", "fields": {"risk": "high"}}, answers=(200,)),
]
