import json
import subprocess
import sys

import pytest

from graphml.clock import DAY
from graphml.data.mapping import Mapping, load_mapping, parse_mapping
from graphml.errors import InputError
from graphml.history.schema import Link, Schema, Source
from tests.graphml.data.samples import BASE

EVERY_KEY = """
id = "order_id"
time = { column = "step", unit = "h", origin = 2025-01-01 }
timezone = "Europe/Berlin"
amount = "amount"
currency = { column = "ccy", base = "usd", rates = { EUR = 1.08 } }
label = "is_fraud"
label_time = { column = "label_at", format = "%d/%m/%Y" }
features = ["category", "V*"]
label_values = { fraud = ["1"], legitimate = [0], unknown = ["2"] }
legitimate_after = "60d"
completed = { column = "result", values = ["approved"] }
encoding = "cp1252"
decimal = ","
date_order = "day-first"
phone_country = "de"

[entities]
user = { type = "user", role = "payer" }
device = { type = "Device" }
sender = { type = "account", columns = ["From Bank", "Account"] }

[outcomes]
status = { known_at = "status_at", bad = ["returned"] }
"""
LABELLED = BASE + 'id = "id"\nlabel = "is_fraud"\nlabel_time = "label_at"\n'
OUTCOME = '[outcomes]\nstatus = { known_at = "status_at", bad = ["returned"] }'


def test_a_mapping_survives_being_stored_as_json_with_its_keys_reordered():
    mapping = parse_mapping(EVERY_KEY)
    stored = json.dumps(mapping.model_dump(mode="json"), sort_keys=True)
    assert Mapping.model_validate(json.loads(stored)) == mapping
    assert mapping.base_currency == "USD"


def test_the_graph_schema_is_sorted_by_name():
    links = (Link("device", "device"), Link("sender", "account"), Link("user", "user", "payer"))
    assert parse_mapping(EVERY_KEY).graph_schema == Schema(
        links, ("status",), "Europe/Berlin", (Source(None, True, 60 * DAY),)
    )


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('amount = "a"', "`time` is missing"),
        (BASE + 'lable = "x"', "`lable` is not a known key (did you mean `label`?)"),
        (BASE + '[entities]\nip = { type = "ip", rol = "payer" }', "`entities.ip.rol` is not a known key"),
        (BASE + '[entities]\nip = { type = "ip", role = "buyer" }', "`entities.ip.role`"),
        (BASE + '[entities]\nip = "ip"', "`entities.ip` must be a { table }"),
        (BASE + '[entities]\nfeatures = ["a"]', "`features` is under [entities]: move it above"),
        (BASE + 'label = "x"', "`label` needs `label_time`"),
        (LABELLED + 'label_delay = "7d"', "`label_time` or `label_delay`, not both"),
        (BASE + 'label_delay = "7d"', "`label_delay` needs a `label`"),
        (BASE + 'label = "x"\nlabel_delay = "-7d"', "`label_delay`: must be a number and a unit"),
        (BASE + 'label_values = { fraud = ["1"], unknown = ["1.0"] }', "both fraud and unknown"),
        (BASE + 'timezone = "Berlin"', "`timezone`"),
        (BASE + 'timezone = "../x"', "`timezone`"),
        (BASE + 'encoding = "rot13"', "`encoding`"),
        (BASE + 'phone_country = "UK"', "`phone_country`"),
        (BASE + 'currency = { column = "c", base = "USD", rates = { EUR = 0 } }', "`currency.rates.EUR`"),
        (BASE + 'currency = { column = "c", base = "USD", rates = { USD = 2 } }', "a rate other than 1"),
        ('amount = "a"\ntime = { column = "t", origin = 2025-01-01 }', "`origin` needs a `unit`"),
        ('amount = "a"\ntime = { column = "t", unit = "s", format = "%Y" }', "`format` or `unit`"),
        ('amount = "a"\ntime = { column = "t", format = "dd/mm/yyyy" }', "`format` needs a whole date"),
        ("time = at", "not valid TOML"),
    ],
)
def test_a_wrong_mapping_gets_a_message_that_names_the_key(toml, message):
    with pytest.raises(InputError) as error:
        parse_mapping(toml)
    assert message in str(error.value)


@pytest.mark.parametrize("column", ["id", "is_fraud", "Is Fraud", "isFraud", "label_at", "status", "status_at"])
def test_the_id_and_what_is_learnt_later_cannot_be_features(column):
    with pytest.raises(InputError, match=f"`features` names '{column}'"):
        parse_mapping(f'{LABELLED}features = ["{column}"]\n{OUTCOME}')


@pytest.mark.parametrize(
    "use", ['completed = { column = "status", values = ["sent"] }', '[entities]\nis_fraud = { type = "flag" }']
)
def test_what_is_learnt_later_cannot_describe_the_transaction(use):
    with pytest.raises(InputError, match="learnt later"):
        parse_mapping(f"{LABELLED}{use}\n{OUTCOME}")


def test_a_mapping_file_may_have_a_byte_order_mark_but_must_be_unicode(tmp_path):
    path = tmp_path / "mapping.toml"
    with pytest.raises(InputError, match="Can't read the mapping"):
        load_mapping(path)
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_text(BASE, encoding=encoding, newline="\r\n")
        assert load_mapping(path) == parse_mapping(BASE)
    path.write_text(BASE + "# é", encoding="cp1252")
    with pytest.raises(InputError, match="UTF-8"):
        load_mapping(path)


def test_importing_the_mapping_loads_no_table_library():
    code = "import sys, graphml.data.mapping; print({'polars', 'numpy', 'phonenumbers'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_question_mark_may_be_a_files_own_word_and_an_outcome_may_be_a_late_result():
    keys = 'label = "class"\nlabel_delay = "1d"\nlabel_values = { unknown = "?" }\n'
    mapping = parse_mapping(BASE + keys + '[outcomes]\n"late result" = { known_at = "seen", bad = "?" }')
    assert mapping.label_values.unknown == mapping.outcomes["late result"].bad == ("?",)
