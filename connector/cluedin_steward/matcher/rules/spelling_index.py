"""What the comparisons of spelling share: signatures of characters, and keys cut from a value."""

from collections import Counter
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cluedin_steward.columns.frames import Indexes
from cluedin_steward.matcher.kernels.flat_text import Chars, FlatText, Offsets, fetch_ahead
from cluedin_steward.matcher.rules.key_index import KeyIndex, KeyRecipe, Keys
from cluedin_steward.runtime.bits import mix, prefetch
from cluedin_steward.runtime.compiled import kernel

_KINDS, _REPEATS = 256, 8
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
