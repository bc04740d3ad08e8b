"""Steps as Dask tasks. Each value keeps its lineage, so Dask can redo the work of a lost worker."""

import logging
import pickle
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from operator import getitem
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from distributed import Client, Future, LocalCluster, get_client

from cluedin_steward.engines import flow
from cluedin_steward.engines.dask_results import gather
from cluedin_steward.engines.failures import explained_failures, for_workers
from cluedin_steward.engines.flow import REPORTS, Channel, Combine, Flow, dumps, perform, rows_of
from cluedin_steward.engines.overrides import environment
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
        return output, [
            value for reported in gather(self.client, output.pop((REPORTS, 0), [])) for value in reported
        ]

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
