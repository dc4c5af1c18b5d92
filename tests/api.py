from rest_framework.test import APIClient

from accounts.api_keys import create_key


class ApiClient(APIClient):
    """Sends JSON with a real key, or with none if there is no user. A relative path is under /api/v1/."""

    default_format = "json"

    def __init__(self, user=None, roles=None):
        super().__init__()
        if user is not None:
            self.key, secret = create_key(None, user.username, roles or user.roles)
            self.credentials(HTTP_AUTHORIZATION=f"Bearer {secret}")

    def generic(self, method, path, *args, **kwargs):
        return super().generic(method, path if path.startswith(("/", "http")) else f"/api/v1/{path}", *args, **kwargs)
