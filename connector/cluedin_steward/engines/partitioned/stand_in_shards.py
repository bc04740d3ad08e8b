"""Finds stand-in names on the cluster, from the same counts as one machine. No two shards share a name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.arrays import encode
from cluedin_steward.engines.flow import Channel, Flow, Message, Step, report
from cluedin_steward.engines.partitioned.layout import PartitionedRecords
from cluedin_steward.engines.partitioned.pieces import Batch, first_places
from cluedin_steward.engines.partitioned.sorting import by_shard
from cluedin_steward.engines.partitioned.value_shards import count_distinct
from cluedin_steward.fields import stand_ins
from cluedin_steward.fields.field_plan import FieldPlan
from cluedin_steward.fields.stand_ins import HeldNames
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import text_array
from cluedin_steward.matcher.order import text_hashes

Shards = list[tuple[str, HeldNames]]


class Suspect(NamedTuple):
    """A name that may be a stand-in, and the records that hold it."""

    field: str
    name: str
    written: str
    holders: int
    other_values: dict[str, np.ndarray]
    """The hashes of the holders' values in each field that identifies people."""


def route_names(field: FieldValues, shards: int) -> Iterator[Message]:
    held = HeldNames.of(field)
    for shard, places in by_shard(held.names, shards):
        yield Message("names", shard, (field.name, held.take(places)))


def find_stand_ins(
    records: PartitionedRecords, plans: Mapping[str, FieldPlan], finished: Step, filled: Mapping[str, int]
) -> list[Suspect]:
    """`finished` has the channel "names" of `route_names`, and "batches"."""
    flow, batches = records.flow, finished["batches"]
    suspects = _suspects(flow, finished["names"], records.layout.size)
    if not any(suspects.values()):
        return []
    distinct = count_distinct(flow, batches, _identifying_fields, records.layout.part_count)
    others = [name for name, count in distinct.items() if stand_ins.is_varied(count, filled[name])]
    by_name = defaultdict(list)
    for own in flow.run(_report_holders, (plans, suspects, others), batches, records.parts).reports:
        by_name[own.field, own.name].append(own)
    return [
        own
        for own in map(_joined, by_name.values())
        if stand_ins.is_stand_in(own.name, [*own.other_values.values()])
    ]


def _suspects(flow: Flow, names: Channel, records: int) -> dict[str, list[str]]:
    tallied, tallies = flow.run(_tally, None, names), defaultdict(list)
    for field, tally in tallied.reports:
        tallies[field].append(tally)

    def uses_of(field: str, words: pa.Array) -> np.ndarray:
        return np.sum(flow.run(_count_uses, (field, words), tallied["shards"]).reports, axis=0)

    found = {
        field: stand_ins.suspects(own, records, partial(uses_of, field)) for field, own in tallies.items()
    }
    flow.release(tallied)
    return found


def _tally(_: None, shard: int, pieces: Shards) -> Iterator[Message]:
    for field in dict(pieces):
        own = [piece for name, piece in pieces if name == field]
        names, codes = encode(pa.concat_arrays([piece.names for piece in own]))
        holders = np.bincount(codes, np.concatenate([piece.holders for piece in own])).astype(np.int64)
        is_person = own[0].is_person
        if is_person is not None:
            is_person = np.concatenate([piece.is_person for piece in own])[first_places(codes)]
        held = HeldNames(names, holders, is_person)
        yield Message("shards", shard, (field, held))
        yield report((field, held.tally()))


def _count_uses(shared: tuple[str, pa.Array], shard: int, shards: Shards) -> Iterator[Message]:
    field, words = shared
    if held := dict(shards).get(field):
        yield report(stand_ins.count_uses(held.names, words))


def _identifying_fields(fields: dict[str, FieldValues]) -> dict[str, FieldValues]:
    return {name: field for name, field in fields.items() if stand_ins.identifies_people(field)}


def _report_holders(
    shared: tuple[Mapping[str, FieldPlan], dict[str, list[str]], list[str]],
    part: int,
    batches: list[Batch],
    frames: list[pd.DataFrame],
) -> Iterator[Message]:
    (plans, suspects, others), fields = shared, batches[0].fields
    for field, names in suspects.items():
        columns = [text_array(frames[0][column]) for column in plans[field].columns]
        for name, records in stand_ins.holders_of(fields[field], names).items():
            values = {other: text_hashes(fields[other].of_records(records).drop_null()) for other in others}
            yield report(
                Suspect(field, name, stand_ins.as_written(columns, records[0]), len(records), values)
            )


def _joined(parts: Sequence[Suspect]) -> Suspect:
    values = {
        other: np.concatenate([own.other_values[other] for own in parts]) for other in parts[0].other_values
    }
    return parts[0]._replace(holders=sum(own.holders for own in parts), other_values=values)
