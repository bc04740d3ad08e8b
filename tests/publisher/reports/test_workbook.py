import openpyxl
import pytest
from openpyxl.utils.escape import unescape

import cluedin_steward as steward
from cluedin_steward.disk import sheets
from cluedin_steward.publisher.reports import write_report
from tests.support.reports import HOSTILE, hostile_run, keyed_run, people_run


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.xlsx"


@pytest.fixture
def book_of(path):
    def book_of(result):
        write_report("xlsx", result, path)
        return openpyxl.load_workbook(path)

    return book_of


def rows(sheet):
    header, *body = sheet.iter_rows(values_only=True)
    return [dict(zip(header, row, strict=True)) for row in body]


def summary_text(book):
    return "\n".join(str(cell.value) for cell in book["Summary"]["A"])


def test_it_has_the_summary_the_groups_and_the_pairs(book_of):
    book = book_of(people_run())
    assert book.sheetnames == ["Summary", "Groups", "Review"]
    figures = {row[0]: row[1] for row in book["Summary"].iter_rows(values_only=True)}
    assert (figures["Records"], figures["Duplicates"], figures["hint"], figures["hint: unknown"]) == (
        8,
        3,
        0.25,
        2,
    )
    assert [row["id"] for row in rows(book["Groups"])] == ["r0", "r1", "r2", "r3", "r4"]
    (pair,) = rows(book["Review"])
    assert (pair["verdict"], pair["left_id"], pair["right_id"]) == (None, "r5", "r6")
    assert (pair["name (left)"], pair["name (right)"]) == ("Kim Park", "Kim Parks")
    # Of c, h and Kim Park. Users store fingerprints, so this one must not change.
    assert (pair["left_seen"], pair["seen_columns"]) == ("y3ff438516fe775", "[key hint name]")


def test_lists_have_frozen_headers_filters_and_a_drop_down(book_of):
    book = book_of(people_run())
    for sheet in (book["Groups"], book["Review"]):
        assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", sheet.dimensions)
    (choices,) = book["Review"].data_validations.dataValidation
    assert (str(choices.sqref), choices.formula1) == ("A2", '"same,different,unsure"')


def test_the_odd_value_is_highlighted(book_of):
    names = book_of(people_run())["Groups"]["E"][1:]
    assert [cell.value for cell in names if cell.fill.patternType] == ["Anne Lee", "José Smith", "Jose Smyth"]


def test_users_text_stays_text(book_of):
    cells = [cell for row in book_of(hostile_run())["Groups"].iter_rows() for cell in row if cell.value]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    assert set(HOSTILE) <= {unescape(cell.value) for cell in cells}


def test_verdicts_typed_into_it_are_read_back(book_of, path):
    result = hostile_run()
    book = book_of(result)
    for cell in book["Review"]["A"][1:]:
        cell.value = "same"
    book.save(path)
    added = steward.decide(path, decisions=path.with_name("decisions.csv"))
    waiting = result.pairs[result.pairs["action"] == "review"]
    assert added["left_id"].tolist() == waiting["left_id"].tolist()


def test_past_the_row_limit_it_keeps_whole_groups_and_says_so(book_of, monkeypatch):
    monkeypatch.setattr(sheets, "MOST_ROWS", 5)
    book = book_of(keyed_run("aaabbcdefg", ["h"] * 10))
    assert (book["Groups"].max_row, book["Review"].max_row) == (4, 5)
    assert "room for 3 of the 5 grouped records" in summary_text(book)
    assert "the best 4 of the 21 pairs" in summary_text(book)


def test_past_the_cell_limit_it_cuts_the_text_and_says_so(book_of):
    book = book_of(keyed_run("aa", others={"note": ["😀" * 20_000, "x" * 32_767]}))
    assert [row["note"] for row in rows(book["Groups"])] == ["😀" * 16_383 + "…", "x" * 32_767]
    assert "cut short" in summary_text(book)


def test_a_run_with_no_duplicates_has_only_headers(book_of, path):
    book = book_of(keyed_run("ab"))
    assert rows(book["Groups"]) == rows(book["Review"]) == []
    assert list(path.parent.iterdir()) == [path]


def test_a_column_may_be_called_group_id(book_of):
    book = book_of(keyed_run("aa", others={"group_id": ["mine", "yours"]}))
    assert [cell.value for cell in book["Groups"]["E"][1:]] == ["mine", "yours"]
