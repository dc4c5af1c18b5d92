import pytest

from tests.scoring.registry.lab import Lab


@pytest.fixture
def lab(transactional_db, api, tmp_path):
    return Lab(api, tmp_path)
