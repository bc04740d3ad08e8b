"""Pairs of nodes with their weights: all that deciding, teaching and giving reasons need of the records."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.job.definition import LIKENESS, Taught
from cluedin_steward.kinds.comparing.comparer import Levels
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.matcher.links import pack, pack_unordered
from cluedin_steward.matcher.scoring.conflicts import ConflictBits

SURE = 8
"""A weight of this many bits leaves no doubt, so more says nothing more."""
_MOST_DRIFT = 2.5
"""In bits. A rival or a namesake that arrives moves a weight further than mere drift does."""


class WeighedPairs(NamedTuple):
    """Each array's last axis has an entry for each pair. The last three have a row for each field."""

    left: Indexes
    right: Indexes
    weights: Scores
    """Each pair's total, in bits."""
    conflicts: ConflictBits
    """All that apply, waived or not."""
    are_people: Flags
    levels: Levels
    similarity: Scores
    evidence: Scores

    def take(self, pairs: np.ndarray) -> "WeighedPairs":
        return WeighedPairs._make(part.take(pairs, axis=-1) for part in self)

    @classmethod
    def joined(cls, parts: Sequence["WeighedPairs"]) -> "WeighedPairs":
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))

    def in_order(self) -> "WeighedPairs":
        return self.take(np.argsort(pack(self.left, self.right)))

    def steadied_by(self, earlier: "WeighedPairs") -> "WeighedPairs":
        """With the earlier weight of each pair that compares as it did, unless it has drifted far.

        Other records make values a little commoner or rarer each night, which must not tip a pair to and fro.
        """
        places = pd.Index(pack_unordered(earlier.left, earlier.right)).get_indexer(
            pack_unordered(self.left, self.right)
        )
        known = np.flatnonzero(places >= 0)
        before, weights = places[known], self.weights.copy()
        stays = (self.levels[:, known] == earlier.levels[:, before]).all(axis=0)
        stays &= np.abs(weights[known] - earlier.weights[before]) < _MOST_DRIFT
        weights[known[stays]] = earlier.weights[before[stays]]
        return self._replace(weights=weights)

    def as_taught(self, taught: Taught | None, fields: Sequence[str]) -> "WeighedPairs":
        """With what stewards taught added to the weights."""
        if taught is None:
            return self
        added = np.float32(taught.prior) + np.float32(taught.scale) * self.weights.clip(-SURE, SURE)
        for row, field in enumerate(fields):
            if written := taught.weights.get(field):
                added += np.array([written.get(level.key, 0) for level in Level], np.float32)[
                    self.levels[row]
                ]
                added += np.float32(written.get(LIKENESS, 0)) * self.similarity[row]
        return self._replace(weights=self.weights + added)
