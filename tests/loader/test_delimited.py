import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward import InputError, decide
from cluedin_steward.loader.files import read_table
from tests.support.inputs import refusal, rows_of, saved

# Headers that the reader has no reason to know, so that the table's shape alone has to do.
CLEAN = 'Nr,Kunde,Ort\n007,"Null, Jürgen",NA\n2,Anna,\n3,"Ute ""U"" Alt",Ulm\n'
ROWS = [
    ["Nr", "Kunde", "Ort"],
    ["007", "Null, Jürgen", "NA"],
    ["2", "Anna", None],
    ["3", 'Ute "U" Alt', "Ulm"],
]
SEMICOLONS = 'Nr;Kunde;Ort\n007;Null, Jürgen;NA\n2;Anna;\n3;Ute "U" Alt;Ulm\n'

FORMS = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("windows-1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "semicolons": SEMICOLONS,
    "bars": SEMICOLONS.replace(";", "|"),
    "sep line": "sep=^\n" + SEMICOLONS.replace(";", "^"),
    "title": "Kunden\n" + CLEAN,
    "padded title": "Kunden 2024,,\n,,\n" + CLEAN,
    "title with a comma": "Kunden, Stand Mai\n\n" + SEMICOLONS,
    "captions": "Exported:,2024-05-01\nRows,3\n" + CLEAN,
    "caption as wide as the table": "Kunden,Mai 2024,final\n\n" + CLEAN,
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n,,\n  \n\n"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing separator on the header": CLEAN.replace("Ort", "Ort,"),
    "trailing separator on a row": CLEAN.replace("NA", "NA,"),
    "spaces after separators": 'Nr, Kunde, Ort\n007, "Null, Jürgen", NA\n2, Anna, \n3, Ute "U" Alt, Ulm\n',
    "spaces around headers": CLEAN.replace("Kunde", " Kunde "),
    "no final line break": CLEAN.rstrip(),
    "ctrl-z": CLEAN + "\x1a",
    "two exports joined": CLEAN.replace("2,Anna", "Nr,Kunde,Ort\n2,Anna"),
    "totals": CLEAN + "Total,,3\n",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it(tmp_path, form):
    assert rows_of(read_table(saved(tmp_path, "t.csv", FORMS[form]))) == ROWS


@pytest.mark.parametrize("title", ["", "Customer list 2024\n\n"])
@pytest.mark.parametrize("header", ["name", "Kunde"])
@pytest.mark.parametrize(
    "values",
    [
        ["Smith, John", "Lee, Ann", "Li, Bo"],
        ["Ann Lee", "Smith, John", "Bo Li; Jr", "Davis, Sammy, Jr."],
        ['"Bud" Abbott', 'Dwayne "The Rock" Johnson', '"Weird Al', "Ann"],
    ],
)
def test_one_column_keeps_its_commas_and_quotes(tmp_path, title, header, values):
    path = saved(tmp_path, "t.csv", title + "\n".join([header, *values, ""]))
    assert rows_of(read_table(path)) == [[header], *([value] for value in values)]


def test_a_header_that_is_expected_settles_one_column_or_a_title(tmp_path):
    path = saved(tmp_path, "t.csv", "Kunde\nAlt,Ute\nBerg,Anna\n")
    assert rows_of(read_table(path, expected=["KUNDE"])) == [["Kunde"], ["Alt,Ute"], ["Berg,Anna"]]
    assert rows_of(read_table(path, expected=["alt"])) == [["Alt", "Ute"], ["Berg", "Anna"]]


def test_a_header_that_is_expected_is_found_below_a_caption_as_wide_as_the_table(tmp_path):
    path = saved(tmp_path, "t.csv", "Quelle,CRM\nNr,Kunde\n1,Ute\n")
    assert rows_of(read_table(path, expected=["kunde"])) == [["Nr", "Kunde"], ["1", "Ute"]]


def test_common_names_mark_a_header_below_a_caption_as_wide_as_the_table(tmp_path):
    path = saved(tmp_path, "t.csv", "Source,CRM\nCustomer ID,Full name\n1,Ute\n")
    assert rows_of(read_table(path)) == [["Customer ID", "Full name"], ["1", "Ute"]]


def test_a_first_value_that_reads_like_a_header_is_still_a_value(tmp_path):
    path = saved(tmp_path, "t.csv", "Straße und Nummer\nMain street\nRing 1\n")
    assert rows_of(read_table(path)) == [["Straße und Nummer"], ["Main street"], ["Ring 1"]]


def test_a_value_that_is_an_expected_name_does_not_make_its_row_the_header(tmp_path):
    path = saved(tmp_path, "t.csv", "name,city,state\nAnn,Boise,ID\nBo,Reno,NV\n")
    assert list(read_table(path, expected=["id"])) == ["name", "city", "state"]


def test_one_column_of_prose_is_no_table(tmp_path):
    lines = ["text", "Hello, Ann", "the city, the country", "Yes"]
    assert rows_of(read_table(saved(tmp_path, "t.csv", "\n".join(lines)))) == [[line] for line in lines]


def test_a_title_cannot_pass_for_one_column_in_silence(tmp_path):
    assert "line 5" in refusal(saved(tmp_path, "t.csv", "Kunden\nNr,Kunde\n1,Ute\n2,Anna\n3\n"))


def test_a_column_without_a_name_is_numbered(tmp_path):
    path = saved(tmp_path, "t.csv", ",Kunde\n0,Ute\n1,Anna\n")
    assert rows_of(read_table(path)) == [["column 1", "Kunde"], ["0", "Ute"], ["1", "Anna"]]


def test_repeated_headings_are_numbered(tmp_path, caplog):
    path = saved(tmp_path, "t.csv", "id,tel, tel,tel.1,tel\n1,a,b,c,d\n")
    assert rows_of(read_table(path)) == [["id", "tel", "tel.2", "tel.1", "tel.3"], ["1", "a", "b", "c", "d"]]
    assert "are called tel.2, tel.3" in caplog.text


def test_a_company_called_total_is_a_record(tmp_path):
    path = saved(tmp_path, "t.csv", "name,city,staff\nAcme,Ulm,3\nTotal,Paris,\n")
    assert rows_of(read_table(path))[-1] == ["Total", "Paris", None]


def test_a_stray_quote_among_tabs_swallows_nothing(tmp_path):
    path = saved(tmp_path, "t.tsv", 'id\tname\n1\t"Weird Al\n2\t"Bud" Abbott\n')
    assert rows_of(read_table(path))[1:] == [["1", '"Weird Al'], ["2", '"Bud" Abbott']]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'id,name\n1,"A\nB"\n\n2,Smith, John\n',
            "line 5: this row has 3 cells, but the header on line 1 has 2",
        ),
        ("id,name\n1,a,b\n2,c,d\n", "line 2: this row has 3 cells"),
        ("Nr,Kunde\n1,a,b,c\n2,c,d,e\n", "line 2: this row has 4 cells"),
        ("<!DOCTYPE html>\n<title>Log in</title>\n", "is a web page"),
        ("id,name,city\n1,Ann\n2,Bo,Ulm\n", "line 2: this row has 2 cells"),
        ("sep=;\nid;name;city\n1;Ann;Ulm\n2;B", "line 4: this row has 2 cells"),
        ("id,name\r1,Ann\r2\r", "line 3: this row has 1 cell,"),
        ('id,name\n1,Ann\n2,"Bo', "line 3: a quote is opened and not closed"),
        ('id,name\n1,"Ann\n2,Bo\n3,"Li, Bo"\n', "line 2: a quote is opened and not closed"),
        ('name\n"Ann"\n"B', "line 3: a quote is opened and not closed"),
        ("1,Ann,ann@example.com\n2,Bo,bo@example.com\n", "has no header"),
        (" \n,,\n", "is empty"),
        ("", "is empty"),
    ],
)
def test_a_broken_table_names_the_line_or_cause(tmp_path, text, message):
    assert message in refusal(saved(tmp_path, "t.csv", text))


def test_a_ragged_row_is_found_far_below_the_top(tmp_path):
    text = "id,name\n" + "1,Ann\n" * 50_000 + "2,Smith, John\n"
    assert "line 50002:" in refusal(saved(tmp_path, "t.csv", text))


def test_a_long_document_is_a_cell(tmp_path):
    document = "word, word\n" * 800_000
    path = saved(tmp_path, "t.csv", f'id,text\n1,"{document}"\n2,short\n')
    assert rows_of(read_table(path))[1:] == [["1", document], ["2", "short"]]


@given(
    rows=st.lists(st.lists(st.text(',;\t|"\r\n é0', max_size=6), min_size=2, max_size=2), max_size=8),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    is_regular=st.booleans(),
)
def test_both_readers_agree_with_the_standard_library(tmp_path, rows, separator, quoting, is_regular):
    table = [["id", "a", "b"], *([str(number), *row] for number, row in enumerate(rows))]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(table)
    # Arrow stops at a line of spaces, which hands the file to the other reader.
    path = saved(tmp_path, "t.csv", text.getvalue() + ("" if is_regular else " \n"))
    assert rows_of(read_table(path)) == [[cell or None for cell in row] for row in table]


def test_a_file_of_verdicts_may_not_repeat_a_heading_that_holds_them(tmp_path):
    path = saved(tmp_path, "t.csv", "left_id,right_id,verdict,verdict\na,b,same,different\n")
    with pytest.raises(InputError, match="verdict twice"):
        decide(path, tmp_path / "decisions.csv")


@pytest.mark.parametrize(
    ("top", "header", "is_in_doubt"),
    [
        ("Kundenliste,Vertrieb\nKunde,Ort\n", ["Kunde", "Ort"], False),
        ("Liste clients,Ventes\nClient,Ville\n", ["Client", "Ville"], False),
        ("Asiakas,Kaupunki\n", ["Asiakas", "Kaupunki"], False),
        ("Luettelo,Myynti\nAsiakkaan nimi,Kaupunki\n", ["Luettelo", "Myynti"], True),
    ],
)
def test_a_title_as_wide_as_the_table_never_becomes_the_header_silently(
    tmp_path, caplog, top, header, is_in_doubt
):
    (tmp_path / "list.csv").write_text(f"{top}Alt,Köln\nBerg,Bonn\nKurz,Ulm\n", encoding="utf-8")
    assert list(read_table(tmp_path / "list.csv")) == header
    assert ("could be it too" in caplog.text) == is_in_doubt
