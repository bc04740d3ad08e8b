"""What a steward saw of a record, kept short enough to store beside a verdict."""

import hashlib
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

import pandas as pd
import pyarrow as pa

from cluedin_steward.frames import TEXT, text_array


def fingerprint(values: Iterable[str | None]) -> str:
    """Stored in decisions files, so it must never change. Spacing does not count."""
    text = "\n".join(" ".join(value.split()) if value else "" for value in values)
    # The letter keeps a spreadsheet from taking the hash for a number.
    return "x" + hashlib.sha256(text.encode()).hexdigest()[:12]


def fingerprints(records: pd.DataFrame, columns: Sequence[str]) -> pa.Array:
    """The fingerprint of each record's values in `columns`. A column that is absent counts as empty."""
    absent = [None] * len(records)
    values = [text_array(records[name]).to_pylist() if name in records else absent for name in columns]
    return pa.array([fingerprint(row) for row in zip(*values or [absent], strict=True)], TEXT)


def pack(texts: Iterable[str]) -> str:
    """Several texts as one cell that no spreadsheet, separator or code page changes."""
    return f"[{' '.join(quote(text, safe='') for text in texts)}]"


def unpack(cell: str) -> tuple[str, ...]:
    """The texts that `pack` was given, or none if the cell is empty or cut short."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return ()
    return tuple(map(unquote, cell[1:-1].split()))
