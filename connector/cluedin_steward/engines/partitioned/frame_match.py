"""A match of Spark or Dask frames, from the user's tables to the result."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from cluedin_steward.engines.choice import check_engine, engine_of_frame, is_distributed, open_flow
from cluedin_steward.engines.partitioned.cluster_links import ClusterLinking
from cluedin_steward.engines.partitioned.layout import ClusterTables, PartitionedRecords, partition_records
from cluedin_steward.engines.partitioned.pair_reading import ClusterExplainer
from cluedin_steward.errors import InputError
from cluedin_steward.matcher.explainer import Explainer
from cluedin_steward.matcher.matching import Matching


@contextmanager
def on_cluster(tables: Sequence[Any], id: str | None, engine: object = None) -> Iterator[PartitionedRecords]:
    """The tables as sorted records on their own cluster. At least one is a Spark or Dask frame."""
    tables = list(map(_as_plain_frame, tables))
    engine = engine_for(tables, engine)
    with open_flow(engine) as flow:
        yield partition_records(flow, tables, id)


def as_cluster_result(
    matching: Matching, records: PartitionedRecords, linking: ClusterLinking, engine: object
) -> Matching:
    """Cut down to the records in a group or a pair, and able to explain the others too."""
    assert isinstance(matching.explainer, Explainer)
    engine = engine_for([source.table for source in records.sources], engine)
    tables = ClusterTables(records.layout, records.sources, engine)
    linked = np.flatnonzero(matching.is_linked).astype(np.int32)
    return replace(
        matching,
        records=matching.records.take(linked).reset_index(drop=True),
        fields={name: field.take(linked) for name, field in matching.fields.items()},
        is_linked=matching.is_linked[linked],
        explainer=ClusterExplainer(matching.explainer, linking.cleaner, linking.weighing, tables),
        cluster_tables=tables,
    )


def engine_for(tables: Sequence[Any], engine: object) -> object:
    frames = list(filter(is_distributed, tables))
    name, *others = {engine_of_frame(frame) for frame in frames}
    if others:
        raise InputError("A Spark frame cannot be matched against a Dask frame. Load both with one engine.")
    if engine is not None and (chosen := check_engine(engine)) != name:
        raise InputError(
            f"A {name} frame is matched on its own cluster, not on {chosen}. Leave `engine` out."
        )
    return frames[0].sparkSession if name == "spark" else engine or name


def _as_plain_frame(table: Any) -> Any:
    if engine_of_frame(table) == "spark" and hasattr(type(table), "to_spark"):
        # A pandas-on-Spark frame. As in pandas, a named index is a column.
        return table.reset_index(drop=None in table.index.names).to_spark()
    return table
