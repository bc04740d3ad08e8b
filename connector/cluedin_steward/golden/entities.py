"""Entities, which are the groups and the lone records, and how their ids last from run to run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import among, encode, joined, texts
from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID, TEXT, Indexes, text_array, text_frame, text_series
from cluedin_steward.matcher.group_ids import GROUP_ID, new_ids, with_earlier_ids
from cluedin_steward.matcher.matching import Matching

ENTITY_ID = "entity_id"
ROW = "row"
_ID_BYTES = 6


@dataclass(frozen=True)
class Entities:
    """A run's entities: first the groups, in the order of the groups' table, and then the lone records."""

    ids: pa.Array
    of_record: Indexes
    """For each record, its entity's place in `ids`."""
    members: Indexes
    """The rows of the grouped records."""
    lone: Indexes
    """The rows of the others."""

    @property
    def group_count(self) -> int:
        return len(self.ids) - len(self.lone)


def refuse_a_sample(is_sample: bool) -> None:
    if is_sample:
        raise InputError(
            "A sample misses most duplicates, so it gives no golden records. Leave out --sample."
        )


def record_keys(matching: Matching) -> pa.Array:
    """What a new entity id is made from. Row numbers shift, so without ids it is the values."""
    records = matching.records
    if matching.has_real_ids:
        return text_array(records[ID])
    columns = (text_array(records[name]).fill_null("") for name in sorted(records) if name != ID)
    values = joined(*columns, separator="\0")
    codes = pd.Series(encode(values)[1])
    return joined(values, pa.array(codes.groupby(codes).cumcount()).cast(TEXT), separator="\0")


def earlier_ids_of_records(matching: Matching) -> pa.Array:
    """For each record, the id of the entity that it was in, or null."""
    if (earlier := matching.earlier_entities) is None:
        return pa.nulls(len(matching.records), TEXT)
    # Those that are gone have the row -1, and so land in a spare last place.
    places = np.full(len(matching.records) + 1, -1)
    places[earlier[ROW].to_numpy()] = np.arange(len(earlier))
    return text_array(earlier[ENTITY_ID]).take(pa.array(places[:-1], mask=places[:-1] < 0))


def adopt_entity_ids(matching: Matching) -> None:
    """Give each group the id that most of its members had, also if they were lone records."""
    members = text_array(matching.groups[ID])
    had = earlier_ids_of_records(matching).take(pc.index_in(members, text_array(matching.records[ID])))
    earlier = text_series(had).set_axis(pd.Index(text_series(members)))
    matching.groups = with_earlier_ids(matching.groups, matching.job.title, earlier)


def find_entities(matching: Matching) -> Entities:
    groups, count = matching.groups, len(matching.records)
    group_ids, group_of_row = encode(text_array(groups[GROUP_ID]))
    place = pc.index_in(text_array(matching.records[ID]), text_array(groups[ID])).fill_null(-1).to_numpy()
    members, lone = (np.flatnonzero(side).astype(np.int32) for side in (place >= 0, place < 0))
    if not matching.has_real_ids and matching.figures.against is None:
        lone = lone[np.argsort(text_array(matching.records[ID]).take(lone).cast(pa.int64()).to_numpy())]
    of_record = np.empty(count, np.int32)
    of_record[members], of_record[lone] = group_of_row[place[members]], len(group_ids) + np.arange(len(lone))
    ids = pa.concat_arrays([group_ids, _lone_ids(matching, lone, group_ids)])
    return Entities(ids, of_record, members, lone)


def entity_moves(matching: Matching, entities: Entities) -> pd.DataFrame:
    """Where the records of each earlier entity went, if not all of them stayed under its id."""
    had, has = earlier_ids_of_records(matching), entities.ids.take(entities.of_record)
    moved = pc.not_equal(had, has)
    moves = pa.table({"earlier": had.filter(moved), "now": has.filter(moved)})
    moves = moves.group_by(["earlier", "now"], use_threads=False).aggregate([([], "count_all")])
    sources = text_array(moves["earlier"])
    continued = entities.ids.filter(pc.is_in(entities.ids, sources))
    is_split = among(sources, continued) | _is_repeated(sources)
    targets = text_array(moves["now"])
    is_merged = among(
        targets, has.filter(pc.and_(pc.equal(had, has), pc.is_in(has, targets)))
    ) | _is_repeated(targets)
    gone = _gone(matching, had)
    table = text_frame(
        {
            "earlier_entity_id": pa.concat_arrays([sources, gone]),
            ENTITY_ID: pa.concat_arrays([targets, pa.nulls(len(gone), TEXT)]),
            "change": [
                *np.select([is_split, is_merged], ["split", "merged"], "renamed").tolist(),
                *["gone"] * len(gone),
            ],
        }
    )
    return table.sort_values(["earlier_entity_id", ENTITY_ID], ignore_index=True)


def _is_repeated(ids: pa.Array) -> np.ndarray:
    return pd.Series(encode(ids)[1]).duplicated(keep=False).to_numpy()


def _gone(matching: Matching, had: pa.Array) -> pa.Array:
    earlier = matching.earlier_entities
    if earlier is None or len(earlier) == len(had) - had.null_count:
        return texts([])
    ids = text_array(earlier[ENTITY_ID])
    return ids.filter(pc.invert(pc.is_in(ids, had))).unique()


def _lone_ids(matching: Matching, lone: Indexes, group_ids: pa.Array) -> pa.Array:
    """The lone records' ids. Each keeps its last one, unless a group or an earlier record has it now."""
    earlier = earlier_ids_of_records(matching)
    had = earlier.take(lone)
    codes = encode(had)[1]
    is_new = (codes < 0) | pd.Series(codes).duplicated().to_numpy() | among(had, group_ids)
    if not is_new.any():
        return had
    retired = (
        texts([]) if matching.earlier_entities is None else text_array(matching.earlier_entities[ENTITY_ID])
    )
    fresh = fresh_ids(
        matching.job.title, record_keys(matching).take(lone[is_new]), pa.concat_arrays([group_ids, retired])
    )
    return pc.replace_with_mask(had, pa.array(is_new), fresh)


def hashed_ids(job_name: str, keys: pa.Array) -> pa.Array:
    """Ids in the form of group ids, made in bulk because nearly every record may need one."""
    hashes = pd.util.hash_array(keys.to_numpy(zero_copy_only=False), categorize=False) >> np.uint64(16)
    digits = hashes.astype(">u8").view(np.uint8).reshape(-1, 8)[:, -_ID_BYTES:].tobytes().hex().encode()
    cells = pa.Array.from_buffers(pa.binary(2 * _ID_BYTES), len(keys), [None, pa.py_buffer(digits)])
    return joined(f"{job_name}.", cells.cast(pa.large_binary()).cast(TEXT))


def fresh_ids(job_name: str, keys: pa.Array, taken: pa.Array) -> pa.Array:
    """An id for each key, unlike each other and those that are taken."""
    ids = hashed_ids(job_name, keys)
    clashes = pd.Series(encode(ids)[1]).duplicated().to_numpy() | among(ids, taken)
    if not clashes.any():
        return ids
    others = new_ids(
        job_name, keys.filter(pa.array(clashes)).to_pylist(), [*taken.to_pylist(), *ids.to_pylist()]
    )
    return pc.replace_with_mask(ids, pa.array(clashes), texts(others))
