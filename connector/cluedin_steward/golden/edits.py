"""Tells how far each record has changed since the last run, from a byte for each of its values."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import flags
from cluedin_steward.decisions.seen import columns_to_fingerprint
from cluedin_steward.fields.roles import role_of
from cluedin_steward.frames import text_array
from cluedin_steward.golden.lasting_ids import Edit
from cluedin_steward.job import Job
from cluedin_steward.kinds.headings import read_heading
from cluedin_steward.matcher.order import text_hashes

SEEN = "seen"
"""The checksum of all the values. That of one column is under this word, a space and its name."""
_NAMES = {"person_name", "organization", "party", "name", "given_name", "family_name", "title"}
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


def edits(earlier: pa.Table, today: dict[str, np.ndarray], rows: np.ndarray, job: Job) -> np.ndarray:
    """An Edit for each of the earlier records, which are today's in `rows`."""
    found = np.zeros(len(rows), np.int8)
    if SEEN not in earlier.column_names or not (rows >= 0).any():
        return found
    edited = np.flatnonzero((earlier[SEEN].fill_null(0).to_numpy() != today[SEEN][rows]) & (rows >= 0))
    headings = [name for name in today if name != SEEN and name in earlier.column_names]
    if not len(edited) or not headings:
        return found
    before = np.stack([earlier[name].take(edited).fill_null(0).to_numpy() for name in headings])
    is_filled, has_changed = (
        before > 0,
        (before > 0) & (before != [today[name][rows[edited]] for name in headings]),
    )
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
