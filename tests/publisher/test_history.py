"""history.csv with its trend, and runs beside a baseline."""

import json

import pytest

import cluedin_steward as steward
from cluedin_steward.publisher.folder import open_folder
from cluedin_steward.simulator import Simulator
from tests.support.reports import exact_rule, keyed_run
from tests.support.review import Tab, client_of
from tests.support.runs import SAME_NAME, invoke, named, read_csv, write_job


def contents(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.iterdir()}


def test_each_saved_run_adds_a_row_and_only_full_runs_make_the_trend(tmp_path):
    keyed_run("aabbccde").save(tmp_path)
    assert "Trend" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    keyed_run("aabbccde", sample=2).save(tmp_path, "")
    with pytest.raises(ZeroDivisionError), open_folder(tmp_path):
        raise ZeroDivisionError
    result = keyed_run("aabcdefghi", job={"rules": [exact_rule("key")]})
    result.save(tmp_path)
    history, report = (
        read_csv(tmp_path / "history.csv"),
        (tmp_path / "report.html").read_text(encoding="utf-8"),
    )
    shown = history[["records", "duplicates", "dissolved_groups", "sample"]].to_numpy().tolist()
    assert shown == [["8", "3", "", ""], ["8", "", "", "2"], ["10", "1", "2", ""]]
    assert history["started"].iloc[-1] == result.summary["started"]
    assert "Over 2 runs, the duplicates that were found fell from 37.5% to 10%" in report
    assert all(part in report for part in ('<polyline points="0.0,0.0 100.0,66.67', 'd="M50.0,0V100"'))


@pytest.mark.parametrize(("missed", "is_drawn"), [("", False), ("25", True)])
def test_the_trend_has_what_was_missed_once_two_runs_have_the_figure(tmp_path, missed, is_drawn):
    rows = f"started,records,duplicates,missed\n2027-01-01,900,80,40\n2027-01-02,900,85,{missed}\n"
    (tmp_path / "history.csv").write_text(rows, encoding="utf-8")
    keyed_run("aabb").save(tmp_path)
    assert ("Still missed" in (tmp_path / "report.html").read_text(encoding="utf-8")) == is_drawn


def test_a_history_that_a_spreadsheet_has_saved_keeps_its_rows_and_notes(tmp_path):
    rows = "started;records;duplicates;Note\r\n01.02.2027 02:15;2.000;500;'=new CRM\r\nTotal;;n/a;\r\n"
    (tmp_path / "history.csv").write_text(rows, encoding="utf-8-sig", newline="")
    for _ in range(2):
        keyed_run("aabc").save(tmp_path)
    assert read_csv(tmp_path / "history.csv")["Note"].tolist() == ["'=new CRM", "", "", ""]
    assert "Over 3 runs, the duplicates that were found began and ended at 25%" in (
        tmp_path / "report.html"
    ).read_text(encoding="utf-8")


@pytest.mark.parametrize("content", [b"id,order\n1,2\n", b"\0\1\2"])
def test_another_file_of_that_name_is_left_alone(tmp_path, content):
    keyed_run("aa").save(tmp_path, "")
    (tmp_path / "history.csv").write_bytes(content)
    (result := keyed_run("aa")).save(tmp_path, "")
    assert (tmp_path / "history.csv").read_bytes() == content
    assert "is not a history of runs" in result.summary["warnings"][-1]


def test_a_folder_without_a_history_starts_one_with_its_last_run(tmp_path):
    keyed_run("aab").save(tmp_path, "")
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    (tmp_path / "summary.json").write_text(json.dumps(summary | {"files": []}))
    (tmp_path / "history.csv").unlink()
    keyed_run("aabb").save(tmp_path, "")
    assert read_csv(tmp_path / "history.csv")["records"].tolist() == ["3", "4"]


def test_every_trial_is_compared_with_the_baseline_which_stays_as_it_is(tmp_path):
    live, trial = tmp_path / "live", tmp_path / "trial"
    for keys in ("aaxbbyzw", "aaabbccd"):
        (production := keyed_run(keys)).save(live, "golden")
    before = contents(live)
    for _ in range(2):
        (result := keyed_run("aaabbcdeff")).save(trial, "html,golden", baseline=live)
        assert "Since the baseline: 1 new group, 0 changed, 1 dissolved" in str(result)
    assert contents(live) == before
    assert result.crosswalk()[:5].equals(production.crosswalk()[:5])
    assert read_csv(trial / "history.csv")["new_groups"].tolist() == ["", ""]
    assert "Since the baseline, " in (trial / "report.html").read_text(encoding="utf-8")
    tab = Tab(client_of(trial, tmp_path / "decisions.csv")).look(change="new or changed")
    assert (tab.screen["counts"]["open"], "since the baseline" in tab.text) == (1, True)


def test_the_commands_take_a_baseline_and_refuse_a_wrong_one(tmp_path):
    live, file, job = tmp_path / "live", tmp_path / "people.csv", write_job(tmp_path)
    named(a="Ann", b="Ann", c="Bo").to_csv(file, index=False)
    match = "match", file, "--job", job, "--report", "", "--baseline", live, "--out"
    assert "holds no full run" in invoke(*match, tmp_path / "trial").stderr
    with Simulator(named(a="Ann", b="Ann").drop(columns="id"), "/Customer") as cluedin:
        sync = {"context": cluedin.context, "report": ""}
        steward.sync(SAME_NAME, out=live, **sync)
        before = contents(live)
        assert steward.sync(SAME_NAME, out=tmp_path / "other", baseline=live, **sync).summary["baseline"]
        with pytest.raises(steward.InputError, match="--out"):
            steward.sync(SAME_NAME, baseline=live, **sync)
    assert "needs another folder" in invoke(*match, live / ".." / "live").stderr
    assert "file outside" in invoke(*match, tmp_path / "trial", "--index", live / "people.index").stderr
    assert "Only a full run" in invoke(*match, tmp_path / "trial", "--sample", 1).stderr
    assert "Since the baseline: 1 new group" in invoke(*match, tmp_path / "trial").stdout
    assert contents(live) == before


def test_changes_are_reviewed_where_a_spreadsheet_would_take_the_ids_for_formulas(tmp_path):
    for other in ("Bo", "Ann"):
        steward.match(named(**{"+0": "Ann", "+1": other}), SAME_NAME).save(tmp_path, "")
    tab = Tab(client_of(tmp_path, tmp_path / "decisions.csv")).look(change="new or changed")
    assert tab.records == ["+0", "+1"]
