"""How independent parts of a stage are shared out: over threads here, or over a cluster by an engine."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Thread
from typing import Protocol, TypeVar

Shared = TypeVar("Shared")
Part = TypeVar("Part")
Outcome = TypeVar("Outcome")


class Workers(Protocol):
    @property
    def count(self) -> int:
        """How many parts can run at once. No result may depend on it."""

    def map(
        self, task: Callable[[Shared, Part], Outcome], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Outcome]:
        """Yield `task(shared, part)` for each part, in order.

        A part may run in another process, and more than once. So `task` is a module-level function
        without side effects, and its arguments and outcome can be pickled.
        """


class Threads:
    def __init__(self, count: int | None = None) -> None:
        self.count = count or usable_cores()

    def map(
        self, task: Callable[[Shared, Part], Outcome], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Outcome]:
        # Only a few parts are in flight, which bounds memory and lets Ctrl-C stop the work soon.
        pool = ThreadPoolExecutor(self.count)
        running: deque[Future[Outcome]] = deque()
        try:
            for part in parts:
                running.append(pool.submit(task, shared, part))
                if len(running) > 2 * self.count:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class ThisThread:
    """For work so small that starting a thread would take longer."""

    count = 1

    def map(
        self, task: Callable[[Shared, Part], Outcome], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Outcome]:
        return (task(shared, part) for part in parts)


def in_background(task: Callable[..., Outcome], *arguments: object) -> Future[Outcome]:
    outcome: Future[Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(task(*arguments))
        except BaseException as error:  # raised again by `result`, which would otherwise wait for ever
            outcome.set_exception(error)

    # Unlike an executor's thread, a daemon does not hold up a run that fails or is stopped.
    Thread(target=run, daemon=True).start()
    return outcome


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
