"""Arrow text as flat arrays that compiled code can read: of characters, or of hashed words."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.columns import arrays
from cluedin_steward.columns.frames import Indexes, text_array
from cluedin_steward.runtime.bits import mix, prefetch
from cluedin_steward.runtime.compiled import inlined, kernel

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
def _code_point_at(data: Bytes, place: int) -> tuple[int, int]:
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
    # The offset is fetched further ahead than the items, because it is needed to find them.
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
            point, place = _code_point_at(data, place)
            chars[count] = point
            count += 1
        offsets[value] = count
    return offsets, chars[:count]


# Texts as sets of hashed words, or of hashed runs of words.


Hashes = NDArray[np.uint64]

# U+3000 is the last white space in Unicode.
_IS_SPACE = np.array([chr(point).isspace() for point in range(0x3001)])
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


class WordSets(NamedTuple):
    """Text `i` has the distinct `hashes[offsets[i] : offsets[i + 1]]`."""

    offsets: Offsets
    hashes: Hashes


def word_sets(values: pa.Array, run: int = 1) -> WordSets:
    """Words are what `str.split` gives. Each stands for the `run` words that end with it.

    Users keep SimHashes that are made of these hashes, so they must never change.
    """
    offsets, data = utf8_buffers(values)
    word_offsets, words = _hash_words(offsets, data, _IS_SPACE)
    return WordSets(*_distinct_runs(word_offsets, words, run, int(np.diff(word_offsets).max(initial=0))))


@kernel
def _hash_words(offsets: Offsets, data: Bytes, is_space: NDArray[np.bool_]) -> tuple[Offsets, Hashes]:
    ends = np.zeros(len(offsets), np.int64)
    words = np.empty((offsets[-1] - offsets[0] + len(offsets)) // 2 + 1, np.uint64)
    count = 0
    for text in range(1, len(offsets)):
        place, end = offsets[text - 1], offsets[text]
        word, in_word = _FNV_OFFSET, False
        while place < end:
            point, place = _code_point_at(data, place)
            space = point < len(is_space) and is_space[point]
            words[count] = word
            count += space & in_word
            word = _FNV_OFFSET if space else (word ^ np.uint64(point)) * _FNV_PRIME
            in_word = not space
        words[count] = word
        ends[text] = count = count + in_word
    return ends, words[:count]


@kernel
def _distinct_runs(offsets: Offsets, words: Hashes, run: int, most_words: int) -> tuple[Offsets, Hashes]:
    ends = np.zeros(len(offsets), np.int64)
    runs = np.empty(len(words), np.uint64)
    # Open addressing over places in `runs`, from 1. Places of earlier texts count as free.
    places = np.zeros(8 * most_words + 1, np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        for word in range(offsets[text], offsets[text + 1]):
            hashed = np.uint64(0)
            for earlier in range(max(offsets[text], word - run + 1), word + 1):
                hashed = mix(hashed ^ words[earlier])
            slot = np.int64(((hashed >> np.uint64(32)) * np.uint64(7 * most_words)) >> np.uint64(32))
            while places[slot] > ends[text] and runs[places[slot] - 1] != hashed:
                slot += 1
            if places[slot] <= ends[text]:
                runs[count] = hashed
                places[slot] = count = count + 1
        ends[text + 1] = count
    return ends, runs[:count]
