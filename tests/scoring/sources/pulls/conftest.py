import pytest

from accounts.actions import create_user
from tests.scoring.files import row, store


@pytest.fixture
def admin(transactional_db, tmp_path):
    """An admin of an installation that holds one row, "first", and so a mapping."""
    store(tmp_path, row("first"))
    return create_user(None, "root", ["admin"], None)


@pytest.fixture
def drop(tmp_path):
    (folder := tmp_path / "drop").mkdir()
    return folder
