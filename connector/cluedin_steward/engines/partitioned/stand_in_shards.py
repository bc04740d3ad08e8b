"""Finds stand-in names on the cluster, from the same counts as one machine."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.frames import text_array
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.layout import PartitionedRecords
from cluedin_steward.engines.partitioned.pieces import Batch, count_distinct
from cluedin_steward.fields import stand_ins
from cluedin_steward.fields.field_plan import FieldPlan
from cluedin_steward.fields.stand_ins import NameCounts
from cluedin_steward.fields.values import Fields, FieldValues
from cluedin_steward.matcher.order import text_hashes

_NAMES = pa.schema({"name": pa.string(), "is_person": pa.bool_(), "frequency": pa.int64()})


class Suspect(NamedTuple):
    """A name that may be a stand-in, and the records that hold it."""

    field: str
    name: str
    written: str
    frequency: int
    other_values: dict[str, np.ndarray]
    """The hashes of those records' values in each field that identifies people."""


def find_stand_ins(
    records: PartitionedRecords,
    plans: Mapping[str, FieldPlan],
    like: Fields,
    batches: Channel,
    filled: Mapping[str, int],
) -> list[Suspect]:
    """`like` has the fields of any few records."""
    flow, named = records.flow, [name for name, field in like.items() if stand_ins.may_hold_stand_ins(field)]
    suspects = {name: _suspects(flow, batches, name, records.layout.size) for name in named}
    if not any(suspects.values()):
        return []
    distinct = count_distinct(flow, batches, _identifying_fields, like)
    others = [name for name, count in distinct.items() if stand_ins.is_varied(count, filled[name])]
    by_name = defaultdict(list)
    for suspect in flow.ask(_report_suspects, (plans, suspects, others), batches, records.parts):
        by_name[suspect.field, suspect.name].append(suspect)
    return [
        suspect
        for suspect in map(_joined, by_name.values())
        if stand_ins.is_stand_in(suspect.name, [*suspect.other_values.values()])
    ]


def _suspects(flow: Flow, batches: Channel, field: str, records: int) -> list[str]:
    tallied = flow.run(_tally, None, flow.aggregate("sum", _NAMES, _name_counts, field, batches))

    def uses_of(words: pa.Array) -> np.ndarray:
        return np.sum(flow.ask(_count_uses, words, tallied["names"]), axis=0)

    return stand_ins.suspects(tallied.reports, records, uses_of) if tallied.reports else []


def _name_counts(field: str, part: int, batches: list[Batch]) -> Iterator[list[Any]]:
    names, frequency, is_person = NameCounts.of(batches[0].fields[field])
    yield [names, 1 if is_person is None else is_person, frequency]


def _tally(_: None, key: int, rows: list[Any]) -> Iterator[Message]:
    names, frequency, is_person = text_array(rows[0]["name"]), rows[0]["frequency"], rows[0]["is_person"]
    yield Message("names", key, names)
    yield report(NameCounts(names, np.asarray(frequency), np.asarray(is_person)).tally())


def _count_uses(words: pa.Array, key: int, names: list[pa.Array]) -> Iterator[Message]:
    yield report(stand_ins.count_uses(names[0], words))


def _identifying_fields(fields: dict[str, FieldValues]) -> dict[str, FieldValues]:
    return {name: field for name, field in fields.items() if stand_ins.identifies_people(field)}


def _report_suspects(
    shared: tuple[Mapping[str, FieldPlan], dict[str, list[str]], list[str]],
    part: int,
    batches: list[Batch],
    frames: list[pd.DataFrame],
) -> Iterator[Message]:
    (plans, suspects, others), fields = shared, batches[0].fields
    for field, names in suspects.items():
        columns = {column: text_array(frames[0][column]) for column in plans[field].columns}
        for name, records in stand_ins.records_with(fields[field], names).items():
            values = {other: text_hashes(fields[other].of_records(records).drop_null()) for other in others}
            written = stand_ins.as_written(plans[field], columns, records[0])
            yield report(Suspect(field, name, written, len(records), values))


def _joined(parts: Sequence[Suspect]) -> Suspect:
    values = {
        other: np.concatenate([part.other_values[other] for part in parts]) for other in parts[0].other_values
    }
    return parts[0]._replace(frequency=sum(part.frequency for part in parts), other_values=values)
