"""Spark Connect, also with the limits that serverless Databricks documents.

It runs with pyspark[connect], or with pyspark-client if SPARK_HOME names a whole Spark for the server.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.engines import open_engine
from tests.support.engines import MatchesFramesInPlace, add, importable_on_workers, spark_frame
from tests.support.runs import SAME_NAME, members, named

pyspark = pytest.importorskip("pyspark")
pytest.importorskip("grpc_status")
psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

MOST_BYTES_FOR_A_FUNCTION = 10**9


@contextmanager
def server(folder):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
    }
    command = [
        Path(os.environ.get("SPARK_HOME") or pyspark.__path__[0], "bin", "spark-submit"),
        *("--master", "local[2]", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
        *(word for name, value in settings.items() for word in ("--conf", f"{name}={value}")),
    ]
    variables = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    log = folder / "server.log"
    with (
        log.open("w") as file,
        subprocess.Popen(
            command, cwd=folder, env=variables, stdout=file, stderr=file, start_new_session=True
        ) as process,
    ):
        try:
            while "Spark Connect server started" not in log.read_text():
                assert process.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"sc://127.0.0.1:{port}"
            assert (
                0
                < max(map(peak_bytes, psutil.Process(process.pid).children(True)))
                < MOST_BYTES_FOR_A_FUNCTION
            )
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0]) if "VmHWM:" in status else 0


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    with importable_on_workers(), server(folder) as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_HOME", str(folder))  # The client has no Java.
        session = SparkSession.builder.remote(address).getOrCreate()
        yield session
        session.stop()


def refuse(*arguments, **options):
    from pyspark.errors import AnalysisException

    raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] This is not supported on serverless compute.")


@pytest.fixture
def serverless(session, monkeypatch):
    for name in ("persist", "cache", "unpersist", "checkpoint", "localCheckpoint", "createGlobalTempView"):
        monkeypatch.setattr(type(session.range(1)), name, refuse)
    monkeypatch.setattr(type(session.catalog), "cacheTable", refuse)
    monkeypatch.setattr(type(session.conf), "set", refuse)
    plain_get = type(session.conf).get

    def get(self, name, *default):
        if sys._getframe(1).f_globals["__name__"].startswith("pyspark"):  # its own settings
            return plain_get(self, name, *default)
        return "auto" if name == "spark.sql.shuffle.partitions" else refuse()

    monkeypatch.setattr(type(session.conf), "get", get)
    yield session
    assert not session.sql("SHOW TABLES").collect()


@pytest.fixture
def distribute(serverless):
    return partial(spark_frame, serverless)


class TestServerless:
    test_a_frame = MatchesFramesInPlace.test_a_frame_gives_what_the_local_run_finds

    def to_pandas(self, frame):
        return pd.DataFrame(frame.collect(), columns=frame.columns)


def test_the_name_means_the_remote_session_and_its_cores(serverless):
    with open_engine("spark") as workers:
        assert (workers.session, workers.count) == (serverless, 2)
        assert list(workers.map(add, 1, range(3))) == [1, 2, 3]


def test_tables_are_announced_and_dropped_also_after_a_mistake(distribute, caplog):
    with pytest.raises(steward.JobError, match="fullName"):
        steward.match(distribute(pd.DataFrame({"id": ["a"], "town": "Oslo"}), 1), SAME_NAME)
    assert "keeps tables in 'default'" in caplog.text


def test_a_session_that_can_keep_nothing_says_what_to_do(serverless, distribute, monkeypatch):
    monkeypatch.setattr(type(serverless.range(1).write), "saveAsTable", refuse)
    with pytest.raises(steward.InputError, match=r"neither cache nor make tables in 'default'.*USE"):
        steward.match(distribute(named(a="Ann"), 1), SAME_NAME)


def test_a_session_that_may_cache_makes_no_table(session, monkeypatch):
    monkeypatch.setattr(type(session.range(1).write), "saveAsTable", refuse)
    monkeypatch.setattr(type(session.conf), "set", refuse)
    found = steward.match(spark_frame(session, named(a="Ann", b="Bo", c="Ann"), 2), SAME_NAME)
    assert members(found.groups) == [["a", "c"]]
    assert not session.sql("SHOW TABLES").collect()
