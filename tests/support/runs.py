"""Small tables and jobs, and ways to run them as a user would."""

import subprocess
import sys
import threading
from contextlib import contextmanager

import pandas as pd
import yaml
from click.testing import CliRunner

from cluedin_steward.cli import steward

STEWARD = [sys.executable, "-m", "cluedin_steward"]

SAME_NAME = {
    "name": "people",
    "source": {"entity_type": "/Customer"},
    "fields": {"fullName": {"type": "raw"}},
    "rules": [{"name": "same name", "all": [{"field": "fullName", "compare": "exact"}]}],
}


def named(**name_by_id):
    return pd.DataFrame({"id": list(name_by_id), "fullName": list(name_by_id.values())})


def members(groups, column="id"):
    return sorted(sorted(rows[column]) for _, rows in groups.groupby("group_id"))


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def write_job(folder, job=SAME_NAME):
    (folder / "job.yaml").write_text(yaml.safe_dump(job), encoding="utf-8")
    return folder / "job.yaml"


def invoke(*arguments, env=None):
    return CliRunner().invoke(steward, list(map(str, arguments)), env=env, catch_exceptions=False)


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*STEWARD, *map(str, arguments)], encoding="utf-8", **pipes, **options)


@contextmanager
def running(server):
    thread = threading.Thread(target=server.serve_forever, daemon=True)
    thread.start()
    try:
        yield server.address
    finally:
        server.shutdown()
        thread.join()
