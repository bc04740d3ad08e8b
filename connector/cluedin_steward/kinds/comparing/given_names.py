"""How two given names relate: as one name spelt two ways, or as names that two relatives might have."""

import pkgutil
import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.arrays import texts
from cluedin_steward.kinds.comparing.counts import Counts, Numbers, number_of, table_of
from cluedin_steward.kinds.comparing.spelling import Bytes, equal, likeness, sound_of, spelling_of, typos
from cluedin_steward.kinds.comparing.words import Words, count_trigrams, next_trigram, split_words
from cluedin_steward.kinds.word_lists import word_lists
from cluedin_steward.runtime.compiled import kernel

# How two parts of names relate, closest first. A RIVAL is a known name that is spelt much like another.
SAME, VARIANT, TYPO, INITIAL, ABSENT, SIMILAR, RIVAL, DIFFERENT = range(8)
# What the word lists say of a word. The bits above these hold the generation that it stands for.
IS_KNOWN, IS_COMMON, IS_MALE, IS_FEMALE, IS_UNISEX, JOINS_A_COUPLE, MEANS_CHILD_OF = (
    1 << n for n in range(7)
)
GENERATION = 1 << 7

_NINE, _E, _I, _Y = b"9eiy"
_EITHER_SEX = IS_MALE | IS_FEMALE
# Latin, Greek and Cyrillic. Other scripts are transliterated without vowels, which makes names of slips.
_HAS_VOWELS = re.compile(r"[\0-\u052f\u1e00-\u1fff]+$")
_COMMON_IN = 3
"""A name that this many locales list is a common one."""
SIMILAR_FROM = 0.6
"""Two words are similar if they have this share of their letters in common, in the same order."""


class Lexicon(NamedTuple):
    marks: Counts
    nicknames: Counts
    """Has the sum of the hashes of each name and its nickname."""
    trigrams: Numbers
    """How many known names have each run of three letters."""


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


def _names_of_all_locales() -> dict[int, Collection[str]]:
    """Faker's given names, by the marks that they get."""
    from faker.providers import person

    names: dict[int, Counter[str]] = {IS_KNOWN | IS_MALE: Counter(), IS_KNOWN | IS_FEMALE: Counter()}
    for locale in pkgutil.iter_modules(person.__path__):
        provider = import_module(f"{person.__name__}.{locale.name}").Provider
        for sex, mark in (("male", IS_MALE), ("female", IS_FEMALE)):
            for key in (f"first_names_{sex}", f"first_romanized_names_{sex}"):
                if isinstance(listed := vars(provider).get(key), list | tuple | dict):
                    names[IS_KNOWN | mark].update(filter(_HAS_VOWELS.match, set(listed)))
    common = [name for locales in names.values() for name, count in locales.items() if count >= _COMMON_IN]
    return {**names, IS_COMMON: common}


@cache
def lexicon() -> Lexicon:
    lists = word_lists("comparing/given_names")
    nicknames = [name for pair in nickname_pairs() if "".join(pair).isalpha() for name in pair]
    marked = _names_of_all_locales() | {
        IS_KNOWN: {*nicknames, *word_lists("person_name").words("given_names")},
        IS_KNOWN | IS_UNISEX: lists.words("unisex"),
        JOINS_A_COUPLE: lists.words("couple"),
        MEANS_CHILD_OF: lists.words("child_of"),
        **{GENERATION * int(number): words.split() for number, words in lists.table("generations").items()},
    }
    words = split_words(texts(word for listed in marked.values() for word in listed), by_syllable=False)
    is_one_word = np.diff(words.first) == 1
    hashes, places = np.unique(words.hashes[words.first[:-1][is_one_word]], return_inverse=True)
    marks = np.zeros(len(hashes), np.int32)
    np.bitwise_or.at(marks, places, np.repeat(list(marked), list(map(len, marked.values())))[is_one_word])
    pairs = split_words(texts(nicknames)).hashes
    sums = np.unique(pairs[::2] + pairs[1::2])
    return Lexicon(
        table_of(hashes, marks), table_of(sums, np.ones(len(sums), np.int32)), count_trigrams(words)
    )


@kernel
def relate_given(names: NameWords, known: Lexicon, one: int, other: int) -> int:
    letters, edges, _, hashes = names.words
    if hashes[one] == hashes[other]:
        return SAME
    if edges[one + 1] - edges[one] > edges[other + 1] - edges[other]:
        one, other = other, one
    a, a_end, b, b_end = edges[one], edges[one + 1], edges[other], edges[other + 1]
    length, ours, theirs = a_end - a, names.marks[one], names.marks[other]
    if max(letters[a_end - 1], letters[b_end - 1]) <= _NINE and equal(letters, a, b, length - 1):
        return RIVAL  # A ward numbers the newborn: BG1 and BG2.
    if length == 1:
        return INITIAL if letters[a] == letters[b] else DIFFERENT
    both_known, is_start = ours & theirs & IS_KNOWN > 0, equal(letters, a, b, length)
    # Daniel and Daniela, or Rene and Renee, though some lists give Rene to women too.
    is_feminine = is_start and ours & IS_MALE > 0 and theirs & _EITHER_SEX == IS_FEMALE
    is_one_rare = not ours & theirs & IS_COMMON and b_end - b == length + 1 and not is_start
    if (is_feminine and b_end - b < length + 3) or (_are_of_two_sexes(ours, theirs) and not is_one_rare):
        return RIVAL if likeness(letters, a, a_end, b, b_end) >= SIMILAR_FROM else DIFFERENT
    if both_known and number_of(known.nicknames, hashes[one] + hashes[other], 0):
        return INITIAL if (ours | theirs) & IS_UNISEX else VARIANT
    if (length > 3 or letters[a] == letters[b]) and spelling_of(letters, a, a_end) == spelling_of(
        letters, b, b_end
    ):
        return VARIANT
    edits = typos(letters, a, a_end, b, b_end)
    # A dropped letter makes a rare name of a common one far more often than parents do: Luke and Lue.
    if edits == 1 and not (both_known and (length == b_end - b or ours & theirs & IS_COMMON)):
        return TYPO
    if (is_start and edits > 1) or (
        edits > 1 and (_is_pet_form(letters, a, a_end, b, b_end) or _is_pet_form(letters, b, b_end, a, a_end))
    ):
        return INITIAL
    sounds_alike = length > 3 and sound_of(letters, a, a_end) == sound_of(letters, b, b_end)
    if not (sounds_alike or likeness(letters, a, a_end, b, b_end) >= SIMILAR_FROM):
        return DIFFERENT
    # Long names that differ only in their vowels are mostly romanisations, as of Muhammad.
    is_romanised = sounds_alike and length > 6 and letters[a_end - 1] == letters[b_end - 1]
    return RIVAL if both_known and not is_romanised else SIMILAR


@kernel
def _is_pet_form(letters: Bytes, start: int, end: int, name: int, name_end: int) -> bool:
    """Artie of Arthur, Robby of Robert: the start of the other name, and then y or ie."""
    stem = (
        end - 1
        if letters[end - 1] == _Y
        else end - 2
        if letters[end - 2] == _I and letters[end - 1] == _E
        else 0
    )
    stem -= stem > start + 3 and letters[stem - 1] == letters[stem - 2]
    return 3 <= stem - start <= name_end - name and equal(letters, start, name, stem - start)


@kernel
def _are_of_two_sexes(ours: int, theirs: int) -> bool:
    return (ours ^ theirs) & _EITHER_SEX == _EITHER_SEX and (ours & IS_MALE > 0) != (ours & IS_FEMALE > 0)


@kernel
def rarest_run(words: Words, known: Lexicon, word: int) -> int:
    """How many known names have the word's rarest run of three letters. A slip often makes one of its own."""
    trigram, fewest = 0, 1 << 30
    for place in range(words.edges[word], words.edges[word + 1]):
        trigram = next_trigram(trigram, words.letters[place])
        fewest = min(fewest, known.trigrams[trigram])
    return fewest
