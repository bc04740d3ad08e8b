"""Dataflow as Spark frames of pickled values. A step is a shuffle by key, and then `mapInArrow`."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import col, lit

from cluedin_steward.engines.flow import ROWS_IN_A_PART, Channel, Flow, Step, key_of_rows, perform
from cluedin_steward.frames import text_array

_ORDER = ("sender", "number", "piece")
_COLUMNS = "channel string, key long, sender long, number long, piece long, content binary"
_SCHEMA = pa.schema(
    [("channel", pa.string()), *((name, pa.int64()) for name in ("key", *_ORDER)), ("content", pa.binary())]
)
# Spark moves and caches rows 10,000 at a time, so values travel in small pieces.
_BYTES_IN_A_PIECE = 2**13
_PIECES_IN_A_BATCH = 1024
_MOST_PARTITIONS_FOR_A_CORE = 8
_ADDRESSES = "addresses"
_ADAPTIVE = "spark.sql.adaptive.enabled"

Batches = Iterator[pa.RecordBatch]


class _Output(NamedTuple):
    frame: DataFrame
    addresses: set[tuple[str, int]]
    """Each channel and key that has a value, once the step has run."""


class SparkFlow(Flow):
    name = "spark"

    def __init__(self, session: SparkSession, cores: int) -> None:
        self._session, self._cores = session, cores
        self._cached: list[DataFrame] = []

    @property
    def count(self) -> int:
        return self._cores

    def lazy_frame(self, first_rows: pd.DataFrame, convert: Callable[[Any], pd.DataFrame], frame: Any) -> Any:
        text = ", ".join(f"column{at} string" for at in range(len(first_rows.columns)))
        others = _by_place(frame).mapInArrow(partial(_convert_partition, convert, frame.columns), text)
        rows = first_rows.astype(object).where(first_rows.notna(), None).itertuples(index=False, name=None)
        return self._session.createDataFrame(list(rows), text).union(others).toDF(*first_rows.columns)

    def release(self, *steps: Step) -> None:
        for step in steps:
            step.output.frame.unpersist()

    def close(self) -> None:
        while self._cached:
            self._cached.pop().unpersist()

    def _read(self, work: bytes, frame: DataFrame) -> _Output:
        return self._cache(
            _by_place(frame).mapInArrow(partial(_read_partition, work, frame.columns), _COLUMNS)
        )

    def _run(self, work: bytes, channels: Sequence[Channel]) -> _Output:
        keys = {key for output, name in channels for channel, key in output.addresses if channel == name}
        inboxes = [
            output.frame.where(col("channel") == name).select(
                "key", lit(at).alias("inbox"), *_ORDER, "content"
            )
            for at, (output, name) in enumerate(channels)
        ]
        # Each partition costs a task even if it is empty, and keys are hashed to them, so some collide.
        partitions = min(max(2 * len(keys) - 1, 1), _MOST_PARTITIONS_FOR_A_CORE * self._cores)
        shuffled = reduce(DataFrame.union, inboxes).repartition(partitions, "key")
        in_order = shuffled.sortWithinPartitions("key", "inbox", *_ORDER)
        with self._fixed_plans():
            return self._cache(in_order.mapInArrow(partial(_run_partition, work, len(channels)), _COLUMNS))

    @contextmanager
    def _fixed_plans(self) -> Iterator[None]:
        """Turn adaptive plans off. Each describes its input twice, which soon fills Java's memory."""
        before = self._session.conf.get(_ADAPTIVE)
        self._session.conf.set(_ADAPTIVE, "false")
        try:
            yield
        finally:
            self._session.conf.set(_ADAPTIVE, str(before))

    def _send(self, messages: list[tuple[str, int, bytes]]) -> _Output:
        frame = self._session.createDataFrame(list(_pieces(0, messages)), _COLUMNS)
        return _Output(frame, {(channel, key) for channel, key, _ in messages})

    def _collect(self, output: _Output, channel: str) -> Iterable[bytes]:
        wanted = output.frame.where(col("channel").isin(channel, _ADDRESSES))
        rows = sorted(wanted.select("channel", *_ORDER, "content").collect())
        contents = []
        for (name, *_), pieces in groupby(rows, itemgetter(0, 1, 2)):
            content = b"".join(row.content for row in pieces)
            if name == _ADDRESSES:
                output.addresses.update(pickle.loads(content))
            else:
                contents.append(content)
        return contents

    def _cache(self, output: DataFrame) -> _Output:
        self._cached.append(output.persist(StorageLevel.DISK_ONLY))
        return _Output(self._cached[-1], set())


def _by_place(frame: DataFrame) -> DataFrame:
    """The frame with its columns named by position, because Spark misreads the dots in CluedIn's keys."""
    return frame.toDF(*(f"column{at}" for at in range(len(frame.columns))))


def _with_addresses(messages: Iterable[tuple[str, int, bytes]]) -> Iterator[tuple[str, int, bytes]]:
    addresses = set()
    for message in messages:
        addresses.add(message[:2])
        yield message
    yield _ADDRESSES, 0, pickle.dumps(addresses)


def _pieces(sender: int, messages: Iterable[tuple[str, int, bytes]]) -> Iterator[tuple[Any, ...]]:
    for number, (channel, key, content) in enumerate(messages):
        for start in range(0, len(content), _BYTES_IN_A_PIECE):
            yield channel, key, sender, number, start, content[start : start + _BYTES_IN_A_PIECE]


def _batches(sender: int, messages: Iterable[tuple[str, int, bytes]]) -> Batches:
    pieces = _pieces(sender, _with_addresses(messages))
    while rows := list(islice(pieces, _PIECES_IN_A_BATCH)):
        yield pa.RecordBatch.from_arrays(list(zip(*rows, strict=True)), schema=_SCHEMA)


def _run_partition(work: bytes, inbox_count: int, batches: Batches) -> Batches:
    rows = (
        row
        for batch in batches
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
    )
    for key, own in groupby(rows, itemgetter(0)):
        inboxes: list[list[Any]] = [[] for _ in range(inbox_count)]
        for (inbox, *_), pieces in groupby(own, itemgetter(1, 2, 3)):
            inboxes[inbox].append(pickle.loads(b"".join(piece[-1] for piece in pieces)))
        yield from _batches(key, perform(work, key, inboxes))


def _read_partition(work: bytes, names: list[str], batches: Batches) -> Batches:
    context: Any = TaskContext.get()
    for at, run in enumerate(_runs(batches)):
        key = key_of_rows(context.partitionId(), at)
        yield from _batches(key, perform(work, key, [[run.rename_columns(names)]]))


def _convert_partition(convert: Callable[[Any], pd.DataFrame], names: list[str], batches: Batches) -> Batches:
    for run in _runs(batches):
        rows = convert(run.rename_columns(names))
        columns = [text_array(values).cast(pa.string()) for _, values in rows.items()]
        yield pa.RecordBatch.from_arrays(columns, [f"column{at}" for at in range(len(columns))])


def _runs(batches: Batches) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= ROWS_IN_A_PART:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if sum(map(len, waiting)):
        yield pa.Table.from_batches(waiting)
