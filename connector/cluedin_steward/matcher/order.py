"""An order of records that does not depend on how they arrived, so that ties always break the same way."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import taken
from cluedin_steward.columns.frames import ID, text_array, text_frame
from cluedin_steward.matcher.flat_text import utf8_buffers
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import Threads


def in_canonical_order(records: pd.DataFrame, has_real_ids: bool) -> pd.DataFrame:
    """By id, or by a hash of the values where ids are only row numbers."""
    columns = {name: text_array(records[name]) for name in records.columns}
    ids = columns[ID]
    if len(ids) < 2 or (has_real_ids and pc.all(pc.less(ids[:-1], ids[1:])).as_py()):
        return records
    order = pc.sort_indices(ids).to_numpy() if has_real_ids else stable_order(value_hashes(records))
    ordered = text_frame(dict(zip(columns, Threads().map(_reorder, order, columns.values()), strict=True)))
    ordered.attrs = records.attrs
    return ordered


def value_hashes(records: pd.DataFrame) -> NDArray[np.uint64]:
    """A hash of each record's values, without its id."""
    hashes = np.zeros(len(records), np.uint64)
    for name in sorted(
        (name for name in records.columns if name != ID), key=lambda name: (name.casefold(), name)
    ):
        _add_to_hashes(hashes, *utf8_buffers(text_array(records[name])))
    return hashes


def text_hashes(values: pa.Array | pd.Series) -> NDArray[np.uint64]:
    """A hash of each text, the same on every machine. Its low bits are as good as its high ones."""
    hashes = np.zeros(len(values), np.uint64)
    _add_to_hashes(hashes, *utf8_buffers(text_array(values)))
    return hashes ^ (hashes >> np.uint64(32))


def stable_order(hashes: NDArray[np.uint64]) -> np.ndarray:
    """A stable argsort. A plain sort, with the place in the low bits, is far quicker and nearly does it."""
    low = np.uint64((1 << len(hashes).bit_length()) - 1)
    order = (np.sort(hashes & ~low | np.arange(len(hashes), dtype=np.uint64)) & low).astype(np.int64)
    return order[np.argsort(hashes[order], kind="stable")]


def _reorder(order: np.ndarray, values: pa.Array) -> pa.Array:
    return taken(values, order)


@kernel
def _add_to_hashes(hashes: NDArray[np.uint64], offsets: NDArray[np.int64], data: NDArray[np.uint8]) -> None:
    """FNV-1a, with a byte that UTF-8 never holds after each value."""
    prime = np.uint64(0x100000001B3)
    for record in range(len(hashes)):
        state = hashes[record]
        for place in range(offsets[record], offsets[record + 1]):
            state = (state ^ np.uint64(data[place])) * prime
        hashes[record] = (state ^ np.uint64(0xFF)) * prime
