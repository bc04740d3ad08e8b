"""Workers on a cluster: each wave of parts is one Fugue map, which the engine schedules and retries."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from fugue import ArrowDataFrame, DataFrame, ExecutionEngine, PartitionCursor, PartitionSpec

from cluedin_steward.engines.failures import attempt, explained_failures, unwrap
from cluedin_steward.engines.flow import Flow, dumps
from cluedin_steward.workers import Outcome, Part, Shared

# Fugue sees only numbers and bytes, so no column name or type of a user's can trip an engine.
ROWS = pa.schema({"number": pa.int64(), "pickled": pa.binary()})

# A wave is all that the driver holds at once. Larger ones would save little, and delay progress and Ctrl-C.
_PARTS_FOR_EACH_WORKER = 16
_BYTES_IN_A_WAVE = 256 * 2**20

Row = tuple[int, bytes]


class Cluster(ABC):
    name: str

    def __init__(self, engine: ExecutionEngine) -> None:
        self.engine = engine

    @property
    def count(self) -> int:
        with explained_failures(self.name):
            # A cluster that scales on demand has no workers until there is work.
            return max(self.engine.get_current_parallelism(), 1)

    def map(
        self, task: Callable[[Shared, Part], Outcome], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Outcome]:
        count = self.count
        run_share = partial(_run_share, dumps((task, shared)))
        for wave in _waves(parts, count * _PARTS_FOR_EACH_WORKER):
            shares = [(number, dumps(wave[number::count])) for number in range(min(count, len(wave)))]
            with explained_failures(self.name):
                done = self.engine.map_engine.map_dataframe(
                    self.spread(shares), run_share, ROWS, PartitionSpec(), map_func_format_hint="pyarrow"
                )
                outcomes = sorted(self.collect(done))
            for _, outcome in outcomes:
                yield unwrap(pickle.loads(outcome))

    @abstractmethod
    def spread(self, rows: list[Row]) -> DataFrame:
        """A frame on the cluster with a partition for each row."""

    def flow(self) -> Flow:
        """The cluster's dataflow, for a frame that lies on it."""
        raise NotImplementedError

    def collect(self, frame: DataFrame) -> Iterable[Row]:
        return map(tuple, frame.as_array())


def table_of(rows: list[Row]) -> pa.Table:
    return pa.table([[number for number, _ in rows], [pickled for _, pickled in rows]], ROWS.names).cast(ROWS)


def _waves(parts: Iterable[Any], most_parts: int) -> Iterator[list[Row]]:
    wave: list[Row] = []
    size = 0
    for number, pickled in enumerate(map(dumps, parts)):
        wave.append((number, pickled))
        size += len(pickled)
        if len(wave) >= most_parts or size >= _BYTES_IN_A_WAVE:
            yield wave
            wave, size = [], 0
    if wave:
        yield wave


def _run_share(work: bytes, _: PartitionCursor, shares: DataFrame) -> ArrowDataFrame:
    task, shared = pickle.loads(work)
    outcomes = [
        (number, dumps(attempt(task, shared, pickle.loads(part))))
        for _, share in shares.as_array_iterable()
        for number, part in pickle.loads(share)
    ]
    return ArrowDataFrame(table_of(outcomes))
