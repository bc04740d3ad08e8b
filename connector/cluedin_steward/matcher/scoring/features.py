"""The features of a pair: the same few numbers for any table, whatever its columns are.

People, organisations and things each have trees of their own, and people have features of their own too.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Flags, Scores
from cluedin_steward.kinds.comparing.alignment import Detail
from cluedin_steward.kinds.comparing.comparer import AGREEMENT
from cluedin_steward.kinds.comparing.given_names import RIVAL, TYPO
from cluedin_steward.kinds.comparing.levels import (
    CONTACTS,
    HOUSEHOLD,
    IDENTIFIERS,
    SUBJECTS,
    TELLING,
    Level,
    Topic,
)
from cluedin_steward.kinds.comparing.name_parts import NamePart
from cluedin_steward.matcher.scoring.comparisons import NAMED_MAILBOX, WHOLE_RECORD_DETAILS, PairComparisons
from cluedin_steward.matcher.scoring.weights import Profile, Weights, overlap_of, usualness_of_levels

RISES, FALLS, EITHER = 1, -1, 0
"""What the score may do as a feature grows. Training is held to this."""
PEOPLE, ORGANIZATIONS, THINGS = TREE_SETS = range(3)
"""Which trees weigh a pair, as places in `ScoringModel`."""

_REST = tuple(topic for topic in Topic if topic not in SUBJECTS)
_CIRCUMSTANCES = tuple(topic for topic in _REST if topic not in (*TELLING, *HOUSEHOLD))
_PERSONAL = (*IDENTIFIERS, Topic.BIRTH_DATE, Topic.EMAIL)
_FAMILIES = {
    "identifier": (Topic.IDENTIFIER, Topic.TAX_ID),
    "tax id": (Topic.TAX_ID,),
    "email": (Topic.EMAIL,),
    "phone": (Topic.PHONE,),
    "website": (Topic.WEBSITE,),
    "birth date": (Topic.BIRTH_DATE,),
    "address": (Topic.ADDRESS,),
    "postcode": (Topic.POSTCODE,),
    "town": (Topic.CITY,),
    "gender": (Topic.GENDER,),
    "year": (Topic.YEAR,),
}
_DETAILS_OF_SHAPE = {
    Detail.LOOSE_WORDS,
    Detail.FEWEST_WORDS,
    Detail.LEAST_FIRST_CODE_RARITY,
    Detail.MOST_FIRST_CODE_RARITY,
}
_DETAILS_OF_PEOPLE = (
    Detail.SHARED_RARITY, Detail.LEAST_UNMATCHED_RARITY, Detail.LEAST_COVERED, Detail.MOST_COVERED,
    Detail.LEAST_UNMATCHED_WORDS, Detail.MOST_UNMATCHED_WORDS, Detail.FEWEST_WORDS, Detail.TRIGRAM_COSINE,
)  # fmt: skip
_RELATIONS = (NamePart.GIVEN, NamePart.FAMILY, NamePart.MIDDLE, NamePart.WHOLE)


class Feature(NamedTuple):
    name: str
    direction: int
    values: np.ndarray | float


def tree_sets_of(profile: Profile, are_people: Flags) -> np.ndarray:
    """For each pair: PEOPLE, ORGANIZATIONS or THINGS."""
    is_of_firms = profile.fields[0].topic in (Topic.ORGANIZATION, Topic.PARTY)
    return np.where(are_people, PEOPLE, ORGANIZATIONS if is_of_firms else THINGS)


def pair_features(
    profile: Profile, weights: Weights, found: PairComparisons, tree_set: int, evidence: Scores | None = None
) -> list[Feature]:
    """`found` is what comparing the pairs found, and `evidence` what each field's level counts for."""
    evidence = weights.evidence(profile, found) if evidence is None else evidence
    return [
        *table_features(profile, weights),
        *_of_the_name(profile, weights, found, evidence),
        *_of_the_rest(profile, weights, found, evidence),
        *(_of_people if tree_set == PEOPLE else _of_others)(profile, found),
    ]


def as_matrix(features: list[Feature], count: int) -> Scores:
    matrix = np.empty((len(features), count), np.float32)
    for row, feature in zip(matrix, features, strict=True):
        row[:] = feature.values
    return matrix


def table_features(profile: Profile, weights: Weights) -> Iterator[Feature]:
    subject = profile.fields[0].topic
    yield Feature("things", EITHER, subject is Topic.THING)
    yield Feature("places", EITHER, subject is Topic.PLACE)
    yield Feature("sites", EITHER, profile.by_site)
    yield Feature("duplicates in the table", RISES, weights.prior + profile.size_in_bits)
    for name, share in weights.look_alikes._asdict().items():
        yield Feature(
            f"{name} in the table", RISES if name in ("slips", "branches", "moves") else FALLS, share
        )
    telling = sum(profile.fields[row].filled for row in profile.rows(TELLING))
    yield Feature("telling fields in the table", EITHER, min(telling, 2))


def _of_the_name(
    profile: Profile, weights: Weights, found: PairComparisons, evidence: Scores
) -> Iterator[Feature]:
    rows = profile.rows(SUBJECTS)
    yield Feature("name agrees", RISES, AGREEMENT[found.levels[rows]].sum(axis=0))
    yield Feature("name is missing", EITHER, found.levels[rows].sum(axis=0) == 0)
    yield Feature("name's odds", RISES, weights.prior + evidence[rows].sum(axis=0))
    yield Feature(
        "name differs as the table's do", RISES, usualness_of_levels(profile, weights)[found.levels[0]]
    )
    yield Feature("records with the name", EITHER, found.namesakes)


def _of_the_rest(
    profile: Profile, weights: Weights, found: PairComparisons, evidence: Scores
) -> Iterator[Feature]:
    """Of all the fields but the subject."""
    rest, size, overlap = profile.rows(_REST), profile.size_in_bits, overlap_of(profile, evidence)
    at_stake, is_missing = weights.levels[rest, Level.SAME].clip(0), found.levels[rest] == Level.MISSING
    in_favour, against = evidence[rest].clip(0), evidence.clip(max=0)
    yield Feature("odds", RISES, weights.log_odds(profile, evidence))
    yield Feature("evidence of the rest", RISES, evidence[rest].sum(axis=0) - overlap)
    yield Feature("evidence for", RISES, (in_favour.sum(axis=0) - overlap) / size)
    yield Feature("telling evidence against", RISES, against[profile.rows(TELLING)].sum(axis=0))
    yield Feature("circumstances against", RISES, against[profile.rows(_CIRCUMSTANCES)].sum(axis=0))
    yield Feature("worst conflict", RISES, against[rest].min(axis=0, initial=0))
    yield Feature(
        "evidence of the home", RISES, (evidence[profile.rows(HOUSEHOLD)].sum(axis=0) - overlap) / size
    )
    yield Feature(
        "evidence that is missing",
        FALLS,
        (at_stake * [profile.fields[row].filled for row in rest]) @ is_missing,
    )
    # What different names share in this table is no sign of one person, whatever its type.
    personal = in_favour * (1 - weights.shared[rest, None])
    yield Feature("personal evidence", RISES, personal.sum(axis=0) / size)
    yield Feature("best personal evidence", RISES, personal.max(axis=0, initial=0) / size)
    stakes = at_stake[:, None] * ~is_missing
    likeness = (stakes * found.similarity[rest]).sum(axis=0) / (stakes.sum(axis=0) + 2)
    yield Feature("likeness of the rest", RISES, likeness)
    agreement = AGREEMENT[found.levels] * weights.trust(profile, found)
    telling = agreement[profile.rows(TELLING)]
    yield Feature("telling fields that agree", RISES, (telling > Level.LONGER.agreement).sum(axis=0))
    yield Feature("telling fields that differ", FALLS, (telling < 0).sum(axis=0))
    yield Feature("contacts agree", RISES, _best(agreement[profile.rows(CONTACTS)]))
    yield Feature("anything personal agrees", RISES, _best(agreement[profile.rows(_PERSONAL)]))
    for name, topics in _FAMILIES.items():
        yield Feature(f"{name} agrees", RISES, _best(agreement[profile.rows(topics)]))


def _of_people(profile: Profile, found: PairComparisons) -> Iterator[Feature]:
    for part in NamePart:
        direction = EITHER if part in _RELATIONS or part is NamePart.KNOWN_GIVEN_NAMES else FALLS
        yield Feature(f"name: {part.name.lower()}", direction, found.name_parts[part])
    yield from _details("name", _DETAILS_OF_PEOPLE, found.subject[list(_DETAILS_OF_PEOPLE)], profile)
    yield Feature("suffix or title differs", FALLS, np.maximum(found.suffixes, 2 * found.titles_differ))
    yield Feature("mailboxes", RISES, found.mailboxes)
    # Each of these signs is rare, so they are one feature, which the trees can learn from them all.
    given, family = found.name_parts[NamePart.GIVEN], found.name_parts[NamePart.FAMILY]
    is_at_an_end = (
        found.name_parts[NamePart.GIVEN_STARTS_APART] + found.name_parts[NamePart.GIVEN_ENDS_APART] > 0
    )
    may_be_kin = (given > TYPO) | ((given == TYPO) & is_at_an_end) | (family == RIVAL) | (found.suffixes > 0)
    is_vouched_for = (AGREEMENT[found.levels[profile.rows((*IDENTIFIERS, Topic.BIRTH_DATE))]] > 0.5).any(
        axis=0
    )
    yield Feature(
        "may be a relative's name", FALLS, may_be_kin & ~is_vouched_for & (found.mailboxes < NAMED_MAILBOX)
    )


def _of_others(profile: Profile, found: PairComparisons) -> Iterator[Feature]:
    """Of organisations and things."""
    yield from _details("name", tuple(Detail), found.subject, profile)
    yield from _details("whole record", WHOLE_RECORD_DETAILS, found.whole_record, profile)
    contacts = _best(AGREEMENT[found.levels[profile.rows(CONTACTS)]])
    is_renamed = AGREEMENT[found.levels[0]] < Level.REARRANGED.agreement
    yield Feature("name and contacts both differ", FALLS, is_renamed & (contacts < 0))
    yield Feature("location is near", RISES, _best(found.similarity[profile.rows((Topic.LOCATION,))]))
    prose = _best(found.similarity[profile.rows((Topic.PROSE, Topic.MAKER))])
    yield Feature("makers or prose are alike", RISES, prose * (profile.fields[0].topic is Topic.THING))


def _details(of: str, details: tuple[Detail, ...], rows: Scores, profile: Profile) -> Iterator[Feature]:
    for detail, values in zip(details, rows, strict=True):
        direction = FALLS if "UNMATCHED" in detail.name else EITHER if detail in _DETAILS_OF_SHAPE else RISES
        # Rarity grows with the table, and so does what it takes to single out one record.
        scale = profile.size_in_bits if "RAR" in detail.name or "NUMBER" in detail.name else 1
        yield Feature(f"{of}: {detail.name.lower()}", direction, values / scale)


def _best(rows: Scores) -> Scores:
    """The greatest in each column, where 0 is a missing value and counts only if all are."""
    if len(rows) < 2:
        return rows[0] if len(rows) else np.zeros(rows.shape[1], rows.dtype)
    best = np.where(rows == 0, -np.inf, rows).max(axis=0, initial=-np.inf)
    return np.where(best == -np.inf, 0, best)
