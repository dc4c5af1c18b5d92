"""NA as Namibia."""

import pytest

from graphml.data.mapping import parse_mapping
from graphml.errors import InputError
from investigations.rules.backtest import backtest
from scoring.conditions.parsing import parse_condition
from scoring.decisions.list_values import listable_value
from scoring.features.first_known import stored_corrections
from scoring.models import FIRST_SOURCE, Transaction
from tests.scoring.files import MAPPING, row, store
from tests.scoring.serving.shop import Shop

pytestmark = pytest.mark.django_db

PLAIN = MAPPING.replace('["note"]', '["note", "country"]')
KEEPING = 'keep_na = ["Country"]' + PLAIN
ROWS = [row("namibia", country="NA", note="NA"), row("blank", country="N/A"), row("uk", country="GB")]


def features():
    stored = Transaction.objects.values_list("external_id", "features")
    return {id: {name: cell for name, cell in cells.items() if cell} for id, cells in stored}


def test_the_key_fills_in_stored_rows_and_holds_for_requests_conditions_and_lists(tmp_path, api):
    store(tmp_path, *ROWS, mapping=PLAIN)
    assert features()["namibia"] == {}
    for typed in lambda: parse_condition('country == "NA"'), lambda: listable_value("", "NA"):
        with pytest.raises(InputError, match="`keep_na`"):
            typed()

    store(tmp_path, *ROWS, mapping=KEEPING)
    Shop(api).send({"id": "live", "time": "2025-01-01T11:00:00", "amount": 5, "note": "NA", "country": "NA"})
    namibia = {"country": "NA"}
    assert features() == {"namibia": namibia, "blank": {}, "uk": {"country": "GB"}, "live": namibia}
    assert stored_corrections(FIRST_SOURCE).remapped == {"feature:country"}
    assert listable_value("", "NA") == "NA"
    assert "live" in [each.id for each in backtest(parse_condition('country == "NA"')).examples]


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [(KEEPING.replace('id = "id"', ""), "needs an `id`"), ('keep_na = ["user"]' + PLAIN, "not one of the `features`")],
)
def test_a_key_that_would_double_rows_or_do_nothing_is_refused(mapping, cause):
    with pytest.raises(InputError, match=cause):
        parse_mapping(mapping)
