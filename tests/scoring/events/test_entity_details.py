import pytest

from graphml.data.mapping import load_mapping, parse_mapping
from graphml.data.simulator import simulate
from graphml.errors import InputError
from graphml.progress import silent
from scoring.imports.transactions import ingest
from scoring.models import Entity, Transaction
from scoring.profiles.store import details_of

PLAIN = 'id = "id"\ntime = "time"\namount = "amount"\n[entities]\nuser = { type = "user", role = "payer" }\n'
NAMED = PLAIN + '[subjects.user]\nname = "name"\nstreet = ["number", "street"]\nzip = "zip"\n'


def store(folder, mapping, *rows):
    (folder / "rows.csv").write_text("\n".join(["id,time,amount,user,name,number,street,zip", *rows]))
    reports = []
    ingest(None, [folder / "rows.csv"], parse_mapping(mapping), silent, reports.append)
    return reports[0].counts


def known(user):
    pk = Entity.objects.get(value=user).pk
    return details_of([pk]).get(pk)


def test_each_field_keeps_its_latest_value_in_any_order_of_import(db, tmp_path):
    store(tmp_path, NAMED, "2,2020-02-01,5,u,Ann Voss,,,02110", "3,2020-02-01,5,v,,,,")
    store(tmp_path, NAMED, "1,2020-01-01,5,u,Ann Old,12,Alder Row,", "4,2020-03-01,5,w,4242424242424242,,,")
    assert known("u") == {"name": "Ann Voss", "street": "12 Alder Row", "zip": "02110"}
    assert known("v") is None and known("w") == {"name": "•••• 4242"}


def test_details_can_be_mapped_later_and_change_neither_rows_nor_what_models_need(db, tmp_path):
    store(tmp_path, PLAIN, "1,2020-01-01,5,u,Ann Voss,,,")
    counts = store(tmp_path, NAMED, "1,2020-01-01,5,u,Ann Quill,,,")
    assert (counts.repeated, counts.conflicts, known("u")) == (1, 0, {"name": "Ann Quill"})
    assert parse_mapping(NAMED).meaning() == parse_mapping(PLAIN).meaning()


def test_details_come_from_side_tables(db, tmp_path):
    simulation = simulate(days=5, customers=50)
    transactions, mapping = simulation.write(tmp_path, with_holders=True)
    ingest(None, [transactions], load_mapping(mapping), silent, lambda report: None)
    payer = simulation.transactions["payer"][0]
    assert payer.startswith(known(payer)["name"]) and known(payer)["country"] == "US"
    assert load_mapping(mapping).meaning() == parse_mapping(simulation.mapping).meaning()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('[subjects.shop]\nname = "name"', "must be named after one of"),
        ('[subjects.user]\nsurname = "name"', r"`subjects.user.surname` is not a known key.*last_name"),
        ('[subjects.user]\ncity = "town"', r"no column 'town' \(for `subjects.user.city`"),
    ],
)
def test_a_wrong_key_or_column_is_named(db, tmp_path, keys, cause):
    with pytest.raises(InputError, match=cause):
        store(tmp_path, PLAIN + keys, "1,2020-01-01,5,u,Ann,,,")
    assert not Transaction.objects.exists()
