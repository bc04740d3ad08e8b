"""The features of a pair: the same few numbers for any table, whatever its columns are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cluedin_steward.frames import Scores
from cluedin_steward.kinds.comparing.alignment import Detail
from cluedin_steward.kinds.comparing.comparer import AGREEMENT
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.topics import SUBJECTS, Topic
from cluedin_steward.matcher.scoring.comparisons import WHOLE_RECORD_DETAILS, PairComparisons
from cluedin_steward.matcher.scoring.weights import HOUSEHOLD, Profile, Weights, overlap_of

RISES, FALLS, EITHER = 1, -1, 0
"""What the score may do as a feature grows. Training is held to this."""

_ALL = tuple(Topic)
_REST = tuple(topic for topic in Topic if topic not in SUBJECTS)
_FAMILIES = {
    "identifier": (Topic.IDENTIFIER, Topic.TAX_ID),
    "tax id": (Topic.TAX_ID,),
    "email": (Topic.EMAIL,),
    "phone or website": (Topic.PHONE, Topic.WEBSITE),
    "birth date": (Topic.BIRTH_DATE,),
    "address": (Topic.ADDRESS,),
    "postcode": (Topic.POSTCODE,),
    "gender": (Topic.GENDER,),
    "year": (Topic.YEAR,),
}
_DETAILS_THAT_FALL = {detail for detail in Detail if "OWN" in detail.name}
_DETAILS_OF_SHAPE = {Detail.LOOSE_WORDS, Detail.FEWEST_WORDS}


class Feature(NamedTuple):
    name: str
    direction: int
    topics: tuple[Topic, ...]
    """An explanation credits the feature to the fields on these topics. With none it is about the table."""
    values: np.ndarray | float


def pair_features(profile: Profile, weights: Weights, found: PairComparisons) -> list[Feature]:
    evidence = weights.evidence(found)
    return [
        *_of_the_table(profile, weights, found),
        *_of_the_subject(profile, weights, found, evidence),
        *_of_the_rest(profile, weights, found, evidence),
    ]


def as_matrix(features: list[Feature], count: int) -> Scores:
    matrix = np.empty((len(features), count), np.float32)
    for row, feature in zip(matrix, features, strict=True):
        row[:] = feature.values
    return matrix


def kinds_of_subject(profile: Profile, are_people: np.ndarray) -> Iterator[Feature]:
    subject = profile.fields[0].topic
    yield Feature("people", EITHER, (), are_people)
    yield Feature("organizations", EITHER, (), ~are_people & (subject in (Topic.ORGANIZATION, Topic.PARTY)))
    yield Feature("things", EITHER, (), subject is Topic.THING)
    yield Feature("places", EITHER, (), subject is Topic.PLACE)


def _of_the_table(profile: Profile, weights: Weights, found: PairComparisons) -> Iterator[Feature]:
    yield from kinds_of_subject(profile, found.are_people)
    yield Feature("duplicates in the table", RISES, (), weights.prior + profile.size_in_bits)
    yield Feature("namesakes in the table", FALLS, (), weights.namesakes)
    yield Feature("relatives in the table", FALLS, (), weights.relatives)
    rest = profile.rows(_REST)
    at_stake = weights.levels[rest, Level.SAME].clip(0) * [profile.fields[row].filled for row in rest]
    yield Feature("evidence that is missing", FALLS, (), at_stake @ (found.levels[rest] == Level.MISSING))


def _of_the_subject(
    profile: Profile, weights: Weights, found: PairComparisons, evidence: Scores
) -> Iterator[Feature]:
    rows = profile.rows(SUBJECTS)
    yield Feature("name agrees", RISES, SUBJECTS, AGREEMENT[found.levels[rows]].sum(axis=0))
    yield Feature("name is missing", EITHER, SUBJECTS, found.levels[rows].sum(axis=0) == 0)
    yield Feature("name's odds", RISES, SUBJECTS, weights.prior + evidence[rows].sum(axis=0))
    yield Feature("records with the name", EITHER, SUBJECTS, found.namesakes)
    yield Feature(
        "suffix or title differs", FALLS, SUBJECTS, np.maximum(found.suffixes, 2 * found.titles_differ)
    )
    for detail in Detail:
        direction = (
            FALLS if detail in _DETAILS_THAT_FALL else EITHER if detail in _DETAILS_OF_SHAPE else RISES
        )
        # Rarity grows with the table, and so does what it takes to single out one record.
        scale = profile.size_in_bits if "RAR" in detail.name or "NUMBER" in detail.name else 1
        yield Feature(f"name: {detail.name.lower()}", direction, SUBJECTS, found.subject[detail] / scale)


def _of_the_rest(
    profile: Profile, weights: Weights, found: PairComparisons, evidence: Scores
) -> Iterator[Feature]:
    rest, home = profile.rows(_REST), profile.rows(HOUSEHOLD)
    overlap = overlap_of(profile, evidence)
    others = evidence[rest].sum(axis=0) - overlap
    yield Feature("odds", RISES, _ALL, weights.odds(profile, evidence))
    yield Feature("evidence of the rest", RISES, _REST, others)
    yield Feature(
        "evidence for", RISES, _REST, (evidence[rest].clip(0).sum(axis=0) - overlap) / profile.size_in_bits
    )
    yield Feature("evidence against", RISES, _REST, evidence[rest].clip(max=0).sum(axis=0))
    yield Feature("worst conflict", RISES, _REST, evidence[rest].min(axis=0, initial=0))
    yield Feature(
        "evidence of the home",
        RISES,
        HOUSEHOLD,
        (evidence[home].sum(axis=0) - overlap) / profile.size_in_bits,
    )
    personal = tuple(topic for topic in _REST if topic not in HOUSEHOLD)
    yield Feature("personal evidence", RISES, personal, evidence[profile.rows(personal)].sum(axis=0))
    stakes = weights.levels[rest, Level.SAME].clip(0)[:, None] * (found.levels[rest] != Level.MISSING)
    yield Feature(
        "likeness of the rest",
        RISES,
        _REST,
        (stakes * found.similarity[rest]).sum(axis=0) / (stakes.sum(axis=0) + 2),
    )
    for name, topics in _FAMILIES.items():
        yield Feature(f"{name} agrees", RISES, topics, _best(AGREEMENT[found.levels[profile.rows(topics)]]))
    places = (Topic.LOCATION,)
    yield Feature("location is near", RISES, places, _best(found.similarity[profile.rows(places)]))
    lists = (Topic.PROSE, Topic.MAKER)
    yield Feature(
        "makers or prose are alike",
        RISES,
        lists,
        _best(found.similarity[profile.rows(lists)]) * (profile.fields[0].topic is Topic.THING),
    )
    yield Feature("own email", RISES, (Topic.EMAIL,), found.has_own_email)
    for detail, values in zip(WHOLE_RECORD_DETAILS, found.whole_record, strict=True):
        scale = profile.size_in_bits if "RAR" in detail.name else 1
        yield Feature(f"whole record: {detail.name.lower()}", RISES, _ALL, values / scale)


def _best(rows: Scores) -> Scores:
    """The greatest in each column, where 0 is a missing value and counts only if all are."""
    best = np.where(rows == 0, -np.inf, rows).max(axis=0, initial=-np.inf)
    return np.where(best == -np.inf, 0, best)
