from scoring.events.entities import store_entities
from scoring.events.log import locked_log
from scoring.events.near_keys import Value, store_keys
from tests.access.routes import READERS, WORKERS, delete, get, post, put

EMAIL = "kim+1@example.org"


def prepare(world):
    with locked_log():
        world.email = store_entities({"email": [EMAIL]})["email"][EMAIL]
        store_keys({"email": ["mailbox"]}, [Value(world.email, "email", EMAIL)])


ROUTES = [
    post("/near-links/{email}/", WORKERS, {"reason": "Another person"}),
    get("/api/v1/near-links/{email}", READERS),
    get("/api/v1/near-links/rejections", READERS),
    put("/api/v1/near-links/rejections/{email}", WORKERS, {"reason": "Another person"}),
    delete("/api/v1/near-links/rejections/{email}", WORKERS, audits=False),
]
