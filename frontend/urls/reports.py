from django.urls import path

from frontend.views.reports import form, narrative, records, report_list, workflow

urlpatterns = [
    path("cases/<int:pk>/report/", workflow.start, name="start_report"),
    path("reports/", report_list.reports, name="reports"),
    path("reports/export/", report_list.export, name="export_reports"),
    path("reports/batches/<uuid:pk>/acknowledge/", report_list.acknowledge, name="acknowledge_batch"),
    path("reports/<uuid:pk>/", narrative.report, name="report"),
    path("reports/<uuid:pk>/write/", narrative.write, name="write_report"),
    path("reports/<uuid:pk>/autosave/", narrative.autosave, name="autosave_report"),
    path("reports/<uuid:pk>/sentences/<int:number>/", narrative.sentence, name="report_sentence"),
    path("reports/<uuid:pk>/drafting/", narrative.drafting, name="report_drafting"),
    path("reports/<uuid:pk>/step/", workflow.step, name="report_step"),
    path("reports/<uuid:pk>/form/", form.form, name="report_form"),
    path("reports/<uuid:pk>/form/save/", form.save_form, name="save_report_form"),
    path("reports/<uuid:pk>/evidence/", records.evidence, name="report_evidence"),
    path("reports/<uuid:pk>/history/", records.history, name="report_history"),
    path("reports/<uuid:pk>/model/", records.exchanges, name="report_exchanges"),
    path("reports/<uuid:pk>/files/<str:name>", records.file, name="report_file"),
    path("settings/institution/", form.institution, name="institution"),
    path("settings/institution/save/", form.store_institution, name="save_institution"),
]
