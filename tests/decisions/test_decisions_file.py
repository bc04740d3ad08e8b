"""The decisions file after Excel, an editor or a crash has been at it."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cluedin_steward.decisions.decisions import decide
from cluedin_steward.decisions.ledger import Ledger, read_history
from cluedin_steward.errors import InputError
from tests.support.review import standing

VERDICTS = [("a", "b", "same"), ("Søren", "Łukasz", "different"), ("x,1", 'y;"2"', "unsure")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decisions.csv"


def resave(path, change=str, *, encoding="utf-8", separator=",", newline="\r\n", top="", end=True):
    text = io.StringIO()
    rows = csv.reader(io.StringIO(path.read_text(encoding="utf-8"), newline=""))
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(map(change, row) for row in rows)
    saved = top + text.getvalue()
    path.write_bytes((saved if end else saved.rstrip("\r\n")).encode(encoding, "replace"))


@pytest.mark.parametrize(
    "form",
    [
        {"encoding": "utf-8-sig"},
        {"encoding": "windows-1252", "separator": ";"},
        {"encoding": "utf-16", "separator": "\t"},
        {"encoding": "utf-16", "end": False},
        {"encoding": "utf-16-be", "top": "\ufeff"},
        {"newline": "\r"},
        {"end": False},
        {"separator": ";", "top": "sep=;\r\nOur verdicts;;\r\n;;\r\n"},
        {"change": lambda cell: "30/12/2026 23:41" if cell.endswith("Z") else cell},
        {"change": lambda cell: f" {cell.title()} " if cell in ("left_id", "verdict", "same") else cell},
        {"change": lambda cell: cell.encode().decode("windows-1252", "replace"), "encoding": "utf-8-sig"},
    ],
)
def test_a_file_saved_by_a_spreadsheet_reads_the_same_and_goes_on_growing(path, form):
    decide(VERDICTS, decisions=path)
    resave(path, **form)
    assert standing(path) == VERDICTS
    before = path.read_bytes()
    decide([("Åse", "李", "same")], decisions=path)
    assert standing(path) == [*VERDICTS, ("Åse", "李", "same")]
    assert path.read_bytes().startswith(before)


@pytest.mark.parametrize(
    ("written", "saved"),
    [
        ("007", "7"),
        ("1234567890123456789", "1.23457E+18"),
        ("1234567890123456789", "1,23457E+18"),
        ("1234567890123456789", "1234567890123450000"),
        ("12e34", "1.20E+35"),
        ("1.50", "1.5"),
        ("1-2", "02-Jan"),
        ("MAR1", "01-Mar"),
        ("SEPT2", "Sep-02"),
        ("2020-01-02", "02/01/2020"),
        ("1:05", "1:05:00 AM"),
        ("true", "TRUE"),
        ("+45", "45"),
        ("=1+1", "2"),
        ("-abc", "#NAME?"),
        (" 12 ", "12"),
    ],
)
def test_ids_that_a_spreadsheet_rewrites_come_through(path, tmp_path, written, saved):
    decide([("a", "b", "same")], decisions=path)
    ledger = Ledger(path)
    with ledger.locked():
        ledger.add([ledger.history[0]._replace(left_id=written)])
    resave(path, lambda cell: saved if cell.lstrip("'") == written else cell, separator=";")
    assert f"\n{saved};b;" in path.read_text()
    assert standing(path)[1] == (written, "b", "same")
    decide(path, decisions=tmp_path / "copy.csv")
    assert standing(tmp_path / "copy.csv") == standing(path)


@pytest.mark.parametrize(
    ("written", "typed"), [("007", "8"), ("rec-12", "rec-13"), ("007", "c9"), ("2-1", "3-1")]
)
def test_an_id_changed_by_hand_is_not_silently_put_back(path, written, typed):
    decide([(written, "b", "same")], decisions=path)
    resave(path, lambda cell: typed if cell == written else cell)
    with pytest.raises(InputError, match=f"line 2: the id '{typed}' was '{written}'"):
        standing(path)


def test_a_rounded_id_with_no_copy_is_detected(path):
    path.write_text("left_id,right_id,verdict\n1.23457E+18,5,same\n")
    with pytest.raises(InputError, match=r"line 2.*rounded"):
        standing(path)


def test_no_cell_runs_as_a_formula(path):
    decide(
        [{"left_id": "=cmd()", "right_id": "@a", "verdict": "same", "who": "+x", "note": "=1"}],
        decisions=path,
    )
    assert not [
        cell for cell in path.read_text().splitlines()[1].split(",") if cell.startswith(tuple("=+-@"))
    ]
    assert read_history(path)[0]._replace(when="")[:6] == ("=cmd()", "@a", "same", "+x", "", "=1")


@given(st.text(min_size=1).filter(str.strip))
@example("nul\0 and\r\nnewline")
def test_any_id_comes_back(tmp_path_factory, id):
    path = tmp_path_factory.mktemp("ids") / "decisions.csv"
    decide([(id, "another", "same")], decisions=path)
    assert standing(path) == [(id, "another", "same")]


def test_a_file_cut_at_any_byte_keeps_its_whole_verdicts_and_takes_more(path):
    decide(
        [{"left_id": a, "right_id": b, "verdict": v, "who": "Zoë, B"} for a, b, v in VERDICTS], decisions=path
    )
    whole = path.read_bytes()
    for length in range(whole.index(b"\n"), len(whole)):
        path.write_bytes(whole[:length])
        kept = standing(path)
        assert kept == VERDICTS[: len(kept)]
        assert len(kept) >= whole[:length].count(b"\n") - 1
        decide([("p", "q", "same")], decisions=path)
        assert standing(path) == [*kept, ("p", "q", "same")]


@pytest.mark.parametrize(
    "text",
    ["left_id,right_id,verdict\na,b,same\n\nc,d,\n", "Verdict;comment;right_id;left_id\r\nsame;checked;b;a"],
)
def test_a_hand_made_file_is_read_and_gains_the_missing_columns(path, text):
    path.write_bytes(text.encode())
    path.chmod(0o640)
    assert standing(path) == [("a", "b", "same")]
    decide([{"left_id": "007", "right_id": "f", "verdict": "different", "left_seen": "x1"}], decisions=path)
    assert standing(path) == [("a", "b", "same"), ("007", "f", "different")]
    assert read_history(path)[1].left_seen == "x1"
    assert all(
        new.startswith(old)
        for old, new in zip(text.splitlines(), path.read_text().splitlines(), strict=False)
    )
    assert pd.read_csv(path, sep=None, engine="python", dtype=str)["left_id"].iloc[-1] == "007"
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("a,b,maybe\nc,d,same\n", "'maybe' is not a verdict"),
        ('"a,b,same\nc,d,same', "the row cannot be read"),
    ],
)
def test_a_wrong_row_is_named_and_not_cut_off(path, rows, problem):
    path.write_text(f"left_id,right_id,verdict\n{rows}")
    with pytest.raises(InputError, match=f"line 2: {problem}"):
        decide([("x", "y", "same")], decisions=path)
    assert path.read_text().endswith(rows)


def test_an_open_ledger_follows_additions_and_edits(path):
    decide([("a", "b", "same")], decisions=path)
    ledger = Ledger(path)
    ledger.refresh()
    history = ledger.history
    with path.open("a") as file:
        file.write("c,d,different\n")
    ledger.refresh()
    assert ledger.history is history
    assert [verdict.left_id for verdict in history] == ["a", "c"]
    resave(path, lambda cell: "unsure" if cell == "same" else cell, separator=";")
    ledger.refresh()
    assert [verdict.verdict for verdict in ledger.history] == ["unsure", "different"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [("", "is empty"), ("left_id,ri", "is empty"), ("left_id;right_id;verdict\na;b;\n", "none of them")],
)
def test_a_file_that_may_have_lost_its_verdicts_is_neither_read_nor_added_to(path, text, problem):
    path.write_text(text)
    with pytest.raises(InputError, match=problem):
        standing(path)
    for use in (Ledger(path).prepare, lambda: decide([("x", "y", "same")], decisions=path)):
        with pytest.raises(InputError, match=problem):
            use()
    assert path.read_text() == text


@pytest.mark.parametrize("text", ["left_id,right_id,verdict", "left_id;right_id;verdict\r\n;;\r\n\r\n"])
def test_a_header_alone_is_a_file_with_no_verdicts_yet(path, text):
    path.write_text(text)
    assert standing(path) == []
