import openpyxl
import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.decisions import pending_verdicts
from cluedin_steward.decisions.ledger import read_history
from cluedin_steward.decisions.seen import fingerprint, unpack
from tests.support.review import JOB, standing

REVIEW = JOB | {
    "rules": [{"name": "alike", "action": "review", "all": [{"field": "name", "compare": "exact"}]}]
}
RECORDS = pd.DataFrame({"id": ["007", "'=1", "12345678901234567890", "b ", "c", "d"], "name": [*"AABBCC"]})


@pytest.fixture
def workbook(tmp_path):
    steward.match(RECORDS, REVIEW).save(tmp_path / "out", report="xlsx")
    return tmp_path / "out" / "report.xlsx"


def fill_in(path, verdicts):
    book = openpyxl.load_workbook(path)
    header, *rows = book["Review"].iter_rows()
    for row in rows:
        cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
        cells["verdict"].value = verdicts.get(cells["left_id"].value) or verdicts.get(cells["right_id"].value)
    book.save(path)


def test_a_filled_in_workbook_gives_exact_ids_and_what_was_seen(workbook, tmp_path):
    fill_in(workbook, {"007": "Same", "b ": "different"})
    steward.decide(workbook, decisions=tmp_path / "d.csv")
    found = {frozenset(row) for row in standing(tmp_path / "d.csv")}
    assert found == {
        frozenset(["007", "'=1", "same"]),
        frozenset(["12345678901234567890", "b ", "different"]),
    }
    same = next(verdict for verdict in read_history(tmp_path / "d.csv") if verdict.verdict == "same")
    assert (same.left_seen, unpack(same.seen_columns)) == (fingerprint(["A"]), ("name",))


def test_verdicts_are_pending_until_imported_even_if_overruled_later(workbook, tmp_path):
    decisions = tmp_path / "d.csv"
    assert pending_verdicts(workbook, None) == 0
    fill_in(workbook, {"c": "same", "007": "unsure"})
    assert pending_verdicts(workbook, None) == pending_verdicts(workbook, decisions) == 2
    steward.decide(workbook, decisions=decisions)
    steward.decide([("c", "d", "different")], decisions=decisions)
    assert pending_verdicts(workbook, decisions) == 0


def test_a_workbook_with_no_pairs_has_no_verdicts(tmp_path):
    steward.match(RECORDS[::2], REVIEW).save(tmp_path, report="xlsx")
    assert pending_verdicts(tmp_path / "report.xlsx", None) == 0
    assert steward.decide(tmp_path / "report.xlsx", decisions=tmp_path / "d.csv").empty


def verdicts_in(decisions):
    return [verdict for _, _, verdict in standing(decisions)]


@pytest.mark.parametrize("known_before", [[], [("c", "d", "same")]])
@pytest.mark.parametrize("later", ["different", "unsure"])
def test_importing_a_workbook_again_does_not_overrule_later_verdicts(workbook, tmp_path, known_before, later):
    decisions = tmp_path / "d.csv"
    fill_in(workbook, {"c": "same"})
    for verdicts in (known_before, workbook, [("c", "d", later)]):
        steward.decide(verdicts, decisions=decisions)
    fill_in(workbook, {"c": "same", "007": "same"})
    assert len(steward.decide(workbook, decisions=decisions)) == 1
    assert verdicts_in(decisions) == [later, "same"]


def test_each_change_of_mind_in_one_workbook_is_pending_and_then_counts(workbook, tmp_path):
    decisions = tmp_path / "d.csv"
    for verdict in ("same", "different", "same"):
        fill_in(workbook, {"c": verdict})
        assert pending_verdicts(workbook, decisions) == 1
        steward.decide(workbook, decisions=decisions)
        assert verdicts_in(decisions) == [verdict]


def test_a_new_workbook_may_repeat_a_verdict_that_was_taken_back(workbook, tmp_path):
    decisions = tmp_path / "d.csv"
    fill_in(workbook, {"c": "same"})
    steward.decide(workbook, decisions=decisions)
    steward.decide([("c", "d", "unsure")], decisions=decisions)
    steward.match(RECORDS, REVIEW, decisions=decisions).save(workbook.parent, report="xlsx")
    fill_in(workbook, {"c": "same"})
    assert pending_verdicts(workbook, decisions) == 1
    steward.decide(workbook, decisions=decisions)
    assert verdicts_in(decisions) == ["same"]
