import gzip
import json

import polars as pl
import pytest

from graphml.data import side_tables
from graphml.data.formats import base
from graphml.data.mapping import Mapping, parse_mapping
from graphml.data.summary import summarise
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, micros, read, read_file

ORDERS = "at,amount,shop,buyer\n2025-03-01,5,2,1\n2025-03-01,6,9,2\n2025-03-01,7,,2\n2025-03-01,8,1.0,1\n"
SHOPS = "Shop,city,size\n1,Oslo,10\n2,Lima,20\n,Nowhere,0\n"
TABLE = 'shops = { file = "shops.csv", key = "shop" }'


def join(folder, shops=SHOPS, table=TABLE, top='features = ["city"]', orders=ORDERS):
    (folder / "orders.csv").write_text(orders)
    if isinstance(shops, pl.DataFrame):
        shops.write_parquet(folder / "shops.csv")
    else:
        (folder / "shops.csv").write_bytes(shops.encode() if isinstance(shops, str) else shops)
    return read_file(folder / "orders.csv", f"{BASE}{top}\n[tables]\n{table}")


@pytest.mark.parametrize("batch_cells", [3, 9, 10_000])
@pytest.mark.parametrize(
    "shops",
    [
        SHOPS,
        gzip.compress(SHOPS.encode(), mtime=0),
        "Our shops\n\n" + SHOPS.replace(",", ";"),
        SHOPS + "2.0, Lima ,21\n",
        pl.DataFrame({"shop": [2.0, 1.0, None], "city": ["Lima", "Oslo", "Nowhere"]}),
    ],
    ids=["plain", "gzip", "titled", "repeated", "parquet"],
)
def test_every_transaction_is_kept_in_order_with_its_keys_row(tmp_path, monkeypatch, shops, batch_cells):
    monkeypatch.setattr(side_tables, "batch_rows", lambda width: batch_cells // width)
    batch = join(tmp_path, shops)
    assert batch.rows.select("number", "amount", "feature:city").rows() == [
        (1, "5", "Lima"),
        (2, "6", None),
        (3, "7", None),
        (4, "8", "Oslo"),
    ]
    assert batch.joined["rows"].sum() == 2


def test_one_file_joins_twice_under_prefixes_and_feeds_entities_and_expressions(tmp_path):
    table = """shops = { file = "shops.csv", key = "shop", prefix = "shop_" }
        buyers = { file = "shops.csv", key = "shop", on = "buyer", prefix = "buyer_" }
        [derived]\ngap = "shop_size - buyer_size"\n[entities]\nbuyer_city = { type = "city" }"""
    rows = join(tmp_path, table=table, top='features = ["gap", "shop_*"]').rows
    assert rows.select("^(entity|feature):.*$").row(0, named=True) == {
        "entity:buyer_city": "Oslo",
        "feature:gap": "10",
        "feature:shop_city": "Lima",
        "feature:shop_size": "20",
    }


def test_labels_can_come_from_a_table_with_a_key_of_two_columns_and_its_own_encoding(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 1)
    shops = "s,b,fraud,told\n2,2,no,02/04/2025\n2,1,yes,03/04/2025\n1,1,no,13/04/2025\n".encode("utf-16")
    table = 'shops = { file = "shops.csv", key = ["s", "b"], on = ["shop", "buyer"] }'
    facts = join(tmp_path, shops, table, 'label = "fraud"\nlabel_time = "told"').facts
    assert facts.select("number", "bad", "known_at").rows() == [
        (1, True, micros("2025-04-03T00:00Z")),
        (4, False, micros("2025-04-13T00:00Z")),
    ]


def test_empty_files_join(tmp_path):
    assert join(tmp_path, "shop,city\n").rows["feature:city"].to_list() == [None] * 4
    assert join(tmp_path, orders="at,amount,shop\n").rows["feature:city"].to_list() == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shops": SHOPS + "1,Bergen,10\n"}, "lines 2 and 5 have the same key, '1', and different content"),
        ({"shops": SHOPS + "3,Rome\n"}, r"shops.csv, line 5: the row has 2 values"),
        ({"shops": "code,city\n1,Oslo\n"}, r"shops.csv has no column 'shop' \(for `tables.shops.key`\)"),
        ({"orders": "at,amount\n2025-03-01,5\n"}, r"orders.csv has no column 'shop' \(for `tables.shops.on`\)"),
        ({"shops": "shop,city,Amount\n1,Oslo,4\n"}, "both have a column 'Amount'.*`prefix`"),
        ({"table": TABLE + "\n" + TABLE.replace("shops =", "twin =")}, "both have a column 'city'"),
        ({"table": TABLE.replace("shops.csv", "gone.csv")}, r"needs the file .*gone.csv.*folder of the transactions"),
        ({"table": TABLE.replace(" }", ', on = ["a", "b"] }')}, "`on` needs as many columns as `key`"),
        ({"top": 'label = "shop"\nlabel_delay = "1d"'}, "`tables.shops` names 'shop'.*looking ahead"),
    ],
)
def test_a_faulty_join_is_refused_by_name(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        join(tmp_path, **change)


def test_only_used_columns_count_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(side_tables, "MAX_SIDE_CELLS", 6)
    assert join(tmp_path).rows.height == 4
    with pytest.raises(InputError, match="over the limit for a side table: 6 values"):
        join(tmp_path, top='features = ["city", "size"]')


def test_a_stored_mapping_finds_the_table_beside_each_new_file(tmp_path):
    stored = json.dumps(parse_mapping(f"{BASE}[tables]\n{TABLE}").model_dump(mode="json"))
    for folder, shops, found in (("march", SHOPS, 2), ("april", SHOPS + "9,Rome,1\n", 3)):
        (tmp_path / folder).mkdir()
        join(tmp_path / folder, shops)
        summary = summarise(tmp_path / folder / "orders.csv", Mapping.model_validate(json.loads(stored)))
        assert summary.joined == {"shops": found}


def test_columns_of_one_name_are_told_apart_by_number():
    text = "at,amount,code,code\n2025-03-01,5,a,b\n"
    rows = read(text, BASE + 'features = ["code#2", "Code#1"]').rows
    assert rows.select("feature:Code#1", "feature:code#2").row(0) == ("a", "b")
    with pytest.raises(InputError, match="write 'code#1' for the first"):
        read(text, BASE + 'features = ["code"]')
    with pytest.raises(InputError, match="no column 'code#3'"):
        read(text, BASE + 'features = ["code#3"]')


def test_keys_that_look_the_same_join_and_link(tmp_path):
    (tmp_path / "users.csv").write_text("user,tier\nZoe\u0308\xa0Ray,gold\n", encoding="utf-8")
    rows = "at,amount,user\n2025-03-01,1,Zoë Ray\n2025-03-01,1,Zoë\xa0Ray\n"
    (tmp_path / "orders.csv").write_text(rows, encoding="utf-8")
    keys = 'features = ["tier"]\n[tables]\nusers = { file = "users.csv", key = "user" }\n'
    keys += '[entities]\nuser = { type = "user" }'
    read = read_file(tmp_path / "orders.csv", BASE + keys).rows
    assert read.select("entity:user", "feature:tier").rows() == [("Zoë Ray", "gold")] * 2
