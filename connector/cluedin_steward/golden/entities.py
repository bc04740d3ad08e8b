"""Entities, which are the groups and the lone records, and how their ids last from run to run."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import encode, flags, joined, places_of, texts
from cluedin_steward.columns.frames import ID, TEXT, Indexes, text_array, text_frame, text_series
from cluedin_steward.errors import InputError
from cluedin_steward.golden.entity_memory import ENTITY_ID, Memory
from cluedin_steward.golden.lasting_ids import NONE, Past, hand_down
from cluedin_steward.matcher.changes import GROUP_ID, Earlier, ids_of_job, new_ids, with_earlier_ids
from cluedin_steward.matcher.matching import AnyMatching, Matching

MOVES_COLUMNS = ("earlier_entity_id", ENTITY_ID, "change")
# Twelve hex digits, as in a group id.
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
    memory: Memory
    following: Past
    """What the next run must know."""

    @property
    def group_count(self) -> int:
        return len(self.ids) - len(self.lone)


def refuse_a_sample(is_sample: bool) -> None:
    if is_sample:
        raise InputError(
            "A sample misses most duplicates, so it gives no golden records. Leave out --sample."
        )


def _record_keys(matching: Matching) -> pa.Array:
    """What a new entity id is made from. Row numbers shift, so without ids it is the values."""
    records = matching.records
    if matching.has_real_ids:
        return text_array(records[ID])
    columns = (text_array(records[name]).fill_null("") for name in sorted(records) if name != ID)
    values = joined(*columns, separator="\0")
    codes = pd.Series(encode(values)[1])
    return joined(values, pa.array(codes.groupby(codes).cumcount()).cast(TEXT), separator="\0")


def keep_group_ids(matching: AnyMatching, earlier: Earlier, memory: Memory | None) -> AnyMatching:
    """Give the groups the ids that their records had: as entities, or else by `earlier` labels or groups."""
    title = matching.job.title
    if memory is None:
        return replace(matching, groups=with_earlier_ids(matching.groups, title, earlier))
    given = ids_of_job(earlier, title)
    rows = places_of(given.index.to_series().astype("string[pyarrow]"), matching.records[ID])
    past = memory.past.with_ids_from_elsewhere(rows[rows >= 0], text_array(given[rows >= 0]))
    # A group's id is also its label, and so must start with the job's name.
    is_of_job = flags(pc.starts_with(past.ids, f"{title}."))
    group_ids, of_record, _, lone = _entities_of_records(matching)
    past = replace(past, age=np.where(is_of_job, past.age, NONE - 1))
    unsettled = np.full(len(group_ids) + len(lone), NONE)
    places = hand_down(past, of_record[memory.rows], unsettled).of_groups[: len(group_ids)]
    is_new = ~np.append(is_of_job, False)[places]
    group_of_row = encode(text_array(matching.groups[GROUP_ID]))[1]
    firsts = text_array(matching.groups[ID]).take(np.flatnonzero(np.diff(group_of_row, prepend=-1))[is_new])
    ids = pc.replace_with_mask(past.ids_at(places), pa.array(is_new), _unused_ids(title, firsts, past.ids))
    return replace(matching, groups=matching.groups.assign(**{GROUP_ID: text_series(ids.take(group_of_row))}))


def find_entities(matching: Matching, memory: Memory | None) -> Entities:
    """The groups keep the ids that they have. Each lone record inherits another, or gets a new one."""
    memory = memory or Memory(matching)
    group_ids, of_record, members, lone = _entities_of_records(matching)
    past, settled = memory.past.with_ids(group_ids)
    of_rows = of_record[memory.rows]
    inheritance = hand_down(past, of_rows, np.append(settled, np.full(len(lone), NONE)))
    unnamed = np.flatnonzero(inheritance.of_groups == NONE)
    if len(unnamed):
        keys = _record_keys(matching).take(lone[unnamed - len(group_ids)])
        past, inheritance = past.with_unnamed_groups(
            inheritance, fresh_ids(matching.job.title, keys, past.ids)
        )
    # CluedIn does not say where a record went, but a duplicate that vanishes there was most likely merged.
    following = past.after(inheritance, of_rows, vanished_are_merged=_is_from_cluedin(matching))
    is_merged = following.records["is_merged"].to_numpy().copy()
    is_merged[len(of_record) : len(of_rows)] = True
    following = replace(following, records=following.records.assign(is_merged=is_merged))
    return Entities(past.ids.take(inheritance.of_groups), of_record, members, lone, memory, following)


def crosswalk(entities: Entities) -> pd.DataFrame:
    """The run's records, and then those that were merged into any of them."""
    past, memory = entities.following, entities.memory
    ids = pa.concat_arrays([memory.record_ids, memory.ids_of_the_absent(past)])
    table = text_frame({ID: ids, ENTITY_ID: past.ids.take(past.records["id_place"].to_numpy())})
    is_listed = (past.records["absence"] == 0).to_numpy() & flags(ids.is_valid())
    return table if is_listed.all() else table[is_listed].reset_index(drop=True)


def entity_moves(entities: Entities) -> tuple[pd.DataFrame, int]:
    """Where each id that is out of use leads, and this run's splits. Also how many ids this run has moved."""
    before, after = entities.memory.past, entities.following
    held, current = after.records["id_place"].to_numpy(), after.current
    is_live = np.bincount(held[: len(entities.of_record)], minlength=len(after.ids)) > 0
    is_remembered = np.bincount(held, minlength=len(after.ids)) > 0
    unused = np.flatnonzero(~is_live & is_remembered[current])
    leads_to = np.where(is_live[current[unused]], current[unused], NONE)
    change = np.select([leads_to == NONE, after.is_renamed[unused]], ["gone", "renamed"], "merged")

    known = before.records[before.records["row"] != NONE]
    had, has = known["id_place"].to_numpy(), held[known["row"]]
    splits = np.unique(np.stack([had, has])[:, current[had] != has], axis=1)
    earlier, now = after.ids.take(np.append(unused, splits[0])), after.ids_at(np.append(leads_to, splits[1]))
    changes = [*change.tolist(), *["split"] * splits.shape[1]]
    table = text_frame(dict(zip(MOVES_COLUMNS, (earlier, now, changes), strict=True)))
    was_live = (
        np.bincount(before.records["id_place"][before.records["absence"] == 0], minlength=len(after.ids)) > 0
    )
    moved = len(np.union1d(np.flatnonzero(was_live & ~is_live), splits[0]))
    return table.sort_values([MOVES_COLUMNS[0], "change", ENTITY_ID], ignore_index=True), moved


def _is_from_cluedin(matching: Matching) -> bool:
    if not matching.origin:
        return False
    from cluedin_steward.loader.entities.sources import find_receipt

    return find_receipt(matching.origin) is not None


def _entities_of_records(matching: Matching) -> tuple[pa.Array, Indexes, Indexes, Indexes]:
    """The groups' ids, the number of each record's entity, and the rows of the grouped and the lone ones."""
    groups, count = matching.groups, len(matching.records)
    group_ids, group_of_row = encode(text_array(groups[GROUP_ID]))
    of_record = np.full(count, NONE, np.int32)
    of_record[places_of(groups[ID], matching.records[ID])] = group_of_row
    members, lone = (np.flatnonzero(side).astype(np.int32) for side in (of_record >= 0, of_record < 0))
    if not matching.has_real_ids and matching.figures.against is None:
        lone = lone[np.argsort(text_array(matching.records[ID]).take(lone).cast(pa.int64()).to_numpy())]
    of_record[lone] = len(group_ids) + np.arange(len(lone))
    return group_ids, of_record, members, lone


def hashed_ids(job_name: str, keys: pa.Array) -> pa.Array:
    """Ids in the form of group ids, made in bulk because nearly every record may need one."""
    hashes = pd.util.hash_array(keys.to_numpy(zero_copy_only=False), categorize=False) >> np.uint64(16)
    digits = hashes.astype(">u8").view(np.uint8).reshape(-1, 8)[:, -_ID_BYTES:].tobytes().hex().encode()
    cells = pa.Array.from_buffers(pa.binary(2 * _ID_BYTES), len(keys), [None, pa.py_buffer(digits)])
    return joined(f"{job_name}.", cells.cast(pa.large_binary()).cast(TEXT))


def fresh_ids(job_name: str, keys: pa.Array, taken: pa.Array) -> pa.Array:
    """An id for each key, unlike each other and those that are taken."""
    ids = hashed_ids(job_name, keys)
    clashes = pd.Series(encode(ids)[1]).duplicated().to_numpy() | (places_of(ids, taken) >= 0)
    if not clashes.any():
        return ids
    others = _unused_ids(job_name, keys.filter(pa.array(clashes)), pa.concat_arrays([taken, ids]))
    return pc.replace_with_mask(ids, pa.array(clashes), others)


def _unused_ids(job_name: str, keys: pa.Array, taken: pa.Array) -> pa.Array:
    """What `new_ids` gives, without making Python objects of a million taken ids."""
    avoided: list[str] = []
    while True:
        ids = texts(new_ids(job_name, keys.to_pylist(), avoided))
        if not (clashing := ids.filter(pa.array(places_of(ids, taken) >= 0)).to_pylist()):
            return ids
        avoided += clashing
