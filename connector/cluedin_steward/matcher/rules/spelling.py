"""What `levenshtein` and `jaro_winkler` share: their compiled distances, and the base of their indexes.

The distances take two slices of a FlatText's `chars`, and are called from other kernels.
"""

from collections import Counter
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cluedin_steward.columns.frames import Indexes
from cluedin_steward.matcher.flat_text import Chars, FlatText, Offsets, fetch_ahead
from cluedin_steward.matcher.rules.indexes import KeyIndex, KeyRecipe, Keys
from cluedin_steward.runtime.bits import mix, prefetch
from cluedin_steward.runtime.compiled import kernel

Scratch = NDArray[np.int64]

# Winkler's own values, which rapidfuzz uses too.
WINKLER_PREFIX = 4
WINKLER_WEIGHT = 0.1
WINKLER_FROM = 0.7


def scratch_size(*texts: FlatText) -> int:
    """The size of the `np.zeros(size, np.int64)` that one thread needs to compare values of these texts.

    Its head is a table by code point, which the distances leave zeroed. Its tail is working room.
    """
    alphabet = max(int(text.chars.max(initial=0)) for text in texts) + 1
    longest = max(int(np.diff(text.offsets).max(initial=0)) for text in texts)
    return alphabet + 2 * longest


@kernel
def edit_distance(a: Chars, b: Chars, limit: int, scratch: Scratch) -> int:
    """The Levenshtein distance if it is at most `limit`, and otherwise `limit + 1`.

    Myers' bit-parallel method, on strips of 64 characters of `a`. A strip visits only the characters of
    `b` that an alignment within the limit can reach, and hands its last row to the next in `scratch`.
    """
    growth = len(b) - len(a)
    if abs(growth) > limit:
        return limit + 1
    # What the two share at either end changes nothing.
    start, stop, shorter = 0, len(a), min(len(a), len(b))
    while start < shorter and a[np.uint64(start)] == b[np.uint64(start)]:
        start += 1
    while len(a) - stop < shorter - start and a[np.uint64(stop - 1)] == b[np.uint64(stop - 1 + growth)]:
        stop -= 1
    one = np.uint64(1)
    slack = (limit - abs(growth)) // 2
    carries = np.uint64(len(scratch) - len(b))
    distance, corner, reached = abs(growth), 0, 0
    top = start
    while top < stop and distance <= limit:
        rows = min(64, stop - top)
        for row in range(rows):
            scratch[a[np.uint64(top + row)]] |= 1 << row
        first = max(start, top + min(growth, 0) - slack)
        next_first = max(start, top + rows + min(growth, 0) - slack)
        end = min(stop + growth, top + rows + max(growth, 0) + slack)
        last_row = np.uint64(rows - 1)
        up, down = ~np.uint64(0), np.uint64(0)
        distance = corner = corner + rows
        for column in range(first, end):
            carry = scratch[carries + np.uint64(column)] if column < reached else 1
            same = np.uint64(scratch[b[np.uint64(column)]])
            vertical = same | down
            same |= np.uint64(carry < 0)
            horizontal = (((same & up) + up) ^ up) | same
            more, less = down | ~(horizontal | up), up & horizontal
            change = int((more >> last_row) & one != 0) - int((less >> last_row) & one != 0)
            more, less = (more << one) | np.uint64(carry > 0), (less << one) | np.uint64(carry < 0)
            up, down = less | ~(vertical | more), more & vertical
            scratch[carries + np.uint64(column)] = change
            corner += change if column < next_first else 0
            # Distances never fall along a diagonal, so the one that ends in the last cell bounds the answer.
            distance += change if column < top + rows + growth else 0
        for row in range(rows):
            scratch[a[np.uint64(top + row)]] = 0
        top, reached = top + rows, end
        if top + growth < start:
            distance = abs(growth)
    return min(distance, limit + 1)


@kernel
def jaro_winkler(a: Chars, b: Chars, scratch: Scratch) -> float:
    """The similarity as rapidfuzz defines it, in time linear in the lengths."""
    if len(a) == 0 or len(b) == 0:
        return 1.0 if len(a) == len(b) else 0.0
    window = max(0, max(len(a), len(b)) // 2 - 1)
    # The table and `following` chain each character's places in b, counted from 1.
    following, matched = len(scratch) - len(b) - 1, len(scratch) - len(b) - len(a)
    for place in range(len(b), 0, -1):
        scratch[following + place] = scratch[b[place - 1]]
        scratch[b[place - 1]] = place
    matches = 0
    for position in range(len(a)):
        char = a[position]
        place = scratch[char]
        while 0 < place <= position - window:
            place = scratch[following + place]
        if 0 < place <= position + window + 1:
            taken, place = place, scratch[following + place]
            scratch[following + taken] = -1
            scratch[matched + matches] = char
            matches += 1
        scratch[char] = place
    out_of_order = 0
    for position in range(len(b)):
        scratch[b[position]] = 0
        if scratch[following + position + 1] < 0:
            out_of_order += scratch[matched] != b[position]
            matched += 1
    if matches == 0:
        return 0.0
    jaro = (matches / len(a) + matches / len(b) + (matches - out_of_order // 2) / matches) / 3
    prefix = 0
    while prefix < min(len(a), len(b), WINKLER_PREFIX) and a[prefix] == b[prefix]:
        prefix += 1
    return jaro + prefix * WINKLER_WEIGHT * (1 - jaro) if jaro > WINKLER_FROM else jaro


# The index.


# A character's kind is the low byte of its code point, which is cheap and keeps one alphabet's letters apart.
# Each of its first occurrences in a value gets a bit, so that doubled letters count.
_KINDS, _REPEATS = 256, 8
# The sample only decides which characters share a bit. That affects speed and no pair, so it is small.
_SAMPLED_VALUES, _SAMPLED_CHARS = 300, 40


class SpellingIndex(KeyIndex):
    """A KeyIndex whose sizes are lengths, with a signature of each value's characters.

    Two signatures differ in no more bits than the values have unshared characters.
    """

    def __init__(self, name: str, text: FlatText, bits: Keys | None = None) -> None:
        self.name, self.text = name, text
        self.sizes = np.diff(text.offsets)
        self.signatures = _signatures(*text, bits_of_characters(text) if bits is None else bits)

    def recipe(
        self,
        starts: ArrayLike,
        widths: ArrayLike,
        labels: ArrayLike,
        budgets: ArrayLike,
        masks: ArrayLike = 0,
    ) -> KeyRecipe:
        """Keys that each hash a stretch of the value, a label, and the masked bits of its signature."""
        *cuts, budgets = np.broadcast_arrays(np.atleast_1d(starts), widths, labels, masks, budgets)
        table = np.array([cut.astype(np.uint64) for cut in cuts])
        return KeyRecipe(partial(_cut_keys, *self.text, self.signatures, table), budgets.astype(np.int64))


def bits_of_characters(text: FlatText) -> Keys:
    """A bit for the nth occurrence of each kind of character, such that common ones do not share a bit."""
    counts: Counter[int] = Counter()
    sample = range(0, len(text.offsets) - 1, 1 + len(text.offsets) // _SAMPLED_VALUES)
    for value in sample:
        chars = text.chars[text.offsets[value] : text.offsets[value + 1]][:_SAMPLED_CHARS]
        for kind, times in Counter((chars % _KINDS).tolist()).items():
            counts.update(range(kind * _REPEATS, kind * _REPEATS + min(times, _REPEATS)))
    shares = np.zeros(_KINDS * _REPEATS)
    shares[list(counts)] = [count / (len(sample) + 1) for count in counts.values()]
    most_telling_first = np.argsort(shares * (shares - 1), kind="stable")
    to_and_fro = np.r_[0:64, 63:-1:-1].astype(np.uint64)
    bits = np.empty(len(shares), np.uint64)
    bits[most_telling_first] = np.uint64(1) << np.resize(to_and_fro, len(shares))
    return bits.reshape(_KINDS, _REPEATS)


@kernel
def _signatures(offsets: Offsets, chars: Chars, bits: Keys) -> Keys:
    signatures = np.empty(len(offsets) - 1, np.uint64)
    seen = np.zeros(_KINDS, np.uint8)
    for value in range(len(signatures)):
        signature = np.uint64(0)
        places = range(np.uint64(offsets[value]), np.uint64(offsets[value + 1]))
        for place in places:
            kind = chars[place] & (_KINDS - 1)
            signature ^= bits[kind, seen[kind] & (_REPEATS - 1)]
            seen[kind] += 1
        for place in places:
            seen[chars[place] & (_KINDS - 1)] = 0
        signatures[value] = signature
    return signatures


@kernel
def _cut_keys(
    offsets: Offsets, chars: Chars, signatures: Keys, cuts: NDArray[np.uint64], codes: Indexes
) -> Keys:
    keys = np.empty((len(codes), cuts.shape[1]), np.uint64)
    for row in range(len(codes)):
        fetch_ahead(offsets, chars, codes, row)
        prefetch(signatures, codes[min(row + 8, len(codes) - 1)])
        offset, signature = np.uint64(offsets[codes[row]]), signatures[codes[row]]
        for column in range(cuts.shape[1]):
            start, key = offset + cuts[0, column], cuts[2, column]
            for place in range(start, start + cuts[1, column]):
                key = (key << np.uint64(21)) + (key >> np.uint64(43)) + key + chars[place]
            keys[row, column] = mix(key) ^ (signature & cuts[3, column])
    return keys
