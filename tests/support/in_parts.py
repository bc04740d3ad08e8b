"""Dataflow in this process, so that a cluster's match can be tested quickly and in small parts."""

import pickle
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import pandas as pd

from cluedin_steward import pipeline, suggestion
from cluedin_steward.engines import flow
from cluedin_steward.engines.partitioned import buckets, entity_frames, frame_match, pair_reading, tiles


class FlowInProcess(flow.Flow):
    name, count = "test", 2

    def lazy_frame(self, first_rows, convert, frame):
        return pd.concat([first_rows, convert(frame)], ignore_index=True)

    def release(self, *steps):
        for step in steps:
            step.output.clear()

    def close(self):
        pass

    def _read(self, work, frame):
        raise AssertionError("every table lies on the driver")

    def _run(self, work, channels):
        keys = sorted({key for output, name in channels for channel, key in output if channel == name})
        return self._send(
            message
            for key in keys
            for message in flow.perform(
                work, key, [list(map(pickle.loads, output.get((name, key), []))) for output, name in channels]
            )
        )

    def _send(self, messages):
        output = defaultdict(list)
        for channel, key, content in messages:
            output[channel, key].append(content)
        return output

    def _collect(self, output, channel):
        return output.get((channel, 0), [])


@contextmanager
def in_parts(rows_in_a_part, records_in_a_tile=10**6):
    """Within this, every table is matched as if it lay on a cluster."""

    def open_flow(engine):
        return nullcontext(FlowInProcess())

    with (
        patch.object(pipeline, "is_distributed", lambda table: True),
        patch.object(suggestion, "is_distributed", lambda table: True),
        patch.multiple(frame_match, open_flow=open_flow, engine_for=lambda tables, engine: None),
        patch.object(entity_frames, "open_flow", open_flow),
        patch.object(pair_reading, "open_flow", open_flow),
        patch.object(flow, "ROWS_IN_A_PART", rows_in_a_part),
        patch.object(buckets, "RECORDS_IN_A_TILE", records_in_a_tile),
        patch.object(tiles, "RECORDS_FOR_A_SHARE", 20),
    ):
        yield
