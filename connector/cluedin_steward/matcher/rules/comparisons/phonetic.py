"""`phonetic`: the values have the same Double Metaphone code and the same digits."""

import copy

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import encode
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import MISSING, FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.kernels.metaphone import sound_codes
from cluedin_steward.matcher.links import among, pack_unordered
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.rules.comparisons.base import (
    FAILS,
    Comparison,
    Equivalence,
    Similarities,
    in_batches,
)
from cluedin_steward.matcher.rules.key_index import Keys, ListedKeys
from cluedin_steward.runtime.workers import Workers

# Sound is weak evidence, so these rank below close spellings when pairs compete for a steward's time.
_PRIMARY_SCORE, _ALTERNATE_SCORE = 0.7, 0.6


class PrimarySound(Equivalence):
    score = _PRIMARY_SCORE

    def __init__(self, condition: Condition, field: FieldValues, workers: Workers) -> None:
        super().__init__(condition, field)
        self.class_names = _sounds(field.values, False, workers)
        self.classes = _numbered(self.class_names)
        self.usable = self.classes != MISSING

    def finding(self, amount: bool) -> str:
        return _finding(amount)


class EitherSound(Comparison):
    def __init__(self, condition: Condition, field: FieldValues, workers: Workers) -> None:
        super().__init__(condition, field)
        both = pa.concat_arrays([_sounds(field.values, kind, workers) for kind in (False, True)])
        numbers = _numbered(both)
        primary, alternate = np.split(numbers, 2)
        self.keys_of_sounds = np.zeros(len(both) + 1, np.uint64)
        self.keys_of_sounds[numbers] = text_hashes(both)
        self.primary = np.where(primary == MISSING, alternate, primary)
        self.alternate = np.where(alternate == MISSING, primary, alternate)
        self.usable = self.primary != MISSING
        self.bridges = np.empty(0, np.int64)

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        score = np.where(self.primary[left] == self.primary[right], _PRIMARY_SCORE, _ALTERNATE_SCORE)
        return np.where(self.amounts(left, right), score, FAILS)

    def amounts(self, left: Indexes, right: Indexes) -> Flags:
        meet = np.zeros(len(left), bool)
        for ours in (self.primary[left], self.alternate[left]):
            for theirs in (self.primary[right], self.alternate[right]):
                meet |= ours == theirs
                if len(self.bridges):
                    meet |= among(pack_unordered(ours, theirs), self.bridges)
        return meet

    def finding(self, amount: bool) -> str:
        return _finding(amount)

    def indexes(self) -> list[ListedKeys]:
        keys: Keys = self.keys_of_sounds[np.stack([self.primary, self.alternate], axis=1)]
        return [ListedKeys(f"the sounds of {self.field.name}", keys, keys)]

    def portable_indexes(self, statistics: None) -> list[ListedKeys]:
        return self.indexes()

    def loosened(self, linked: Indexes) -> "EitherSound":
        """Two steps: the values also meet if a third, linked value has a code of each."""
        loose = copy.copy(self)
        loose.bridges = np.unique(pack_unordered(self.primary[linked], self.alternate[linked]))
        return loose


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> Comparison:
    return (EitherSound if condition.alternate else PrimarySound)(condition, field, workers)


def _sounds(values: pa.Array, alternate: bool, workers: Workers) -> pa.Array:
    return pa.concat_arrays(in_batches(_code_batch, alternate, values, workers))


def _numbered(sounds: pa.Array) -> Indexes:
    """A number that equal sounds share, or MISSING for no sound."""
    return np.where(pc.binary_length(sounds).to_numpy() > 0, encode(sounds)[1], np.int32(MISSING))


def _code_batch(alternate: bool, values: pa.Array) -> pa.Array:
    return sound_codes(values, alternate)


def _finding(alike: bool) -> str:
    return "sounds alike" if alike else "sounds different"
