import os
import subprocess
import sys
import time
import tracemalloc
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.engines import flow, open_engine
from cluedin_steward.errors import InputError, StewardError
from tests.support.engines import (
    CUSTOMERS,
    RULES,
    MatchesFramesInPlace,
    SharesWorkOut,
    add,
    assert_same,
    dying_in_a_join,
    dying_in_a_tile,
    with_process,
)
from tests.support.runs import SAME_NAME, members, named

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module")
def engine():
    from cluedin_steward.engines.dask_cluster import local_cluster

    with local_cluster(workers=2) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def distribute(engine):
    return lambda frame, partitions: dd.from_pandas(frame, npartitions=partitions, sort=False)


@pytest.fixture
def padded(engine):
    """1,000 records with 40 kB of `notes` in each but the first two, which alone share their name."""

    def partition(start):
        numbers = range(start, start + 250)
        return pd.DataFrame(
            {
                "id": numbers,
                "fullName": [f"name {max(number, 1)}" for number in numbers],
                "notes": [os.urandom(20_000 * (number > 1)).hex() for number in numbers],
            }
        )

    meta = pd.DataFrame({"id": [0], "fullName": [""], "notes": [""]})
    return dd.from_map(partition, range(0, 1000, 250), meta=meta)


class TestDask(SharesWorkOut, MatchesFramesInPlace):
    def to_pandas(self, frame):
        return frame.compute()


def test_the_records_stay_off_the_driver(padded):
    import_module("cluedin_steward.engines.partitioned.frame_match")
    steward.match(named(a="Ann", b="Ann"), SAME_NAME)  # Loading code takes memory too.
    tracemalloc.start()
    try:
        found = steward.match(padded, SAME_NAME)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert found.summary["records"] == 1000
    assert list(found.records["id"]) == ["0", "1"]
    assert list(found.fields["fullName"].values.to_pylist()) == ["name 1"]
    assert peak < 20_000_000


def test_mistakes_are_reported_as_locally(distribute):
    with pytest.raises(InputError, match="id 'a' is repeated"):
        steward.match(distribute(pd.DataFrame({"id": ["a", "a"], "fullName": "Ann"}), 2), SAME_NAME)
    with pytest.raises(InputError, match=r"own cluster|ray engine needs"):
        steward.match(distribute(named(a="Ann"), 1), SAME_NAME, engine="ray")


def test_the_name_means_the_running_client_and_leaves_it_running(engine):
    with open_engine("Dask") as workers:
        processes = {process for process, _ in workers.map(partial(with_process, add), 0, range(4))}
    assert processes <= set(engine.run(os.getpid).values())


def test_an_index_of_ids_and_categories_are_read_as_locally(distribute):
    frame = named(a="Ann", b="Bo", c="Ann").astype({"fullName": "category"}).set_index("id")
    assert members(steward.match(distribute(frame, 3), SAME_NAME).groups) == [["a", "c"]]


@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the models extra")
def test_models_run_on_the_workers(engine, monkeypatch, tmp_path):
    notes = named(a="I love it", b="I hate it", c="I adore it", d="The parcel came on Tuesday")
    fields = {"meaning": {"column": "fullName", "model": {"task": "embedding"}}}
    alike = {"name": "alike", "all": [{"field": "meaning", "compare": "cosine", "at_least": 0.6}]}
    job = {"fields": fields, "rules": [alike]}
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cluster"))
    found = steward.match(notes, job, engine=engine)
    assert any(engine.run(lambda: "sentence_transformers" in sys.modules).values())
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "local"))
    assert_same(found, steward.match(notes, job))


def test_losing_a_worker_during_a_join_changes_nothing(engine, monkeypatch, tmp_path):
    plain_map = flow.Cluster.map
    monkeypatch.setattr(
        flow.Cluster,
        "map",
        lambda self, task, *rest: plain_map(self, partial(dying_in_a_join, tmp_path / "died", task), *rest),
    )
    assert_same(steward.match(CUSTOMERS, RULES, engine=engine), steward.match(CUSTOMERS, RULES))
    assert (tmp_path / "died").exists()


def test_losing_a_worker_and_all_that_it_holds_changes_nothing(engine, distribute, monkeypatch, tmp_path):
    from cluedin_steward.engines.dask_cluster import DaskCluster

    def run(self, task, shared, *channels):
        dying = partial(dying_in_a_tile, tmp_path / "died", task)
        return flow.Flow.run(self, dying, shared, *channels)

    monkeypatch.setattr(DaskCluster, "run", run)
    monkeypatch.setattr(flow, "ROWS_IN_A_PART", 250)
    assert_same(steward.match(distribute(CUSTOMERS, 3), RULES), steward.match(CUSTOMERS, RULES))
    assert (tmp_path / "died").exists()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("cluedin_steward.engines.dask_cluster.SECONDS_BETWEEN_LOOKS", 0.1)
    monkeypatch.setattr("cluedin_steward.engines.dask_cluster.LONGEST_STALL_SECONDS", 2)


@contextmanager
def paused_workers(client, addresses):
    def set_status(name, dask_worker):
        dask_worker.status = distributed.Status[name]

    client.run(set_status, "paused", workers=addresses)
    try:
        yield
    finally:
        client.run(set_status, "running", workers=addresses)


@pytest.mark.parametrize("is_distributed", [False, True])
def test_workers_that_stay_paused_end_the_match_and_leave_the_cluster_usable(
    engine, distribute, impatient, is_distributed
):
    records = named(a="Ann", b="Ann")
    records = distribute(records, 2) if is_distributed else records
    with (
        paused_workers(engine, list(engine.nthreads())),
        pytest.raises(StewardError, match=r"paused 2 of its 2 workers .* `memory_limit`"),
    ):
        steward.match(records, SAME_NAME, engine=engine)
    assert members(steward.match(records, SAME_NAME, engine=engine).groups) == [["a", "b"]]


def test_a_long_task_beside_a_paused_worker_is_waited_for(engine, impatient):
    from cluedin_steward.engines.dask_cluster import gather

    paused, free = engine.nthreads()
    with paused_workers(engine, [paused]):
        assert gather(engine, [engine.submit(time.sleep, 4, workers=[free])]) == [None]


def test_a_script_with_no_main_guard_starts_and_stops_a_cluster_on_loopback(tmp_path):
    (tmp_path / "script.py").write_text(
        """
import operator, psutil
from cluedin_steward.engines import open_engine

print("started")
with open_engine("dask") as workers:
    print(list(workers.map(operator.add, 1, range(3))))
    children = [child for child in psutil.Process().children() if "spawn_main" in str(child.cmdline())]
    sockets = [s for process in [psutil.Process(), *children] for s in process.net_connections()]
    print({s.laddr.ip for s in sockets if s.status == "LISTEN"}, len(children) == workers.count)
print(psutil.wait_procs(children, timeout=10)[1])
"""
    )
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=300
    )
    assert done.stdout.splitlines() == ["started", "[1, 2, 3]", "{'127.0.0.1'} True", "[]"], done.stderr
