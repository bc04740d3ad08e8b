"""Work on a cluster: steps whose tasks emit keyed values, which the engine shuffles to the next step.

The engine does the scheduling, retries and spilling. Tasks have no side effects, so it may run one twice.
"""

import pickle
import re
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import pandas as pd
import pyarrow as pa

from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.runtime.installation import source_digest
from cluedin_steward.runtime.progress import log
from cluedin_steward.runtime.workers import Outcome, Part, Shared

REPORTS = "reports"
# A task cleans or scores one part at a time, so this bounds its memory.
ROWS_IN_A_PART = 200_000
# A wave is all that the driver holds at once. Spark sends no more than 128 MB to one task.
_PARTS_FOR_EACH_WORKER = 16
_BYTES_IN_A_WAVE = 100 * 2**20


class Message(NamedTuple):
    """A value on its way to the task that a later step runs for this key."""

    channel: str
    key: int
    value: Any


class Channel(NamedTuple):
    output: Any
    """The engine's own handle on all that a step emitted."""
    name: str


@dataclass(frozen=True)
class Step:
    output: Any
    reports: list[Any]

    def __getitem__(self, channel: str) -> Channel:
        return Channel(self.output, channel)


Task = Callable[..., Iterable[Any]]
"""`task(shared, key, *inboxes)`. A step's inputs are one of these:

- channels: it runs for each key that any of them has, with a list of that key's values for each;
- a list from the driver: it runs for each value, with its place as the key;
- one of the engine's frames: it runs for each run of rows, with keys that sort as the rows do.

Values arrive in the order of their senders' keys, and then of sending.
"""
Combine = Literal["sum", "min"]


def report(value: Any) -> Message:
    """A value for the driver."""
    return Message(REPORTS, 0, value)


class Cluster(ABC):
    """Workers that answer the driver."""

    name: str

    @property
    @abstractmethod
    def count(self) -> int:
        """How many tasks can run at once."""

    def ask(self, task: Task, shared: Any, *inputs: Any) -> list[Any]:
        """The reports of a step whose tasks emit nothing else, so that nothing stays on the cluster."""
        with explained_failures(self.name):
            return _unpickled(self._ask(_work(task, shared), inputs))

    def map(
        self, task: Callable[[Shared, Part], Outcome], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Outcome]:
        count = self.count
        for wave in _waves(parts, count * _PARTS_FOR_EACH_WORKER):
            shares = [wave[first::count] for first in range(min(count, len(wave)))]
            for _, outcome in sorted(self.ask(_run_share, (task, shared), shares), key=itemgetter(0)):
                if isinstance(outcome, StewardError):
                    raise outcome
                yield outcome

    @abstractmethod
    def _ask(self, work: bytes, inputs: Sequence[Any]) -> Iterable[bytes]: ...


class Flow(Cluster):
    """A cluster that also has frames, and keeps what a step emits."""

    def run(self, task: Task, shared: Any, *inputs: Any) -> Step:
        """A step whose tasks yield messages. The cluster keeps them while the step or a channel is in use."""
        with explained_failures(self.name):
            output, reports = self._run(_work(task, shared), inputs)
            return Step(output, _unpickled(reports))

    def aggregate(self, how: Combine, schema: pa.Schema, task: Task, shared: Any, *inputs: Any) -> Any:
        """The engine's own grouping of the rows that the tasks yield, as lists of columns.

        The lazy frame has one row for those that differ only in the last column, which is combined.
        """
        with explained_failures(self.name):
            return self._aggregate(how, schema, _work(task, shared), inputs)

    def collect(self, source: Any) -> list[Any]:
        """Bring a channel's values, or a frame's runs of rows, to the driver."""
        return self.ask(_report_all, None, source)

    @abstractmethod
    def lazy_frame(self, first_rows: pd.DataFrame, convert: Callable[[Any], pd.DataFrame], frame: Any) -> Any:
        """The engine's own frame of text: some rows from the driver, and then a frame's rows, converted."""

    @abstractmethod
    def _run(self, work: bytes, inputs: Sequence[Any]) -> tuple[Any, Iterable[bytes]]: ...

    @abstractmethod
    def _aggregate(self, how: Combine, schema: pa.Schema, work: bytes, inputs: Sequence[Any]) -> Any: ...


def dumps(value: Any) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def key_of_rows(partition: int, run: int) -> int:
    """A key that sorts as a frame's runs of rows do."""
    return partition << 24 | run


def perform(work: bytes, key: int, inboxes: Sequence[list[Any]]) -> Iterator[tuple[str, int, bytes]]:
    """A task's pickled messages. Our own error is reported, as an engine would retry it and then wrap it."""
    task, shared = pickle.loads(work)
    try:
        for channel, address, value in task(shared, key, *inboxes):
            yield channel, int(address), dumps(value)
    except StewardError as error:
        yield REPORTS, 0, dumps(error)
    # Dask counts what Arrow keeps for reuse, and would pause a worker that has nothing left to spill.
    pa.default_memory_pool().release_unused()


def rows_of(schema: pa.Schema, work: bytes, key: int, inboxes: Sequence[list[Any]]) -> Iterator[pa.Table]:
    """What a task of `aggregate` yields. A plain value stands for a column that is full of it."""
    task, shared = pickle.loads(work)
    for columns in task(shared, key, *inboxes):
        length = next(len(column) for column in columns if not isinstance(column, int))
        full = [pa.repeat(column, length) if isinstance(column, int) else column for column in columns]
        yield pa.table(full, schema.names).cast(schema)


def _work(task: Task, shared: Any) -> bytes:
    log.debug("On the cluster: %s", getattr(task, "__name__", task))
    return dumps((task, shared))


def _unpickled(contents: Iterable[bytes]) -> list[Any]:
    reports = list(map(pickle.loads, contents))
    for error in reports:
        if isinstance(error, StewardError):
            raise error
    return reports


def _waves(parts: Iterable[Any], most_parts: int) -> Iterator[list[tuple[int, bytes]]]:
    wave, size = [], 0
    for number, pickled in enumerate(map(dumps, parts)):
        wave.append((number, pickled))
        size += len(pickled)
        if len(wave) >= most_parts or size >= _BYTES_IN_A_WAVE:
            yield wave
            wave, size = [], 0
    if wave:
        yield wave


def _report_all(_: None, key: int, values: list[Any]) -> Iterator[Message]:
    return map(report, values)


def _run_share(work: tuple[Callable[..., Any], Any], key: int, shares: list[Any]) -> Iterator[Message]:
    task, shared = work
    for number, part in shares[0]:
        try:
            yield report((number, task(shared, pickle.loads(part))))
        except StewardError as error:
            yield report((number, error))


# An engine's errors in plain words, and the check that a worker runs the driver's code.


_NAMED_CAUSE = re.compile(r"\b\w*(?:Error|Exception): .+")
_OTHER_VERSION = re.compile(r"A worker on \S+ has (?:no|another version of) cluedin-steward")


def for_workers(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, refusing to run where the package differs. Other code might quietly find other groups."""
    expected, pickled = source_digest(), pickle.dumps(function, pickle.HIGHEST_PROTOCOL)

    # Engines send an inner function whole, so this also runs on a worker that has none of our code.
    def checked(*arguments: Any) -> Any:
        try:
            # Imported here, or the worker would need our code merely to unpickle this function.
            from cluedin_steward.runtime.installation import source_digest as digest_on_worker

            is_same = digest_on_worker() == expected
        except ImportError:
            is_same = False
        if not is_same:
            which = "another version of" if find_spec("cluedin_steward") else "no"
            raise RuntimeError(f"A worker on {socket.gethostname()} has {which} cluedin-steward")
        return pickle.loads(pickled)(*arguments)

    return checked


@contextmanager
def explained_failures(engine: str) -> Iterator[None]:
    try:
        yield
    except StewardError:
        raise
    except Exception as error:
        log.debug("The %s engine failed", engine, exc_info=True)
        if other_version := _OTHER_VERSION.search(str(error)):
            raise InputError(
                f"{other_version[0]}. Install the very one that the driver has on every worker, and restart "
                "the workers."
            ) from None
        raise StewardError(
            f"The {engine} engine failed: {_root_cause(error)}. Check that the cluster is up, and that every "
            "worker has memory to spare and the same libraries installed; or run without an engine."
        ) from error


def _root_cause(error: Exception) -> str:
    """The first error that an engine's message names. Such messages quote whole stack traces."""
    named = _NAMED_CAUSE.search(str(error))
    cause = named[0] if named else f"{type(error).__name__}: {error}".splitlines()[0]
    return cause[:400].rstrip(".: ")
