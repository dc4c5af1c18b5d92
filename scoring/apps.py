from django.apps import AppConfig


class ScoringConfig(AppConfig):
    name = "scoring"

    def ready(self) -> None:
        from scoring.db import write_lock  # noqa: F401  # connects its signal receiver
