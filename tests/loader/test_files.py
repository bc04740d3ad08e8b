import gzip
import random
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from cluedin_steward.columns.frames import text_frame
from cluedin_steward.errors import InputError
from cluedin_steward.loader.files import read_table
from cluedin_steward.publisher.table_files import write_table
from tests.support.inputs import refusal, rows_of, saved

ENDINGS = ["csv", "TSV", "csv.gz", "json", "jsonl", "JSONL.GZ", "parquet", "xlsx"]
AWKWARD = [
    "007",
    "Null",
    "NaN",
    "=1+1",
    "'=1",
    " padded ",
    'a "b", c;\td',
    "two\r\nlines",
    "1.50",
    "עברית 😀",
    None,
]


@pytest.mark.parametrize("ending", ENDINGS)
def test_what_is_written_reads_back_the_same(tmp_path, ending):
    frame = text_frame(
        {"id": [str(n) for n in range(len(AWKWARD))], "a.b, c": AWKWARD, "A.B, C": [None] * len(AWKWARD)}
    )
    write_table(frame, tmp_path / f"t.{ending}")
    assert rows_of(read_table(tmp_path / f"t.{ending}")) == rows_of(frame)
    assert [path.name for path in tmp_path.iterdir()] == [f"t.{ending}"]


@settings(max_examples=30)
@pytest.mark.parametrize("ending", ["csv", "tsv", "json", "jsonl"])
@given(values=st.lists(st.none() | st.text(min_size=1), min_size=1, max_size=5))
def test_any_text_reads_back_the_same(tmp_path, ending, values):
    frame = text_frame({"id": [str(n) for n in range(len(values))], "value": values})
    write_table(frame, tmp_path / f"t.{ending}")
    assert rows_of(read_table(tmp_path / f"t.{ending}")) == rows_of(frame)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = saved(tmp_path, "t.xlsx", "old")
    with pytest.raises(InputError, match="Row 2 does not fit in a workbook"):
        write_table(text_frame({"id": ["x" * 40_000]}), path)
    assert path.read_text() == "old"


def test_a_place_or_ending_that_cannot_be_written_is_refused(tmp_path):
    frame = text_frame({"id": ["1"]})
    with pytest.raises(InputError, match="no ending that names a format"):
        write_table(frame, tmp_path / "t.doc")
    with pytest.raises(InputError, match="cannot be written"):
        write_table(frame, saved(tmp_path, "file", "") / "t.csv")


@pytest.mark.parametrize("ending", ["csv.gz", "jsonl", "parquet", "xlsx"])
def test_the_content_tells_the_format_when_the_name_does_not(tmp_path, ending):
    write_table(text_frame({"id": ["1"]}), tmp_path / f"t.{ending}")
    assert rows_of(read_table((tmp_path / f"t.{ending}").rename(tmp_path / "download"))) == [["id"], ["1"]]


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "json", "jsonl", "parquet", "xlsx"])
def test_a_truncated_file_is_refused(tmp_path, ending):
    path = tmp_path / f"t.{ending}"
    write_table(text_frame({"id": ["1", "2"], "name": ["Ann Lee", "Bartholomew Li"]}), path)
    path.write_bytes(path.read_bytes()[:-9])
    assert "truncated" in refusal(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (random.Random(1).randbytes(5000), "is binary"),
        (b"%PDF-1.7\n1 0 obj\n", "is binary"),
        ("id,name\n1,Ann\n".encode("utf-16-le"), "--encoding utf-16-le"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old XLS workbook, or has a password"),
    ],
    ids=["noise", "pdf", "utf-16", "xls"],
)
def test_a_binary_file_is_refused(tmp_path, content, message):
    assert message in refusal(saved(tmp_path, "t.csv", content))


def test_an_absent_file_and_a_folder_are_refused(tmp_path):
    assert "does not exist" in refusal(tmp_path / "nowhere" / "t.csv")
    assert "cannot be read" in refusal(tmp_path)


def test_an_encoding_that_is_named_is_used_or_refused(tmp_path):
    path = saved(tmp_path, "t.csv", "name\nПётр\n".encode("windows-1251"))
    assert rows_of(read_table(path, encoding="windows-1251")) == [["name"], ["Пётр"]]
    assert "line 2: this is not utf-8 text" in refusal(path, encoding="utf-8")
    with pytest.raises(InputError, match="Unknown encoding 'klingon'"):
        read_table(path, encoding="klingon")


def test_a_guessed_encoding_is_logged(tmp_path, caplog):
    caplog.set_level("INFO", "cluedin_steward")
    read_table(saved(tmp_path, "t.csv", "name\nJosé\n".encode("windows-1252")))
    assert "as windows-1252" in caplog.text


def test_only_our_own_reports_lose_their_apostrophes(tmp_path):
    def last_column(text):
        return [row[-1] for row in rows_of(read_table(saved(tmp_path, "groups.csv", text)))]

    assert last_column("group_id,id,'=phone\ncustomers.1a2b3c,1,'+45 1\n") == ["=phone", "+45 1"]
    assert last_column("left_id,right_id,action,reason\n1,2,match,'=x\n") == ["reason", "=x"]
    assert last_column("id,phone\n1,'+45 1\n") == ["phone", "'+45 1"]
    assert last_column("group_id,id,phone\n7,1,'+45 1\n") == ["phone", "'+45 1"]


def test_parquet_values_become_the_text_a_user_expects(tmp_path):
    columns = {
        "whole": pa.array([2**62, None]),
        "float": pa.array([4512345678901234.0, float("nan")]),
        "decimal": pa.array([Decimal("1.50"), None]),
        "date": pa.array([0, None], pa.date32()),
        "moment": pa.array([86_400_000, 1_500], pa.timestamp("ms")),
        "flag": pa.array([True, False]),
        "tags": pa.array([["a", "b"], []]),
        "home": pa.array([{"at": {"city": "Ulm"}}, None]),
        "__index_level_0__": pa.array([5, 6]),
    }
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    assert rows_of(read_table(tmp_path / "t.parquet")) == [
        ["whole", "float", "decimal", "date", "moment", "flag", "tags", "home.at.city"],
        [str(2**62), "4512345678901234", "1.50", "1970-01-01", "1970-01-02", "true", "a, b", "Ulm"],
        [None, None, None, None, "1970-01-01 00:00:01.5", "false", None, None],
    ]


def test_a_cell_over_the_limit_is_refused(tmp_path):
    path = saved(tmp_path, "t.csv", "id,text\n1,a\n2," + "x" * 10_000_001)
    assert "'text' holds over 10 MB in row 2" in refusal(path)


def test_too_many_columns_are_refused(tmp_path):
    assert "over 16,384 columns" in refusal(saved(tmp_path, "t.csv", "a," * 100_000))


def test_a_gzip_bomb_is_refused_before_it_is_all_unpacked(tmp_path):
    gigabyte = gzip.compress(b"a" * 10**7) * 100
    assert "unpacks to over" in refusal(saved(tmp_path, "t.csv.gz", gigabyte))
