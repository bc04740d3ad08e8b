"""`contains`, `starts_with` and `ends_with`: the shorter value is a part of the longer."""

import copy
import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.flat_text import Chars, FlatText, Offsets, flat_text
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison, Similarities
from cluedin_steward.matcher.rules.indexes import KeyIndex, KeyRecipe, Keys, Sizes
from cluedin_steward.runtime.bits import mix
from cluedin_steward.runtime.compiled import inlined, kernel
from cluedin_steward.runtime.workers import Workers

_ANYWHERE, _AT_START, _AT_END = range(3)
_PLACES = {"contains": _ANYWHERE, "starts_with": _AT_START, "ends_with": _AT_END}
_VERBS = {_ANYWHERE: "contain", _AT_START: "start with", _AT_END: "end with"}
_DIFFERENT, _PART, _SAME = range(3)
# Each is at most twice the last, so an anchor covers half of a short value. 32 characters are rare enough.
_WIDTHS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32])
# Values of near lengths share a table, so that there are few tables to probe.
_SHELVES_IN_A_DOUBLING = 4
# Any large odd number would do.
_BASE = np.uint64(0x9E3779B97F4A7C15)


class Containment(Comparison):
    def __init__(self, condition: Condition, field: FieldValues) -> None:
        super().__init__(condition, field)
        self.place = _PLACES[condition.compare]
        self.text = flat_text(field.values)
        self.lengths = np.diff(self.text.offsets)
        self.min_length = min(condition.min_length or 1, len(self.text.chars) + 1)
        self.usable = self.lengths >= self.min_length
        self.nanoseconds = 30.0 + (self.place == _ANYWHERE) * len(self.text.chars) / max(1, len(field.values))
        self.shared_length = 0
        """How many characters in a row a pair must share. 0 asks for all of the shorter value."""

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        first, second = self.lengths[left], self.lengths[right]
        covered = np.minimum(first, second) / np.maximum(first, second)
        return np.where(self._holds(left, right), (1 + covered) / 2, FAILS)

    def amounts(self, left: Indexes, right: Indexes) -> NDArray[np.int64]:
        same_length = self.lengths[left] == self.lengths[right]
        return np.where(self._holds(left, right), np.where(same_length, _SAME, _PART), _DIFFERENT)

    def finding(self, amount: int) -> str:
        verb = _VERBS[self.place]
        if amount == _SAME:
            return "is the same"
        if amount == _PART:
            first_word, *rest = verb.split()
            return " ".join([f"of one {first_word}s", *rest, "the other's"])
        return f"of one does not {verb} the other's"

    def indexes(self) -> list["Stretches"]:
        # Emails share their endings and web addresses their beginnings, so the planner tries both.
        ends = {_ANYWHERE: (False, True), _AT_START: (False,), _AT_END: (True,)}[self.place]
        return [Stretches(self.field.name, self.text, self.place, from_end) for from_end in ends]

    def portable_indexes(self, statistics: None) -> list["Stretches"]:
        return self.indexes()

    def loosened(self, linked: Indexes) -> "Containment":
        loose = copy.copy(self)
        loose.shared_length = self.min_length
        return loose

    def _holds(self, left: Indexes, right: Indexes) -> Flags:
        return _share_stretch(*self.text, left, right, self.place, self.shared_length)


class Stretches(KeyIndex):
    """An index of substrings.

    A value's *anchor* is its beginning, or its end. Its *windows* are the substrings in which the anchor of a
    shorter value could lie. A pair is proposed if the anchor of one equals a window of the other.
    """

    def __init__(self, field: str, text: FlatText, place: int, from_end: bool) -> None:
        self.name = f"the {'ends' if from_end else 'beginnings'} of {field}"
        self.text, self.is_pinned, self.from_end = text, place != _ANYWHERE, from_end
        self.sizes = np.diff(text.offsets)
        self.signatures = np.zeros(len(self.sizes), np.uint64)

    def shelf(self, size: int, partners: Sizes, count: int) -> int:
        return int(_SHELVES_IN_A_DOUBLING * math.log2(size))

    def filing(self, size: int, partners: Sizes, shelf: int) -> KeyRecipe:
        return self._recipe(size, partners[partners <= size], size < int(partners.max()), anchor_label=0)

    def probing(self, size: int, partners: Sizes, shelf: int) -> KeyRecipe:
        return self._recipe(size, partners[partners < size], size <= int(partners.max()), anchor_label=1)

    def _recipe(self, size: int, shorter: Sizes, has_anchor: bool, anchor_label: int) -> KeyRecipe:
        """The labels let an anchor meet only windows, and a window only anchors."""
        anchors = self._anchor_widths(np.array([size] if has_anchor else [], np.int64))
        widths = np.unique(self._anchor_widths(shorter))
        counts = np.ones(len(widths), np.int64) if self.is_pinned else size - widths + 1
        margins = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        labels = np.r_[np.full(len(anchors), anchor_label), np.full(len(margins), 1 - anchor_label)]
        widths, margins = np.r_[anchors, widths.repeat(counts)], np.r_[np.zeros_like(anchors), margins]
        starts = size - widths - margins if self.from_end else margins
        cuts = np.array([starts, widths, labels], np.int64)
        return KeyRecipe(partial(_hash_stretches, *self.text, size, cuts), np.zeros(len(starts), np.int64))

    def _anchor_widths(self, sizes: Sizes) -> Sizes:
        """Windows that may lie anywhere come in few widths, or a value would have a key for each part."""
        return sizes if self.is_pinned else _WIDTHS[np.searchsorted(_WIDTHS, sizes, side="right") - 1]


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> Containment:
    return Containment(condition, field)


@kernel
def _hash_stretches(offsets: Offsets, chars: Chars, size: int, cuts: Sizes, codes: Indexes) -> Keys:
    """A polynomial hash, so that any stretch comes from the hashes of two prefixes."""
    keys = np.empty((len(codes), cuts.shape[1]), np.uint64)
    prefixes, powers = np.zeros(size + 1, np.uint64), np.ones(size + 1, np.uint64)
    for place in range(size):
        powers[place + 1] = powers[place] * _BASE
    for row in range(len(codes)):
        for place in range(size):
            prefixes[place + 1] = prefixes[place] * _BASE + mix(chars[offsets[codes[row]] + place])
        for column in range(cuts.shape[1]):
            start, width = cuts[0, column], cuts[1, column]
            stretch = prefixes[start + width] - prefixes[start] * powers[width]
            keys[row, column] = stretch + np.uint64(cuts[2, column])
    return keys


@inlined
def _are_equal(chars: Chars, first: int, second: int, width: int) -> bool:
    at = 0
    while at < width and chars[first + at] == chars[second + at]:
        at += 1
    return at == width


@kernel
def _share_stretch(
    offsets: Offsets, chars: Chars, left: Indexes, right: Indexes, place: int, length: int
) -> Flags:
    found = np.zeros(len(left), np.bool_)
    for pair in range(len(left)):
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        shorter = min(a_end - a, b_end - b)
        width = min(length, shorter) if length else shorter
        if place == _AT_START:
            found[pair] = _are_equal(chars, a, b, width)
        elif place == _AT_END:
            found[pair] = _are_equal(chars, a_end - width, b_end - width, width)
        else:
            found[pair] = _share_anywhere(chars, a, a_end, b, b_end, width)
    return found


@kernel
def _share_anywhere(chars: Chars, a: int, a_end: int, b: int, b_end: int, width: int) -> bool:
    for first in range(a, a_end - width + 1):
        for second in range(b, b_end - width + 1):
            if _are_equal(chars, first, second, width):
                return True
    return False
