"""Kernels that compare spellings. A spelling is a range of bytes, since slices cost more than the work."""

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.runtime.bits import popcount
from cluedin_steward.runtime.compiled import kernel, read_only

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]
Hashes = NDArray[np.uint64]

MANY = 3
_A, _E, _F, _H, _K, _O, _P, _S, _U, _X, _Y = b"aefhkopsuxy"
_LETTERS_ALIKE = np.frombuffer(bytes.maketrans(b"cqwyjz", b"kkviis"), np.uint8).copy()
_SOUNDS = np.frombuffer(bytes.maketrans(b"cqvwpzaeiouyjh", b"kkfffs" + bytes(8)), np.uint8).copy()


@kernel
def equal(text: Bytes, a: int, b: int, length: int) -> bool:
    place = 0
    while place < length and text[a + place] == text[b + place]:
        place += 1
    return place >= length


@kernel
def typos(text: Bytes, a: int, a_end: int, b: int, b_end: int) -> int:
    """How many letters are added, dropped, changed or swapped with a neighbour: 0, 1, 2 or MANY."""
    if abs((a_end - a) - (b_end - b)) >= MANY:
        return MANY
    while a < a_end and b < b_end and text[a] == text[b]:
        a, b = a + 1, b + 1
    while a < a_end and b < b_end and text[a_end - 1] == text[b_end - 1]:
        a_end, b_end = a_end - 1, b_end - 1
    longer = max(a_end - a, b_end - b)
    if longer < 2 or a == a_end or b == b_end:
        return longer
    starts_swapped = min(a_end - a, b_end - b) > 1 and text[a] == text[b + 1] and text[a + 1] == text[b]
    if longer == 2:
        return 1 if starts_swapped else 2
    ends_swapped = (
        min(a_end - a, b_end - b) > 1
        and text[a_end - 1] == text[b_end - 2]
        and text[a_end - 2] == text[b_end - 1]
    )
    # Both ends differ, so two typos can only be one at each end, with equal letters in between.
    for a_head, b_head in ((1, 1), (1, 0), (0, 1), (2, 2)):
        for a_tail, b_tail in ((1, 1), (1, 0), (0, 1), (2, 2)):
            between = a_end - a - a_head - a_tail
            if (
                between >= 0
                and between == b_end - b - b_head - b_tail
                and (a_head < 2 or starts_swapped)
                and (a_tail < 2 or ends_swapped)
                and equal(text, a + a_head, b + b_head, between)
            ):
                return 2
    return MANY


@kernel
def contains(text: Bytes, start: int, end: int, other: Bytes, part: int, part_end: int) -> bool:
    """Whether a range of `other` occurs in a range of `text`."""
    length = part_end - part
    for place in range(start, end - length + 1):
        matched = 0
        while matched < length and text[place + matched] == other[part + matched]:
            matched += 1
        if matched == length:
            return True
    return False


@kernel
def extend_hash(hashed: np.uint64, byte: int) -> np.uint64:
    return (hashed + np.uint64(byte) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) ^ (
        hashed >> np.uint64(29)
    )


@kernel
def hash_of(text: Bytes, start: int, end: int) -> np.uint64:
    """Saved indexes hold these hashes, so a change needs a new version of their format."""
    hashed = np.uint64(0)
    for place in range(start, end):
        hashed = extend_hash(hashed, text[place])
    return hashed | np.uint64(1)


def hash_ranges(text: Bytes, starts: Offsets, ends: Offsets) -> Hashes:
    return _hash_ranges(read_only(text), read_only(starts), read_only(ends))


@kernel
def _hash_ranges(text: Bytes, starts: Offsets, ends: Offsets) -> Hashes:
    hashes = np.empty(len(starts), np.uint64)
    for place in range(len(starts)):
        hashes[place] = hash_of(text, starts[place], ends[place])
    return hashes


def combine(one: Hashes, other: Hashes) -> Hashes:
    """A hash of each pair of hashes, in that order."""
    one, other = (one, other) if one.shape == other.shape else np.broadcast_arrays(one, other)
    return _combined(one.flatten(), other.flatten()).reshape(one.shape)


@kernel
def _combined(one: Hashes, other: Hashes) -> Hashes:
    for place, hashed in enumerate(one):
        mixed = (hashed ^ (hashed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9) + other[place]
        one[place] = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0x94D049BB133111EB) | np.uint64(1)
    return one


@kernel
def likeness(text: Bytes, a: int, a_end: int, b: int, b_end: int) -> float:
    """The share of two words' letters that are in their longest common subsequence. Neither is above 63."""
    unmatched = every = (1 << (a_end - a)) - 1
    for place in range(b, b_end):
        hits = 0
        for at in range(a, a_end):
            hits |= (text[at] == text[place]) << (at - a)
        hits &= unmatched
        unmatched = ((unmatched + hits) | (unmatched - hits)) & every
    return 2 * (a_end - a - popcount(np.uint64(unmatched))) / (a_end - a + b_end - b)


@kernel
def spelling_of(text: Bytes, start: int, end: int) -> np.uint64:
    """A hash that is the same for spellings of one name: Katherine and Catherine, Julia and Yuliya."""
    hashed, last = np.uint64(1), 0
    for place in range(start, end):
        letter, following = _LETTERS_ALIKE[text[place]], text[place + 1] if place + 1 < end else 0
        if letter == _P and following == _H:
            letter = _F
        elif letter == _X:
            hashed, letter = extend_hash(hashed, _K), _S
        is_silent_h = letter == _H and last != 0 and last != _S
        is_silent_e = letter == _E and (following in (0, _Y) or last in (_A, _O, _U))
        if letter != last and not is_silent_h and not is_silent_e:
            hashed, last = extend_hash(hashed, letter), letter
    return hashed


@kernel
def sound_of(text: Bytes, start: int, end: int) -> np.uint64:
    """A hash of the consonants, on which romanisations and spellings such as ue for ü mostly agree."""
    hashed, last = np.uint64(1), 0
    for place in range(start, end):
        sound = _SOUNDS[text[place]]
        if sound != last and sound != 0:
            hashed = extend_hash(hashed, sound)
        last = sound
    return hashed
