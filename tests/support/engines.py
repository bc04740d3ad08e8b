"""What every engine must do, and tasks that tell where they ran. Workers import this module too."""

import os
import signal
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.engines import flow, open_workers
from cluedin_steward.errors import InputError, JobError, StewardError
from cluedin_steward.job import Score
from cluedin_steward.simulator.made_up import customers
from tests.support.runs import SAME_NAME, named

ROOT = Path(__file__).parents[2]
RULES = ROOT / "config" / "customers.yaml"
CUSTOMERS = customers(600, seed=3)[0]


@contextmanager
def importable_on_workers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield


def add(shared, part):
    return shared + part


def variable(_, name):
    return os.environ.get(name)


def fail_on_two(error, part):
    if part == 2:
        raise error
    return part


def with_process(task, shared, part):
    return os.getpid(), task(shared, part)


def die_once(marker):
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


def dying_in_a_join(marker, task, shared, part):
    if "rules" in task.__module__.split("."):
        die_once(marker)
    return task(shared, part)


def dying_in_a_tile(marker, task, *arguments):
    if task.__name__ == "_join_tile":
        die_once(marker)
    return task(*arguments)


class Arrival:
    """Leaves a line in a file each time that it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __setstate__(self, state):
        with state["path"].open("a") as file:
            file.write("arrived\n")

    def __add__(self, part):
        return part


def assert_same(found, local):
    assert len(local.groups) > 0
    pd.testing.assert_frame_equal(found.groups, local.groups)
    pd.testing.assert_frame_equal(found.pairs, local.pairs)
    assert found.job == local.job
    assert found.summary["seconds"].keys() == local.summary["seconds"].keys()
    timeless = {"seconds": None, "started": None}
    assert found.summary | timeless == local.summary | timeless


def assert_same_rows(found, local):
    rows = [sorted(frame.fillna("").to_numpy(object).tolist()) for frame in (found, local)]
    assert (list(found), rows[0]) == (list(local), rows[1])


def spark_frame(session, frame, partitions):
    rows = [
        [value.to_pydatetime() if isinstance(value, pd.Timestamp) else value for value in row]
        for row in frame.astype(object).where(frame.notna(), None).to_numpy()
    ]
    kinds = {"i": "long", "f": "double", "b": "boolean", "M": "timestamp_ntz", "O": "string"}
    schema = ", ".join(
        f"`{name.replace('`', '``')}` {'void' if values.isna().all() else kinds[values.dtype.kind]}"
        for name, values in frame.items()
    )
    if "connect" in type(session).__module__:
        return session.createDataFrame(rows, schema)
    return session.createDataFrame(session.sparkContext.parallelize(rows, partitions), schema)


class SharesWorkOut:
    """Needs the fixture `engine`."""

    def test_outcomes_come_in_order_and_parts_are_drawn_as_needed(self, engine):
        drawn = []
        with open_workers(engine) as workers:
            count = 16 * workers.count + 3
            outcomes = workers.map(add, 100, (drawn.append(part) or part for part in range(count)))
            first = next(outcomes)
            assert len(drawn) < count
            assert [first, *outcomes] == list(range(100, 100 + count))
            assert list(workers.map(add, 100, [])) == []

    def test_the_shared_value_travels_once_for_each_worker(self, engine, tmp_path):
        with open_workers(engine) as workers:
            parts = list(range(5 * workers.count))
            assert list(workers.map(add, Arrival(tmp_path / "arrivals"), parts)) == parts
            assert len((tmp_path / "arrivals").read_text().split()) <= workers.count

    def test_our_own_error_arrives_whole_and_in_its_turn(self, engine):
        with open_workers(engine) as workers:
            outcomes = workers.map(fail_on_two, JobError("first", "second"), range(4))
            assert [next(outcomes), next(outcomes)] == [0, 1]
            with pytest.raises(JobError) as raised:
                next(outcomes)
        assert raised.value.problems == ("first", "second")

    def test_any_other_failure_names_its_cause_in_one_line(self, engine):
        with open_workers(engine) as workers, pytest.raises(StewardError) as raised:
            list(workers.map(fail_on_two, ModuleNotFoundError("No module named 'numba'"), [2]))
        assert "engine failed: ModuleNotFoundError: No module named 'numba'" in str(raised.value)
        assert "\n" not in str(raised.value)

    def test_a_worker_with_other_code_is_refused(self, engine, monkeypatch):
        monkeypatch.setattr(flow, "source_digest", lambda: "another")
        with pytest.raises(
            InputError, match=r"A worker on \S+ has another version of .* restart the workers"
        ):
            steward.match(CUSTOMERS, RULES, engine=engine)

    @pytest.mark.parametrize(
        ("job", "stages"),
        [(RULES, {"fields", "rules"}), (None, {"fields", "scoring"})],
        ids=["rules", "scoring"],
    )
    def test_the_workers_find_what_the_local_run_finds(self, engine, job, stages, monkeypatch, capfd):
        plain_map, packages, processes = flow.Cluster.map, set(), set()

        def watched_map(self, task, shared, parts):
            for process, outcome in plain_map(self, partial(with_process, task), shared, parts):
                packages.update(task.__module__.split("."))
                processes.add(process)
                yield outcome

        monkeypatch.setattr(flow.Cluster, "map", watched_map)
        assert_same(steward.match(CUSTOMERS, job, engine=engine), steward.match(CUSTOMERS, job))
        assert stages <= packages
        assert os.getpid() not in processes
        assert capfd.readouterr().out == ""


class MatchesFramesInPlace:
    """Needs `to_pandas`, and the fixture `distribute(frame, partitions)`."""

    def test_a_frame_gives_what_the_local_run_finds(self, distribute, monkeypatch):
        monkeypatch.setattr(flow, "ROWS_IN_A_PART", 300)
        job = steward.load_job(RULES).model_copy(update={"score": Score()})
        local = steward.match(CUSTOMERS, job)
        found = steward.match(distribute(CUSTOMERS.sample(frac=1, random_state=1), 3), job)
        assert_same(found, local)
        lone = local.records["id"][~local.is_linked][:2]
        assert found.explain(*lone).rules == local.explain(*lone).rules
        assert_same_rows(self.to_pandas(found.golden()), local.golden())

    def test_row_numbers_and_any_types_are_read_as_locally(self, distribute):
        frame = pd.DataFrame(
            {
                "fullName": ["Zoë", "Bo", "Ann", "Zoë", None, "Ann"],
                "a.count": [1, 2, 3, 4, 5, 6],
                "a.share": [0.5, None, 1.0, 2.25, 3.0, None],
                "a.flag": [True, False] * 3,
                "a.born": pd.to_datetime(["1990-01-02 00:00", "1980-03-04 05:06"] * 3),
                "never `set`": [None] * 6,
            }
        )
        assert_same(steward.match(distribute(frame, 4), SAME_NAME), steward.match(frame, SAME_NAME))

    def test_two_tables_may_share_ids(self, distribute):
        new, known = named(a="Ann", b="Eve"), named(a="Cy", b="Ann", c="Bo")
        local = steward.match(new, SAME_NAME, against=known)
        assert_same(steward.match(new, SAME_NAME, against=distribute(known, 2)), local)

    def test_a_frame_with_no_rows_has_no_groups(self, distribute):
        frame = distribute(named(a="Ann"), 1)
        found = steward.match(frame[frame["id"] == "b"], SAME_NAME)
        assert (found.summary["records"], len(found.groups)) == (0, 0)
