import os

from django.core.wsgi import get_wsgi_application

from ringtrace.connection_pool import with_connection_pool
from scoring.serving.warmup import start_warmup

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ringtrace.settings")
application = with_connection_pool(get_wsgi_application())
start_warmup()
