"""A cluster on which each wave of parts is one Fugue map."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import partial

import pyarrow as pa
from fugue import ArrowDataFrame, DataFrame, ExecutionEngine, PartitionCursor, PartitionSpec

from cluedin_steward.engines.cluster import Cluster, Row, run_share
from cluedin_steward.engines.failures import explained_failures

# Fugue sees only numbers and bytes, so no column name or type of a user's can trip an engine.
ROWS = pa.schema({"number": pa.int64(), "pickled": pa.binary()})


class FugueCluster(Cluster):
    def __init__(self, engine: ExecutionEngine) -> None:
        self.engine = engine

    @property
    def count(self) -> int:
        with explained_failures(self.name):
            # A cluster that scales on demand has no workers until there is work.
            return max(self.engine.get_current_parallelism(), 1)

    def run_shares(self, work: bytes, shares: list[Row]) -> list[Row]:
        done = self.engine.map_engine.map_dataframe(
            self.spread(shares),
            partial(_run_partition, work),
            ROWS,
            PartitionSpec(),
            map_func_format_hint="pyarrow",
        )
        return list(self.collect(done))

    @abstractmethod
    def spread(self, rows: list[Row]) -> DataFrame:
        """A frame on the cluster with a partition for each row."""

    def collect(self, frame: DataFrame) -> Iterable[Row]:
        return map(tuple, frame.as_array())


def table_of(rows: list[Row]) -> pa.Table:
    return pa.table([[number for number, _ in rows], [pickled for _, pickled in rows]], ROWS.names).cast(ROWS)


def _run_partition(work: bytes, _: PartitionCursor, shares: DataFrame) -> ArrowDataFrame:
    outcomes = [row for _, share in shares.as_array_iterable() for row in run_share(work, share)]
    return ArrowDataFrame(table_of(outcomes))
