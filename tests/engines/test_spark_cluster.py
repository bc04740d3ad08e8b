from functools import partial

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.engines import open_engine
from tests.support.engines import (
    MatchesFramesInPlace,
    SharesWorkOut,
    importable_on_workers,
    spark_frame,
)
from tests.support.runs import SAME_NAME, members, named

pytest.importorskip("py4j")


@pytest.fixture(scope="module")
def engine():
    from cluedin_steward.engines.spark_cluster import local_session

    with importable_on_workers(), local_session(workers=2) as session:
        yield session
    assert session.getActiveSession() is None


@pytest.fixture
def distribute(engine):
    return partial(spark_frame, engine)


class TestSpark(SharesWorkOut, MatchesFramesInPlace):
    def to_pandas(self, frame):
        return pd.DataFrame(frame.collect(), columns=frame.columns)


def test_the_name_means_the_running_session_and_leaves_it_running(engine):
    with open_engine("spark") as workers:
        assert workers.session is engine
    assert engine.range(3).count() == 3


def test_nested_columns_are_flattened_and_nothing_stays_cached(engine):
    columns = ["id", "'Ann' as fullName", "named_struct('city', 'Oslo') as home", "array(1, 2) as tags"]
    found = steward.match(engine.range(2).selectExpr(*columns), SAME_NAME)
    assert found.groups.loc[0, ["home.city", "tags"]].tolist() == ["Oslo", "1, 2"]
    assert not engine.sparkContext._jsc.getPersistentRDDs()


def test_a_pandas_on_spark_frame_gives_its_index_as_ids(engine, distribute):
    # It lags behind pandas, and cannot be imported beside the newest.
    pytest.importorskip("pyspark.pandas", exc_type=ImportError)
    frame = distribute(named(a="Ann", b="Bo", c="Ann"), 2).pandas_api("id")
    assert members(steward.match(frame, SAME_NAME).groups) == [["a", "c"]]
