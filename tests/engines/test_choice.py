import shutil
import subprocess
import sys

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward import engines
from cluedin_steward.engines import check_engine
from cluedin_steward.engines.flow import for_workers
from cluedin_steward.errors import InputError
from tests.support.runs import invoke, write_job


@pytest.mark.parametrize("engine", ["dask", "spark", "ray"])
@pytest.mark.parametrize("command", ["match", "sync", "prepare"])
def test_a_missing_extra_is_exit_2_before_any_record_is_read(command, engine, monkeypatch, tmp_path):
    monkeypatch.setattr(engines, "find_spec", lambda module: None)
    source = write_job(tmp_path) if command == "sync" else tmp_path / "absent.csv"
    out = tmp_path / ("out.csv" if command == "prepare" else "out")
    done = invoke(command, source, "--engine", engine, "--out", out)
    assert done.exit_code == 2
    assert f"pip install 'cluedin-steward[{engine}]'" in done.output


def test_spark_without_java_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setattr(engines, "find_spec", lambda module: True)
    monkeypatch.delenv("SPARK_REMOTE", raising=False)
    monkeypatch.delitem(sys.modules, "pyspark.sql", raising=False)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(InputError, match="needs Java 17"):
        check_engine("spark")
    monkeypatch.setenv("SPARK_REMOTE", "sc://127.0.0.1")
    assert check_engine("spark") == "spark"


@pytest.mark.parametrize(("engine", "message"), [("sparc", "Did you mean 'spark'"), (4, "not this int")])
def test_an_unknown_engine_is_refused(engine, message):
    with pytest.raises(InputError, match=message):
        steward.match(pd.DataFrame({"name": ["Ann"]}), engine=engine)


def test_asking_about_a_local_table_imports_no_engine():
    script = """
import sys, pandas
from cluedin_steward.engines import is_distributed
assert not any(map(is_distributed, [pandas.DataFrame(), [], "people.csv", None]))
assert not {"dask", "pyspark", "ray"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(("folder", "words"), [("other", "no"), ("cluedin_steward", "another version of")])
def test_a_worker_needs_none_of_our_code_to_refuse_a_task(folder, words, tmp_path):
    cloudpickle = pytest.importorskip("cloudpickle")
    (tmp_path / folder).mkdir()
    shutil.copytree(cloudpickle.__path__[0], tmp_path / "cloudpickle")
    worker = [sys.executable, "-E", "-S", "-c", "import pickle, sys; pickle.load(sys.stdin.buffer)()"]
    done = subprocess.run(
        worker, input=cloudpickle.dumps(for_workers(int)), cwd=tmp_path, capture_output=True
    )
    assert done.stderr.decode().strip().endswith(f"has {words} cluedin-steward")
