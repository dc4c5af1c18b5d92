from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile

from graphml.progress import silent
from scoring.imports.labels import import_labels
from scoring.imports.upload_jobs import inspect_upload
from scoring.imports.uploads import upload
from scoring.models import Import
from scoring.sources.pulls.actions import PullSettings, add_pull
from tests.access.routes import ADMIN, get, post

WATCHERS = ADMIN | {"auditor"}


def prepare(world):
    admin, folder = world.desk.admin, world.desk.folder
    world.draft = upload(admin, "transactions", ContentFile((folder / "rows.csv").read_bytes(), "rows.csv"))
    world.chargebacks = upload(admin, "labels", ContentFile(b"id\nt1\n", "chargebacks.csv"))
    for draft in (world.draft, world.chargebacks):
        inspect_upload(silent, draft.pk, draft.revision)
        draft.job.delete()
    (folder / "labels.csv").write_text("id,fraud\nnobody,1\n")
    import_labels(None, folder / "labels.csv", silent)
    world.imported = Import.objects.latest("pk")
    (folder / "drop").mkdir()
    world.pull = add_pull(admin, None, PullSettings(str(folder / "drop")))


ROUTES = [
    get("/data/", WATCHERS),
    get("/data/totals/", WATCHERS),
    get("/data/taken-back/", WATCHERS),
    post("/data/take-back/", ADMIN, {"ids": "t1"}),
    post("/data/taken-back/1/restore/", ADMIN),
    post("/data/{imported.pk}/take-back/", ADMIN, {"reason": "The wrong file"}),
    get("/data/mapping.toml", WATCHERS),
    post("/data/upload/", ADMIN, lambda world: {"kind": "labels", "file": SimpleUploadedFile("a.csv", b"id\n1\n")}),
    get("/data/{draft.pk}/", WATCHERS),
    get("/data/{chargebacks.pk}/", WATCHERS),
    get("/data/{imported.pk}/", WATCHERS),
    get("/data/{draft.pk}/progress/", WATCHERS),
    post("/data/{draft.pk}/submit/", ADMIN, {"revision": 1, "start": ""}, answers=(302,)),
    post("/data/{draft.pk}/toml/", ADMIN, {"revision": 1, "toml": ""}, answers=(302,)),
    post("/data/{draft.pk}/discard/", ADMIN),
    get("/data/{draft.pk}/mapping.toml", WATCHERS),
    get("/data/{imported.pk}/left-out.csv", WATCHERS),
    get("/data/pulls/new/", ADMIN),
    post("/data/pulls/add/", ADMIN, lambda world: {"kind": "folder", "location": world.pull.location, "pattern": "a*"}),
    get("/data/pulls/{pull.pk}/", WATCHERS),
    get("/data/pulls/{pull.pk}/progress/", WATCHERS, answers=(200, 204)),
    post("/data/pulls/{pull.pk}/run/", ADMIN),
    post("/data/pulls/{pull.pk}/pause/", ADMIN),
    post("/data/pulls/{pull.pk}/secret/", ADMIN, {"secret": "new"}),
    post("/data/pulls/{pull.pk}/columns/", ADMIN),
    post("/data/pulls/{pull.pk}/remove/", ADMIN),
]
