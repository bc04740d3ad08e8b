"""What an output folder remembers of its records, so that they keep their entity ids.

It is a table with a row for each record: its `entity_id`, and its `id` or else hashes of its values. A
reader ignores the columns that it does not know, and finds no record by one that is absent.
"""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import places_of
from cluedin_steward.column_names import column_key
from cluedin_steward.decisions.seen import columns_to_fingerprint
from cluedin_steward.frames import ID, text_array, text_frame
from cluedin_steward.golden.entities import ENTITY_ID
from cluedin_steward.job import Job
from cluedin_steward.matcher.order import value_hashes

_HASHED_COLUMNS = b"hashed_columns"
_VERBATIM_KEY = "key"


def remember(records: pd.DataFrame, has_real_ids: bool, entity_ids: pa.Array, job: Job) -> pa.Table:
    if has_real_ids:
        return pa.table({ENTITY_ID: entity_ids, ID: text_array(records[ID])})
    columns = [name for name in records if name != ID]
    # One that is the same throughout, such as the date of the export, tells no record from another.
    telling = [name for name in columns if not _is_constant(text_array(records[name]))]
    hashed = {"all_values": columns}
    if set(job.compared_columns) <= set(columns):
        kinds = {"identity": columns_to_fingerprint(job, records), "compared": job.compared_columns}
        hashed |= {kind: [name for name in names if name in telling] for kind, names in kinds.items()}
    hashed = {kind: names for kind, names in hashed.items() if names}
    hashes = {kind: _hashes(records, names) for kind, names in hashed.items()}
    return pa.table({ENTITY_ID: entity_ids, **hashes}, metadata={_HASHED_COLUMNS: json.dumps(hashed)})


def rows_today(memory: pa.Table, records: pd.DataFrame, has_real_ids: bool) -> np.ndarray:
    """The row of each remembered record, or -1. Without ids, the hash of the most columns is tried first."""
    if has_real_ids and ID in memory.column_names:
        known, ids = text_array(memory[ID]), text_array(records[ID])
        return np.arange(len(ids)) if known.equals(ids) else places_of(known, ids)
    rows, is_free = np.full(len(memory), -1), np.ones(len(records), bool)
    spelling = {column_key(name): name for name in records} | {name: name for name in records}
    for kind, names in json.loads((memory.schema.metadata or {}).get(_HASHED_COLUMNS, "{}")).items():
        columns = [spelling.get(name) or spelling.get(column_key(name), "") for name in names]
        unknown, free = np.flatnonzero(rows < 0), np.flatnonzero(is_free)
        if all(columns) and len(unknown) and len(free):
            found = _line_up(memory[kind].to_numpy()[unknown], _hashes(records, columns)[free])
            rows[unknown] = np.append(free, -1)[found]
            is_free[rows[rows >= 0]] = False
    return rows


def is_outdated(schema: pa.Schema) -> bool:
    return _VERBATIM_KEY in schema.names


def upgraded(memory: pa.Table, headings: Sequence[Sequence[str]], job: Job) -> pa.Table:
    """From the first form, whose key was a record's id, or its values and a count with NULs between them.

    That form did not name the columns, so they are taken from the first of `headings` that has as many.
    """
    keys, entity_ids = text_array(memory[_VERBATIM_KEY]), text_array(memory[ENTITY_ID])
    width = pc.min(pc.count_substring(keys, "\0")).as_py()
    if not width:
        return remember(text_frame({ID: keys}), True, entity_ids, job)
    candidates = (sorted(set(names) - {ID}) for names in headings)
    names = next((names for names in candidates if len(names) == width), list(map(str, range(width))))
    parts = pc.split_pattern(keys, "\0")
    values = {name: pc.list_element(parts, at) for at, name in enumerate(names)}
    return remember(text_frame(values), False, entity_ids, job)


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
