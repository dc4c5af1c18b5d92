"""The Celery app, its schedule, and which function runs each kind of job."""
