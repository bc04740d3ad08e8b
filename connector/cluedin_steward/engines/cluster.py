"""Workers on a cluster: they get the parts in waves, which the engine schedules and retries."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cluedin_steward.engines.failures import attempt, explained_failures, unwrap
from cluedin_steward.engines.flow import Flow, dumps
from cluedin_steward.workers import Outcome, Part, Shared

# A wave is all that the driver holds at once. Larger ones would save little, and delay progress and Ctrl-C.
_PARTS_FOR_EACH_WORKER = 16
_BYTES_IN_A_WAVE = 256 * 2**20

Row = tuple[int, bytes]


class Cluster(ABC):
    name: str

    @property
    @abstractmethod
    def count(self) -> int:
        """How many parts can run at once."""

    def map(
        self, task: Callable[[Shared, Part], Outcome], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Outcome]:
        count, work = self.count, dumps((task, shared))
        for wave in _waves(parts, count * _PARTS_FOR_EACH_WORKER):
            shares = [(number, dumps(wave[number::count])) for number in range(min(count, len(wave)))]
            with explained_failures(self.name):
                outcomes = sorted(self.run_shares(work, shares))
            for _, outcome in outcomes:
                yield unwrap(pickle.loads(outcome))

    @abstractmethod
    def run_shares(self, work: bytes, shares: list[Row]) -> list[Row]:
        """Call `run_share` on a worker for each share, and gather the outcomes."""

    def flow(self) -> Flow:
        """The cluster's dataflow, for a frame that lies on it."""
        raise NotImplementedError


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


def run_share(work: bytes, share: bytes) -> list[Row]:
    task, shared = pickle.loads(work)
    return [
        (number, dumps(attempt(task, shared, pickle.loads(part)))) for number, part in pickle.loads(share)
    ]
