"""What a steward saw of a record, kept short enough to store beside a verdict.

Fingerprints are stored in decisions files, so neither of their two forms may ever change.
"""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.frames import TEXT, text_array

# The letter also keeps a spreadsheet from taking the hash for a number.
_BY_COLUMN, _WHOLE_ONLY = "y", "x"
_MULTIPLIER = np.uint32(1_000_003)
_FIRST_COLUMN_AT = 9


def fingerprint(values: Iterable[str | None]) -> str:
    """A hash of all the values, then one byte for each, which tells which has changed. Spacing is ignored."""
    checksums = _checksums(text_array(list(values)))
    return str(_written(checksums.reshape(1, -1))[0].as_py())


def fingerprints(records: pd.DataFrame, columns: Sequence[str]) -> pa.Array:
    """The fingerprint of each record's values in `columns`. A column that is absent counts as empty."""
    checksums = np.zeros((len(records), len(columns)), np.uint32)
    for at, name in enumerate(columns):
        if name in records:
            checksums[:, at] = _checksums(text_array(records[name]))
    return _written(checksums)


def changed_columns(seen: str, columns: Sequence[str], values: Sequence[str | None]) -> list[str]:
    """The columns whose values are not those of the fingerprint `seen`: all, if it cannot tell which."""
    if seen.startswith(_WHOLE_ONLY):
        text = "\n".join(" ".join(value.split()) if value else "" for value in values)
        return [] if seen[1:] == hashlib.sha256(text.encode()).hexdigest()[:12] else list(columns)
    if (now := fingerprint(values)) == seen:
        return []
    places = range(_FIRST_COLUMN_AT, len(now), 2)
    changed = [
        name for name, at in zip(columns, places, strict=True) if seen[at : at + 2] != now[at : at + 2]
    ]
    return changed or list(columns)


def _checksums(values: pa.Array) -> np.ndarray:
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(values.fill_null("")))
    squeezed = pc.binary_join(words, pa.scalar(" ", TEXT)).cast(pa.large_binary())
    return np.fromiter(map(zlib.crc32, squeezed.to_numpy(zero_copy_only=False)), np.uint32, len(values))


def _written(checksums: np.ndarray) -> pa.Array:
    whole = np.zeros(len(checksums), np.uint32)
    for column in checksums.T:
        whole = whole * _MULTIPLIER + column
    rows = np.hstack([whole.astype(">u4").view(np.uint8).reshape(-1, 4), checksums.astype(np.uint8)])
    digits = pa.py_buffer(rows.tobytes().hex().encode())
    cells = pa.Array.from_buffers(pa.binary(2 * rows.shape[1]), len(rows), [None, digits])
    return pc.binary_replace_slice(cells.cast(pa.large_binary()), 0, 0, _BY_COLUMN).cast(TEXT)


def pack(texts: Iterable[str]) -> str:
    """Several texts as one cell that no spreadsheet, separator or code page changes."""
    return f"[{' '.join(quote(text, safe='') for text in texts)}]"


def unpack(cell: str) -> tuple[str, ...]:
    """The texts that `pack` was given, or none if the cell is empty or cut short."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return ()
    return tuple(map(unquote, cell[1:-1].split()))
