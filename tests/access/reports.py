from investigations.models import FilingBatch
from investigations.reports import actions, workflow
from investigations.reports.exports.actions import FILES, export_xml
from investigations.reports.institution import save_institution
from ringtrace.demo_reports import INSTITUTION
from tests.access.routes import ADMIN, READERS, WRITERS, delete, get, patch, post
from tests.investigations.reports.filer import approved, edit_form

KNOWING = WRITERS | {"auditor"}
LISTING = KNOWING | {"analyst"}
APPROVER = {"approver"}
PAGE, API = "/reports/{report.pk}/", "/api/v1/reports/{report.pk}"
# Another analyst's report is missing, not forbidden.
HIDDEN = {"refusal": 404}
SEEN = {"refusal": 404, "audits": True}


def prepare(world):
    """An approved report that was exported, and a draft of its amendment."""
    desk = world.desk
    save_institution(None, INSTITUTION)
    world.approved = approved(desk, edit_form(desk, workflow.start_report(desk.ana, world.case), {"types": ["8/807"]}))
    export_xml(desk.ana, [world.approved])
    world.batch = FilingBatch.objects.get()
    world.report = actions.add_fact(desk.ana, workflow.amend_report(desk.ana, world.approved), "A call.", "Log")


def seen(**more):
    return lambda world: {"revision": world.report.revision, **more}


ROUTES = [
    get("/reports/", LISTING),
    post("/cases/{case.pk}/report/", WRITERS),
    post("/reports/export/", KNOWING, lambda world: {"report": world.approved.pk}, **HIDDEN),
    post("/reports/batches/{batch.pk}/acknowledge/", WRITERS, **HIDDEN),
    *(get(PAGE + part, KNOWING, **SEEN) for part in ("", "form/", "evidence/", "history/", "model/", "sentences/0/")),
    get(PAGE + "drafting/", KNOWING, **HIDDEN),
    get(PAGE + "files/report.pdf", KNOWING, **SEEN),
    post(PAGE + "write/", WRITERS, seen(narrative="Odd."), **HIDDEN),
    post(PAGE + "autosave/", WRITERS, seen(narrative="Odd."), **HIDDEN),
    post(PAGE + "step/", WRITERS, seen(step="submit"), **HIDDEN),
    post(PAGE + "form/save/", WRITERS, seen(version=1), **HIDDEN),
    get("/settings/institution/", READERS),
    post("/settings/institution/save/", ADMIN | APPROVER, {"name": "Bank"}),
    get("/api/v1/reports", LISTING),
    post("/api/v1/reports", WRITERS, lambda world: {"case": world.case.pk}),
    get("/api/v1/reports/institution", READERS),
    patch("/api/v1/reports/institution", ADMIN | APPROVER, {"name": "Bank"}),
    get("/api/v1/reports/institutions", READERS),
    post("/api/v1/reports/institutions", ADMIN | APPROVER, {"regime": "plain", "name": "Bank"}),
    get("/api/v1/reports/institutions/{approved.filer_id}", READERS),
    patch("/api/v1/reports/institutions/{approved.filer_id}", ADMIN | APPROVER, {"name": "Bank"}),
    post("/api/v1/reports/fincen.xml", KNOWING, lambda world: {"reports": [str(world.approved.pk)]}, **HIDDEN),
    get("/api/v1/reports/batches", LISTING),
    post("/api/v1/reports/batches/{batch.pk}/acknowledge", WRITERS, answers=(400, 415), **HIDDEN),
    post(API + "/acknowledge", WRITERS, answers=(400, 415), **HIDDEN),
    *(get(API + part, KNOWING, **SEEN) for part in ("", "/evidence", "/versions", "/versions/1", "/drafts")),
    *(get(f"/api/v1/reports/{{approved.pk}}/{name}", KNOWING, **SEEN) for name in FILES if name != "attachments.zip"),
    get("/api/v1/reports/{approved.pk}/attachments.zip", KNOWING, answers=(409,), **HIDDEN),
    patch(API, WRITERS, seen(narrative="Odd."), **HIDDEN),
    delete(API + "/facts/1", WRITERS, **HIDDEN),
    delete(API + "/subjects/p1", WRITERS, **HIDDEN),
    *(
        post(f"{API}/{step}", WRITERS, **HIDDEN)
        for step in (
            *(
                "drafts",
                "compose",
                "required-text",
                "restore",
                "gather",
                "facts",
                "subjects",
                "standing",
                "submit",
                "withdraw",
            ),
            *("not-file", "reopen", "amend", "reject", "correct", "file", "institution", "reference"),
        )
    ),
    post(API + "/return", APPROVER, seen(comment="More.")),
    *(post(f"{API}/{step}", APPROVER, seen(sentences=[0])) for step in ("confirm", "unconfirm")),
    post(API + "/overrule", APPROVER, seen(sentence=0, reason="Seen.")),
    post(PAGE + "sentences/0/confirm/", APPROVER, seen(ticked="on")),
    post(API + "/approve", APPROVER, seen()),
]
