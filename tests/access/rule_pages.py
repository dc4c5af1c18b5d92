from scoring.rules.actions import RuleTerms, create_rule
from tests.access.routes import READERS, WORKERS, get, post

RELEASERS = {"approver", "admin"}
RULE = {"name": "Large", "when": "amount > 500", "action": "review", "priority": "normal"}


def prepare(world):
    world.rule = create_rule(world.desk.ana, "Small", RuleTerms("amount < 2", "alert"))


ROUTES = [
    get("/rules/", READERS),
    get("/rules/register/", READERS),
    get("/rules/templates/", READERS),
    get("/rules/{rule.pk}/", READERS),
    get("/rules/new/", WORKERS),
    get("/rules/{rule.pk}/edit/", WORKERS),
    post("/rules/new/save/", WORKERS, RULE, answers=(302,)),
    post("/rules/{rule.pk}/save/", WORKERS, RULE, answers=(302,)),
    post("/rules/{rule.pk}/state/", WORKERS, {"state": "shadow", "version": 1}),
    post("/rules/{rule.pk}/state/", RELEASERS, {"state": "live", "version": 1}),
    post("/rules/backtest/", READERS, {"when": "amount > 5"}, answers=(200,), audits=False),
    post("/rules/suggest/", WORKERS, {"when": "amount > 5"}, audits=False),
    post("/rules/templates/structuring/", WORKERS, answers=(200,), audits=False),
    post("/api/v1/rules/backtest", READERS, {"when": "amount > 5"}, answers=(200,), audits=False),
]
