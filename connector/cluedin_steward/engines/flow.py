"""Dataflow on a cluster: steps whose tasks emit keyed values, which the engine shuffles to the next step.

The engine does the scheduling, retries and spilling. Tasks have no side effects, so it may run one twice.
"""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from cluedin_steward.engines.failures import explained_failures
from cluedin_steward.errors import StewardError
from cluedin_steward.progress import log

REPORTS = "reports"
ROWS_IN_A_PART = 200_000


class Message(NamedTuple):
    """A value on its way to the task that a later step runs for this key."""

    channel: str
    key: int
    value: Any


Task = Callable[..., Iterable[Message]]
"""`task(shared, key, *inboxes)`, with a list of the key's values for each channel that the step reads."""


def report(value: Any) -> Message:
    """A value for the driver."""
    return Message(REPORTS, 0, value)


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


class Flow(ABC):
    """A cluster's steps. Values arrive in the order of their senders' keys, and then of sending."""

    name: str

    def read(self, task: Task, shared: Any, frame: Any) -> Step:
        """Run the task on each run of a frame's rows, as its one inbox. The keys sort as the rows do."""
        with explained_failures(self.name):
            return self._finished(self._read(dumps((task, shared)), frame))

    def run(self, task: Task, shared: Any, *channels: Channel) -> Step:
        """Run the task for each key that any of the channels has a value for."""
        log.debug("On the cluster: %s", getattr(task, "__name__", task))
        with explained_failures(self.name):
            return self._finished(self._run(dumps((task, shared)), channels))

    def send(self, messages: Iterable[Message]) -> Step:
        """Messages from the driver."""
        return Step(self._send([(channel, key, dumps(value)) for channel, key, value in messages]), [])

    def _finished(self, output: Any) -> Step:
        reports = [pickle.loads(content) for content in self._collect(output, REPORTS)]
        for error in reports:
            if isinstance(error, StewardError):
                raise error
        return Step(output, reports)

    @property
    @abstractmethod
    def count(self) -> int:
        """How many tasks can run at once."""

    @abstractmethod
    def lazy_frame(self, first_rows: pd.DataFrame, convert: Callable[[Any], pd.DataFrame], frame: Any) -> Any:
        """The engine's own frame of text: some rows from the driver, and then a frame's rows, converted."""

    @abstractmethod
    def release(self, *steps: Step) -> None:
        """Let the cluster drop what these steps emitted."""

    @abstractmethod
    def close(self) -> None:
        """Release every step."""

    @abstractmethod
    def _read(self, work: bytes, frame: Any) -> Any: ...

    @abstractmethod
    def _run(self, work: bytes, channels: Sequence[Channel]) -> Any: ...

    @abstractmethod
    def _send(self, messages: list[tuple[str, int, bytes]]) -> Any: ...

    @abstractmethod
    def _collect(self, output: Any, channel: str) -> Iterable[bytes]:
        """Wait for the whole step, and fetch one channel."""


def dumps(value: Any) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def key_of_rows(partition: int, run: int) -> int:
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
