"""Dataflow in this process, so that a cluster's match can be tested quickly and in small parts."""

import pickle
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import pandas as pd
import pyarrow as pa

from cluedin_steward import pipeline, suggestion
from cluedin_steward.engines import flow
from cluedin_steward.engines.partitioned import entity_frames, frame_match, tiles
from cluedin_steward.engines.partitioned.layout import runs_of


class FlowInProcess(flow.Flow):
    name, count = "test", 2

    def __init__(self):
        self.tiles = []
        """The rows that the last shuffle of a rule sent to each task."""

    def lazy_frame(self, first_rows, convert, frame):
        return pd.concat([first_rows, convert(frame)], ignore_index=True)

    def _ask(self, work, inputs):
        output, reports = self._run(work, inputs)
        assert not output
        return reports

    def _run(self, work, inputs):
        output = defaultdict(list)
        for task in _tasks(inputs):
            for channel, key, content in flow.perform(work, *task):
                output[channel, key].append(content)
        if shuffled := [sent for (channel, _), sent in output.items() if channel == "tiles"]:
            self.tiles = [
                {row for batch in map(pickle.loads, sent) for row in batch.rows} for sent in shuffled
            ]
        return output, output.pop((flow.REPORTS, 0), [])

    def _aggregate(self, how, schema, work, inputs):
        *keys, last = schema.names
        tables = [table for task in _tasks(inputs) for table in flow.rows_of(schema, work, *task)]
        grouped = pa.concat_tables([schema.empty_table(), *tables]).group_by(keys).aggregate([(last, how)])
        return runs_of(grouped.select([*keys, f"{last}_{how}"]).rename_columns(schema.names))


def _tasks(inputs):
    if isinstance(inputs[0], list):
        return [(key, [[pickle.loads(flow.dumps(value))]]) for key, value in enumerate(inputs[0])]
    keys = sorted({key for output, name in inputs for channel, key in output if channel == name})
    return [
        (key, [list(map(pickle.loads, output.get((name, key), []))) for output, name in inputs])
        for key in keys
    ]


@contextmanager
def in_parts(rows_in_a_part, records_in_a_tile=10**6):
    """Within this, every table is matched as if it lay on a cluster, which it gives."""
    cluster = FlowInProcess()

    def open_engine(engine):
        return nullcontext(cluster)

    with (
        patch.object(pipeline, "is_distributed", lambda table: True),
        patch.object(suggestion, "is_distributed", lambda table: True),
        patch.multiple(frame_match, open_engine=open_engine, engine_for=lambda tables, engine: None),
        patch.object(entity_frames, "open_engine", open_engine),
        patch.object(flow, "ROWS_IN_A_PART", rows_in_a_part),
        patch.multiple(tiles, RECORDS_IN_A_TILE=records_in_a_tile, RECORDS_FOR_A_SHARE=20),
    ):
        yield cluster
