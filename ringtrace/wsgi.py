import os

from django.core.wsgi import get_wsgi_application

from scoring.serving.warmup import start_warmup

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ringtrace.settings")
application = get_wsgi_application()
start_warmup()
