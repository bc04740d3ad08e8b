"""Spark: the session to use, and its workers."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from uuid import uuid4

from fugue import DataFrame
from fugue_spark import SparkDataFrame, SparkExecutionEngine
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from cluedin_steward.engines.cluster import Row
from cluedin_steward.engines.fugue_cluster import FugueCluster
from cluedin_steward.engines.overrides import environment
from cluedin_steward.engines.spark_flow import SparkFlow
from cluedin_steward.workers import Threads

# Set by spark-submit and for Spark Connect: a cluster is chosen, though no session is open yet.
_SIGNS_OF_A_CLUSTER = {"PYSPARK_GATEWAY_PORT", "SPARK_REMOTE"}
_LOCAL_SETTINGS: dict[str, Any] = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.maxResultSize": "0",
    "spark.log.level": "OFF",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


class SparkCluster(FugueCluster):
    name = "spark"

    def __init__(self, session: SparkSession) -> None:
        super().__init__(SparkExecutionEngine(session))
        self.session = session

    def spread(self, rows: list[Row]) -> DataFrame:
        # Spark deals a list evenly over as many partitions as it has cores.
        return SparkDataFrame(self.session.createDataFrame(rows, "number long, pickled binary"))

    def collect(self, frame: DataFrame) -> Iterable[Row]:
        return map(tuple, frame.native.collect())

    def flow(self) -> SparkFlow:
        return SparkFlow(self.session, self.count)


@contextmanager
def open_cluster(session: SparkSession | None) -> Iterator[SparkCluster]:
    with ExitStack() as stack:
        with suppress(PySparkRuntimeError):
            session = session or SparkSession.active()
        if session is None and _SIGNS_OF_A_CLUSTER & set(os.environ):
            session = SparkSession.builder.getOrCreate()
        yield SparkCluster(session or stack.enter_context(local_session()))


@contextmanager
def local_session(workers: int | None = None, java_memory: str = "4g") -> Iterator[SparkSession]:
    """A session on this machine, unless the program already has a SparkContext, which is left running."""
    name = f"cluedin-steward-{uuid4().hex[:8]}"
    settings = SparkConf().setMaster(f"local[{workers or Threads().count}]").setAppName(name)
    settings.setAll([*_LOCAL_SETTINGS.items(), ("spark.driver.memory", java_memory)])
    with environment(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1"):
        context = SparkContext.getOrCreate(settings)
    session = SparkSession.builder.getOrCreate()
    try:
        yield session
    finally:
        if context.appName == name:
            session.stop()
