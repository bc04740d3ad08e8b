"""Dataflow as Dask tasks. Each value keeps its lineage, so Dask can redo the work of a lost worker."""

import pickle
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import getitem
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
from distributed import Client, Future

from cluedin_steward.engines.dask_results import gather
from cluedin_steward.engines.flow import ROWS_IN_A_PART, Channel, Flow, Step, key_of_rows, perform

Address = tuple[str, int]
Outbox = dict[Address, list[bytes]]
Output = dict[Address, list[Future]]
"""For each channel and key, a future of each sender's values."""


class DaskFlow(Flow):
    name = "dask"

    def __init__(self, client: Client) -> None:
        self._client = client
        self._outputs: list[Output] = []

    @property
    def count(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def lazy_frame(self, first_rows: pd.DataFrame, convert: Callable[[Any], pd.DataFrame], frame: Any) -> Any:
        others = dd.from_delayed([dask.delayed(convert)(part) for part in frame.to_delayed()], first_rows[:0])
        return dd.concat([dd.from_pandas(first_rows.reset_index(drop=True), npartitions=1), others])

    def release(self, *steps: Step) -> None:
        for step in steps:
            step.output.clear()

    def close(self) -> None:
        for output in self._outputs:
            output.clear()

    def _read(self, work: bytes, frame: Any) -> Output:
        shared = self._place(work)
        tasks = [
            dask.delayed(_read_partition)(shared, at, part) for at, part in enumerate(frame.to_delayed())
        ]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._deliver(self._client.compute(tasks))

    def _run(self, work: bytes, channels: Sequence[Channel]) -> Output:
        shared = self._place(work)
        keys = sorted({key for output, name in channels for channel, key in output if channel == name})
        inboxes = [[output.get((name, key), []) for output, name in channels] for key in keys]
        return self._deliver(self._client.map(_run_task, [shared] * len(keys), keys, inboxes, pure=False))

    def _send(self, messages: list[tuple[str, int, bytes]]) -> Output:
        return self._deliver(
            [self._client.submit(_unpack, self._place(pickle.dumps([own]))) for own in messages]
        )

    def _collect(self, output: Output, channel: str) -> Iterable[bytes]:
        return [value for values in gather(self._client, output.pop((channel, 0), [])) for value in values]

    def _place(self, content: bytes) -> Future:
        """Put a value on the cluster inside the graph, so that it outlives the worker that holds it."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(bytes, content, pure=False)

    def _deliver(self, outboxes: list[Future]) -> Output:
        """Take each outbox apart, so that a task fetches only the values for its own key."""
        addresses = gather(self._client, self._client.map(list, outboxes))
        senders = [outbox for outbox, own in zip(outboxes, addresses, strict=True) for _ in own]
        flat = [address for own in addresses for address in own]
        output: Output = defaultdict(list)
        for address, values in zip(flat, self._client.map(getitem, senders, flat), strict=True):
            output[address].append(values)
        self._outputs.append(output)
        return output


def _outbox(messages: Iterable[tuple[str, int, bytes]]) -> Outbox:
    outbox: Outbox = {}
    for channel, key, content in messages:
        outbox.setdefault((channel, key), []).append(content)
    return outbox


def _unpack(messages: bytes) -> Outbox:
    return _outbox(pickle.loads(messages))


def _run_task(work: bytes, key: int, inboxes: list[list[list[bytes]]]) -> Outbox:
    values = [[pickle.loads(value) for sent in inbox for value in sent] for inbox in inboxes]
    return _outbox(perform(work, key, values))


def _read_partition(work: bytes, number: int, rows: pd.DataFrame | pd.Series) -> Outbox:
    runs = (rows.iloc[start : start + ROWS_IN_A_PART] for start in range(0, len(rows), ROWS_IN_A_PART))
    return _outbox(
        message for at, run in enumerate(runs) for message in perform(work, key_of_rows(number, at), [[run]])
    )
