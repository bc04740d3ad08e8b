"""People's names."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import flags, matches
from cluedin_steward.frames import Flags, Indexes, Scores
from cluedin_steward.matcher.packed_pairs import pack_unordered
from cluedin_steward.matcher.scoring.comparers.comparer import (
    NO_KEY,
    Agreement,
    Comparer,
    Keys,
    Level,
    Levels,
    rarity_of,
)
from cluedin_steward.matcher.scoring.comparers.name_parts import (
    DIFFERENT,
    INITIAL,
    NICKNAME,
    SAME,
    SIMILAR,
    TYPO,
    Lexicon,
    relate_names,
    sounds_of,
)
from cluedin_steward.matcher.scoring.comparers.nicknames import UNISEX, nickname_pairs
from cluedin_steward.matcher.scoring.comparers.words import Vocabulary, latin

_GENERATIONS = {"sr": 1, "jr": 2, "filho": 2, "hijo": 2, "ii": 2, "iii": 3, "iv": 4}
_CHARACTERS = r"[\p{Han}\p{Hangul}]"
_NOT_LATIN = r"[^\p{Latin}\P{L}]"
_AND = ("and", "und", "et", "en", "og", "och")
_CHILD_OF = ("bin", "ibn", "bint", "binti")
_MOST_WORDS = 12

FULL_NAME = ("same", "rearranged", "fuller", "nickname", "typo", "typos")
"""The levels at which both the given and the family name agree."""


class PersonNames(Comparer):
    LEVELS: tuple[Level, ...] = (
        Level("same", "the same", 0.55, 2e-6),
        Level("rearranged", "the same but for order, spaces or script", 0.03, 1e-7),
        Level("fuller", "the same but for a middle or second family name", 0.06, 4e-7),
        Level("nickname", "the same but for a nickname", 0.04, 5e-7),
        Level("typo", "the same but for a typo", 0.14, 4e-6),
        Level("typos", "the same but for two small differences", 0.02, 1e-5),
        Level("initial", "the same but for an initial or a short form", 0.03, 3e-5),
        Level("other_middle_name", "the middle names differ", 0.003, 5e-6),
        Level("similar_given_name", "the given names are only similar", 0.015, 2e-5),
        Level("other_script", "in different scripts, and not alike when transliterated", 0.002, 0.002),
        Level("one_name", "only one name is given, and it agrees", 0.04, 3e-4),
        Level("other_family_name", "the family names differ", 0.04, 5e-3),
        Level("other_given_name", "the given names differ", 0.015, 2e-3),
        Level("other_one_name", "only one name is given, and it does not agree", 0.007, 0.05),
        Level("different", "different", 0.005, 0.94),
    )

    def __init__(self, values: pa.Array) -> None:
        vocabulary = Vocabulary(latin(values))
        self.words = vocabulary.words
        self.lexicon = _lexicon(vocabulary)
        # One more id, which no word has, stands for the parts of a name that has no letters.
        ids = np.append(self.words.ids, len(vocabulary))
        starts, ends = self.words.first[:-1], self.words.first[1:]
        generation_of = np.zeros(len(vocabulary) + 2, np.uint8)
        generation_of[vocabulary.ids_of(_GENERATIONS)] = list(_GENERATIONS.values())
        self.generation = np.where(ends - starts > 2, generation_of[ids[ends - 1]], 0)
        self.ends = np.minimum(ends - (self.generation > 0), starts + _MOST_WORDS)
        self._values = values
        self._is_foreign, self._in_characters = _has(values, _NOT_LATIN), _has(values, _CHARACTERS)
        self._is_one_word = (self.ends - starts == 1) & ~self._in_characters
        self._given, self._family = ids[starts], ids[self.ends - 1]
        self._is_unisex = np.append(vocabulary.flag(UNISEX.split()), False)[self._given]
        second = ids[np.minimum(starts + 1, len(ids) - 1)]
        self._is_couple = np.append(vocabulary.flag(_AND), False)[second] & (ends - starts > 3)
        self._is_patronymic = np.append(vocabulary.flag(_CHILD_OF), False)[second] & (ends - starts > 2)
        counts = np.append(vocabulary.counts, 1).astype(np.float32)
        given, family = counts[self._given], counts[self._family]
        # A middle name sets someone apart from most namesakes, but it may be on one record alone.
        namesakes = 1 + 4 * given * family / len(values) / np.where(self.ends - starts > 2, 4, 1)
        self.LEVELS = _with_collisions(self.LEVELS, _collision(self._given) * _collision(self._family))
        self._rarity = np.stack([rarity_of(namesakes), rarity_of(family), rarity_of(given)])

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        given, family, middle, whole = relate_names(self.words, self.ends, self.lexicon, left, right)
        given[(given == NICKNAME) & (self._is_unisex[left] | self._is_unisex[right])] = INITIAL
        given[(given < SIMILAR) & (self._is_couple[left] != self._is_couple[right])] = SIMILAR
        one_word = self._is_one_word[left] | self._is_one_word[right]
        is_rearranged = (whole == SAME) & ~(self._is_one_word[left] & self._is_one_word[right])
        # Ali bin Omar and Omar bin Ali are father and son.
        is_rearranged &= ~(self._is_patronymic[left] & self._is_patronymic[right] & (given == DIFFERENT))
        is_respaced = (whole == TYPO) & (given != SIMILAR)
        agrees = (given <= TYPO) & (family <= TYPO)
        levels = self.first_that_holds(
            same=(left == right) & ~one_word,
            rearranged=is_rearranged,
            one_name=one_word & (given <= TYPO),
            other_script=(self._is_foreign[left] != self._is_foreign[right])
            & (np.maximum(given, family) > INITIAL),
            other_one_name=one_word & ~is_respaced,
            other_middle_name=(given <= INITIAL) & (family <= INITIAL) & (middle >= SIMILAR),
            fuller=(given == SAME) & (family == SAME),
            nickname=(given == NICKNAME) & (family == SAME),
            typo=(agrees & ((given == SAME) | (family == SAME))) | (is_respaced & ~agrees),
            typos=agrees,
            initial=(given <= INITIAL) & (family <= INITIAL) & (given + family < 2 * INITIAL),
            similar_given_name=(given == SIMILAR) & (family <= TYPO),
            other_family_name=given <= TYPO,
            other_given_name=family <= TYPO,
        )
        self._tell_characters_apart(levels, left, right)
        return Agreement(levels, self._rarity_at(levels, left, right))

    def index_keys(self) -> list[Keys]:
        starts = self.words.first[:-1]
        given, family = (sounds_of(self.words.letters, self.words.edges, w) for w in (starts, self.ends - 1))
        has_letters = self.ends > starts
        # The sum is the same for names that are swapped.
        letters = np.append(self.words.letters, np.uint8(0)).astype(np.uint64)
        initials = (
            letters[self.words.edges[starts]] << np.uint64(8) | letters[self.words.edges[self.ends - 1]]
        )
        keys = (given + family, self._family + 1, self._given + 1, initials)
        return [np.where(has_letters, key.astype(np.uint64), np.uint64(NO_KEY)) for key in keys]

    def _tell_characters_apart(self, levels: Levels, left: Indexes, right: Indexes) -> None:
        """Many characters share a romanisation, and a change of one is another name rather than a typo."""
        in_characters = self._in_characters[left] & self._in_characters[right]
        for pair in np.flatnonzero(in_characters & (left != right) & ~self.are(levels, "different")):
            one, other = (sorted(self._values[side[pair]].as_py().replace(" ", "")) for side in (left, right))
            sounds_the_same = levels[pair] == self.number_of("rearranged")
            name = (
                "rearranged"
                if one == other
                else "similar_given_name"
                if sounds_the_same
                else "other_given_name"
            )
            levels[pair] = self.number_of(name)

    def _rarity_at(self, levels: Levels, left: Indexes, right: Indexes) -> Scores:
        """The rarity of the part that agrees, on the side where it is commoner."""
        part = np.ones(len(self.LEVELS) + 1, np.intp)
        part[[self.number_of(name) for name in (*FULL_NAME, "other_middle_name")]] = 0
        part[self.number_of("other_family_name")] = 2
        start = part.take(levels) * self._rarity.shape[1]
        rarity = np.minimum(self._rarity.take(start + left), self._rarity.take(start + right))
        lone = np.flatnonzero(levels == self.number_of("one_name"))
        rarity[lone] = self._rarity[1, np.where(self._is_one_word[left[lone]], left[lone], right[lone])]
        return rarity * ~self.are(levels, "other_script", "other_one_name", "different")


class Generations(Comparer):
    LEVELS = (
        Level("one_suffix", "Jr, Sr or a numeral is on one record only", 0.8, 0.9),
        Level("same_suffix", "both have the same Jr, Sr or numeral", 0.19, 0.05),
        Level("other_suffix", "Jr, Sr or the numerals differ", 0.01, 0.05),
    )

    def __init__(self, names: PersonNames) -> None:
        self._generation = names.generation

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        one, other = self._generation[left], self._generation[right]
        return Agreement(
            self.first_that_holds(
                missing=one + other == 0, same_suffix=one == other, one_suffix=(one == 0) | (other == 0)
            )
        )


def _collision(ids: np.ndarray) -> float:
    """The chance that two names share this part."""
    counts = np.bincount(ids).astype(np.float64)
    return float(counts @ (counts - 1)) / (len(ids) + 100) ** 2


def _with_collisions(levels: tuple[Level, ...], chance: float) -> tuple[Level, ...]:
    """Where few names are in use, as in one country or town, strangers share a whole name far more often."""
    shares = {"same": 1.0, "rearranged": 0.02, "fuller": 0.1, "nickname": 0.05, "typo": 0.2, "typos": 0.05}
    return tuple(level._replace(u=max(level.u, chance * shares.get(level.name, 0))) for level in levels)


def _has(values: pa.Array, letters: str) -> Flags:
    found = ~flags(pc.string_is_ascii(values))
    found[found] = matches(values.filter(pa.array(found)), letters)
    return found


def _lexicon(vocabulary: Vocabulary) -> Lexicon:
    pairs = vocabulary.ids_of(word for pair in nickname_pairs() for word in pair).reshape(-1, 2)
    is_listed = np.zeros(len(vocabulary), np.bool_)
    is_listed[pairs[pairs >= 0]] = True
    return Lexicon(vocabulary.counts, is_listed, np.sort(pack_unordered(*pairs[(pairs >= 0).all(axis=1)].T)))
