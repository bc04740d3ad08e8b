"""A kernel that lines up the given, middle and family names of two people."""

from enum import IntEnum

import numpy as np

from cluedin_steward.columns.frames import Indexes, Scores
from cluedin_steward.kinds.comparing.given_names import (
    ABSENT,
    DIFFERENT,
    INITIAL,
    IS_KNOWN,
    RIVAL,
    SAME,
    SIMILAR,
    SIMILAR_FROM,
    TYPO,
    VARIANT,
    Lexicon,
    NameWords,
    rarest_run,
    relate_given,
)
from cluedin_steward.kinds.comparing.spelling import (
    Bytes,
    Hashes,
    Offsets,
    equal,
    likeness,
    sound_of,
    spelling_of,
    typos,
)
from cluedin_steward.runtime.compiled import kernel

_A, _I, _K, _N, _V, _Y = b"aiknvy"


class NamePart(IntEnum):
    """What is found of two names. The first four are relations, such as SAME or TYPO."""

    GIVEN = 0
    FAMILY = 1
    MIDDLE = 2
    WHOLE = 3
    # The rest tell a slip from another name. They are 0 where the parts are the same.
    GIVEN_UNLIKENESS = 4
    FAMILY_UNLIKENESS = 5
    KNOWN_GIVEN_NAMES = 6
    RAREST_RUN_IN_GIVEN = 7
    USES_OF_RARER_GIVEN = 8
    USES_OF_RARER_FAMILY = 9
    GIVEN_STARTS_APART = 10
    GIVEN_ENDS_APART = 11


NAME_PARTS = len(NamePart)


@kernel
def relate_names(names: NameWords, ends: Offsets, known: Lexicon, left: Indexes, right: Indexes) -> Scores:
    """A row for each `NamePart`. A name's words stop at `ends`, before any suffix."""
    letters, edges, first, hashes = names.words
    parts = np.zeros((NAME_PARTS, len(left)), np.float32)
    for pair in range(len(left)):
        a, a_end, b, b_end = first[left[pair]], ends[left[pair]], first[right[pair]], ends[right[pair]]
        if a == a_end or b == b_end:
            parts[:4, pair] = SAME if left[pair] == right[pair] else DIFFERENT
            continue
        if a_end - a > b_end - b:
            a, a_end, b, b_end = b, b_end, a, a_end
        given, middle = relate_given(names, known, a, b), ABSENT
        our_given, their_given, our_family, their_family = a, b, a_end - 1, b_end - 1
        if a_end - a == 1:
            # A name of one word is set against the part that it fits best.
            family = _family(letters, edges[a], edges[a_end], edges[b_end - 1], edges[b_end])
            is_given = names.marks[a] & IS_KNOWN and (b_end - b > 1 or names.marks[b] & IS_KNOWN)
            if family < given or (not is_given and (family == given or given >= RIVAL)):
                given, their_given = ABSENT, a
            else:
                family, their_family = ABSENT, a
        else:
            family = _families(letters, edges, hashes, a, a_end, b, b_end)
            if given >= SIMILAR and (family >= SIMILAR or hashes[a_end - 1] == hashes[b]):
                # If the parts are swapped, either may be the given name, so the one that agrees less is.
                one = relate_given(names, known, a, b_end - 1)
                other = relate_given(names, known, a_end - 1, b)
                if min(one, other) <= TYPO:
                    given, family = max(one, other), min(one, other)
                    our_given, their_given = (a, b_end - 1) if one > other else (a_end - 1, b)
                    our_family, their_family = (a_end - 1, b) if one > other else (a, b_end - 1)
            if given >= RIVAL and (_has(hashes, b + 1, b_end, a) or _has(hashes, a + 1, a_end, b)):
                given = INITIAL  # A given name is left out, or a child is named after a parent.
            if a_end - a > 2:
                is_kept = _has(hashes, b, b_end, a + 1) or _has(hashes, a, a_end, b + 1)
                middle = SAME if is_kept else relate_given(names, known, a + 1, b + 1)
                # Siblings often share a first name, and have second ones that rhyme.
                is_short = edges[a + 2] - edges[a + 1] == edges[b + 2] - edges[b + 1] <= 4
                if middle == TYPO and is_short and letters[edges[a + 1]] != letters[edges[b + 1]]:
                    middle = RIVAL
        parts[NamePart.GIVEN.value, pair], parts[NamePart.FAMILY.value, pair] = given, family
        parts[NamePart.MIDDLE.value, pair] = middle
        parts[NamePart.WHOLE.value, pair] = _whole_names(letters, edges, a, a_end, b, b_end)
        if given != SAME and given != ABSENT:
            _measure_given(names, known, our_given, their_given, parts, pair)
        if family != SAME and family != ABSENT:
            parts[NamePart.FAMILY_UNLIKENESS.value, pair] = _unlikeness(names, our_family, their_family)
            uses = min(names.counts[our_family], names.counts[their_family])
            parts[NamePart.USES_OF_RARER_FAMILY.value, pair] = uses
    return parts


@kernel
def _measure_given(names: NameWords, known: Lexicon, one: int, other: int, parts: Scores, pair: int) -> None:
    words, letters, edges = names.words, names.words.letters, names.words.edges
    parts[NamePart.GIVEN_UNLIKENESS.value, pair] = _unlikeness(names, one, other)
    parts[NamePart.KNOWN_GIVEN_NAMES.value, pair] = (names.marks[one] & IS_KNOWN) + (
        names.marks[other] & IS_KNOWN
    )
    parts[NamePart.RAREST_RUN_IN_GIVEN.value, pair] = min(
        rarest_run(words, known, one), rarest_run(words, known, other)
    )
    parts[NamePart.USES_OF_RARER_GIVEN.value, pair] = min(names.counts[one], names.counts[other])
    parts[NamePart.GIVEN_STARTS_APART.value, pair] = letters[edges[one]] != letters[edges[other]]
    parts[NamePart.GIVEN_ENDS_APART.value, pair] = (
        letters[edges[one + 1] - 1] != letters[edges[other + 1] - 1]
    )


@kernel
def _unlikeness(names: NameWords, one: int, other: int) -> float:
    letters, edges, _, _ = names.words
    return 1 - likeness(letters, edges[one], edges[one + 1], edges[other], edges[other + 1])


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
        return RIVAL
    if shorter > 3 and spelling_of(letters, a, a_end) == spelling_of(letters, b, b_end):
        return VARIANT
    if (edits == 1 and longer > 2) or (edits == 2 and longer > 6):
        return TYPO
    if (
        shorter > 4
        and letters[a] == letters[b]
        and sound_of(letters, a, a_end) == sound_of(letters, b, b_end)
    ):
        return TYPO
    return SIMILAR if likeness(letters, a, a_end, b, b_end) >= SIMILAR_FROM else DIFFERENT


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
def _whole_names(letters: Bytes, edges: Offsets, a: int, a_end: int, b: int, b_end: int) -> int:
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
