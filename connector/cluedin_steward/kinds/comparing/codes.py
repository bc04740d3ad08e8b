"""Values that are right or mistyped: identifiers, phones, postcodes, emails and categories."""

from typing import ClassVar

import numpy as np

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.kinds.comparing.comparer import (
    NO_KEY,
    WHOLE,
    Agreement,
    Comparer,
    Expected,
    ExpectedLevels,
    KeySet,
    Values,
    by_level,
    first_level,
    sketch_ranges,
)
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.spelling import (
    Bytes,
    Hashes,
    Offsets,
    contains,
    equal,
    extend_hash,
    hash_ranges,
    typos,
)
from cluedin_steward.kinds.comparing.words import Words
from cluedin_steward.runtime.compiled import kernel

_AT, _ZERO = b"@0"
_HALVES = KeySet("halves", 0.85, 0.1)
# Searching one code in another is quadratic, and a short number stands in a longer one by chance.
_LONGEST_CODE, _SHORTEST_TAX_ID = 100, 8


class Categories(Comparer):
    LEVELS: ClassVar[ExpectedLevels] = {Level.SAME: Expected(0.9, 1), Level.DIFFERENT: Expected(0.1, np.inf)}

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        return by_level(first_level((Level.SAME, left == right)))


class Codes(Comparer):
    LEVELS: ClassVar[ExpectedLevels] = {
        Level.SAME: Expected(0.75, 1),
        Level.TYPO: Expected(0.07, 15),
        Level.SIMILAR: Expected(0.04, 200),
        Level.DIFFERENT: Expected(0.14, np.inf),
    }
    KEY_SETS = (WHOLE, _HALVES)

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        is_long = np.maximum(self._lengths(left), self._lengths(right)) > 3
        edits, overlaps = compare_codes(self.offsets, self.data, left, right)
        return by_level(
            first_level(
                (Level.SAME, edits == 0),
                (Level.TYPO, (edits == 1) & is_long),
                (Level.SIMILAR, overlaps | ((edits == 2) & (self._lengths(left) > 5))),
            )
        )

    def keys(self, key_set: KeySet, codes: Indexes) -> Hashes:
        if key_set is WHOLE:
            return super().keys(key_set, codes)
        starts, ends = self.offsets[codes], self._ends(codes)
        half = (ends - starts + 1) // 2
        head, tail = hash_ranges(self.data, starts, starts + half), hash_ranges(self.data, ends - half, ends)
        return np.where((half > 1)[:, None], np.column_stack([head, ~tail | np.uint64(1)]), NO_KEY)

    def _ends(self, codes: Indexes) -> Offsets:
        return self.offsets[codes + 1]

    def _lengths(self, codes: Indexes) -> Offsets:
        return self.offsets[codes + 1] - self.offsets[codes]


class TaxIds(Codes):
    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        """One register's number stands inside another's, between a country, check digits or a branch."""
        levels = super().compare(left, right).levels
        levels[(levels != Level.TYPO) & _holds_the_other(self.offsets, self.data, left, right)] = Level.SAME
        return by_level(levels)


class Emails(Codes):
    def __init__(self, values: Values) -> None:
        super().__init__(values)
        self._mailbox_ends, self._letters, self._digits, self._digit_counts = _mailboxes(
            self.offsets, self.data
        )

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        edits, _ = compare_codes(self.offsets, self.data, left, right)
        same_letters = (self._letters[left] == self._letters[right]) & (self._letters[left] != 0)
        same_digits = self._digits[left] == self._digits[right]
        mailbox = np.minimum(*(self._mailbox_ends[side] - self.offsets[side] for side in (left, right)))
        # Namesakes get the same mailbox with other digits, so that is no typo, unless one of many differs.
        is_slip = (edits == 1) & (np.minimum(self._digit_counts[left], self._digit_counts[right]) > 2)
        is_typo = np.where(
            same_letters, same_digits | is_slip, (mailbox > 4 * edits) & (same_digits | (edits == 1))
        )
        return by_level(
            first_level(
                (Level.SAME, edits == 0),
                (Level.TYPO, is_typo & (edits <= 2)),
                (Level.SIMILAR, same_letters & same_digits),
            )
        )

    def sketches(self) -> Hashes:
        return sketch_ranges(self.data, self.offsets[:-1], self._mailbox_ends)

    def start_alike(self, left: Indexes, right: Indexes) -> Flags:
        return self.data[self.offsets[left]] == self.data[self.offsets[right]]

    def spell(self, emails: Indexes, names: Words, words: Offsets) -> Flags:
        """Whether each mailbox holds that word of a name."""
        return _spell(self.offsets, self.data, self._mailbox_ends, emails, names, words)

    def _ends(self, codes: Indexes) -> Offsets:
        return self._mailbox_ends[codes]


@kernel
def compare_codes(offsets: Offsets, data: Bytes, left: Indexes, right: Indexes) -> tuple[Bytes, Flags]:
    """The typos between two codes, and whether one begins or ends the other."""
    edits, overlaps = np.zeros(len(left), np.uint8), np.zeros(len(left), np.bool_)
    for pair in range(len(left)):
        if left[pair] != right[pair]:
            a, a_end, b, b_end = (
                offsets[left[pair]],
                offsets[left[pair] + 1],
                offsets[right[pair]],
                offsets[right[pair] + 1],
            )
            edits[pair] = typos(data, a, a_end, b, b_end)
            shorter = min(a_end - a, b_end - b)
            overlaps[pair] = shorter > 3 and (
                equal(data, a, b, shorter) or equal(data, a_end - shorter, b_end - shorter, shorter)
            )
    return edits, overlaps


@kernel
def _holds_the_other(offsets: Offsets, data: Bytes, left: Indexes, right: Indexes) -> Flags:
    holds = np.zeros(len(left), np.bool_)
    for pair in range(len(left)):
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        holds[pair] = _SHORTEST_TAX_ID <= min(a_end - a, b_end - b) <= max(
            a_end - a, b_end - b
        ) < _LONGEST_CODE and (
            contains(data, a, a_end, data, b, b_end) or contains(data, b, b_end, data, a, a_end)
        )
    return holds


@kernel
def _mailboxes(offsets: Offsets, data: Bytes) -> tuple[Offsets, Hashes, Hashes, Bytes]:
    """Where the part before the @ ends, hashes of its letters and of its digits, and how many those are."""
    ends = np.empty(len(offsets) - 1, np.int64)
    letters, digits = np.zeros(len(ends), np.uint64), np.zeros(len(ends), np.uint64)
    counts = np.zeros(len(ends), np.uint8)
    for value in range(len(ends)):
        place, end = offsets[value], min(offsets[value + 1], offsets[value] + _LONGEST_CODE)
        while place < end and data[place] != _AT:
            if data[place] > _AT:
                letters[value] = extend_hash(letters[value], data[place])
            elif data[place] >= _ZERO:
                digits[value] = extend_hash(digits[value], data[place])
                counts[value] += 1
            place += 1
        ends[value] = place
    return ends, letters, digits, counts


@kernel
def _spell(
    offsets: Offsets, data: Bytes, ends: Offsets, emails: Indexes, names: Words, words: Offsets
) -> Flags:
    spelt = np.zeros(len(emails), np.bool_)
    for place, email in enumerate(emails):
        start, end = names.edges[words[place]], names.edges[words[place] + 1]
        spelt[place] = end - start > 2 and contains(
            data, offsets[email], ends[email], names.letters, start, end
        )
    return spelt
