"""The bases of the casework API's views that need one permission for all of their methods."""

from accounts.api.base import ApiView
from accounts.roles import Permission


class CaseworkReadView(ApiView):
    needs = Permission.READ_CASEWORK


class CaseworkActionView(ApiView):
    needs = Permission.WORK_CASES
