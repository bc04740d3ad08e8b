"""A kernel that lines up the words of two values, and measures what they share and what each has alone."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Indexes, Scores
from cluedin_steward.kinds.comparing.spelling import Bytes, Offsets, contains, equal, sound_of, typos
from cluedin_steward.kinds.comparing.words import MOST_WORDS, TRIGRAMS, Words, next_trigram
from cluedin_steward.runtime.compiled import kernel

FILLER, PLAIN, TRADE, AFFILIATE, LETTER, NUMBER, QUANTITY, CODE = range(8)
"""The sorts of word: and, Moss, Bakery, Holdings, B, 14, 5mg and RX100. The last three have digits."""

# Far more than MOST_WORDS, so that words seldom collide. `_slot` takes twelve bits of a hash to match.
_SLOTS = 4096
# Loose alignment sets each word against each, which is slow in prose, and finds only chance likenesses.
_MOST_LOOSELY_ALIGNED = 24
# The start of a long text is enough to tell it from others.
_MOST_LETTERS = 300
_LEADING_WORDS = 5
"""A listing names its thing first, and goes on with colours, accessories and the seller."""
# How far a word counts as shared, by the way in which the other value has it.
_EXACT, _RESPACED, _MISTYPED, _SHORTENED, _INITIAL = 1.0, 0.95, 0.8, 0.7, 0.5


class Detail(IntEnum):
    """Rarity is in bits. Of the two values, LEAST is for the one that has less of a thing."""

    SHARED_RARITY = 0
    LEAST_UNMATCHED_RARITY = 1
    MOST_UNMATCHED_RARITY = 2
    LEAST_COVERED = 3
    MOST_COVERED = 4
    LEAST_UNMATCHED_WORDS = 5
    MOST_UNMATCHED_WORDS = 6
    LEAST_RAREST_UNMATCHED = 7
    MOST_RAREST_UNMATCHED = 8
    RAREST_SHARED = 9
    RAREST_SHARED_NUMBER = 10
    LEAST_UNMATCHED_NUMBER = 11
    MOST_UNMATCHED_NUMBER = 12
    LOOSE_WORDS = 13
    FEWEST_WORDS = 14
    FIRST_WORD_SHARED = 15
    TRIGRAM_COSINE = 16
    TRIGRAMS_CONTAINED = 17
    # These count words. A mark is a number, a quantity or a single letter: what tells a series apart.
    LEAST_UNMATCHED_MARKS = 18
    MOST_UNMATCHED_MARKS = 19
    LEAST_UNMATCHED_QUANTITIES = 20
    MOST_UNMATCHED_QUANTITIES = 21
    LEAST_UNMATCHED_CODES = 22
    MOST_UNMATCHED_CODES = 23
    LEAST_UNMATCHED_TRADES = 24
    MOST_UNMATCHED_TRADES = 25
    LEAST_UNMATCHED_AFFILIATES = 26
    MOST_UNMATCHED_AFFILIATES = 27
    LEAST_UNMATCHED_PLAIN_WORDS = 28
    MOST_UNMATCHED_PLAIN_WORDS = 29
    LEAST_START_SHARED = 30
    MOST_START_SHARED = 31
    LEAST_FIRST_CODE_SHARED = 32
    MOST_FIRST_CODE_SHARED = 33
    LEAST_FIRST_CODE_RARITY = 34
    MOST_FIRST_CODE_RARITY = 35


DETAILS = len(Detail)


class WeightedWords(NamedTuple):
    words: Words
    rarity: Scores
    sorts: Bytes
    """Of each word, as `rarity` is."""
    trigram_weights: Scores


@kernel
def align(field: WeightedWords, left: Indexes, right: Indexes) -> Scores:
    """A row of each `Detail` for each pair. Swapping `left` and `right` changes nothing."""
    letters, edges, first, hashes = field.words
    details = np.zeros((len(left), DETAILS), np.float32)
    shared = np.zeros((2, MOST_WORDS), np.float32)
    slots, seen = np.zeros(_SLOTS, np.int64), np.zeros(TRIGRAMS, np.int32)
    for pair in range(len(left)):
        a, a_end, b, b_end = (
            first[left[pair]],
            first[left[pair] + 1],
            first[right[pair]],
            first[right[pair] + 1],
        )
        if a == a_end or b == b_end:
            continue
        _find_exactly(hashes, a, a_end, b, b_end, shared[0], slots)
        _find_exactly(hashes, b, b_end, a, a_end, shared[1], slots)
        if max(a_end - a, b_end - b) <= _MOST_LOOSELY_ALIGNED:
            _find_loosely(letters, edges, field.sorts, a, a_end, b, b_end, shared[0], shared[1])
            _find_loosely(letters, edges, field.sorts, b, b_end, a, a_end, shared[1], shared[0])
        _measure(field.rarity, field.sorts, a, a_end, b, b_end, shared, details, pair)
        cosine, contained = _trigram_overlap(
            letters, edges[a], edges[a_end], edges[b], edges[b_end], field.trigram_weights, seen, 4 * pair
        )
        details[pair, Detail.TRIGRAM_COSINE.value] = cosine
        details[pair, Detail.TRIGRAMS_CONTAINED.value] = contained
    return details


@kernel
def _find_exactly(
    hashes: np.ndarray, a: int, a_end: int, b: int, b_end: int, found: Scores, slots: Offsets
) -> None:
    """`slots` is an empty hash table, and is left so. It holds places of words, counted from 1."""
    for word in range(b, b_end):
        slots[_slot(hashes, slots, word)] = word + 1
    for word in range(a, a_end):
        found[word - a] = _EXACT if slots[_slot(hashes, slots, word)] else 0
    for word in range(b, b_end):
        slot = np.int64(hashes[word] >> np.uint64(52))
        while slots[slot]:
            slots[slot], slot = 0, (slot + 1) % _SLOTS


@kernel
def _slot(hashes: np.ndarray, slots: Offsets, word: int) -> int:
    slot = np.int64(hashes[word] >> np.uint64(52))
    while slots[slot] and hashes[slots[slot] - 1] != hashes[word]:
        slot = (slot + 1) % _SLOTS
    return int(slot)


@kernel
def _find_loosely(
    letters: Bytes,
    edges: Offsets,
    sorts: Bytes,
    a: int,
    a_end: int,
    b: int,
    b_end: int,
    ours: Scores,
    theirs: Scores,
) -> None:
    """Look for each of our unmatched words in one of theirs, or in a run of them."""
    for word in range(a, a_end):
        start, end = edges[word], edges[word + 1]
        for other in range(b, b_end if ours[word - a] < _EXACT else b):
            # Any loose match of plain words keeps the first letter, or has one typo and keeps the last.
            has_an_end = letters[start] == letters[edges[other]] or (
                letters[end - 1] == letters[edges[other + 1] - 1]
                and abs(end - start - edges[other + 1] + edges[other]) < 2
            )
            if theirs[other - b] == _EXACT or not (has_an_end or min(sorts[word], sorts[other]) >= NUMBER):
                continue
            degree, stop = _in_run(letters, edges, sorts, word, other, b_end)
            if degree == 0 and min(sorts[word], sorts[other]) >= NUMBER:
                # A model number may be part of a longer one. A number or quantity never is.
                is_part = end - start > 4 and contains(
                    letters, edges[other], edges[other + 1], letters, start, end
                )
                degree = (
                    _INITIAL if is_part and sorts[word] == CODE and max(letters[start:end]) >= ord("a") else 0
                )
            elif degree == 0 and max(sorts[word], sorts[other]) < NUMBER:
                degree = _respelt(letters, start, end, edges[other], edges[other + 1])
            ours[word - a] = max(ours[word - a], degree)
            for matched in range(other - b, stop - b):
                theirs[matched] = max(theirs[matched], degree)


@kernel
def _in_run(
    letters: Bytes, edges: Offsets, sorts: Bytes, word: int, other: int, last: int
) -> tuple[float, int]:
    """Whether a word is several others run together, or their acronym, and where those others stop."""
    start, length = edges[word], edges[word + 1] - edges[word]
    if letters[start] != letters[edges[other]]:
        return 0.0, other + 1
    for stop in range(other + 2, min(last, other + 4) + 1):
        if edges[stop] - edges[other] == length and equal(letters, start, edges[other], length):
            return _RESPACED, stop
        is_long_word = length > 7 and sorts[word] < NUMBER and edges[stop] - edges[stop - 1] > 1
        if is_long_word and typos(letters, start, start + length, edges[other], edges[stop]) == 1:
            return _MISTYPED, stop
    spelt, stop = 0, other
    while (
        stop < last
        and spelt < length
        and (letters[edges[stop]] == letters[start + spelt] or sorts[stop] == FILLER)
    ):
        spelt, stop = spelt + (letters[edges[stop]] == letters[start + spelt]), stop + 1
    return (_SHORTENED, stop) if spelt == length > 1 and sorts[word] == PLAIN else (0.0, other + 1)


@kernel
def _respelt(letters: Bytes, a: int, a_end: int, b: int, b_end: int) -> float:
    """How far the first word is the second mistyped or cut short."""
    length, longer = a_end - a, max(a_end - a, b_end - b)
    edits = typos(letters, a, a_end, b, b_end)
    if edits == 1 and longer > 3:
        return _MISTYPED
    if letters[a] != letters[b]:
        return 0.0
    if edits == 2 and longer > 7:
        return _MISTYPED
    # Two long halves make a compound word, such as Immobilienverwaltung.
    if 0 < min(length, b_end - b - length) <= 6 and equal(letters, a, b, length):
        return _SHORTENED if length > 2 else _INITIAL
    sounds_alike = length > 4 and sound_of(letters, a, a_end) == sound_of(letters, b, b_end)
    return _INITIAL if sounds_alike and b_end - b > 4 else 0.0


@kernel
def _measure(
    rarity: Scores,
    sorts: Bytes,
    a: int,
    a_end: int,
    b: int,
    b_end: int,
    shared: Scores,
    details: Scores,
    pair: int,
) -> None:
    one = _measure_side(rarity, sorts, a, a_end, shared[0])
    other = _measure_side(rarity, sorts, b, b_end, shared[1])
    details[pair, Detail.SHARED_RARITY.value] = min(one[0], other[0])
    for place, least in enumerate((1, 3, 5, 7, 11), 1):
        details[pair, least], details[pair, least + 1] = (
            min(one[place], other[place]),
            max(one[place], other[place]),
        )
    details[pair, Detail.RAREST_SHARED.value] = min(one[6], other[6])
    details[pair, Detail.RAREST_SHARED_NUMBER.value] = min(one[7], other[7])
    details[pair, Detail.LOOSE_WORDS.value] = min(one[8], other[8])
    details[pair, Detail.FEWEST_WORDS.value] = min(a_end - a, b_end - b)
    details[pair, Detail.FIRST_WORD_SHARED.value] = (shared[0, 0] + shared[1, 0]) / 2
    ours, theirs = (
        _count_side(rarity, sorts, a, a_end, shared[0]),
        _count_side(rarity, sorts, b, b_end, shared[1]),
    )
    for place in range(len(ours)):
        least = Detail.LEAST_UNMATCHED_MARKS.value + 2 * place
        details[pair, least] = min(ours[place], theirs[place])
        details[pair, least + 1] = max(ours[place], theirs[place])


@kernel
def _count_side(rarity: Scores, sorts: Bytes, start: int, end: int, shared: Scores) -> tuple[float, ...]:
    """The measures from LEAST_UNMATCHED_MARKS on, in their order. A first code that is not shared is -1."""
    marks = quantities = codes = trades = affiliates = plain = leading = first_code = code_rarity = 0.0
    for word in range(start, end):
        degree, sort = float(shared[word - start]), sorts[word]
        leading += degree * (word - start < _LEADING_WORDS)
        if sort == CODE and first_code == 0:
            first_code, code_rarity = degree if degree else -1.0, float(rarity[word])
        if degree == 0:
            marks, quantities = marks + (LETTER <= sort <= QUANTITY), quantities + (sort == QUANTITY)
            codes, trades = codes + (sort == CODE), trades + (sort == TRADE)
            affiliates, plain = affiliates + (sort == AFFILIATE), plain + (sort == PLAIN)
    leading /= min(end - start, _LEADING_WORDS)
    return marks, quantities, codes, trades, affiliates, plain, leading, first_code, code_rarity


@kernel
def _measure_side(rarity: Scores, sorts: Bytes, start: int, end: int, shared: Scores) -> tuple[float, ...]:
    """What is shared; the five measures that have a LEAST and a MOST, in their order; and three more."""
    total = common = unmatched = rarest_unmatched = unmatched_number = rarest = rarest_number = loose = 0.0
    for word in range(start, end):
        degree, bits, is_number = float(shared[word - start]), float(rarity[word]), sorts[word] >= NUMBER
        total, common = total + bits, common + degree * bits
        rarest, rarest_number = max(rarest, degree * bits), max(rarest_number, degree * bits * is_number)
        loose += 1.0 if 0 < degree < np.float32(_RESPACED) else 0.0
        if degree == 0:
            unmatched += sorts[word] != FILLER
            rarest_unmatched, unmatched_number = (
                max(rarest_unmatched, bits),
                max(unmatched_number, bits * is_number),
            )
    covered = common / max(total, 1e-6)
    return (
        common,
        total - common,
        covered,
        unmatched,
        rarest_unmatched,
        unmatched_number,
        rarest,
        rarest_number,
        loose,
    )


@kernel
def _trigram_overlap(
    letters: Bytes, a: int, a_end: int, b: int, b_end: int, weights: Scores, seen: Indexes, stamp: int
) -> tuple[float, float]:
    """The TF-IDF cosine over runs of three letters, and how much of the shorter value is in the longer."""
    ours = theirs = both = 0.0
    trigram = 0
    for place in range(a, min(a_end, a + _MOST_LETTERS)):
        trigram = next_trigram(trigram, letters[place])
        ours += weights[trigram] * (seen[trigram] <= stamp)
        seen[trigram] = stamp + 1
    trigram = 0
    for place in range(b, min(b_end, b + _MOST_LETTERS)):
        trigram = next_trigram(trigram, letters[place])
        theirs += weights[trigram] * (seen[trigram] <= stamp + 1)
        both += weights[trigram] * (seen[trigram] == stamp + 1)
        seen[trigram] = stamp + 2
    return both / np.sqrt(ours * theirs), both / min(ours, theirs)
