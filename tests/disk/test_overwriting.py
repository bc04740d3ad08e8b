"""No command or call writes over one of its own inputs."""

import json
import os
import threading
from pathlib import Path

import pytest
import yaml

import cluedin_steward as steward
from cluedin_steward.simulator import Simulator
from tests.support.runs import SAME_NAME, invoke, named, read_csv, write_job

VERDICTS = "left_id,right_id,verdict\na,b,same\n"


@pytest.fixture(scope="module")
def simulator():
    with Simulator(named(a="Ann", b="Ann")) as running:
        yield running


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, simulator):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLUEDIN_CONTEXT", "context.json")
    Path("context.json").write_text(json.dumps(simulator.context))
    Path("out").mkdir()
    for name in ("people.csv", "out/groups.csv"):
        named(a="Ann", b="Ann").to_csv(name, index=False)
    for name in ("decisions.csv", "out/pairs.csv"):
        Path(name).write_text(VERDICTS)
    os.link("decisions.csv", "linked.csv")
    write_job(tmp_path, SAME_NAME | {"decisions": "decisions.csv"})
    write_job(tmp_path / "out", SAME_NAME | {"decisions": "pairs.csv"})
    Path("out/job-as-run.json").write_text(json.dumps(SAME_NAME))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "sync job.yaml --decisions out/pairs.csv --out out",
        "sync out/job.yaml --out out",
        "sync job.yaml --decisions out/plan.csv --out out",
        "match out/groups.csv --out out",
        "match people.csv --against out/groups.csv --out out/../out",
        "match people.csv --job out/job.yaml --out out",
        "match people.csv --job out/job-as-run.json --out out",
        "pull job.yaml --out decisions.csv",
        "pull job.yaml --out linked.csv",
        "pull job.yaml --out context.json",
        "prepare people.csv --out people.csv",
        "prepare people.csv --job job.yaml --out decisions.csv",
        "retract job.yaml --out job.yaml",
        "retract job.yaml --out decisions.csv",
        "merge job.yaml --write --audit decisions.csv",
        "decide decisions.csv --decisions linked.csv",
        "review out --decisions out/pairs.csv",
    ],
)
def test_commands(command):
    before, ran = files(), invoke(*command.split())
    assert (ran.exit_code, files()) == (2, before)
    assert "would replace the input file" in ran.output


@pytest.mark.parametrize(
    "call",
    [
        lambda: steward.sync("out/job.yaml", out="out"),
        lambda: steward.sync(steward.load_job("out/job.yaml")).save("out"),
        lambda: steward.match("out/groups.csv", SAME_NAME).save("out"),
        lambda: steward.match("people.csv", SAME_NAME, decisions="out/pairs.csv").save("out"),
    ],
)
def test_calls(call):
    before = files()
    with pytest.raises(steward.InputError, match="would replace the input file"):
        call()
    assert files() == before


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(
    "command",
    ["match people.csv --out new --job", "sync --out new", "prepare people.csv --out new.csv --job"],
)
def test_a_job_is_read_once_and_so_can_come_through_a_pipe(command):
    os.mkfifo("out/pipe")
    job = yaml.safe_dump(SAME_NAME | {"decisions": "decisions.csv"})
    threading.Thread(target=Path("out/pipe").write_text, args=[job], daemon=True).start()
    assert invoke(*command.split(), "out/pipe").exit_code == 0
    assert len(read_csv("new.csv" if "new.csv" in command else "new/groups.csv")) == 2
