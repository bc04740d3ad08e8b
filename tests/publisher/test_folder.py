import errno
import json
import os
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

import cluedin_steward as steward
from cluedin_steward.publisher.folder import open_folder
from cluedin_steward.review.findings import read_findings
from tests.support.runs import SAME_NAME, named, read_csv
from tests.support.volumes import refuse_locks


def save(folder, table, report="html", **options):
    result = steward.match(table, SAME_NAME, **options)
    result.save(folder, report)
    return result


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != "summary.json"}


def test_ids_last_from_the_last_groups_file_even_across_a_sample_run(tmp_path):
    first = save(tmp_path, named(m="Ann", n="Ann", x="Bo", y="Bo"))
    save(tmp_path, named(m="Ann", n="Al", x="Bo", y="Bea"), sample=1)
    second = save(tmp_path, named(a="Ann", m="Ann", n="Ann", x="Bo"))
    assert set(read_csv(tmp_path / "groups.csv")["group_id"]) == {first.groups["group_id"][0]}
    assert second.summary["changes"] == {
        "new_groups": 0,
        "changed_groups": 1,
        "dissolved_groups": 1,
        "records_joined": 1,
        "records_left": 2,
    }


def test_a_first_full_run_is_not_compared_with_a_trial(tmp_path):
    table = named(m="Ann", n="Ann", x="Bo", y="Bo")
    save(tmp_path, table, sample=1)
    assert save(tmp_path, table).summary["changes"] is None


def test_reports_name_the_decisions_file_and_not_where_it_is(tmp_path):
    decisions = tmp_path / "people.decisions.csv"
    steward.decide([("a", "b", "unsure")], decisions=decisions)
    job = SAME_NAME | {"rules": [SAME_NAME["rules"][0] | {"action": "review"}]}
    steward.match(named(a="Ann", b="Ann"), job, decisions=decisions).save(tmp_path, "html,xlsx")
    with ZipFile(tmp_path / "report.xlsx") as workbook:
        sheets = b"".join(map(workbook.read, workbook.namelist()))
    for report in (sheets.decode(), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert decisions.name in report
        assert tmp_path.name not in report


def test_ids_last_through_a_spreadsheet_and_formulas_stay_text(tmp_path):
    table = named(**{"=b": "=1+1", "=c": "=1+1"})
    first = save(tmp_path, table)
    groups = read_csv(tmp_path / "groups.csv")
    assert groups[["id", "fullName"]].to_numpy().tolist() == [["'=b", "'=1+1"], ["'=c", "'=1+1"]]
    groups.to_csv(tmp_path / "groups.csv", sep=";", index=False, encoding="utf-16")
    second = save(tmp_path, named(**{"=a": "=1+1", "=b": "=1+1", "=c": "=1+1"}))
    assert set(second.groups["group_id"]) == set(first.groups["group_id"])


def test_a_failure_while_writing_leaves_every_file_as_it_was(tmp_path, monkeypatch):
    save(tmp_path, named(a="Ann", b="Ann"))
    before = contents(tmp_path)

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("cluedin_steward.publisher.run_files.write_report", full_disk)
    with pytest.raises(steward.InputError, match="No space"):
        save(tmp_path, named(c="Bo", d="Bo"))
    assert contents(tmp_path) == before


def test_reports_of_an_earlier_run_go_and_the_users_files_stay(tmp_path):
    (tmp_path / "plan.csv").write_text("mine")
    save(tmp_path, named(a="Ann", b="Ann"), "html,json")
    save(tmp_path, named(a="Ann", b="Ann"), "html")
    assert not (tmp_path / "duplicates.json").exists()
    assert (tmp_path / "plan.csv").read_text() == "mine"


def test_a_second_run_cannot_take_a_folder_that_is_in_use(tmp_path):
    with open_folder(tmp_path), pytest.raises(steward.SafeguardError, match="Another run"):
        save(tmp_path, named(a="Ann"))
    assert not (tmp_path / "summary.json").exists()


def test_a_workbook_is_kept_until_its_verdicts_are_imported(tmp_path):
    import openpyxl

    job = SAME_NAME | {"rules": [SAME_NAME["rules"][0] | {"action": "review"}]}
    table, path = named(a="Ann", b="Ann"), tmp_path / "report.xlsx"
    steward.match(table, job).save(tmp_path, "xlsx")
    workbook = openpyxl.load_workbook(path)
    column = [cell.value for cell in workbook["Review"][1]].index("verdict")
    workbook["Review"][2][column].value = "same"
    workbook.save(path)
    filled_in = path.read_bytes()

    for report in ("xlsx", "html"):
        steward.match(table, job).save(tmp_path, report)
        assert path.read_bytes() == filled_in
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "report.xlsx was left as it is" in page
    assert tmp_path.name not in page
    steward.decide(path, decisions=tmp_path / "decisions.csv")
    steward.match(table, job, decisions=tmp_path / "decisions.csv").save(tmp_path, "xlsx")
    assert path.read_bytes() != filled_in


def test_replaced_files_keep_their_permissions(tmp_path):
    save(tmp_path, named(a="Ann", b="Ann"), "html,xlsx")
    files = [file for file in tmp_path.iterdir() if not file.name.startswith(".")]
    for file in files:
        file.chmod(0o600)
    save(tmp_path, named(a="Ann", b="Ann"), "html,xlsx", sample=1)
    with pytest.raises(KeyboardInterrupt), open_folder(tmp_path):
        raise KeyboardInterrupt
    assert {file.stat().st_mode & 0o777 for file in [*files, *tmp_path.glob(".groups*")]} == {0o600}


def test_on_a_disk_with_no_room_for_a_new_file_the_summary_still_says_failed(tmp_path, monkeypatch):
    save(tmp_path, named(a="Ann", b="Ann"))
    before, open_file = contents(tmp_path), Path.open

    def open_if_it_needs_no_room(path, mode="r", *arguments, **options):
        if "w" in mode:
            raise OSError(errno.ENOSPC, "No space left on device")
        return open_file(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_if_it_needs_no_room)
    with pytest.raises(steward.InputError, match="No space"):
        save(tmp_path, named(c="Bo", d="Bo", e="Bo"))
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert (summary["outcome"], summary["exit_code"], summary["records"]) == ("failed", 2, 2)
    assert contents(tmp_path) == before


def before_each_change(monkeypatch, folder, act):
    """Call `act` with the name of each file of the folder that is about to be replaced or removed."""

    def watched(change, target):
        def call(*paths, **options):
            if Path(paths[target]).parent == folder and Path(paths[target]).name != ".steward-replacing":
                act(Path(paths[target]).name)
            return change(*paths, **options)

        return call

    monkeypatch.setattr(Path, "replace", watched(Path.replace, 1))
    monkeypatch.setattr(Path, "unlink", watched(Path.unlink, 0))


@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("open_file", ["groups.csv", "duplicates.json"])
def test_one_file_that_cannot_be_replaced_leaves_every_file_as_it_was(
    tmp_path, monkeypatch, open_file, has_links
):
    save(tmp_path, named(a="Ann", b="Ann"), "json")
    before = contents(tmp_path)

    def refuse(name):
        if name == open_file:
            raise PermissionError(errno.EACCES, "Permission denied")

    before_each_change(monkeypatch, tmp_path, refuse)
    if not has_links:
        monkeypatch.setattr(os, "link", lambda *paths: refuse(open_file))
    with pytest.raises(steward.InputError, match=f"{open_file}.*Close it"):
        save(tmp_path, named(c="Bo", d="Bo", e="Bo"), "golden")
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert (contents(tmp_path), summary["outcome"], summary["records"]) == (before, "failed", 2)


def test_killed_between_any_two_files_the_folder_is_refused_until_a_run_puts_it_back(tmp_path, monkeypatch):
    folder, killed = tmp_path / "out", []
    save(folder, named(a="Ann", b="Ann"), "json")
    before = contents(folder)
    before_each_change(
        monkeypatch, folder, lambda name: killed.append(shutil.copytree(folder, tmp_path / str(len(killed))))
    )
    save(folder, named(c="Bo", d="Bo"), (), sample=1)
    torn = [copy for copy in killed if (copy / ".steward-replacing").exists()]
    assert len(torn) > 5
    for copy in torn:
        with pytest.raises(steward.InputError, match="not all of one run"):
            read_findings(copy)
        with open_folder(copy):
            assert contents(copy) == before
        assert read_findings(copy).ids == ["a", "b"]


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_a_folder_without_locks_is_used_all_the_same(tmp_path, monkeypatch, number):
    save(tmp_path, named(a="Ann", b="Ann"), ())
    refuse_locks(monkeypatch, number)
    save(tmp_path, named(c="Bo", d="Bo"), ())
    assert read_csv(tmp_path / "groups.csv")["id"].tolist() == ["c", "d"]
