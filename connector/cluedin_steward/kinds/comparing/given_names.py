"""How two given names relate: as one name spelt two ways, or as names that two relatives might have."""

from functools import cache
from typing import NamedTuple

import numpy as np

from cluedin_steward.arrays import texts
from cluedin_steward.compiled import kernel
from cluedin_steward.frames import Flags
from cluedin_steward.kinds.comparing.counts import Counts, Numbers, number_of, table_of
from cluedin_steward.kinds.comparing.spelling import MANY, Bytes, equal, sound_of, starts_alike, typos
from cluedin_steward.kinds.comparing.words import TRIGRAMS, Words, next_trigram, split_words
from cluedin_steward.kinds.word_lists import word_lists

# How two parts of names relate, closest first.
SAME, NICKNAME, TYPO, POSSIBLE_TYPO, INITIAL, SIMILAR, DIFFERENT = range(7)
# What the word lists say of a word. The bits above these hold the generation that it stands for.
IS_LISTED, IS_UNISEX, JOINS_A_COUPLE, MEANS_CHILD_OF, GENERATION = 1, 2, 4, 8, 16

_A, _E, _H, _L, _N = b"aehln"
_ENDS_A_NAME = np.isin(np.arange(256), list(b"aeiouylmnrs"))
_SLIP_RATIO = 8
"""A spelling this many times rarer than its neighbour may be a slip of it."""


class Lexicon(NamedTuple):
    marks: Counts
    nicknames: Counts
    """Has the sum of the hashes of each name and its nickname."""
    trigrams: Flags
    """The runs of three letters, counting a word's start and end, that some listed name has."""


class NameWords(NamedTuple):
    words: Words
    counts: Numbers
    marks: Numbers
    """For each word: how many of the table's names have it, and what the lists say of it."""


def nickname_pairs() -> list[tuple[str, str]]:
    from nicknames import NickNamer

    english = [(name, nick) for name, nicks in NickNamer().nickname_lookup.items() for nick in nicks]
    others = word_lists("comparing/given_names").table("nicknames").items()
    return english + [
        (name, nick) for names, nicks in others for name in names.split() for nick in nicks.split()
    ]


@cache
def lexicon() -> Lexicon:
    lists = word_lists("comparing/given_names")
    names = [name for pair in nickname_pairs() if "".join(pair).isalpha() for name in pair]
    marks = dict.fromkeys(names, IS_LISTED) | dict.fromkeys(lists.words("unisex"), IS_LISTED | IS_UNISEX)
    marks |= dict.fromkeys(lists.words("couple"), JOINS_A_COUPLE)
    marks |= dict.fromkeys(lists.words("child_of"), MEANS_CHILD_OF)
    marks |= {word: GENERATION * int(number) for word, number in lists.key_of_each("generations").items()}
    listed = split_words(texts(names))
    sums = np.unique(listed.hashes[::2] + listed.hashes[1::2])
    return Lexicon(
        table_of(split_words(texts(marks)).hashes, np.array(list(marks.values()))),
        table_of(sums, np.ones(len(sums), np.int32)),
        _trigrams_of(listed),
    )


@kernel
def relate_given(names: NameWords, known: Lexicon, one: int, other: int) -> int:
    letters, edges, _, hashes = names.words
    if hashes[one] == hashes[other]:
        return SAME
    if edges[one + 1] - edges[one] > edges[other + 1] - edges[other]:
        one, other = other, one
    a, a_end, b, b_end = edges[one], edges[one + 1], edges[other], edges[other + 1]
    length = a_end - a
    if length == 1:
        return INITIAL if letters[a] == letters[b] else DIFFERENT
    if _other_gender(letters, a, a_end, b, b_end):
        return SIMILAR
    both_listed = names.marks[one] & names.marks[other] & IS_LISTED > 0
    if both_listed and number_of(known.nicknames, hashes[one] + hashes[other], 0):
        return INITIAL if (names.marks[one] | names.marks[other]) & IS_UNISEX else NICKNAME
    edits = typos(letters, a, a_end, b, b_end)
    if edits == 1:
        return SIMILAR if both_listed else _one_letter_apart(names, known, one, other)
    if equal(letters, a, b, length):
        return SIMILAR if both_listed or length < 3 else INITIAL
    sounds_alike = starts_alike(letters, a, b) and sound_of(letters, a, a_end) == sound_of(letters, b, b_end)
    if sounds_alike and length > 3:
        return POSSIBLE_TYPO if edits < MANY and length > 5 and not both_listed else SIMILAR
    return SIMILAR if edits < MANY and b_end - b > 4 and not both_listed else DIFFERENT


@kernel
def _one_letter_apart(names: NameWords, known: Lexicon, one: int, other: int) -> int:
    """A TYPO only if one spelling is a name and the other could not be: Annabel and Annabei, not Marta."""
    letters, edges, _, _ = names.words
    a, a_end, b, b_end = edges[one], edges[one + 1], edges[other], edges[other + 1]
    place = 0
    while a + place < a_end and letters[a + place] == letters[b + place]:
        place += 1
    is_changed = a_end - a == b_end - b and equal(
        letters, a + place + 1, b + place + 1, a_end - a - place - 1
    )
    is_at_an_end = place == 0 or place == a_end - a
    for usual, odd in ((one, other), (other, one)):
        is_attested = names.counts[usual] >= _SLIP_RATIO * names.counts[odd] or (
            names.marks[usual] & IS_LISTED > 0 and names.counts[usual] >= names.counts[odd]
        )
        if is_attested and not names.marks[odd] & IS_LISTED:
            if _is_odd_at(letters, edges[odd], edges[odd + 1], place, known.trigrams) and a_end - a > 2:
                return POSSIBLE_TYPO if place == 0 and is_changed else TYPO
            return SIMILAR if is_at_an_end or b_end - b < 5 else POSSIBLE_TYPO
    if min(names.counts[one], names.counts[other]) > 2 or is_at_an_end or b_end - b < 5:
        return SIMILAR
    return POSSIBLE_TYPO if is_changed or b_end - b < 7 else TYPO


@kernel
def _is_odd_at(letters: Bytes, start: int, end: int, place: int, trigrams: Flags) -> bool:
    """Whether the letters around a place in a word run as they do in no listed name."""
    trigram = 0
    for at in range(min(place + 3, end - start + 1)):
        trigram = next_trigram(trigram, letters[start + at] if start + at < end else 0)
        if at >= place and not trigrams[trigram]:
            return True
    return False


@kernel
def _trigrams_of(words: Words) -> Flags:
    seen = np.zeros(TRIGRAMS, np.bool_)
    for word in range(len(words.hashes)):
        trigram = 0
        for place in range(words.edges[word], words.edges[word + 1] + 1):
            trigram = next_trigram(trigram, words.letters[place] if place < words.edges[word + 1] else 0)
            seen[trigram] = True
    return seen


@kernel
def _other_gender(letters: Bytes, a: int, a_end: int, b: int, b_end: int) -> bool:
    """Daniel and Daniela, Mario and Maria, Paul and Pauline. The first name is no longer than the second."""
    stem = a_end - a - 1
    if stem < 3 or b_end - b > stem + 4 or not equal(letters, a, b, stem):
        return False
    last, other_last = letters[a_end - 1], letters[b_end - 1]
    if last == _A and not _ENDS_A_NAME[other_last]:
        return False
    if last == _A or other_last == _A:
        return last != other_last and last != _H and other_last != _H
    is_longer = b_end - b > stem + 1 and letters[b + stem] == last
    return is_longer and other_last == _E and (b_end - b == stem + 2 or letters[b_end - 2] in (_N, _L))
