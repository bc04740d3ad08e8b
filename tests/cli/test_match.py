import re
import shlex

import pytest

from tests.support.runs import invoke, members, named, read_csv, start, write_job


@pytest.fixture
def people(tmp_path):
    named(a="Ann", b="Ann", c="Bo").to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"


def test_results_go_to_standard_output_and_timestamped_logs_to_standard_error(people, tmp_path):
    command = ("match", people, "--job", write_job(tmp_path), "--out", tmp_path / "out")
    runs = {flag: start(*command, *flag.split()).communicate() for flag in ("", "--verbose", "--quiet")}
    assert all("3 records: 1 group" in output for output, _ in runs.values())
    plain, verbose, quiet = (errors.splitlines() for _, errors in runs.values())
    assert len(verbose) > len(plain) > len(quiet) == 0
    assert all(re.match(r"\d{4}-\d\d-\d\dT[\d:]{8}Z (INFO|DEBUG) ", line) for line in verbose)
    assert members(read_csv(tmp_path / "out/groups.csv")) == [["a", "b"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv --out out", "absent.csv"),
        ("people.csv --out out --job absent.yaml", "absent.yaml"),
        ("people.csv --out out --report htlm", "Did you mean 'html'"),
        ("people.csv --out out --id key", "key"),
        ("people.csv --out people.csv", "Choose another"),
        ("people.csv --out out --sample 2 --against people.csv", "Leave one of the two out"),
        ("people.csv --out . --against groups.csv", "would replace the input"),
    ],
)
def test_a_mistake_is_exit_2_with_its_cause(people, monkeypatch, arguments, message):
    monkeypatch.chdir(people.parent)
    ran = invoke("match", *arguments.split())
    assert ran.exit_code == 2
    assert message in ran.output


def test_an_empty_path_is_not_taken_for_the_working_directory(people, monkeypatch):
    monkeypatch.chdir(people.parent)
    assert invoke("match", people, "--out", "").exit_code == 2
    assert list(people.parent.iterdir()) == [people]


def test_a_report_that_the_job_cannot_give_is_refused_before_the_work(people, tmp_path):
    job = write_job(tmp_path, {"fields": {"a": {"column": "fullName"}, "b": {"column": "fullName"}}})
    ran = invoke("match", people, "--job", job, "--out", tmp_path / "out", "--report", "json")
    assert "needs a job with one field" in ran.output
    assert "Matching" not in ran.output


def test_the_help_cuts_no_command_short_and_a_mistyped_one_gets_a_hint():
    assert "..." not in invoke("--help").output.partition("Commands:")[2]
    mistyped = invoke("mtach")
    assert mistyped.exit_code == 2
    assert "Did you mean 'match'?" in mistyped.output


def test_the_demo_writes_back_and_the_commands_that_it_suggests_work(tmp_path):
    ran = invoke("demo", "--out", tmp_path / "my demo")
    assert re.search(r"Wrote \d+ changes.*nothing to write", ran.output, re.DOTALL)
    suggested = re.findall(r"^  steward ((?:match|evaluate|index|look-up) .*)", ran.output, re.MULTILINE)
    assert [invoke(*shlex.split(command)).exit_code for command in suggested] == [0] * 4
