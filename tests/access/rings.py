from tests.access.routes import READERS, get

ROUTES = [get("/api/v1/rings", READERS), get("/api/v1/rings/{alert.ring_id}", READERS)]
