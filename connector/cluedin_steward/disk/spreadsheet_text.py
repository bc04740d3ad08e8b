"""The leading apostrophe that keeps a spreadsheet from running a report's value as a formula."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import matches, utf8_buffers, where
from cluedin_steward.columns.frames import Flags, text_array

# Text that already has apostrophes before a formula gets one more, so that taking one off is always right.
_FORMULA = r"'*(?:[\t\r]|\s*[-=+@－＝＋＠])"
_MAY_START_A_FORMULA = np.isin(np.arange(256), [*b"'\t\n\f\r -=+@", "＝".encode()[0]])


def defuse(values: pa.Array) -> pa.Array:
    return where(
        values, _start_with(values, _FORMULA), lambda found: pc.binary_replace_slice(found, 0, 0, "'")
    )


def restore(values: pa.Array) -> pa.Array:
    return where(
        values, _start_with(values, f"'{_FORMULA}"), lambda found: pc.binary_replace_slice(found, 0, 1, "")
    )


def _start_with(values: pa.Array, pattern: str) -> Flags:
    """The first byte rules out most values, far sooner than the pattern does."""
    found = np.zeros(len(values), bool)
    if len(values):
        starts, content = utf8_buffers(text_array(values))
        first_bytes = content.take(starts[:-1], mode="clip") if len(content) else content
        rows = np.flatnonzero(_MAY_START_A_FORMULA[first_bytes])
        found[rows] = matches(values.take(rows), f"^{pattern}")
    return found
