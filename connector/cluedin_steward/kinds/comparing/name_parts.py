"""A kernel that lines up the given, middle and family names of two people."""

import numpy as np

from cluedin_steward.compiled import kernel
from cluedin_steward.frames import Indexes
from cluedin_steward.kinds.comparing.given_names import (
    DIFFERENT,
    INITIAL,
    SAME,
    TYPO,
    Lexicon,
    NameWords,
    relate_given,
)
from cluedin_steward.kinds.comparing.spelling import Bytes, Hashes, Offsets, equal, sound_of, typos

_A, _I, _K, _N, _V, _Y = b"aiknvy"


@kernel
def relate_names(names: NameWords, ends: Offsets, known: Lexicon, left: Indexes, right: Indexes) -> Bytes:
    """Four rows, for how each pair's given, family and middle names and whole spellings relate.

    A name's words stop at `ends`, before any suffix. A name of one word is set against the part that it
    fits best, and that relation stands in the first row.
    """
    letters, edges, first, hashes = names.words
    relations = np.full((4, len(left)), DIFFERENT, np.uint8)
    for pair in range(len(left)):
        a, a_end, b, b_end = first[left[pair]], ends[left[pair]], first[right[pair]], ends[right[pair]]
        if left[pair] == right[pair]:
            relations[:, pair] = SAME
        if left[pair] == right[pair] or a == a_end or b == b_end:
            continue
        if a_end - a > b_end - b:
            a, a_end, b, b_end = b, b_end, a, a_end
        given = relate_given(names, known, a, b)
        if a_end - a == 1:
            given = min(given, _family(letters, edges[a], edges[a_end], edges[b_end - 1], edges[b_end]))
        else:
            family = _families(letters, edges, hashes, a, a_end, b, b_end)
            if given == DIFFERENT and (family == DIFFERENT or hashes[a_end - 1] == hashes[b]):
                # If the parts are swapped, either may be the given name, so the one that agrees less is.
                one, other = (
                    relate_given(names, known, a, b_end - 1),
                    relate_given(names, known, a_end - 1, b),
                )
                given, family = (
                    (max(one, other), min(one, other)) if min(one, other) <= TYPO else (given, family)
                )
            if given == DIFFERENT and (_has(hashes, b + 1, b_end, a) or _has(hashes, a + 1, a_end, b)):
                given = INITIAL  # A given name is left out, or a child is named after a parent.
            is_middle_kept = a_end - a < 3 or _has(hashes, b, b_end, a + 1) or _has(hashes, a, a_end, b + 1)
            relations[1, pair] = family
            relations[2, pair] = SAME if is_middle_kept else relate_given(names, known, a + 1, b + 1)
        relations[0, pair] = given
        relations[3, pair] = _wholes(letters, edges, a, a_end, b, b_end)
    return relations


@kernel
def _families(letters: Bytes, edges: Offsets, hashes: Hashes, a: int, a_end: int, b: int, b_end: int) -> int:
    """The last words, either of them as part of a double name, or all after the given names as one word."""
    if _has(hashes, b + 1, b_end, a_end - 1) or _has(hashes, a + 1, a_end, b_end - 1):
        return SAME
    family = _family(letters, edges[a_end - 1], edges[a_end], edges[b_end - 1], edges[b_end])
    if b_end - b > a_end - a:
        family = min(family, _family(letters, edges[a_end - 1], edges[a_end], edges[b_end - 2], edges[b_end]))
        family = min(family, _family(letters, edges[a + 1], edges[a_end], edges[b + 1], edges[b_end]))
    return family


@kernel
def _family(letters: Bytes, a: int, a_end: int, b: int, b_end: int) -> int:
    shorter, longer = min(a_end - a, b_end - b), max(a_end - a, b_end - b)
    edits = typos(letters, a, a_end, b, b_end)
    if edits == 0:
        return SAME
    if shorter == 1:
        return INITIAL if letters[a] == letters[b] else DIFFERENT
    if shorter > 4 and (
        _is_feminine_of(letters, a, a_end, b, b_end) or _is_feminine_of(letters, b, b_end, a, a_end)
    ):
        return DIFFERENT
    if (edits == 1 and longer > 2) or (edits == 2 and longer > 6):
        return TYPO
    is_alike = shorter > 4 and letters[a] == letters[b]
    return TYPO if is_alike and sound_of(letters, a, a_end) == sound_of(letters, b, b_end) else DIFFERENT


@kernel
def _is_feminine_of(letters: Bytes, a: int, a_end: int, b: int, b_end: int) -> bool:
    """Ivanova of Ivanov, Belkina of Belkin, Kowalska of Kowalski: a wife or a sister, rather than a typo."""
    stem = a_end - a - 1
    if letters[a_end - 1] != _A or b_end - b < stem or not equal(letters, a, b, stem):
        return False
    last, before = letters[b_end - 1], letters[b_end - 2]
    if b_end - b == stem:
        return last == _V or (before == _I and last == _N)
    return b_end - b == stem + 1 and before == _K and last in (_I, _Y)


@kernel
def _wholes(letters: Bytes, edges: Offsets, a: int, a_end: int, b: int, b_end: int) -> int:
    """SAME if only spaces differ or the family name comes first, and TYPO if spaces and one letter do."""
    length = edges[a_end] - edges[a]
    if length == edges[b_end] - edges[b]:
        for word in range(b, b_end):
            head = edges[word] - edges[b]
            tail = length - head
            if equal(letters, edges[a], edges[word], tail) and equal(
                letters, edges[a] + tail, edges[b], head
            ):
                return SAME
    is_respaced = a_end - a != b_end - b and length > 8
    return (
        TYPO
        if is_respaced and typos(letters, edges[a], edges[a_end], edges[b], edges[b_end]) == 1
        else DIFFERENT
    )


@kernel
def _has(hashes: Hashes, start: int, end: int, word: int) -> bool:
    while start < end and hashes[start] != hashes[word]:
        start += 1
    return start < end
