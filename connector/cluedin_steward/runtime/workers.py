"""How independent parts of a stage are shared out: over threads here, or over a cluster by an engine."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, wraps
from threading import Lock, Thread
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


def workers_for(rows: int) -> Workers:
    """For steps of some tens of nanoseconds a row, where starting threads takes a millisecond."""
    return Threads() if rows > 50_000 else ThisThread()


def on_another_core(task: Callable[..., Outcome], *arguments: object) -> Future[Outcome]:
    """For computing. The process waits for it before it ends, as native code crashes if it outlives that."""
    pool = ThreadPoolExecutor(1)
    outcome = pool.submit(task, *arguments)
    pool.shutdown(wait=False)
    return outcome


def in_background(task: Callable[..., Outcome], *arguments: object) -> Future[Outcome]:
    """For waiting on the network, which may take minutes."""
    outcome: Future[Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(task(*arguments))
        except BaseException as error:  # raised again by `result`, which would otherwise wait for ever
            outcome.set_exception(error)

    # Unlike an executor's thread, a daemon does not hold up a run that fails or is stopped.
    Thread(target=run, daemon=True).start()
    return outcome


def once(task: Callable[[], Outcome]) -> Callable[[], Outcome]:
    """Like `functools.cache`, but a second thread waits for the first one's outcome."""
    lock, cached = Lock(), cache(task)

    @wraps(task)
    def outcome() -> Outcome:
        with lock:
            return cached()

    return outcome


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
