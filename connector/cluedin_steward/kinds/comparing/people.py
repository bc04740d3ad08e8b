"""People's names, alone or mixed with the names of organisations."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from cluedin_steward.columns.arrays import rewrite, where
from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.kinds.comparing import given_names as relation
from cluedin_steward.kinds.comparing.comparer import (
    NO_KEY,
    WHOLE,
    Agreement,
    Expected,
    ExpectedLevels,
    KeySet,
    Levels,
    Values,
    by_level,
    first_level,
)
from cluedin_steward.kinds.comparing.given_names import NameWords, lexicon
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.name_parts import NamePart, relate_names
from cluedin_steward.kinds.comparing.phrases import Phrases, has_letters
from cluedin_steward.kinds.comparing.spelling import Hashes, Offsets, combine, hash_ranges
from cluedin_steward.kinds.comparing.words import Words, split_words

# More words than this are a remark or a list, and no part of a name.
_MOST_WORDS = 12
_BOTH_NAMES = KeySet("both names", 0.0, 0.3)
_EITHER_NAME = KeySet("either name", 0.85, 0.8, 0.0)
_NAME_AND_HALF = KeySet("one name and half the other", 0.8, 0.4, 0.0)
_HALF_OF_EACH = KeySet("half of each name", 0.95, 0.4, 0.85)


class PersonNames(Phrases):
    LEVELS: ClassVar[ExpectedLevels] = {
        Level.SAME: Expected(0.53, 1),
        Level.REARRANGED: Expected(0.03, 0.1),
        Level.FULLER: Expected(0.07, 0.3),
        Level.NICKNAME: Expected(0.03, 0.3),
        Level.TYPO: Expected(0.1, 1),
        Level.TYPOS: Expected(0.02, 0.5),
        Level.POSSIBLE_TYPO: Expected(0.02, 0.3),
        Level.INITIAL: Expected(0.04, 4),
        Level.SIMILAR_GIVEN_NAME: Expected(0.03, 3),
        Level.ONE_NAME: Expected(0.04, 60),
        Level.OTHER_MIDDLE_NAME: Expected(0.005, 1),
        Level.OTHER_SCRIPT: Expected(0.005, 300),
        Level.OTHER_FAMILY_NAME: Expected(0.04, 1500),
        Level.OTHER_GIVEN_NAME: Expected(0.025, 400),
        Level.DIFFERENT: Expected(0.015, np.inf),
    }
    KEY_SETS: ClassVar[tuple[KeySet, ...]] = (WHOLE, _BOTH_NAMES, _EITHER_NAME, _NAME_AND_HALF, _HALF_OF_EACH)

    def __init__(self, values: Values) -> None:
        self._in_characters = has_letters(values.texts, r"[\p{Han}\p{Hangul}]")
        super().__init__(values)
        # One more word, with no marks, stands for the parts of a name that has no letters.
        marks = np.append(self._marks, np.int32(0))
        starts, ends = self.words.first[:-1], self.words.first[1:]
        self.generations = np.where(ends - starts > 2, marks[ends - 1] // relation.GENERATION, 0)
        """For each name: 0, or a number for its Sr, Jr or numeral."""
        self._ends = np.minimum(ends - (self.generations > 0), starts + _MOST_WORDS)
        self._is_one_word = (self._ends - starts == 1) & ~self._in_characters
        self._second_marks = np.where(ends - starts > 2, marks[np.minimum(starts + 1, len(marks) - 1)], 0)
        self._texts = values.texts

    def _split(self, values: Values) -> Words:
        words = split_words(values.texts, by_syllable=False)
        self._marks = lexicon().marks.of(words.hashes, 0)
        return words

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        as_phrases, as_names = super().compare(left, right), self.compare_parts(left, right)
        levels = np.where(self._are_people(left, right), as_names.levels, as_phrases.levels)
        return Agreement(levels, as_phrases.similarity, as_names.name_parts)

    def compare_parts(self, left: Indexes, right: Indexes) -> Agreement:
        """By given, middle and family names. It spares aligning the words, so the similarity is coarse."""
        parts = self._parts(left, right)
        return by_level(self._name_levels(left, right, parts))._replace(name_parts=parts)

    def _are_people(self, left: Indexes, right: Indexes) -> Flags:
        return np.ones(len(left), np.bool_)

    def _parts(self, left: Indexes, right: Indexes) -> Scores:
        parts = relate_names(
            NameWords(self.words, self.counts, self._marks), self._ends, lexicon(), left, right
        )
        given, family, middle, whole = parts[:4]
        ours, theirs = self._second_marks[left], self._second_marks[right]
        is_couple = ours & theirs & (relation.JOINS_A_COUPLE | relation.MEANS_CHILD_OF) > 0
        middle[is_couple & (whole != relation.SAME)] = relation.DIFFERENT
        given[(whole == relation.SAME) & (given > relation.ABSENT)] = relation.VARIANT
        family[(whole == relation.SAME) & (family > relation.ABSENT)] = relation.VARIANT
        given[(given < relation.RIVAL) & ((ours ^ theirs) & relation.JOINS_A_COUPLE > 0)] = relation.RIVAL
        # Many characters share a romanisation, and a change of one is another name rather than a typo.
        for pair in np.flatnonzero(self._in_characters[left] & self._in_characters[right] & (left != right)):
            one, other = (sorted(self._texts[side[pair]].as_py().replace(" ", "")) for side in (left, right))
            if one != other:
                given[pair] = relation.RIVAL if whole[pair] == relation.SAME else relation.DIFFERENT
                whole[pair] = relation.DIFFERENT
        return parts

    def _name_levels(self, left: Indexes, right: Indexes, parts: Scores) -> Levels:
        given, family, middle, whole = parts[:4]
        one_word = self._is_one_word[left] | self._is_one_word[right]
        both_one_word = self._is_one_word[left] & self._is_one_word[right]
        is_respaced = (whole == relation.TYPO) & (given != relation.RIVAL)
        family_agrees, given_agrees = family <= relation.TYPO, given <= relation.TYPO
        may_agree = (given <= relation.INITIAL) & (family <= relation.INITIAL)
        is_unattested = (given == relation.TYPO) & (parts[NamePart.KNOWN_GIVEN_NAMES] == 0)
        return first_level(
            (Level.SAME, (left == right) & ~one_word),
            (Level.REARRANGED, (whole == relation.SAME) & ~both_one_word),
            (Level.ONE_NAME, one_word & (np.minimum(given, family) <= relation.INITIAL)),
            (Level.OTHER_SCRIPT, (self._is_foreign[left] != self._is_foreign[right]) & ~may_agree),
            (Level.DIFFERENT, one_word & ~is_respaced),
            (Level.OTHER_MIDDLE_NAME, may_agree & (middle >= relation.RIVAL)),
            (Level.FULLER, (given == relation.SAME) & (family == relation.SAME)),
            (Level.NICKNAME, (given == relation.VARIANT) & (family == relation.SAME)),
            (Level.POSSIBLE_TYPO, is_unattested & (family == relation.SAME)),
            (Level.TYPO, given_agrees & family_agrees & (np.minimum(given, family) == relation.SAME)),
            (Level.TYPOS, (given_agrees & family_agrees) | is_respaced),
            (Level.INITIAL, may_agree & (given_agrees | family_agrees)),
            (
                Level.SIMILAR_GIVEN_NAME,
                ((given == relation.SIMILAR) | (given == relation.RIVAL)) & family_agrees,
            ),
            (Level.OTHER_FAMILY_NAME, given_agrees),
            (Level.OTHER_GIVEN_NAME, family_agrees),
        )

    def outer_words(self, codes: Indexes) -> tuple[Offsets, Offsets]:
        """The places of each name's first and last words, without a suffix."""
        return self.words.first[codes], self._ends[codes] - 1

    def keys(self, key_set: KeySet, codes: Indexes) -> Hashes:
        if key_set not in PersonNames.KEY_SETS[1:]:
            return super().keys(key_set, codes)
        letters, edges, first, _ = self.words
        has_words = self._ends[codes] > first[codes]
        places = np.where(has_words, [first[codes], self._ends[codes] - 1], 0)
        starts, ends = edges[places], edges[np.minimum(places + 1, len(edges) - 1)]
        given, family = (hash_ranges(letters, *word) for word in zip(starts, ends, strict=True))
        if key_set is _BOTH_NAMES:
            keys = [given + family]  # A sum is the same for names that are swapped.
        elif key_set is _EITHER_NAME:
            keys = [given, np.where(family == given, NO_KEY, family)]
        else:
            size = np.minimum(ends - starts, [[2], [3]] if key_set is _NAME_AND_HALF else 2)
            given_halves, family_halves = (
                [
                    hash_ranges(letters, start, start + half),
                    hash_ranges(letters, end - half, end) + np.uint64(2),
                ]
                for start, end, half in zip(starts, ends, size, strict=True)
            )
            if key_set is _HALF_OF_EACH:
                keys = [combine(one, other) for one in given_halves for other in family_halves]
            else:
                keys = [combine(family, half) for half in given_halves]
                keys += [combine(half, given) for half in family_halves]
        return np.where(has_words[:, None], np.column_stack(keys), NO_KEY)


def _mixed(*tables: ExpectedLevels) -> ExpectedLevels:
    found = {level: [table[level] for table in tables if level in table] for level in Level}
    return {
        level: Expected(
            sum(expected[0] for expected in each) / len(tables), max(expected[1] for expected in each)
        )
        for level, each in found.items()
        if each
    }


class Parties(PersonNames):
    """Two people are compared as people, and any other two names as those of organisations."""

    LEVELS = _mixed(PersonNames.LEVELS, Phrases.LEVELS)
    KEY_SETS = (*PersonNames.KEY_SETS, *Phrases.KEY_SETS[1:])

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        assert values.is_person is not None
        self.is_person = values.is_person
        self.generations = self.generations * self.is_person

    def _split(self, values: Values) -> Words:
        """In an organisation's name each Chinese or Korean character is a word, as in a field of its own."""
        assert values.is_person is not None
        texts = where(
            values.texts, ~values.is_person, lambda names: rewrite(names, (r"[\p{Han}\p{Hangul}]", r" \0 "))
        )
        return super()._split(replace(values, texts=texts))

    def _are_people(self, left: Indexes, right: Indexes) -> Flags:
        return self.is_person[left] & self.is_person[right]
