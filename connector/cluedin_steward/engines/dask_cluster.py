"""Steps as Dask tasks. Each value keeps its lineage, so Dask can redo the work of a lost worker."""

import logging
import pickle
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from operator import getitem
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from distributed import Client, Future, LocalCluster, get_client

from cluedin_steward.engines import environment, flow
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
from cluedin_steward.errors import StewardError
from cluedin_steward.runtime.workers import Threads

Address = tuple[str, int]
Outbox = dict[Address, list[bytes]]
Output = dict[Address, list[Future]]
"""For each channel and key, a future of each sender's values."""
Tasks = Iterable[tuple[int, list[list[Any]]]]
Finish = Callable[[bytes, Tasks], Any]


class DaskCluster(Flow):
    name = "dask"

    def __init__(self, client: Client) -> None:
        self.client = client

    @property
    def count(self) -> int:
        with explained_failures(self.name):
            # A cluster that scales on demand has no workers until there is work.
            return max(sum(self.client.nthreads().values()), 1)

    def lazy_frame(self, first_rows: pd.DataFrame, convert: Callable[[Any], pd.DataFrame], frame: Any) -> Any:
        others = dd.from_delayed(
            [*map(dask.delayed(for_workers(convert)), frame.to_delayed())], first_rows[:0]
        )
        return dd.concat([dd.from_pandas(first_rows.reset_index(drop=True), npartitions=1), others])

    def _ask(self, work: bytes, inputs: Sequence[Any]) -> Iterable[bytes]:
        outboxes = gather(self.client, self._submit(_outbox, work, inputs))
        return [value for outbox in outboxes for value in outbox.get((REPORTS, 0), ())]

    def _run(self, work: bytes, inputs: Sequence[Any]) -> tuple[Output, Iterable[bytes]]:
        # Each outbox is taken apart, so that a task fetches only the values for its own key.
        outboxes = self._submit(_outbox, work, inputs)
        addresses = gather(self.client, self.client.map(list, outboxes))
        senders = [outbox for outbox, of_outbox in zip(outboxes, addresses, strict=True) for _ in of_outbox]
        flat = [address for of_outbox in addresses for address in of_outbox]
        output: Output = defaultdict(list)
        for address, values in zip(flat, self.client.map(getitem, senders, flat), strict=True):
            output[address].append(values)
        reports = gather(self.client, output.pop((REPORTS, 0), []))
        return output, [value for of_task in reports for value in of_task]

    def _aggregate(self, how: Combine, schema: pa.Schema, work: bytes, inputs: Sequence[Any]) -> Any:
        parts, no_rows = self._submit(partial(_frame, schema), work, inputs), _frame(schema, work, ())
        rows = dd.from_delayed(parts or [dask.delayed(no_rows)], no_rows, verify_meta=False)
        *keys, last = schema.names
        # Dask's other shuffle keeps no lineage, and starts again whenever a worker is lost.
        options = {"split_out": rows.npartitions, "shuffle_method": "tasks"}
        return rows.groupby(keys, sort=False).agg({last: how}, **options).reset_index()

    def _submit(self, finish: Finish, work: bytes, inputs: Sequence[Any]) -> list[Future]:
        with warnings.catch_warnings():
            # Only what is sent inside the graph outlives the worker that holds it.
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = self.client.submit(bytes, work, pure=False)
            if isinstance(inputs[0], Channel):
                keys = sorted({key for output, name in inputs for channel, key in output if channel == name})
                inboxes = [[output.get((name, key), []) for output, name in inputs] for key in keys]
            elif isinstance(inputs[0], list):
                keys, inboxes = [*range(len(inputs[0]))], [[[[dumps(value)]]] for value in inputs[0]]
            else:
                read = dask.delayed(for_workers(partial(_read_partition, finish)))
                return self.client.compute(
                    [read(shared, *numbered) for numbered in enumerate(inputs[0].to_delayed())]
                )
            run = for_workers(partial(_run_task, finish))
            return self.client.map(run, [shared] * len(keys), keys, inboxes, pure=False)


@contextmanager
def open_cluster(client: Client | None) -> Iterator[DaskCluster]:
    with ExitStack() as stack:
        with suppress(ValueError):
            client = client or get_client()
        if client is None:
            where = dask.config.get("scheduler-address", None) or stack.enter_context(local_cluster())
            client = stack.enter_context(Client(where, set_as_default=False))
        yield DaskCluster(client)


@contextmanager
def local_cluster(workers: int | None = None, memory_limit: int = 0) -> Iterator[LocalCluster]:
    """A cluster on this machine. A worker's memory has no limit by default, as one task may need much."""
    with (
        # Dask limits its workers' threads through this process's own environment.
        environment(),
        LocalCluster(
            n_workers=workers or Threads().count,
            threads_per_worker=1,
            processes=True,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def _run_task(finish: Finish, work: bytes, key: int, inboxes: list[list[list[bytes]]]) -> Any:
    return finish(
        work, [(key, [[pickle.loads(content) for sent in inbox for content in sent] for inbox in inboxes])]
    )


def _read_partition(finish: Finish, work: bytes, number: int, rows: pd.DataFrame | pd.Series) -> Any:
    runs = (
        rows.iloc[start : start + flow.ROWS_IN_A_PART] for start in range(0, len(rows), flow.ROWS_IN_A_PART)
    )
    return finish(work, ((flow.key_of_rows(number, at), [[run]]) for at, run in enumerate(runs)))


def _outbox(work: bytes, tasks: Tasks) -> Outbox:
    outbox: Outbox = {}
    for task in tasks:
        for channel, key, content in perform(work, *task):
            outbox.setdefault((channel, key), []).append(content)
    return outbox


def _frame(schema: pa.Schema, work: bytes, tasks: Tasks) -> pd.DataFrame:
    tables = [schema.empty_table(), *(table for task in tasks for table in rows_of(schema, work, *task))]
    return pa.concat_tables(tables).to_pandas(types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get)


# Waits for Dask's results, but not for ever: Dask never gives up on a worker that it has paused.


# Each look is a call to the scheduler, which is busy enough.
SECONDS_BETWEEN_LOOKS = 5.0
# A paused worker may still spill enough to go on, so it is given time.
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
