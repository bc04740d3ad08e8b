"""Which verdict stands after the file is sorted, stewards disagree, or the records change."""

import shutil

import openpyxl
import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.decisions import decide, read_verdicts
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.seen import columns_to_fingerprint
from cluedin_steward.disk.atomic import locked
from tests.support.runs import invoke, members, read_csv
from tests.support.volumes import refuse_appends, refuse_locks

HEADER = "left_id,right_id,verdict,when\n"
JOB = {
    "name": "people",
    "fields": {"name": {"type": "raw"}, "phone": {"type": "raw"}, "born": {"type": "raw"}},
    "rules": [
        {"name": "phone", "action": "review", "all": [{"field": "phone", "compare": "exact"}]},
    ],
}
RECORDS = pd.DataFrame(
    [
        ("a", "Bob Smith", "111", "1980-03-12"),
        ("b", "Robert Smith", "111", "1980-03-12"),
        ("c", "R. Smith", "111", "1980-03-12"),
    ],
    columns=["id", "name", "phone", "born"],
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decisions.csv"


def verdict_on_a(path):
    return read_verdicts(path).query("left_id == 'a' or right_id == 'a'")["verdict"].item()


def sort_by_time(path, ascending):
    read_csv(path).replace("", None).sort_values("when", ascending=ascending).to_csv(path, index=False)


@pytest.mark.parametrize("ascending", [False, True])
@pytest.mark.parametrize("first", ["decide", "hand"])
def test_sorting_the_file_changes_nothing_even_within_one_second(path, first, ascending):
    path.write_text("left_id,right_id,verdict\n" + "a,b,same\n" * (first == "hand"))
    decide([("a", "b", "same"), ("p", "q", "same")], decisions=path)
    decide([("b", "a", "different")], decisions=path)
    sort_by_time(path, ascending)
    assert verdict_on_a(path) == "different"
    decide([("a", "b", "same")], decisions=path)
    sort_by_time(path, not ascending)
    assert verdict_on_a(path) == "same"


@pytest.mark.parametrize(
    "rows",
    [
        "a,b,different,2026-02-01T10:00:00Z\na,b,same,2026-01-01T10:00:00Z",
        "a,b,different,30/12/2026 10:00\na,b,same,29/12/2026 10:00",
        "a,b,different,12/30/2026 1:00 PM\na,b,same,12/30/2026 11:00 AM",
        "a,b,same,2026-02-01T10:00:00Z\na,b,different,",
        "a,b,same,2026-02-01T10:00:00Z\na,b,different,today",
        "a,b,same,2026-02-01T10:00:00Z\na,b,different,2026-02-01",
        "a,b,same,2026-02-01T10:00:00Z\na,b,different,2026-02-01 05:10",
        "a,b,same,2026-02-01T10:00:00Z\na,b,different,2026-02-01T10:00:00Z",
        "a,b,same,\na,b,different,2026-02-01T10:00:00Z",
        "a,b,different,\na,b,same,2026-02-01T10:00:00Z\np,q,same,2026-01-01T10:00:00Z",
        "a,b,different,2026-02-01T10:00:00Z\na,b,same,2026-02-01T10:00:00Z\np,q,same,2026-01-01T10:00:00Z",
    ],
)
def test_time_decides_where_it_is_certain_and_rows_added_by_hand_count(path, rows):
    path.write_text(f"{HEADER}{rows}\n")
    assert verdict_on_a(path) == "different"


def test_an_older_row_does_not_overrule_when_it_is_pasted_or_imported(path):
    decide([("a", "b", "different")], decisions=path)
    old = {"left_id": "a", "right_id": "b", "verdict": "same", "when": "2001-01-01T00:00:00Z"}
    assert decide([old], decisions=path).empty
    ledger = Ledger(path)
    ledger.refresh()
    with path.open("a") as file:
        file.write(f"a,b,same,,{old['when']}\n")
    ledger.refresh()
    assert ledger.standing.on("a", "b").verdict == "different"


def decide_by_csv(file, rows, decisions, header="left_id,right_id,verdict"):
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"{header}\n{rows}\n")
    return decide(file, decisions=decisions).values.tolist()


@pytest.mark.parametrize("later", ["different", "unsure"])
def test_importing_a_csv_again_does_not_overrule_later_verdicts(path, tmp_path, caplog, later):
    decide_by_csv(tmp_path / "list.csv", "a,b,same", path)
    assert decide_by_csv(tmp_path / "list.csv", "a,b,same", path) == []
    assert not caplog.text
    decide([("b", "a", later)], decisions=path, who="Desk 2")
    grown_and_moved = decide_by_csv(tmp_path / "moved" / "list.csv", "a,b,same\np,q,same", path)
    assert grown_and_moved == [["p", "q", "same"]]
    assert verdict_on_a(path) == later
    assert "Conflict: the file says 'same', but Desk 2 has" in caplog.text


def test_importing_a_csv_again_does_not_bring_back_what_was_seen_then(path, tmp_path, caplog):
    header = "left_id,right_id,verdict,left_seen"
    decide_by_csv(tmp_path / "list.csv", "a,b,same,x1", path, header)
    decide([{"left_id": "a", "right_id": "b", "verdict": "same", "left_seen": "x2"}], decisions=path)
    assert decide_by_csv(tmp_path / "list.csv", "a,b,same,x1", path, header) == []
    assert (read_verdicts(path)["left_seen"].item(), caplog.text) == ("x2", "")


def test_each_change_of_mind_in_one_csv_counts(path, tmp_path):
    for verdict in ("same", "different", "same"):
        decide_by_csv(tmp_path / "list.csv", f"a,b,{verdict}", path)
        assert verdict_on_a(path) == verdict


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("other.csv", "a,b,same,x1,"),
        ("list.csv", "a,b,same,x2,"),
        ("list.csv", "a,b,same,x1,2099-01-01T00:00:00Z"),
    ],
)
def test_another_csv_or_a_new_answer_overrules_and_says_so(path, tmp_path, caplog, name, row):
    header = "left_id,right_id,verdict,left_seen,when"
    decide_by_csv(tmp_path / "list.csv", "a,b,same,x1,", path, header)
    decide([("a", "b", "different")], decisions=path, who="Desk 2")
    decide_by_csv(tmp_path / name, row, path, header)
    assert verdict_on_a(path) == "same"
    assert "Overruled: the file says 'same', but Desk 2 has decided that a and b are different" in caplog.text


def test_after_an_undone_merge_only_the_row_that_asks_again_confirms_it(path, tmp_path):
    header = "left_id,right_id,verdict,rule"
    decide_by_csv(tmp_path / "pairs.csv", "a,b,same,phone", path, header)
    decide([{"left_id": "a", "right_id": "b", "verdict": "unsure", "note": "withdrawn"}], decisions=path)
    assert decide_by_csv(tmp_path / "pairs.csv", "a,b,same,phone", path, header) == []
    decide_by_csv(tmp_path / "pairs.csv", "a,b,same,suspended decision", path, header)
    assert verdict_on_a(path) == "same"


def test_names_notes_and_spot_checks_are_kept(path, tmp_path):
    (tmp_path / "new.csv").write_text('left_id,right_id,verdict,note,spot_check\na,b,same,"two\nlines",s1\n')
    assert invoke("decide", tmp_path / "new.csv", "--decisions", path, "--as", "Desk 2").exit_code == 0
    assert read_verdicts(path)[["who", "note", "spot_check"]].values.tolist() == [
        ["Desk 2", "two lines", "s1"]
    ]


def answer_in(workbook, verdict):
    book = openpyxl.load_workbook(workbook)
    header, row = list(book["Review"].iter_rows())[:2]
    row[[cell.value for cell in header].index("verdict")].value = verdict
    book.save(workbook)


@pytest.mark.parametrize("second", ["different", "unsure"])
def test_a_second_copy_of_a_workbook_does_not_overrule_the_first(path, tmp_path, caplog, second):
    steward.match(RECORDS[:2], JOB).save(tmp_path / "out", report="xlsx")
    for name, verdict in (("one.xlsx", "same"), ("two.xlsx", second)):
        answer_in(shutil.copy(tmp_path / "out" / "report.xlsx", tmp_path / name), verdict)
        decide(tmp_path / name, decisions=path, who="First desk")
    assert verdict_on_a(path) == "same"
    assert "but First desk has decided that a and b are the same" in caplog.text


def confirm(path, records=RECORDS, job=JOB):
    pairs = steward.match(records, job).pairs
    decide(pairs[pairs["left_id"] == "a"].assign(verdict="same"), decisions=path)


def edited(id, **values):
    records = RECORDS.set_index("id")
    records.loc[id, list(values)] = list(values.values())
    return records.reset_index()


@pytest.mark.parametrize(
    ("edit", "holds"),
    [
        ({"phone": "999"}, True),
        ({"name": "Bobby Smyth", "phone": "999"}, True),
        ({"name": "Robert Jones"}, False),
        ({"name": "Rob Smith-Jones"}, True),
        ({"name": "Ann Smith", "phone": "999"}, False),
        ({"born": "2011-07-01", "phone": "999"}, False),
    ],
)
def test_a_same_verdict_is_suspended_when_a_record_becomes_somebody_else(path, edit, holds):
    confirm(path, RECORDS[:2])
    result = steward.match(edited("b", **edit)[:2], JOB | {"keep_apart": "born"}, decisions=path)
    assert members(result.groups) == [["a", "b"]] * holds
    assert any("Suspended 1" in warning for warning in result.summary["warnings"]) != holds
    assert result.pairs["rule"].tolist() == ["decision" if holds else "suspended decision"]


def test_a_suspended_pair_can_be_confirmed_or_parted_and_different_never_lapses(path, tmp_path):
    confirm(path, RECORDS[:2])
    changed = edited("b", name="Ann Lee")[:2]
    asked = steward.match(changed, JOB, decisions=path)
    decide(asked.pairs.assign(verdict="same"), decisions=shutil.copy(path, tmp_path / "yes.csv"))
    assert members(steward.match(changed, JOB, decisions=tmp_path / "yes.csv").groups) == [["a", "b"]]
    asked.save(tmp_path / "out", report="xlsx")
    answer_in(tmp_path / "out" / "report.xlsx", "different")
    decide(tmp_path / "out" / "report.xlsx", decisions=path)
    assert steward.match(edited("b", name="Bob Smith")[:2], JOB, decisions=path).pairs.empty


def test_a_changed_record_is_not_held_through_a_deleted_one(path):
    confirm(path)
    assert members(steward.match(RECORDS[1:], JOB, decisions=path).groups) == [["b", "c"]]
    assert members(steward.match(edited("c", name="Ann Lee")[1:], JOB, decisions=path).groups) == []


def test_a_verdict_rests_on_the_columns_that_say_who_a_record_is():
    shown = {"dateOfBirth": "1980-01-01", "entityType": "/Customer", "crm.taxId": "12", "mystery": "Byrne"}
    passing = {"balance": "12.50", "lastLogin": "2026-01-01", "modifiedDate": "2026-01-01", "status": "open"}
    columns = columns_to_fingerprint(steward.load_job(JOB), RECORDS.assign(**shown, **passing))
    assert columns == ("name", "phone", "born", *shown)


def test_a_volume_that_refuses_appends_gets_the_file_whole(path, monkeypatch):
    refuse_appends(monkeypatch)
    decide([("a", "b", "same")], decisions=path)
    decide([("c", "d", "same")], decisions=path)
    assert len(read_verdicts(path)) == 2


def test_on_a_volume_without_locks_writers_take_turns_by_a_marker_file(path, monkeypatch):
    refuse_locks(monkeypatch)
    with locked(path, 0, ""), pytest.raises(steward.SafeguardError, match="delete"), locked(path, 0, ""):
        pass
    decide([("a", "b", "same")], decisions=path)
    assert len(read_verdicts(path)) == 1
