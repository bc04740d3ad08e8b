import json
import re
import signal
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
import yaml

from cluedin_steward import load
from tests.support.cluedin import EMAIL, assert_right_labels, job, pauses, people, serve  # noqa: F401
from tests.support.runs import invoke, start


@pytest.fixture
def simulator(serve, tmp_path, monkeypatch):  # noqa: F811
    simulator = serve([2] * 15 + [1])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLUEDIN_CONTEXT", "context.json")
    (tmp_path / "context.json").write_text(json.dumps(simulator.context))
    save_job(job())
    return simulator


def save_job(content):
    with open("job.yaml", "w") as file:  # noqa: PTH123
        yaml.safe_dump(content, file)


def run(command):
    return invoke(*command.split())


def test_pull_saves_the_jobs_columns(simulator):
    assert run("pull job.yaml --out records.csv").exit_code == 0
    assert pd.read_csv("records.csv").set_index("id").to_dict() == {EMAIL: simulator.values(EMAIL)}


def test_pull_of_an_incomplete_load_keeps_the_last_file(simulator, tmp_path):
    (tmp_path / "records.csv").write_text("last night")
    simulator.fail("errors_beside_data")
    assert run("pull job.yaml --out records.csv").exit_code == 3
    assert (tmp_path / "records.csv").read_text() == "last night"


def test_check_reads_one_page_of_a_good_job(simulator):
    checked = run("check job.yaml")
    assert (checked.exit_code, len(simulator.requests_to("search"))) == (0, 1)
    assert "31 records" in checked.output


def test_check_contacts_nothing_for_a_job_with_mistakes(simulator):
    save_job(job() | {"rulez": []})
    assert run("check job.yaml").exit_code == 2
    assert not simulator.requests


def test_check_names_the_line_of_an_unknown_column(simulator):
    save_job(job(column="customer.mail"))
    checked = run("check job.yaml")
    assert checked.exit_code == 2
    assert f"job.yaml:3: Unknown column 'customer.mail'. Did you mean '{EMAIL}'?" in checked.output


def test_retract_shows_and_then_removes(simulator):
    run("sync job.yaml --write")
    assert "30 to remove" in run("retract job.yaml --out plan.csv").output
    assert Path("plan.csv").read_text().count('"remove"') == 30
    assert_right_labels(simulator)
    assert run("retract job.yaml --write").exit_code == 0
    assert not simulator.values("dedup.emails")


@pytest.mark.parametrize(
    ("trouble", "exit_code"),
    [
        (lambda simulator: None, 0),
        (lambda simulator: simulator.fail("early_end", times=None), 3),
        (lambda simulator: setattr(simulator.switches, "may_tag", False), 3),
        (lambda simulator: simulator.fail("accepted_but_lost", "modify"), 4),
        (lambda simulator: [simulator.put(f"x{n}", {"dedup.emails": "emails.0"}) for n in range(21)], 5),
        (lambda simulator: setattr(simulator.switches, "needs_approval", True), 6),
    ],
)
def test_each_ending_has_its_exit_code_and_leaks_no_secret(simulator, tmp_path, trouble, exit_code):
    trouble(simulator)
    ran = run("sync job.yaml --write --verbose --out out")
    assert (
        ran.exit_code == json.loads((tmp_path / "out" / "summary.json").read_text())["exit_code"] == exit_code
    )
    shown = ran.output.encode() + b"".join(file.read_bytes() for file in (tmp_path / "out").iterdir())
    token = simulator.requests[-1].headers["authorization"].removeprefix("Bearer ")
    assert token.encode() not in shown
    assert simulator.tokens.password.encode() not in shown


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(("stop", "exit_code"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_run_stopped_in_mid_write_is_completed_by_the_next(simulator, stop, exit_code):
    simulator.switches.batch_limit = 16
    simulator.fail("stalled", "modify", after=2)
    is_stuck = threading.Event()
    simulator.before_request = lambda request: len(simulator.requests_to("modify")) == 3 and is_stuck.set()
    with start("sync", "job.yaml", "--write", "--out", "out") as process:
        is_stuck.wait(120)
        process.send_signal(signal.Signals[stop])
    assert process.returncode == exit_code
    assert len(simulator.values("dedup.emails")) == 10
    assert run("sync job.yaml --write --out out").exit_code == 0
    assert_right_labels(simulator)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_simulate_serves_a_file_until_it_is_stopped(tmp_path, monkeypatch, pauses):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    people([2, 1]).to_csv("people.csv", index=False, sep=";")
    command = "simulate people.csv --entity-type /Person --set short_pages=true --fault throttled"
    with start(*command.split()) as process:
        try:
            assert "Serving 3 records" in process.stdout.readline()
            records = load("/Person", context="simulator.context.json")
        finally:
            process.terminate()
            process.communicate()
    assert sorted(records["id"]) == sorted(people([2, 1])["id"])
    assert (len(pauses), process.returncode) == (1, 0)


def test_without_a_terminal_every_log_line_has_the_time(simulator):
    simulator.switches.needs_approval = True
    held = run("sync job.yaml --write")
    assert held.exit_code == 6
    assert "To add, such as" in held.stderr
    assert all(re.match(r"\d{4}-\d\d-\d\dT[\d:]{8}Z [A-Z]+ ", line) for line in held.stderr.splitlines())
