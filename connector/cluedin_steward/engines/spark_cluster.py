"""Steps as Spark frames of pickled values. A step is a shuffle by key, and then `mapInArrow`.

It uses only what Spark Connect offers too, and can do without caches and settings, which hosts may refuse.
"""

import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import groupby, islice
from operator import itemgetter
from typing import Any
from uuid import uuid4
from weakref import ref

import pandas as pd
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from cluedin_steward.columns.frames import text_array
from cluedin_steward.engines import NO_SPARK, SIGNS_OF_A_SPARK_CLUSTER, environment, flow
from cluedin_steward.engines.flow import (
    REPORTS,
    Channel,
    Combine,
    Flow,
    dumps,
    explained_failures,
    for_workers,
    perform,
    rows_of,
)
from cluedin_steward.errors import InputError
from cluedin_steward.runtime.progress import log
from cluedin_steward.runtime.workers import Threads

_ORDER = ("sender", "number", "piece")
_PIECES = pa.schema(
    [("channel", pa.string()), *((name, pa.int64()) for name in ("key", *_ORDER)), ("content", pa.binary())]
)
# Spark moves and caches rows 10,000 at a time, so values travel in small pieces.
_BYTES_IN_A_PIECE = 2**13
_PIECES_IN_A_BATCH = 1024
# Each partition of a shuffle costs a task, even if it is empty.
_MOST_PARTITIONS_FOR_A_CORE = 8
_ADDRESSES = "addresses"
_ADAPTIVE = "spark.sql.adaptive.enabled"
_LOCAL_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.maxResultSize": "0",
    "spark.log.level": "OFF",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}

Batches = Iterator[pa.RecordBatch]
Tasks = Iterator[tuple[int, list[list[Any]]]]


@dataclass(frozen=True)
class _Output:
    table: str
    addresses: set[tuple[str, int]]
    """Each channel and key that has a value."""


class SparkCluster(Flow):
    name = "spark"

    def __init__(self, session: SparkSession) -> None:
        self.session = session
        self._kept: dict[str, ref[_Output]] = {}

    @cached_property
    def count(self) -> int:
        with explained_failures(self.name):
            # No setting tells this on every host, but Spark gives a range one partition for each core.
            return self.session.range(100_000).selectExpr("spark_partition_id()").distinct().count()

    def lazy_frame(self, first_rows: pd.DataFrame, convert: Callable[[Any], pd.DataFrame], frame: Any) -> Any:
        text = ", ".join(f"column{at} string" for at in range(len(first_rows.columns)))
        others = _by_place(frame).mapInArrow(for_workers(partial(_converted, convert, frame.columns)), text)
        rows = first_rows.astype(object).where(first_rows.notna(), None).itertuples(index=False, name=None)
        return self.session.createDataFrame(list(rows), text).union(others).toDF(*first_rows.columns)

    def close(self) -> None:
        for table in list(self._kept):
            try:
                self._drop(table)
            except Exception:  # The session is gone, which must not hide the error that led here.
                log.warning("Spark could not drop %s. If that table still exists, drop it.", table)

    def _ask(self, work: bytes, inputs: Sequence[Any]) -> Iterable[bytes]:
        return _contents(self._map(partial(_pieces, work), _PIECES, inputs))[REPORTS]

    def _run(self, work: bytes, inputs: Sequence[Any]) -> tuple[_Output, Iterable[bytes]]:
        for table in [table for table, output in self._kept.items() if output() is None]:
            self._drop(table)
        frame, output = self._map(partial(_pieces, work), _PIECES, inputs), _Output(_new_name(), set())
        can_cache, self._kept[output.table] = self._can_cache, ref(output)
        if can_cache:
            # By a name, or Spark Connect would send the tasks of all the earlier steps with each later one.
            frame.createTempView(output.table)
            with self._fixed_plans():
                self.session.table(output.table).persist(StorageLevel.DISK_ONLY)
        else:
            frame.write.saveAsTable(output.table)
        contents = _contents(self.session.table(output.table))
        output.addresses.update(*map(pickle.loads, contents[_ADDRESSES]))
        return output, contents[REPORTS]

    def _aggregate(self, how: Combine, schema: pa.Schema, work: bytes, inputs: Sequence[Any]) -> DataFrame:
        *keys, last = schema.names
        rows = self._map(partial(_row_batches, schema, work), schema, inputs).repartition(self.count, *keys)
        # In order, so that a partition which is lost is cut into the same runs again.
        return rows.groupBy(*keys).agg({last: how}).toDF(*schema.names).sortWithinPartitions(*keys)

    def _map(self, finish: Callable[..., Batches], schema: pa.Schema, inputs: Sequence[Any]) -> DataFrame:
        read: Callable[[Batches], Tasks]
        if isinstance(inputs[0], Channel):
            frame, read = self._shuffled(inputs), partial(_tasks_of_pieces, len(inputs))
        elif isinstance(inputs[0], list):
            # Spark deals these evenly over its cores, as a shuffle of so few keys would not.
            rows = [(key, 0, 0, 0, 0, dumps(value)) for key, value in enumerate(inputs[0])]
            columns = "key long, inbox int, sender long, number long, piece long, content binary"
            frame, read = self.session.createDataFrame(rows, columns), partial(_tasks_of_pieces, 1)
        else:
            frame, read = _by_place(inputs[0]), partial(_tasks_of_rows, inputs[0].columns)
        return frame.mapInArrow(for_workers(partial(_run_partition, read, finish)), from_arrow_schema(schema))

    def _shuffled(self, channels: Sequence[Channel]) -> DataFrame:
        keys = {key for output, name in channels for channel, key in output.addresses if channel == name}
        inboxes = []
        # A plan holds those of all the steps before it, so each is named only once.
        for table in dict.fromkeys(output.table for output, _ in channels):
            cases = (
                f"when '{name}' then {at}" for at, (of, name) in enumerate(channels) if of.table == table
            )
            inbox = f"case channel {' '.join(cases)} end as inbox"
            rows = self.session.table(table).selectExpr("key", inbox, *_ORDER, "content")
            inboxes.append(rows.where("inbox is not null"))
        # Keys are hashed to partitions, so with only one for each key many would collide.
        partitions = min(max(2 * len(keys) - 1, 1), _MOST_PARTITIONS_FOR_A_CORE * self.count)
        shuffled = reduce(lambda one, other: one.union(other), inboxes).repartition(partitions, "key")
        return shuffled.sortWithinPartitions("key", "inbox", *_ORDER)

    @cached_property
    def _can_cache(self) -> bool:
        with suppress(PySparkException):
            self.session.range(1).persist().unpersist()
            return True
        schema, trial = self.session.catalog.currentDatabase(), _new_name()
        try:
            self.session.range(0).write.saveAsTable(trial)
        except PySparkException:
            log.debug("No table can be made", exc_info=True)
            raise InputError(
                f"This Spark session can neither cache nor make tables in '{schema}'. Choose a schema in "
                'which you may make tables, with spark.sql("USE catalog.schema").'
            ) from None
        self.session.sql(f"DROP TABLE {trial}")
        log.warning("This Spark session cannot cache, so the match keeps tables in '%s' meanwhile.", schema)
        return False

    def _drop(self, table: str) -> None:
        if self._can_cache:
            self.session.catalog.dropTempView(table)
        else:
            self.session.sql(f"DROP TABLE IF EXISTS {table}")
        del self._kept[table]

    @contextmanager
    def _fixed_plans(self) -> Iterator[None]:
        """Turn adaptive plans off. Each describes its input twice, which soon fills Java's memory."""
        with ExitStack() as stack:
            with suppress(PySparkException):
                before = str(self.session.conf.get(_ADAPTIVE))
                self.session.conf.set(_ADAPTIVE, "false")
                stack.callback(self.session.conf.set, _ADAPTIVE, before)
            yield


@contextmanager
def open_cluster(session: SparkSession | None) -> Iterator[SparkCluster]:
    with ExitStack() as stack:
        with suppress(PySparkException):
            session = session or SparkSession.active()
        if session is None and SIGNS_OF_A_SPARK_CLUSTER & set(os.environ):
            session = SparkSession.builder.getOrCreate()
        cluster = SparkCluster(session or stack.enter_context(local_session()))
        stack.callback(cluster.close)
        yield cluster


@contextmanager
def local_session(workers: int | None = None, java_memory: str = "4g") -> Iterator[SparkSession]:
    """A session on this machine, unless the program already has a SparkContext, which is left running."""
    try:
        from pyspark import SparkConf, SparkContext
    except ImportError:  # pyspark-client has only Spark Connect
        raise InputError(NO_SPARK) from None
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


def _new_name() -> str:
    return f"cluedin_steward_{uuid4().hex}"


def _by_place(frame: DataFrame) -> DataFrame:
    """The frame with its columns named by position, because Spark misreads the dots in CluedIn's keys."""
    return frame.toDF(*(f"column{at}" for at in range(len(frame.columns))))


def _contents(pieces: DataFrame) -> dict[str, list[bytes]]:
    """Wait for the whole step, and fetch what is for the driver."""
    contents: dict[str, list[bytes]] = {REPORTS: [], _ADDRESSES: []}
    rows = pieces.where(f"channel in {(*contents,)}").select("channel", *_ORDER, "content").collect()
    for (channel, *_), of_value in groupby(sorted(rows), itemgetter(0, 1, 2)):
        contents[channel].append(b"".join(row.content for row in of_value))
    return contents


def _run_partition(
    read: Callable[[Batches], Tasks], finish: Callable[..., Batches], batches: Batches
) -> Batches:
    for key, inboxes in read(batches):
        yield from finish(key, inboxes)


def _tasks_of_pieces(inbox_count: int, batches: Batches) -> Tasks:
    rows = (
        row for batch in batches for row in zip(*(each.to_pylist() for each in batch.columns), strict=True)
    )
    for key, of_key in groupby(rows, itemgetter(0)):
        inboxes: list[list[Any]] = [[] for _ in range(inbox_count)]
        for (inbox, *_), pieces in groupby(of_key, itemgetter(1, 2, 3)):
            inboxes[inbox].append(pickle.loads(b"".join(piece[-1] for piece in pieces)))
        yield key, inboxes


def _tasks_of_rows(names: list[str], batches: Batches) -> Tasks:
    context: Any = TaskContext.get()
    for at, run in enumerate(_runs(batches)):
        yield flow.key_of_rows(context.partitionId(), at), [[run.rename_columns(names)]]


def _pieces(work: bytes, sender: int, inboxes: list[list[Any]]) -> Batches:
    pieces = (
        (channel, key, sender, number, start, content[start : start + _BYTES_IN_A_PIECE])
        for number, (channel, key, content) in enumerate(_with_addresses(perform(work, sender, inboxes)))
        for start in range(0, len(content), _BYTES_IN_A_PIECE)
    )
    while rows := list(islice(pieces, _PIECES_IN_A_BATCH)):
        yield pa.RecordBatch.from_arrays(list(zip(*rows, strict=True)), schema=_PIECES)


def _with_addresses(messages: Iterable[tuple[str, int, bytes]]) -> Iterator[tuple[str, int, bytes]]:
    addresses = set()
    for message in messages:
        addresses.add(message[:2])
        yield message
    yield _ADDRESSES, 0, dumps(addresses)


def _row_batches(schema: pa.Schema, work: bytes, key: int, inboxes: list[list[Any]]) -> Batches:
    for table in rows_of(schema, work, key, inboxes):
        yield from table.to_batches()


def _converted(convert: Callable[[Any], pd.DataFrame], names: list[str], batches: Batches) -> Batches:
    for run in _runs(batches):
        rows = convert(run.rename_columns(names))
        columns = [text_array(values).cast(pa.string()) for _, values in rows.items()]
        yield pa.RecordBatch.from_arrays(columns, [f"column{at}" for at in range(len(columns))])


def _runs(batches: Batches) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= flow.ROWS_IN_A_PART:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if sum(map(len, waiting)):
        yield pa.Table.from_batches(waiting)
