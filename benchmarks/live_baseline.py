"""Two endpoints that only store a row. benchmarks/live.py runs this file, with a port, beside `ringtrace serve`."""

import os
import sys

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import transaction
from django.urls import path

os.environ["DJANGO_SETTINGS_MODULE"] = "ringtrace.settings"
django.setup()

from rest_framework.request import Request  # noqa: E402
from rest_framework.response import Response  # noqa: E402

from graphml.data.fast_path import FastPathRows  # noqa: E402
from scoring.api.transactions import RowsView  # noqa: E402
from scoring.db import bulk_sql  # noqa: E402
from scoring.serving.intake import store_rows  # noqa: E402
from scoring.serving.live_config import current_live_config  # noqa: E402


class Bare(RowsView):
    """Checks the key, and commits the JSON as text to a table without an index."""

    def post(self, request: Request) -> Response:
        bulk_sql.execute("INSERT INTO benchmark_row VALUES (%s)", [str(self.rows()[0])])
        return Response({})


class StoreOnly(RowsView):
    """Stores the row as a transaction, with its entities, and neither scores nor decides."""

    def post(self, request: Request) -> Response:
        intake = current_live_config().intake
        rows = intake.rows.read(self.rows()[0])
        assert isinstance(rows, FastPathRows)
        with transaction.atomic():  # which makes its one commit durable
            return Response({"id": store_rows(intake, rows).ids[0]})


urlpatterns = [path("api/v1/bare", Bare.as_view()), path("api/v1/store-only", StoreOnly.as_view())]
settings.ROOT_URLCONF = __name__
application = get_wsgi_application()

if __name__ == "__main__":
    from ringtrace.processes import run_web

    bulk_sql.execute("CREATE TABLE IF NOT EXISTS benchmark_row (body text)")
    django.db.connection.close()
    run_web("127.0.0.1", sys.argv[1], "live_baseline:application")
