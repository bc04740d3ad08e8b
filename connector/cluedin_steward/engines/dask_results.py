"""Waits for Dask's results, but not for ever: Dask never gives up on a worker that it has paused."""

import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from distributed import Client, Future

from cluedin_steward.errors import StewardError

SECONDS_BETWEEN_LOOKS = 5.0
LONGEST_STALL_SECONDS = 120.0

_WorkerInfo = dict[str, Any]


def gather(client: Client, futures: list[Future]) -> list[Any]:
    ended = threading.Event()
    stalls: list[StewardError] = []

    def cancel_if_stalled() -> None:
        with suppress(OSError):  # The wait itself reports a lost scheduler.
            if stall := _watch(client, ended):
                stalls.append(stall)
                client.cancel(futures)

    threading.Thread(target=cancel_if_stalled, daemon=True).start()
    try:
        return client.gather(futures)
    except CancelledError:
        if stalls:
            raise stalls[0] from None
        raise
    finally:
        ended.set()


def _watch(client: Client, ended: threading.Event) -> StewardError | None:
    """The error, once a worker is paused and nothing has moved for too long."""
    last_seen, since = None, time.monotonic()
    while not ended.wait(SECONDS_BETWEEN_LOOKS):
        workers = client.scheduler_info(n_workers=-1)["workers"]
        paused = [worker for worker in workers.values() if worker["status"] == "paused"]
        seen = {address: _work_of(worker) for address, worker in workers.items()}
        if not paused or seen != last_seen or any(map(_is_busy, workers.values())):
            last_seen, since = seen, time.monotonic()
        elif time.monotonic() - since >= LONGEST_STALL_SECONDS:
            return _out_of_memory(paused, len(workers))
    return None


def _work_of(worker: _WorkerInfo) -> tuple[Any, Any]:
    """What changes while a worker computes, fetches or spills."""
    return worker["metrics"].get("task_counts"), worker["metrics"].get("spilled_bytes")


def _is_busy(worker: _WorkerInfo) -> bool:
    counts = worker["metrics"].get("task_counts", {})
    return bool(counts.get("executing") or counts.get("long-running"))


def _out_of_memory(paused: list[_WorkerInfo], workers: int) -> StewardError:
    worker = min(paused, key=lambda info: info["memory_limit"] / info["nthreads"])
    return StewardError(
        f"Dask has paused {len(paused)} of its {workers} workers for lack of memory, and no work has been "
        f"done for {LONGEST_STALL_SECONDS:.0f} seconds. A worker may use "
        f"{worker['memory_limit'] / worker['nthreads'] / 1e9:.1f} GB for each of its threads, and a match "
        "needs about 1.5 GB. Raise the workers' `memory_limit`, or give them fewer threads."
    )
