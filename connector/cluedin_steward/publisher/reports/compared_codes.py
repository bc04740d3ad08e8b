"""A number for each compared value, by which a card knows what the run treated as equal, or ignored."""

import zlib

import numpy as np
import pyarrow as pa

from cluedin_steward.arrays import MISSING, among
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.folding import fold
from cluedin_steward.frames import text_array
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher.result_rows import Rows, scrambled

IGNORED = 0


def compared_codes(matching: Matching, rows: Rows) -> dict[str, np.ndarray]:
    """By column, a code for each of these records. It is equal where all of the column's fields agree."""
    job, codes = matching.job, dict[str, np.ndarray]()
    for name, field in matching.fields.items():
        # A model's answer is no spelling of the value.
        if job.fields[name].model:
            continue
        columns, of_field = job.columns_of(name), _codes_of(field, rows)
        placeholders = text_array(list(field.placeholders) if columns[1:] else [])
        fillers = placeholders.filter(pa.array(is_filler(fold(placeholders))))
        for column in columns:
            is_ignored = len(fillers) and among(text_array(matching.records[column]).take(rows), fillers)
            codes[column] = codes.get(column, 0) + np.where(is_ignored, 0, of_field).astype(np.uint32)
    return codes


def _codes_of(field: FieldValues, rows: Rows) -> np.ndarray:
    """A hash of each record's cleaned values, in whatever order it holds them."""
    places, entries = field.entries_of(rows.astype(np.int32))
    values = field.entry_codes[entries].astype(np.int64)
    hashes = scrambled(values + (zlib.crc32(field.name.encode()) << 31)).astype(np.uint32)
    hashes[values == MISSING] = IGNORED
    return np.bincount(places, hashes, len(rows)).astype(np.uint64).astype(np.uint32)
