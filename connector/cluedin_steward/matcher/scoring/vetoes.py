"""Look-alikes that are never grouped unseen, however they score.

A veto sends a pair to review, or drops it, and names itself. It leaves the score as it is, to rank the queue.
"""

from collections.abc import Callable, Collection
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.frames import Flags, Scores
from cluedin_steward.job.score import VetoName
from cluedin_steward.kinds.comparing.alignment import Detail
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.topics import SUBJECTS, Topic
from cluedin_steward.matcher.scoring.comparisons import ONE_SUFFIX, OTHER_SUFFIX, PairComparisons
from cluedin_steward.matcher.scoring.weights import Profile

VetoBits = NDArray[np.uint16]
"""For each pair, a bit for each of VETOES that applies."""

_IDENTIFIERS = (Topic.IDENTIFIER, Topic.TAX_ID)
_CONTACTS = (Topic.EMAIL, Topic.PHONE, Topic.WEBSITE)
_HOME = (Topic.ADDRESS, Topic.POSTCODE, Topic.CITY)
TELLING = (*_IDENTIFIERS, *_CONTACTS, Topic.BIRTH_DATE, Topic.ADDRESS, Topic.POSTCODE)
_CIRCUMSTANTIAL = (Topic.TEXT, Topic.PROSE, Topic.DATE, Topic.LOCATION, Topic.SHARED_IDENTIFIER)
_TELLING_WEIGHT = 6
_LEAST_FILLED = 0.1


class Findings:
    """Pairs, in the terms that the vetoes use."""

    def __init__(self, profile: Profile, found: PairComparisons, evidence: Scores) -> None:
        self.profile, self.found, self._evidence = profile, found, evidence
        self.subject, self.are_people = profile.fields[0].topic, found.are_people
        self.are_organizations = ~found.are_people & (self.subject in (Topic.ORGANIZATION, Topic.PARTY))
        self.name = found.levels[0] * (self.subject in SUBJECTS)

    def at(self, topics: tuple[Topic, ...], *levels: Level) -> Flags:
        is_chosen = np.isin(np.arange(len(Level)), levels)
        return is_chosen[self.found.levels[self.profile.rows(topics)]].any(axis=0)

    def name_is(self, *levels: Level) -> Flags:
        return np.isin(np.arange(len(Level)), levels)[self.name]

    def same(self, *topics: Topic) -> Flags:
        return self.at(topics, Level.SAME, Level.REARRANGED, Level.SAME_HOUSE)

    def agree(self, *topics: Topic) -> Flags:
        return self.at(
            topics, Level.SAME, Level.REARRANGED, Level.SAME_HOUSE, Level.TYPO, Level.SWAPPED, Level.LONGER
        )

    def known(self, *topics: Topic) -> Flags:
        return self.found.levels[self.profile.rows(topics)].any(axis=0)

    def differ(self, *topics: Topic) -> Flags:
        return self.known(*topics) & ~self.agree(*topics)

    def table_has(self, *topics: Topic) -> bool:
        return any(self.profile.fields[row].filled >= _LEAST_FILLED for row in self.profile.rows(topics))

    @cached_property
    def born_alike(self) -> Flags:
        return self.agree(Topic.BIRTH_DATE)

    @cached_property
    def born_apart(self) -> Flags:
        return self.at((Topic.BIRTH_DATE,), Level.DIFFERENT, Level.FAR)

    @cached_property
    def is_one_person(self) -> Flags:
        """Something agrees that relatives do not share."""
        return self.same(Topic.TAX_ID) | self.found.has_own_email

    @cached_property
    def is_vouched_for(self) -> Flags:
        """Something agrees that relatives seldom share."""
        return self.agree(*_IDENTIFIERS) | self.found.has_own_email

    @cached_property
    def has_a_tie(self) -> Flags:
        """Something telling agrees besides the name and the birth date."""
        # Where there are street addresses, a postcode says no more than a town does.
        home = Topic.ADDRESS if self.table_has(Topic.ADDRESS) else Topic.POSTCODE
        circumstances = self._evidence[self.profile.rows(_CIRCUMSTANTIAL)].clip(0).sum(axis=0)
        return self.agree(*_IDENTIFIERS, *_CONTACTS, home) | (circumstances > _TELLING_WEIGHT)


def _two_people(pair: Findings) -> Flags:
    other_name = pair.name_is(Level.OTHER_GIVEN_NAME, Level.DIFFERENT) & ~pair.born_alike
    unlike_name = pair.name_is(Level.SIMILAR_GIVEN_NAME, Level.OTHER_MIDDLE_NAME, Level.OTHER_FAMILY_NAME)
    has_own_email = pair.known(Topic.EMAIL) & ~pair.agree(Topic.EMAIL)
    conflicts = np.sum([unlike_name, pair.born_apart, has_own_email | pair.differ(Topic.PHONE)], axis=0)
    are_two = (
        other_name
        | (pair.name_is(Level.DIFFERENT) & ~pair.has_a_tie)
        | ((conflicts > 1) & (pair.born_apart | ~pair.born_alike) & ~pair.same(Topic.EMAIL))
        | (pair.name_is(Level.OTHER_FAMILY_NAME) & ~pair.born_alike & ~pair.same(Topic.EMAIL))
        | ((pair.found.suffixes == OTHER_SUFFIX) & ~pair.born_alike)
        | (pair.found.titles_differ & pair.name_is(Level.ONE_NAME) & ~pair.born_alike)
    )
    return pair.are_people & are_two & ~pair.is_vouched_for & pair.table_has(*TELLING)


def _two_organizations(pair: Findings) -> Flags:
    own_words = pair.found.subject[Detail.LEAST_OWN_WORDS] > 0
    starts_alike = pair.found.subject[Detail.FIRST_WORD_SHARED] > 0
    unrelated = own_words & (~starts_alike | pair.differ(*_CONTACTS)) & ~pair.same(Topic.WEBSITE, Topic.EMAIL)
    are_two = (unrelated & pair.table_has(*TELLING)) | pair.name_is(Level.OTHER_NUMBER) | _other_tax_id(pair)
    are_two |= pair.differ(Topic.ADDRESS) & pair.differ(Topic.CITY) & pair.differ(*_CONTACTS)
    return pair.are_organizations & are_two & ~pair.same(*_IDENTIFIERS)


def _relatives(pair: Findings) -> Flags:
    other_name = pair.name_is(Level.OTHER_MIDDLE_NAME, Level.OTHER_GIVEN_NAME, Level.DIFFERENT)
    same_name = pair.name_is(Level.SAME, Level.REARRANGED, Level.FULLER)
    other_sex = (pair.found.titles_differ & ~(same_name & pair.born_alike)) | (
        pair.differ(Topic.GENDER) & ~same_name
    )
    return pair.are_people & (other_name | other_sex) & ~pair.is_one_person


def _twins(pair: Findings) -> Flags:
    may_be_a_typo = pair.name_is(Level.POSSIBLE_TYPO) & ~pair.is_vouched_for & ~pair.same(Topic.EMAIL)
    return may_be_a_typo | (pair.name_is(Level.SIMILAR_GIVEN_NAME) & ~pair.is_one_person)


def _generations(pair: Findings) -> Flags:
    suffixes = pair.found.suffixes
    one_suffix = (suffixes == ONE_SUFFIX) & ~pair.born_alike & pair.table_has(*TELLING)
    return pair.are_people & ((suffixes == OTHER_SUFFIX) | one_suffix) & ~pair.same(Topic.TAX_ID)


def _other_birth_date(pair: Findings) -> Flags:
    return pair.are_people & pair.born_apart & ~pair.agree(Topic.TAX_ID)


def _partial_name(pair: Findings) -> Flags:
    partial = pair.name_is(Level.INITIAL, Level.ONE_NAME, Level.OTHER_SCRIPT) & ~pair.born_alike
    nameless = pair.name_is(Level.MISSING) & (pair.subject in SUBJECTS)
    return ((partial & pair.table_has(*TELLING)) | nameless) & ~pair.is_vouched_for


def _other_family_name(pair: Findings) -> Flags:
    return pair.name_is(Level.OTHER_FAMILY_NAME) & ~(pair.born_alike & pair.has_a_tie) & ~pair.is_vouched_for


def _namesakes(pair: Findings) -> Flags:
    name_alone = ~pair.has_a_tie & ~(pair.born_alike & ~pair.differ(*_HOME) & ~pair.differ(*_CONTACTS))
    colleagues = (
        pair.known(Topic.EMAIL) & ~pair.agree(Topic.EMAIL) & ~pair.same(Topic.PHONE) & ~pair.born_alike
    )
    in_doubt = (name_alone & pair.table_has(*TELLING)) | (
        colleagues & pair.known(Topic.PHONE) & ~pair.is_vouched_for
    )
    return (pair.are_people | pair.are_organizations) & in_doubt


def _other_tax_id(pair: Findings) -> Flags:
    # Companies founded together get consecutive tax ids, so only the same name makes a near one a typo.
    is_near = pair.at((Topic.TAX_ID,), Level.TYPO) & ~pair.name_is(Level.SAME, Level.REARRANGED, Level.TYPO)
    return (pair.are_organizations & (pair.differ(Topic.TAX_ID) | is_near)) | (
        pair.are_people & pair.differ(Topic.TAX_ID) & ~pair.born_alike
    )


def _other_number(pair: Findings) -> Flags:
    return pair.name_is(Level.OTHER_NUMBER, Level.OTHER_UNIT, Level.SAME_STREET) & ~pair.same(
        Topic.IDENTIFIER
    )


def _other_words(pair: Findings) -> Flags:
    is_respelt = pair.name_is(Level.TYPO) & ~(pair.differ(*_CONTACTS) & ~pair.agree(*_IDENTIFIERS))
    is_fuller = pair.name_is(Level.LONGER) & pair.same(Topic.TAX_ID)
    is_same = (
        pair.name_is(Level.SAME, Level.REARRANGED, Level.OTHER_NUMBER, Level.MISSING) | is_respelt | is_fuller
    )
    return (pair.are_organizations | (pair.subject is Topic.THING)) & ~is_same & ~pair.same(Topic.IDENTIFIER)


def _branches(pair: Findings) -> Flags:
    elsewhere = pair.differ(Topic.ADDRESS) & ~(pair.same(Topic.PHONE) & ~pair.differ(Topic.CITY))
    return pair.are_organizations & elsewhere & ~pair.same(*_IDENTIFIERS)


class Habit(NamedTuple):
    """When a difference is the way that a table's duplicates are written, and no sign of a look-alike."""

    least_share_of_records: float
    least_share_of_matches: float
    most_share_of_matches: float


# Two sources word most names differently. But if most likely matches are people with different given
# names or birth dates, the table has families rather than typos.
_WORDING, _CARELESSNESS = Habit(0.01, 0.15, 1.0), Habit(0.04, 0.04, 0.45)


class Gravity(IntEnum):
    DOUBT = 1
    """The pair goes to review."""
    CONFLICT = 2
    """It also speaks against joining its records through a third."""
    RULED_OUT = 3
    """It is a conflict, and is not even offered for review."""


class Veto(NamedTuple):
    name: VetoName
    applies: Callable[[Findings], Flags]
    gravity: Gravity
    habit: Habit | None
    """With one, the veto is waived in a table whose likely matches commonly differ in this way."""
    finding: str


# fmt: off
VETOES = (
    Veto("two_people", _two_people, Gravity.RULED_OUT, _CARELESSNESS,
         "they are two people, who at most share a household or an office"),
    Veto("two_organizations", _two_organizations, Gravity.RULED_OUT, _WORDING,
         "they are two organisations, which at most share a brand or an office"),
    Veto("generations", _generations, Gravity.CONFLICT, None,
         "they may be parent and child"),
    Veto("relatives", _relatives, Gravity.CONFLICT, _CARELESSNESS,
         "the given names or sexes differ, so they may be relatives"),
    Veto("twins", _twins, Gravity.CONFLICT, _CARELESSNESS,
         "a given name may be mistyped, or they may be twins"),
    Veto("other_birth_date", _other_birth_date, Gravity.CONFLICT, _CARELESSNESS,
         "a birth date may be wrong, or they may be namesakes"),
    Veto("partial_name", _partial_name, Gravity.DOUBT, _CARELESSNESS,
         "a name is missing or incomplete"),
    Veto("other_family_name", _other_family_name, Gravity.DOUBT, _CARELESSNESS,
         "it may be a change of name, or another person"),
    Veto("other_tax_id", _other_tax_id, Gravity.CONFLICT, None,
         "the tax ids differ"),
    Veto("other_number", _other_number, Gravity.CONFLICT, _WORDING,
         "the numbers in the names differ"),
    Veto("other_words", _other_words, Gravity.DOUBT, _WORDING,
         "they may be sister organisations, or two variants"),
    Veto("branches", _branches, Gravity.DOUBT, _WORDING,
         "they may be two branches"),
    Veto("namesakes", _namesakes, Gravity.DOUBT, _CARELESSNESS,
         "little agrees but the name, so they may be namesakes"),
)
# fmt: on


def find_vetoes(profile: Profile, found: PairComparisons, evidence: Scores) -> VetoBits:
    findings, bits = Findings(profile, found, evidence), np.zeros(evidence.shape[1], np.uint16)
    for number, veto in enumerate(VETOES):
        bits |= veto.applies(findings).astype(np.uint16) << number
    return bits


def bits_of(names: Collection[str]) -> np.uint16:
    return np.uint16(sum(1 << number for number, veto in enumerate(VETOES) if veto.name in names))


CONFLICTS = bits_of([veto.name for veto in VETOES if veto.gravity >= Gravity.CONFLICT])
RULING_OUT = bits_of([veto.name for veto in VETOES if veto.gravity is Gravity.RULED_OUT])
