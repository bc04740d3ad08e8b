"""Copies scattered values out of a long column of text. Arrow's `take` mostly waits for memory there."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.bits import prefetch
from cluedin_steward.compiled import kernel
from cluedin_steward.distinct import Bytes, Starts

_BLOCK = 16


def gather(starts: Starts, content: Bytes, rows: NDArray[np.int64]) -> list[pa.Buffer]:
    """The offsets and the bytes of the values in these rows, all of which must exist."""
    sources, offsets = np.empty(len(rows), np.int64), np.zeros(len(rows) + 1, np.int64)
    _measure(starts, rows, sources, offsets)
    copied = pa.allocate_buffer(int(offsets[-1]) + _BLOCK)
    _copy(content, sources, offsets, np.frombuffer(copied, np.uint8))
    return [pa.py_buffer(offsets), copied[: offsets[-1]]]


@kernel
def _measure(starts: Starts, rows: NDArray[np.int64], sources: Starts, offsets: Starts) -> None:
    for at in range(len(rows)):
        prefetch(starts, rows[min(at + 32, len(rows) - 1)])
        sources[at] = starts[rows[at]]
        offsets[at + 1] = offsets[at] + starts[rows[at] + 1] - sources[at]


@kernel
def _copy(content: Bytes, sources: Starts, offsets: Starts, copied: Bytes) -> None:
    """Whole blocks are quicker to copy. What overshoots a value is written over by the next."""
    for at in range(len(sources)):
        soon = sources[min(at + 16, len(sources) - 1)]
        prefetch(content, soon)
        prefetch(content, soon + 31)
        source, target, size = sources[at], offsets[at], offsets[at + 1] - offsets[at]
        for byte in range(min((size + _BLOCK - 1) // _BLOCK * _BLOCK, len(content) - source)):
            copied[np.uint64(target + byte)] = content[np.uint64(source + byte)]
