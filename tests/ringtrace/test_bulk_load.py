import pytest
from django.db import IntegrityError, connection, transaction

from ringtrace.backup.bulk_load import indexes_built_last
from scoring.db import bulk_sql

pytestmark = pytest.mark.django_db
TABLES = ["scoring_entity", "scoring_fact", "scoring_transaction"]


def schema():
    with connection.cursor() as cursor:
        return {table: connection.introspection.get_constraints(cursor, table) for table in TABLES}


def test_every_index_and_check_is_back_afterwards():
    before = schema()
    with indexes_built_last(connection.introspection.table_names()):
        assert "entity_search_key" in before["scoring_entity"].keys() - schema()["scoring_entity"].keys()
    assert schema() == before


@pytest.mark.parametrize(
    "rows",
    [
        "scoring_entity (id, type, value) VALUES (1, 'a', 'b'), (2, 'a', 'b')",
        "scoring_entitydetails VALUES (404, '{}', '{}')",
    ],
)
def test_a_repeated_key_or_a_reference_to_nothing_is_still_refused(rows):
    with (
        pytest.raises(IntegrityError),
        transaction.atomic(),
        indexes_built_last(connection.introspection.table_names()),
    ):
        bulk_sql.execute(f"INSERT INTO {rows}")
