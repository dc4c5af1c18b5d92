from tests.access.routes import READERS, WORKERS, delete, get, post, put

ROUTES = [
    get("/explanations/{score.pk}/", READERS),
    get("/explanations/{score.pk}/found/", READERS, answers=(200, 204)),
    post("/explanations/{score.pk}/request/", WORKERS),
    get("/explanations/{score.pk}/what-if/", READERS, lambda world: {"without": world.entity.pk}),
    get("/benign/", READERS),
    post("/benign/{entity.pk}/", WORKERS, {"reason": "A hotel"}),
    get("/api/v1/explanations", READERS),
    get("/api/v1/explanations/{score.pk}", READERS),
    post("/api/v1/explanations/{score.pk}", WORKERS),
    post("/api/v1/explanations/{score.pk}/what-if", READERS, audits=False),
    get("/api/v1/benign", READERS),
    put("/api/v1/benign/{entity.pk}", WORKERS, {"reason": "A hotel"}),
    delete("/api/v1/benign/{entity.pk}", WORKERS, audits=False),
]
