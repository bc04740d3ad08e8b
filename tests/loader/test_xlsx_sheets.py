import datetime as dt
import zipfile

import pytest
from xlsxwriter import Workbook

from cluedin_steward.loader.files import read_table
from tests.support.inputs import refusal, rows_of

PEOPLE = [["id", "name"], ["1", "Ann"]]
FIRMS = [["id", "firm"], ["2", "Acme"]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.xlsx"


def save(path, sheets, hidden=(), corner=(0, 0)):
    with Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
            if name in hidden:
                sheet.hide()
    return path


def test_cells_become_the_text_that_excel_shows(path):
    cells = {
        "007": "007",
        4512345678: "4512345678",
        0.1 + 0.7: "0.8",
        1e-7: "0.0000001",
        True: "true",
        dt.date(1980, 3, 4): "1980-03-04",
        dt.datetime(2024, 5, 6, 9, 30): "2024-05-06 09:30:00",
    }
    save(path, {"A": [["id", 2024], *enumerate(cells)]})
    assert rows_of(read_table(path)) == [
        ["id", "2024"],
        *([str(n), text] for n, text in enumerate(cells.values())),
    ]


def test_a_table_below_a_title_and_away_from_the_corner(path):
    save(path, {"A": [["Kunden 2024"], [], ["Nr", "Kunde"], [1, "Ute"], [], [2, "Anna"]]}, corner=(3, 2))
    assert rows_of(read_table(path)) == [["Nr", "Kunde"], ["1", "Ute"], ["2", "Anna"]]


def test_two_sheets_with_data_need_a_choice(path):
    save(path, {"People": PEOPLE, "Firms": FIRMS})
    assert "'People', 'Firms'. Choose one with --sheet" in refusal(path, expected=["id"])
    assert rows_of(read_table(path, sheet="firms")) == FIRMS
    assert rows_of(read_table(path, expected=["id", "Firm"])) == FIRMS
    assert "Did you mean 'Firms'?" in refusal(path, sheet="Frims")


def test_notes_and_empty_or_hidden_sheets_are_no_rivals(path):
    sheets = {"Read me": [["About this file"], ["Made in May."]], "Blank": [], "Old": FIRMS, "People": PEOPLE}
    save(path, sheets, hidden=["Old"])
    assert rows_of(read_table(path)) == PEOPLE
    assert rows_of(read_table(path, sheet="Old")) == FIRMS
    assert "is empty" in refusal(path, sheet="Blank")


def test_a_stray_cell_in_the_far_corner_is_refused_before_memory_runs_out(path):
    with Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "x")
    assert "1,048,576 rows and 16,384 columns" in refusal(path)


def test_formatting_in_the_far_corner_does_no_harm(path):
    with Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", ["id", "1"])
        sheet.write_blank("XFD1048576", None, workbook.add_format({"bold": True}))
    assert rows_of(read_table(path)) == [["id"], ["1"]]


def test_a_zip_bomb_is_refused(path):
    with zipfile.ZipFile(save(path, {"A": PEOPLE}), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 210_000_000)
    assert "unpacks to over" in refusal(path)


def test_a_zip_that_is_no_workbook_is_refused(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("t.csv", "id\n1\n")
    assert "not an XLSX workbook" in refusal(path)


SUPPLIERS = [
    ["Supplier", "Town", "VAT"],
    *([f"Firm {name}", "York", f"GB{len(name)}21"] for name in ("Oak", "Birch", "Rowan")),
]
NOTES = {
    "labels and values": [
        ["Report name", "All suppliers"],
        ["Company", "Acme"],
        ["Email", "ann@acme.org"],
        [],
    ],
    "as wide as the table": [["Acme Ltd", "Finance", "Internal use only"], ["Filters", "Active", "All"], []],
    "a common heading": [["Description"], ["All active suppliers as at May"]],
    "a band over the columns": [["Who", "", "Tax details"]],
    "numbered": [["Notes"], [1, "Names are as entered"], [2, "Closed accounts are left out"], []],
}


@pytest.mark.parametrize("notes", NOTES)
def test_notes_above_the_table_are_not_its_header(path, notes):
    save(path, {"Sheet": NOTES[notes] + SUPPLIERS})
    assert rows_of(read_table(path)) == SUPPLIERS


@pytest.mark.parametrize("blank_at", [1, 2, 3])
def test_records_above_a_blank_row_are_not_notes(path, blank_at):
    names = ["Kurt Evan", "Cher", "Ann Lee", "Bo Li", "Ute Alt", "Jo Day"]
    table = [["Wer", "Wo"], *([name, f"Ort{'abcdef'[at]}"] for at, name in enumerate(names))]
    save(path, {"Sheet": [*table[:blank_at], [], *table[blank_at:]]})
    assert rows_of(read_table(path)) == table
