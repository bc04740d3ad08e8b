"""Dask: the client to use, and its workers."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask
import dask.dataframe as dd
from distributed import Client, LocalCluster, get_client
from fugue import DataFrame
from fugue_dask import DaskDataFrame, DaskExecutionEngine

from cluedin_steward.engines.cluster import Row
from cluedin_steward.engines.dask_flow import DaskFlow
from cluedin_steward.engines.dask_results import gather
from cluedin_steward.engines.fugue_cluster import ROWS, FugueCluster, table_of
from cluedin_steward.engines.overrides import environment
from cluedin_steward.workers import Threads


class DaskCluster(FugueCluster):
    name = "dask"

    def __init__(self, client: Client) -> None:
        super().__init__(DaskExecutionEngine(client))
        self.client = client

    def spread(self, rows: list[Row]) -> DataFrame:
        # Dask would otherwise take a column of bytes for text.
        with dask.config.set({"dataframe.convert-string": False}):
            frame = dd.from_pandas(table_of(rows).to_pandas(), chunksize=1, sort=False)
        return DaskDataFrame(frame, ROWS, type_safe=False)

    def collect(self, frame: DataFrame) -> Iterable[Row]:
        # On this client, which need not be the default one that Fugue would use.
        return self._compute(frame.native).itertuples(index=False, name=None)

    def flow(self) -> DaskFlow:
        return DaskFlow(self.client)

    def _compute(self, collection: Any) -> Any:
        with warnings.catch_warnings():
            # Data sent inside the graph is what lets the scheduler redo the work of a lost worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self.client.compute(collection)
        return gather(self.client, [future])[0]


@contextmanager
def open_cluster(client: Client | None) -> Iterator[DaskCluster]:
    with ExitStack() as stack:
        with suppress(ValueError):
            client = client or get_client()
        if client is None:
            where = dask.config.get("scheduler-address", None) or stack.enter_context(local_cluster())
            client = stack.enter_context(Client(where, set_as_default=False))
        yield DaskCluster(client)


@contextmanager
def local_cluster(workers: int | None = None, memory_limit: int = 0) -> Iterator[LocalCluster]:
    """A cluster on this machine. A worker's memory has no limit by default, as one task may need much."""
    with (
        # Dask limits its workers' threads through this process's own environment.
        environment(),
        LocalCluster(
            n_workers=workers or Threads().count,
            threads_per_worker=1,
            processes=True,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster
