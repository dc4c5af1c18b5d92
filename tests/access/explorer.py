from investigations.explorer.query import Query
from investigations.explorer.saved_views import save_view
from investigations.explorer.selections import label_rows
from tests.access.routes import READERS, WORKERS, get, post
from tests.desk import seq_of

OWNER_OR_LEAD = WORKERS - {"analyst"}


def prepare(world):
    ids = [world.desk.pay(name, 0.01) for name in ("quiet", "calm")]
    world.desk.store()
    world.labelling, _ = label_rows(world.desk.ana, [seq_of(ids[0])], "fraud", "A complaint")
    world.view, world.chosen = save_view(world.desk.ana, "Large", Query("amount > 5"), shared=True), seq_of(ids[1])


def chosen(world):
    return {"seqs": str(world.chosen), "label": "fraud", "reason": "Card tests"}


ROUTES = [
    get("/explorer/?group=user", READERS),
    get("/explorer/export.csv", READERS, audits=True),
    post("/explorer/filter/", READERS, {"when": "amount > 5"}),
    post("/explorer/label/", WORKERS, chosen),
    post("/explorer/labellings/{labelling.pk}/undo/", OWNER_OR_LEAD),
    post("/explorer/case/", WORKERS, chosen),
    post("/explorer/views/save/", WORKERS, {"name": "Small", "when": "amount < 5"}),
    post("/explorer/views/{view.pk}/edit/", OWNER_OR_LEAD, {"name": "Larger"}),
    post("/explorer/views/{view.pk}/delete/", OWNER_OR_LEAD),
]
