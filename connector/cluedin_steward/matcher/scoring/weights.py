"""The weights that are fitted to a table, and their form in a job's `score` section."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Scores
from cluedin_steward.errors import nearest_hint
from cluedin_steward.job.definition import Entity, Score
from cluedin_steward.kinds.comparing.comparer import AGREEMENT, Levels
from cluedin_steward.kinds.comparing.levels import CONTACTS, HOUSEHOLD, IDENTIFIERS, Level, Topic
from cluedin_steward.matcher.scoring.comparisons import PairLevels
from cluedin_steward.matcher.scoring.table import COMPARERS, Table

Shares = NDArray[np.float64]
"""A row for each field, and a column for each `Level`."""

_OVERLAP = 0.75
"""Of what a household's fields say besides the most telling one, this share is said already."""
_GENERIC_FROM = 8
"""An identifier or a contact that this many more names hold counts half."""
_MATCHES_SEEN = 30
"""What is expected of a level counts as this many matches, which steadies a small table."""
# Until a table has shown about this many random pairs, most are still expected to be unrelated.
_RANDOM_PAIRS_SEEN = 100
# The share of records that is taken to be repeats until the table has been seen.
_USUAL_DUPLICATES = 0.1
# Some unrelated records always differ, even in a field that nearly all of them share.
_LEAST_SHARE_OF_THE_REST = 0.02
_USUALLY_SHARED = {
    Topic.TAX_ID: 0.05, Topic.IDENTIFIER: 0.1, Topic.EMAIL: 0.15, Topic.WEBSITE: 0.3, Topic.PHONE: 0.4,
    Topic.BIRTH_DATE: 0.5, Topic.ADDRESS: 0.6,
}  # fmt: skip


class FieldProfile(NamedTuple):
    name: str
    topic: Topic
    filled: float
    usual_rarity: float


class Profile(NamedTuple):
    """All that weighing needs to know of a table's fields."""

    fields: Sequence[FieldProfile]
    size_in_bits: float
    by_site: bool
    """Whether each site of an organisation is an entity, so that a tax id is shared by several."""

    @classmethod
    def of(cls, table: Table, entity: Entity | None) -> "Profile":
        by_site = entity == "site" and table.fields[0].topic in (Topic.ORGANIZATION, Topic.PARTY)
        fields = []
        for field in table.fields:
            counted = table.statistics.fields[field.name]
            topic = Topic.SHARED_IDENTIFIER if by_site and field.topic is Topic.TAX_ID else field.topic
            fields.append(FieldProfile(field.name, topic, counted.filled, counted.usual_rarity))
        return cls(fields, table.statistics.size_in_bits, by_site)

    def rows(self, topics: Sequence[Topic]) -> list[int]:
        return [row for row, field in enumerate(self.fields) if field.topic in topics]


class LookAlikes(NamedTuple):
    """What a table's pairs show, without labels. The defaults are for a table that shows nothing."""

    namesakes: float = 0.3
    """Of the pairs with one name, the share that the telling fields contradict."""
    relatives: float = 0.3
    """Of the pairs whose other fields alone would make a match, the share with plainly different names."""
    twins: float = 0.1
    """Of the pairs with one birth date and family name, the share with plainly different given names."""
    slips: float = 0.1
    """Of the pairs whose other fields would make a match, the share with a slip or more in the name."""
    branches: float = 0.2
    """Of the pairs with like names, two addresses and two tax ids, the share whose tax ids are the same."""
    moves: float = 0.03
    """Of the pairs with like names and one phone, the share at two addresses."""


class Weights(NamedTuple):
    """What each level counts for in one table. Weights are in bits, which the manual calls points."""

    prior: float
    """The weight of a pair before anything is compared."""
    levels: Scores
    """A row for each field, and a column for each `Level`."""
    shared: Scores
    """For each field: of the pairs with one value in it, the share whose names are plainly different."""
    look_alikes: LookAlikes = LookAlikes()

    def evidence(self, profile: Profile, found: PairLevels) -> Scores:
        """A row for each field: the weight of each pair's level, and the rarity of what agrees."""
        levels = np.take_along_axis(self.levels, found.levels.astype(np.intp), axis=1)
        return (levels + found.rarity) * self.trust(profile, found)

    def trust(self, profile: Profile, found: PairLevels) -> Scores:
        """From 1 down to 0 for a generic value: a switchboard, a stand-in, the tax id of everyone's firm."""
        trust = np.ones_like(found.frequencies)
        if profile.fields[0].topic is not Topic.THING:  # Each shop has its own name for one thing.
            rows = profile.rows((*IDENTIFIERS, *CONTACTS))
            trust[rows] = 1 / (1 + np.square((found.frequencies[rows] - 2).clip(0) / _GENERIC_FROM))
            rows = profile.rows((*IDENTIFIERS, Topic.EMAIL))
            trust[rows] *= 1 - np.square(self.shared[rows, None]) * (AGREEMENT[found.levels[rows]] > 0)
        return trust

    def log_odds(self, profile: Profile, evidence: Scores) -> Scores:
        """Each pair's weight by these weights alone. The model corrects it."""
        return self.prior + evidence.sum(axis=0) - overlap_of(profile, evidence)


def usualness_of_levels(profile: Profile, weights: Weights) -> Scores:
    """For each level of the first field: log2 of its share among the table's matches, over that of `same`."""
    usualness = np.zeros(len(Level), np.float32)
    for level, expected in COMPARERS[profile.fields[0].topic].LEVELS.items():
        by_chance = min(expected.among_others, 2 ** profile.fields[0].usual_rarity)
        usualness[level] = weights.levels[0, level] - weights.levels[0, Level.SAME] + np.log2(by_chance)
    return usualness


def overlap_of(profile: Profile, evidence: Scores) -> Scores:
    """What a household or an office shares is mostly one piece of evidence, told several times."""
    shared = evidence[profile.rows(HOUSEHOLD)].clip(0)
    return _OVERLAP * (shared.sum(axis=0) - shared.max(axis=0, initial=0))


def probability_of(weights: np.ndarray) -> Scores:
    return (1 / (1 + np.exp2(-np.clip(weights, -100, 100)))).astype(np.float32)


def weight_of(probability: float) -> float:
    return float(np.log2(probability / (1 - probability)))


def starting_weights(profile: Profile, among_others: Shares) -> Weights:
    prior = float(np.log2(2 * _USUAL_DUPLICATES)) - profile.size_in_bits
    shared = np.array([_USUALLY_SHARED.get(field.topic, 0.9) for field in profile.fields], np.float32)
    return Weights(prior, level_weights(profile, np.zeros_like(among_others), among_others), shared)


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
        # In a small table the guesses leave too little, and a difference would count as a likeness.
        unseen = _RANDOM_PAIRS_SEEN / (counts[row].sum() + _RANDOM_PAIRS_SEEN)
        least = max(unseen * (1 - shares[row, Level.SAME]), _LEAST_SHARE_OF_THE_REST)
        shares[row, rest] = max(1 - shares[row, levels].sum(), least)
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


# The weights to and from the `score` section of a job.


_OF_THE_TABLE = ("prior", *LookAlikes._fields)


def levels_of(field: FieldProfile) -> list[Level]:
    return list(COMPARERS[field.topic].LEVELS)


def is_complete(score: Score, profile: Profile) -> bool:
    """Whether the section leaves no weight to be learned."""
    has_levels = all(
        level.key in score.weights.get(field.name, ())
        for field in profile.fields
        for level in levels_of(field)
    )
    has_shares = all(field.name in score.shared for field in profile.fields[1:])
    return has_levels and has_shares and all(getattr(score, key) is not None for key in _OF_THE_TABLE)


def completed(score: Score, profile: Profile, learned: Weights) -> Score:
    """The section with what it left out filled in. Scoring goes on from this, so a saved job scores alike."""
    weights = {
        field.name: {
            level.key: score.weights.get(field.name, {}).get(level.key, round(float(row[level]), 1) + 0.0)
            for level in levels_of(field)
        }
        for field, row in zip(profile.fields, learned.levels, strict=True)
    }
    shared = {
        field.name: score.shared.get(field.name, round(float(share), 2))
        for field, share in zip(profile.fields[1:], learned.shared[1:], strict=True)
    }
    of_the_table = zip(_OF_THE_TABLE, (learned.prior, *learned.look_alikes), strict=True)
    left_out = {key: value for key, value in of_the_table if getattr(score, key) is None}
    return score.model_copy(update={"weights": weights, "shared": shared, **left_out})


def weights_of(score: Score, profile: Profile) -> Weights:
    """Those of a complete section."""
    levels = np.zeros((len(profile.fields), len(Level)), np.float32)
    for row, field in zip(levels, profile.fields, strict=True):
        for level in levels_of(field):
            row[level] = score.weights[field.name][level.key]
    shared = np.array([0, *(score.shared[field.name] for field in profile.fields[1:])], np.float32)
    prior, *look_alikes = (getattr(score, key) for key in _OF_THE_TABLE)
    return Weights(prior, levels, shared, LookAlikes(*look_alikes))


def unused_levels(score: Score, profile: Profile) -> Iterator[str]:
    """A warning for each field that is given a weight for another kind of field's level."""
    for field in profile.fields:
        known = [level.key for level in levels_of(field)]
        # Version 0.1 compared categories as text, and saved the levels of text for them.
        is_exempt = field.topic is Topic.CATEGORY
        if not is_exempt and (
            unused := [key for key in score.weights.get(field.name, ()) if key not in known]
        ):
            yield (
                f"score.weights.{field.name}: this field has no level '{unused[0]}', so that weight is not "
                f"used. {nearest_hint(unused[0], known)}"
            )
