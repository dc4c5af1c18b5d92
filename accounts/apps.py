from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "accounts"

    def ready(self) -> None:
        for module in ("login", "second_factor", "second_factor_policy"):
            import_module(f"accounts.{module}")  # connects its signal receivers
