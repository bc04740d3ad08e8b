"""What each level of agreement says in one table: the match weights of Fellegi and Sunter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.frames import Scores
from cluedin_steward.kinds.comparing.comparer import Levels
from cluedin_steward.kinds.comparing.comparers import COMPARERS
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.topics import Topic
from cluedin_steward.matcher.scoring.comparisons import PairComparisons
from cluedin_steward.matcher.scoring.table import Table

Shares = NDArray[np.float64]
"""A row for each field, and a column for each `Level`."""

HOUSEHOLD = (
    Topic.ADDRESS, Topic.POSTCODE, Topic.LOCATION, Topic.CITY, Topic.REGION,
    Topic.PHONE, Topic.WEBSITE, Topic.SHARED_IDENTIFIER,
)  # fmt: skip

_RETOLD = 0.75
_MATCHES_SEEN = 30
"""What is expected of a level counts as this many matches, which steadies a small table."""
_USUAL_DUPLICATES = 0.1
_LEAST_SHARE_OF_THE_REST = 0.02


class FieldProfile(NamedTuple):
    name: str
    topic: Topic
    filled: float
    usual_rarity: float


class Profile(NamedTuple):
    """All that weighing needs to know of a table's fields."""

    fields: Sequence[FieldProfile]
    size_in_bits: float

    @classmethod
    def of(cls, table: Table) -> "Profile":
        counted = table.statistics.fields
        fields = [
            FieldProfile(own.name, own.topic, counted[own.name].filled, counted[own.name].usual_rarity)
            for own in table.fields
        ]
        return cls(fields, table.statistics.size_in_bits)

    def rows(self, topics: Sequence[Topic]) -> list[int]:
        return [row for row, field in enumerate(self.fields) if field.topic in topics]


class Weights(NamedTuple):
    """A weight is in bits: each point doubles the odds of a match."""

    prior: float
    """The weight of a pair before anything is compared."""
    levels: Scores
    """A row for each field, and a column for each `Level`."""
    namesakes: float = 0.3
    """The share of non-matches among candidates with the same name."""
    relatives: float = 0.3
    """The share of unlike names among candidates whose other fields alone would make a match."""

    def evidence(self, found: PairComparisons) -> Scores:
        """A row for each field: the weight of each pair's level, and the rarity of what agrees."""
        return np.take_along_axis(self.levels, found.levels.astype(np.intp), axis=1) + found.rarity

    def odds(self, profile: Profile, evidence: Scores) -> Scores:
        """Each pair's weight by these weights alone. The model corrects it."""
        return self.prior + evidence.sum(axis=0) - overlap_of(profile, evidence)


def overlap_of(profile: Profile, evidence: Scores) -> Scores:
    """What a household or an office shares is mostly one piece of evidence, told several times."""
    shared = evidence[profile.rows(HOUSEHOLD)].clip(0)
    return _RETOLD * (shared.sum(axis=0) - shared.max(axis=0, initial=0))


def probability_of(weights: np.ndarray) -> Scores:
    return (1 / (1 + np.exp2(-np.clip(weights, -100, 100)))).astype(np.float32)


def weight_of(probability: float) -> float:
    return float(np.log2(probability / (1 - probability)))


def starting_weights(profile: Profile, among_others: Shares) -> Weights:
    prior = float(np.log2(2 * _USUAL_DUPLICATES)) - profile.size_in_bits
    return Weights(prior, level_weights(profile, np.zeros_like(among_others), among_others))


def count_levels(levels: Levels, weights: np.ndarray | None = None) -> Shares:
    counts = np.stack([np.bincount(row, weights, len(Level)) for row in levels]).astype(np.float64)
    counts[:, Level.MISSING] = 0
    return counts


def shares_among_others(profile: Profile, random_levels: Levels) -> Shares:
    """How often each level occurs between unrelated records. Random pairs show only the common levels."""
    counts, shares = count_levels(random_levels), np.ones((len(profile.fields), len(Level)))
    for row, field in enumerate(profile.fields):
        *levels, rest = expected = COMPARERS[field.topic].LEVELS
        for level in levels:
            guess = min(expected[level].among_others * 2**-field.usual_rarity, 0.3)
            shares[row, level] = (counts[row, level] + 1) / (counts[row].sum() + 1 / guess)
        shares[row, Level.SAME] = max(
            2**-field.usual_rarity, min(shares[row, Level.SAME], _most_by_chance(field))
        )
        shares[row, rest] = max(1 - shares[row, levels].sum(), _LEAST_SHARE_OF_THE_REST)
    return shares


def _most_by_chance(field: FieldProfile) -> float:
    """Rarity tells how often values are equal. Only places and meanings are the same without being equal."""
    return 1.0 if field.topic in (Topic.LOCATION, Topic.MEANING) else 0.0


def level_weights(profile: Profile, among_matches: Shares, among_others: Shares) -> Scores:
    """`among_matches` holds counts. The weights are rounded as a job file shows them."""
    weights = np.zeros(among_others.shape, np.float32)
    for row, field in enumerate(profile.fields):
        for level, expected in COMPARERS[field.topic].LEVELS.items():
            seen = among_matches[row, level] + _MATCHES_SEEN * expected.among_matches
            share = seen / (among_matches[row].sum() + _MATCHES_SEEN)
            weights[row, level] = round(float(np.log2(share / among_others[row, level])), 1)
    return weights
