from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "accounts"

    def ready(self) -> None:
        from accounts import login, second_factor, second_factor_policy  # noqa: F401  # connects their signal receivers
