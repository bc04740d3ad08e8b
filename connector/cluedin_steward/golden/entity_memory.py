"""What an output folder remembers of its records, so that they keep their entity ids.

It is a table with a row for each record, and then one for each retired id: see `Past`. A record has its
`id` and checksums, or else hashes of its values. A reader ignores the columns that it does not know.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import among, flags, places_of, texts
from cluedin_steward.columns.frames import ID, TEXT, text_array, text_frame
from cluedin_steward.columns.names import column_key
from cluedin_steward.decisions.seen import columns_to_fingerprint
from cluedin_steward.fields.roles import role_of
from cluedin_steward.golden.lasting_ids import SUCCESSOR, Edit, Past
from cluedin_steward.job import Job
from cluedin_steward.kinds.headings import read_heading
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.order import text_hashes, value_hashes

ENTITY_ID = "entity_id"
_HASHED_COLUMNS = b"hashed_columns"
_VERBATIM_KEY = "key"


class Memory:
    """The remembered records beside a run's. Those that a merge has removed follow the run's own."""

    def __init__(self, matching: Matching, table: pa.Table | None = None) -> None:
        self._records, self._job, self._has_real_ids = matching.records, matching.job, matching.has_real_ids
        self._table = pa.table({ENTITY_ID: texts([])}) if table is None else table
        ids, merged = text_array(self._records[ID]), matching.merged_into
        self.record_ids = pa.concat_arrays([ids, texts(merged)]) if merged else ids
        self.rows = np.append(np.arange(len(ids)), places_of(texts(merged.values()), ids))
        """For each of `record_ids`, its row in the run's records, or that of its survivor."""

    @cached_property
    def past(self) -> Past:
        past = Past.read(self._table, ENTITY_ID)
        known = self._table[: len(past.records)]
        if not len(known):
            return past
        if not self._has_real_ids or ID not in known.column_names:
            return replace(past, records=past.records.assign(row=_rows_by_values(known, self._records)))
        ids, count = text_array(known[ID]).fill_null(""), len(self._records)
        rows = np.arange(len(ids)) if ids.equals(self.record_ids) else places_of(ids, self.record_ids)
        held, was_merged = (past.records[name].to_numpy() for name in ("id_place", "is_merged"))
        is_compared = (rows >= 0) & (rows < count) & ~was_merged
        found = _edits(known, self._checksums, np.where(is_compared, rows, -1), self._job)
        # A merge and its undoing change the survivor's values, which says nothing of who should have the id.
        of_rows, of_ids = np.zeros(count, np.int8), np.zeros(len(past.ids), np.int8)
        of_rows[rows[is_compared]] = of_ids[held[is_compared]] = found[is_compared]
        is_back, is_away = was_merged & (rows >= 0), rows >= count
        found[is_back], found[is_away] = of_ids[held[is_back]], of_rows[self.rows[rows[is_away]]]
        return replace(past, records=past.records.assign(row=rows, edit=found))

    def ids_of_the_absent(self, following: Past) -> pa.Array:
        return self._of_the_absent(following, ID, TEXT)

    def as_table(self, following: Past) -> pa.Table:
        """`following` is the past of the next run."""
        if self._has_real_ids:
            today = pa.table(
                {ID: self.record_ids, **{name: each[self.rows] for name, each in self._checksums.items()}}
            )
        else:
            today = _hashes_of(self._records, self._job)
        columns = following.as_columns(ENTITY_ID)
        retired = len(columns[ENTITY_ID]) - len(following.records)
        for name, values in zip(today.column_names, today.columns, strict=True):
            others = self._of_the_absent(following, name, values.type), pa.nulls(retired, values.type)
            columns[name] = pa.chunked_array([*values.chunks, *others], values.type)
        return pa.table(columns, metadata=today.schema.metadata)

    def _of_the_absent(self, following: Past, name: str, kind: pa.DataType) -> pa.Array:
        places = following.records.index[len(self.rows) :].to_numpy()
        if name not in self._table.column_names or not len(places):
            return pa.nulls(len(places), kind)
        return self._table[name].take(places).cast(kind).combine_chunks()

    @cached_property
    def _checksums(self) -> dict[str, np.ndarray]:
        return checksums(self._records, self._job)


def _hashes_of(records: pd.DataFrame, job: Job) -> pa.Table:
    columns = [name for name in records if name != ID]
    # One that is the same throughout, such as the date of the export, tells no record from another.
    telling = [name for name in columns if not _is_constant(text_array(records[name]))]
    hashed = {"all_values": columns}
    if set(job.compared_columns) <= set(columns):
        kinds = {"identity": columns_to_fingerprint(job, records), "compared": job.compared_columns}
        hashed |= {kind: [name for name in names if name in telling] for kind, names in kinds.items()}
    hashed = {kind: names for kind, names in hashed.items() if names}
    hashes = {kind: _hashes(records, names) for kind, names in hashed.items()}
    return pa.table(hashes, metadata={_HASHED_COLUMNS: json.dumps(hashed)})


def _rows_by_values(memory: pa.Table, records: pd.DataFrame) -> np.ndarray:
    """The row of each remembered record, or -1. The hash of the most columns is tried first."""
    rows, is_free = np.full(len(memory), -1), np.ones(len(records), bool)
    spelling = {column_key(name): name for name in records} | {name: name for name in records}
    for kind, names in json.loads((memory.schema.metadata or {}).get(_HASHED_COLUMNS, "{}")).items():
        columns = [spelling.get(name) or spelling.get(column_key(name), "") for name in names]
        unknown, free = np.flatnonzero(rows < 0), np.flatnonzero(is_free)
        if all(columns) and len(unknown) and len(free):
            found = _line_up(memory[kind].fill_null(0).to_numpy()[unknown], _hashes(records, columns)[free])
            rows[unknown] = np.append(free, -1)[found]
            is_free[rows[rows >= 0]] = False
    return rows


def without_records(memory: pa.Table, ids: set[str], records: pd.DataFrame) -> pa.Table:
    """Also without the ids that then lead to no record. A memory without ids knows `records` by values."""
    past = Past.read(memory, ENTITY_ID)
    known, held = memory[: len(past.records)], past.records["id_place"].to_numpy()
    if ID in known.column_names:
        stays = ~among(text_array(known[ID]), texts(ids))
    else:
        stays = _rows_by_values(known, records) < 0
    is_record = ~past.records["is_merged"].to_numpy()
    had, has = (
        np.bincount(held[each], minlength=len(past.ids)) > 0 for each in (is_record, is_record & stays)
    )
    is_gone = (had & ~has)[past.current]
    retired = places_of(text_array(memory[ENTITY_ID][len(known) :]), past.ids)
    return memory.filter(pa.array(np.append(stays & ~is_gone[held], ~is_gone[retired])))


def is_outdated(schema: pa.Schema) -> bool:
    return SUCCESSOR not in schema.names


def upgraded(memory: pa.Table, records: pd.DataFrame, moves: pd.DataFrame, job: Job) -> pa.Table:
    """From a form that knew no checksums and no retired ids. The run's `records` and `moves` supply them."""
    if _VERBATIM_KEY in memory.column_names:
        keys = _read_keys(text_array(memory[_VERBATIM_KEY]), records.columns, job)
        memory = keys.append_column(ENTITY_ID, text_array(memory[ENTITY_ID]))
    if ID in memory.column_names:
        rows = places_of(text_array(memory[ID]), records[ID])
        for name, values in checksums(records, job).items():
            memory = memory.append_column(name, pa.array(values).take(pa.array(rows, mask=rows < 0)))
    earlier, now, change = (
        text_array(values) for _, values in moves.drop_duplicates(moves.columns[0]).items()
    )
    live = text_array(memory[ENTITY_ID])
    is_retired = pc.and_(pc.invert(pc.is_in(earlier, live)), pc.is_in(now, live))
    retired = pa.table({ENTITY_ID: earlier, SUCCESSOR: now, "is_renamed": pc.equal(change, "renamed")})
    return pa.concat_tables([memory, retired.filter(is_retired)], promote_options="default")


def _read_keys(keys: pa.Array, headings: Sequence[str], job: Job) -> pa.Table:
    """The first form's key was a record's id, or its values and a count with NULs between them."""
    width = pc.min(pc.count_substring(keys, "\0")).as_py()
    if not width:
        return pa.table({ID: keys})
    names = sorted(set(headings) - {ID})
    names = names if len(names) == width else list(map(str, range(width)))
    parts = pc.split_pattern(keys, "\0")
    return _hashes_of(text_frame({name: pc.list_element(parts, at) for at, name in enumerate(names)}), job)


def _is_constant(values: pa.Array) -> bool:
    return len(values[:100].unique()) < 2 and len(values.unique()) < 2 <= len(values)


def _hashes(records: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    in_order = {f"{at:06}": text_array(records[name]).fill_null("") for at, name in enumerate(columns)}
    hashes = value_hashes(text_frame(in_order))
    # Either step alone can be run backwards from its outcome. Their sum cannot.
    return pd.util.hash_array(hashes) + hashes


def _line_up(wanted: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where each wanted hash is among the others, or -1. The second of a repeated one finds the second."""
    if np.array_equal(wanted, among):
        return np.arange(len(wanted))
    codes = pd.factorize(np.concatenate([wanted, among]))[0].astype(np.int64)
    sides = (pd.Series(side) for side in np.split(codes, [len(wanted)]))
    ours, theirs = (side * len(codes) + side.groupby(side).cumcount() for side in sides)
    return pd.Index(theirs).get_indexer(ours)


# Tells how far each record has changed since the last run, from a byte for each of its values.


SEEN = "seen"
"""The checksum of all the values. That of one column is under this word, a space and its name."""
_NAMES = {"person_name", "organization", "party", "name", "given_name", "family_name", "title"}
# A marriage or a move changes some of a record's values, but seldom most of them with the name.
_SHARE_OF_A_STRANGER = 0.6


def checksums(records: pd.DataFrame, job: Job) -> dict[str, np.ndarray]:
    """Of the values that say who a record is, in any letter case. A missing one has 0."""
    whole, of_columns = np.zeros(len(records), np.uint16), {}
    for name in (name for name in columns_to_fingerprint(job, records) if name in records):
        values = text_array(records[name])
        hashes, is_filled = text_hashes(pc.ascii_lower(values)).astype(np.uint32), flags(values.is_valid())
        of_columns[f"{SEEN} {name}"] = (hashes % 255 + 1).astype(np.uint8) * is_filled
        whole += (hashes >> 16).astype(np.uint16) * is_filled
    return {SEEN: whole, **of_columns}


def _edits(earlier: pa.Table, today: dict[str, np.ndarray], rows: np.ndarray, job: Job) -> np.ndarray:
    """An Edit for each of the earlier records, which are today's in `rows`."""
    found = np.zeros(len(rows), np.int8)
    if SEEN not in earlier.column_names or not (rows >= 0).any():
        return found
    edited = np.flatnonzero((earlier[SEEN].fill_null(0).to_numpy() != today[SEEN][rows]) & (rows >= 0))
    headings = [name for name in today if name != SEEN and name in earlier.column_names]
    if not len(edited) or not headings:
        return found
    before = np.stack([earlier[name].take(edited).fill_null(0).to_numpy() for name in headings])
    is_filled = before > 0
    has_changed = is_filled & (before != [today[name][rows[edited]] for name in headings])
    is_name = _are_names([name.partition(" ")[2] for name in headings], job)
    changed, changed_names = has_changed.sum(axis=0), has_changed[is_name].sum(axis=0)
    share = changed / is_filled.sum(axis=0).clip(1)
    is_replaced = (changed_names == is_filled[is_name].sum(axis=0)) & (share > _SHARE_OF_A_STRANGER)
    found[edited] = np.select(
        [is_replaced & (changed > 1), is_replaced, (changed_names > 0) | (share >= 0.5)],
        [Edit.STRANGER, Edit.REPLACED, Edit.DOUBTFUL],
        Edit.SLIGHT,
    )
    return found


def _are_names(columns: list[str], job: Job) -> np.ndarray:
    """By the fields, or else by the headings. A table without names has its compared columns instead."""
    of_fields = [
        column
        for name, field in job.fields.items()
        if str(role_of(name, field) or field.type) in _NAMES
        for column in job.columns_of(name)
    ]
    of_headings = [column for column in columns if read_heading(column).meaning in _NAMES]
    return np.isin(columns, of_fields or of_headings or job.compared_columns)
