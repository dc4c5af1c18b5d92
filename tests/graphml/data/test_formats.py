import bz2
import gzip
import io
import lzma
import zipfile

import polars as pl
import pytest

from graphml.data.formats import compression
from graphml.data.formats.compression import zstd
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, read, read_file

MAPPING = BASE + 'id = "order_id"\nfeatures = ["note"]\n'
CLEAN = "order_id,at,amount,note\n1,2025-03-01 10:00:00,12.5,café\n2,2025-03-02 11:00:00,7,tea\n"


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress, lambda data: zipped(export=data)]


@pytest.mark.parametrize(
    "content",
    [
        *(compress(CLEAN.encode()) for compress in COMPRESSORS),
        zipped(**{"a.csv": CLEAN, "__MACOSX/._a.csv": "x"}),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.strip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        'Orders, "March"\nExported by: finance,,,,,\namount,EUR\n\n' + CLEAN,
        CLEAN.replace("\n", "\n\n,,,\n  \n"),
        CLEAN.replace("order_id,at,amount", "Order ID, AT ,Amount"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("note\n", "note,\n"),
        CLEAN.replace("tea", "tea,,"),
        CLEAN.replace("café", "'café'").replace("\n1,", '\n="1",').replace("\n2,", "\n2.0,"),
        pl.read_csv(CLEAN.encode(), try_parse_dates=True, schema_overrides={"note": pl.Categorical}),
    ],
    ids=lambda _: "",
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    batch = read(content, MAPPING)
    assert batch.rows.select("number", "id", "amount", "feature:note").rows() == [
        (1, "1", "12.5", "café"),
        (2, "2", "7", "tea"),
    ]
    assert batch.rows["time"].equals(read(CLEAN, MAPPING).rows["time"])
    assert batch.rejected.is_empty()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_must_be_stated(encoding):
    with pytest.raises(InputError, match="`encoding`"):
        read(CLEAN.encode(encoding), MAPPING)
    assert read(CLEAN.encode(encoding), f'{MAPPING}encoding = "{encoding}"').rows.equals(read(CLEAN, MAPPING).rows)


@pytest.mark.parametrize("stated", ["", 'encoding = "cp1252"', 'encoding = "utf-16"'])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_says_the_encoding(encoding, stated):
    content = ("\ufeff" + CLEAN.replace(",", "\t").replace("\n", "\r\n")).encode(encoding)
    for saved in (content, gzip.compress(content)):
        assert read(saved, MAPPING + stated).rows.equals(read(CLEAN, MAPPING).rows)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_are_the_same_wherever_a_chunk_ends(encoding, tmp_path, monkeypatch):
    lines = ["é\r\n", "\r\n", "a\u2028\x0c\x85😀\r", "b\n", "\n", "end"]
    (path := tmp_path / "text").write_bytes("".join(lines).encode(encoding))
    for size in range(1, 9):
        monkeypatch.setattr(compression, "_CHUNK_BYTES", size)
        assert list(compression.read_lines(path, "utf-8")) == lines
    path.write_bytes("aé".encode(encoding)[:-1])
    with pytest.raises(InputError, match="is not utf-8 text"):
        list(compression.read_lines(path, "utf-8"))


def test_damaged_rows_are_rejected_with_their_lines_and_keep_their_numbers():
    good = "9,2025-03-01,1,\n"
    damaged = ["3,2025-03-01\n", "4,2025-03-01,1,234.5,\n", '5,2025-03-01,1,"big" box\n', "6,2025-03-01,1,a\0\n"]
    batch = read("title\n" + CLEAN + '7,2025-03-01,1,"two\nlines"\n' + good + "".join(damaged) + good, MAPPING)
    assert batch.rows.select("number", "line").rows() == [(1, 3), (2, 4), (3, 5), (4, 7), (9, 12)]
    assert batch.rejected["line"].to_list() == [8, 9, 10, 11]
    for reason, cause in zip(batch.rejected["reason"], ["2 values", "5 values", "quote", "NUL"], strict=True):
        assert cause in reason


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (CLEAN.replace("café", '"café'), "line 2: the row has a quote"),
        (CLEAN.replace("amount", "amounts"), "no column 'amount' (for `amount`; did you mean 'amounts'?)"),
        (CLEAN.replace("note", "note,amount"), "2 columns called 'amount'"),
        (CLEAN + "x,y,z,\n" * 3, "3 of 5 rows can't be read"),
        (zipped(a=CLEAN, b=CLEAN), "holds 2 files"),
        (zipped(**{"[Content_Types].xml": ""}), "is a workbook"),
        (b"PAR1 and no more", "damaged or incomplete Parquet"),
        *((compress(CLEAN.encode())[:-9], "damaged or incomplete") for compress in COMPRESSORS),
        (CLEAN.replace("note", "note" + "".join(f",c{n}" for n in range(2000))), "the limit is 2,000"),
        (CLEAN.replace("tea", "t" * 200_000), "limit of 131,072"),
        (pl.read_csv(CLEAN.replace("tea", "t" * 200_000).encode()), "limit of 131,072"),
        (pl.read_csv(CLEAN.encode()).with_columns(note=[1]), "Column 'note' is of type List"),
        (gzip.compress(b"a" * 2_000_000), "line over the limit"),
        (bz2.compress(CLEAN.encode() + (b" " * 999 + b"\n") * 6000), "decompresses to over 300 times"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError) as error:
        read(content, MAPPING)
    assert message in str(error.value)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "missing.csv", tmp_path):
        with pytest.raises(InputError, match=path.name):
            read_file(path)


def test_a_file_name_is_no_pattern(tmp_path):
    pl.read_csv(CLEAN.encode()).write_parquet(path := tmp_path / "orders [1]*.parquet")
    assert read_file(path).rows.height == 2


@pytest.mark.parametrize("content", [CLEAN.splitlines()[0], pl.read_csv(CLEAN.encode()).clear()])
def test_a_header_alone_is_no_rows_of_the_usual_columns(content):
    assert read(content, MAPPING).rows.schema == read(CLEAN, MAPPING).rows.schema
    assert read(content, MAPPING).rows.is_empty()
