"""Arrow text as flat arrays that kernels can read."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward import arrays
from cluedin_steward.bits import prefetch
from cluedin_steward.compiled import inlined, kernel
from cluedin_steward.frames import Indexes, text_array

Offsets = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Chars = NDArray[np.uint32]


class FlatText(NamedTuple):
    """Value `i` is the code points `chars[offsets[i] : offsets[i + 1]]`."""

    offsets: Offsets
    chars: Chars


def flat_text(values: pa.Array) -> FlatText:
    """A null becomes an empty value."""
    return FlatText(*_decode(*utf8_buffers(values)))


def utf8_buffers(values: pa.Array) -> tuple[Offsets, Bytes]:
    """Arrow's own offsets and bytes, without a copy. The first offset need not be 0."""
    values = text_array(values)
    return arrays.utf8_buffers(values.fill_null("") if values.null_count else values)


@inlined
def code_point_at(data: Bytes, place: int) -> tuple[int, int]:
    """The character that starts at this byte of valid UTF-8, and where the next one starts."""
    point = np.int64(data[place])
    width = 1
    if point >= 0x80:
        width = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
        point &= 0x7F >> width
        for following in range(place + 1, place + width):
            point = (point << 6) | (data[following] & 0x3F)
    return point, place + width  # type: ignore[return-value]


@inlined
def fetch_ahead(offsets: Offsets, items: NDArray[np.uint32], values: Indexes, place: int) -> None:
    """Call at each place of a loop over scattered values, which would otherwise mostly wait for memory."""
    prefetch(offsets, values[min(place + 24, len(values) - 1)])
    start = offsets[values[min(place + 8, len(values) - 1)]]
    prefetch(items, start)
    prefetch(items, start + 15)


@kernel
def _decode(byte_offsets: Offsets, data: Bytes) -> tuple[Offsets, Chars]:
    offsets = np.empty(len(byte_offsets), np.int64)
    chars = np.empty(byte_offsets[-1] - byte_offsets[0], np.uint32)
    count = offsets[0] = 0
    for value in range(1, len(byte_offsets)):
        place, end = byte_offsets[value - 1], byte_offsets[value]
        while place < end:
            point, place = code_point_at(data, place)
            chars[count] = point
            count += 1
        offsets[value] = count
    return offsets, chars[:count]
