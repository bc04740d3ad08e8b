"""Look-alikes that are never grouped unseen, however they score.

A veto sends a pair to review, or drops it, and names itself. It leaves the score as it is, to rank the queue.
The first veto here that applies is the one that a pair's reason gives.
"""

from collections.abc import Callable, Collection
from enum import Flag, IntEnum, auto
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.frames import Flags, Scores
from cluedin_steward.job.score import VetoName
from cluedin_steward.kinds.comparing.alignment import Detail
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.topics import Topic
from cluedin_steward.matcher.scoring.comparisons import ONE_SUFFIX, OTHER_SUFFIX, PairComparisons
from cluedin_steward.matcher.scoring.pair_facts import CONTACTS, IDENTIFIERS, TELLING, PairFacts
from cluedin_steward.matcher.scoring.weights import Profile

VetoBits = NDArray[np.uint16]
"""For each pair, a bit for each of VETOES that applies."""
Test = Callable[[PairFacts], Flags]

_UNLIKE_NAMES = (Level.OTHER_GIVEN_NAME, Level.DIFFERENT)
_SIMILAR_NAMES = (Level.SIMILAR_GIVEN_NAME, Level.OTHER_MIDDLE_NAME)
_PARTIAL_NAMES = (Level.INITIAL, Level.ONE_NAME, Level.OTHER_SCRIPT)
_ONE_SPELLING = (Level.SAME, Level.REARRANGED)


class Gravity(IntEnum):
    DOUBT = 1
    """The pair goes to review."""
    CONFLICT = 2
    """It also speaks against joining its records through a third."""
    RULED_OUT = 3
    """It is a conflict, and is not even offered for review."""


class Habit(Flag):
    """How a table's true duplicates may come to set a veto off. waivers.py says when they commonly do."""

    CARELESSNESS = auto()
    WORDING = auto()
    """The sources word names and addresses differently."""


class Veto(NamedTuple):
    name: VetoName
    applies: Test
    gravity: Gravity
    habit: Habit | None
    finding: str


VETOES: list[Veto] = []


def _veto(gravity: Gravity, habit: Habit | None, finding: str) -> Callable[[Test], Test]:
    def declare(applies: Test) -> Test:
        VETOES.append(Veto(cast(VetoName, applies.__name__), applies, gravity, habit, finding))
        return applies

    return declare


@_veto(Gravity.RULED_OUT, Habit.CARELESSNESS, "they are two people, who at most share a home or an office")
def two_people(pair: PairFacts) -> Flags:
    """Signs of two people add up, and a common birth date offsets one."""
    own_contacts = pair.differ(Topic.EMAIL) | pair.differ(Topic.PHONE)
    other_title = (pair.found.suffixes == OTHER_SUFFIX) | (
        pair.found.titles_differ & pair.name_is(Level.ONE_NAME)
    )
    signs = (
        3 * pair.name_is(Level.DIFFERENT)
        + 2 * (pair.name_is(Level.OTHER_GIVEN_NAME, Level.OTHER_FAMILY_NAME) | other_title)
        + np.sum([pair.name_is(*_SIMILAR_NAMES), pair.born_apart, own_contacts], axis=0)
        - pair.born_alike * (1 + pair.have_a_tie)
    )
    is_one = pair.share_something_personal | pair.agree(*IDENTIFIERS)
    return pair.are_people & (signs >= 2) & ~is_one & pair.table_has(*TELLING)


@_veto(
    Gravity.RULED_OUT, Habit.WORDING, "they are two organisations, which at most share a brand or an office"
)
def two_organizations(pair: PairFacts) -> Flags:
    name, own_contacts = pair.found.subject, pair.differ(*CONTACTS)
    each_has_own_words = (name[Detail.LEAST_OWN_WORDS] > 0) & ~pair.name_is(Level.OTHER_SCRIPT)
    starts_apart = (name[Detail.FIRST_WORD_SHARED] == 0) & (name[Detail.TRIGRAM_COSINE] < 0.5)
    unrelated = each_has_own_words & (starts_apart | own_contacts) & ~pair.same(Topic.WEBSITE, Topic.EMAIL)
    elsewhere = pair.differ(Topic.ADDRESS) & pair.differ(Topic.CITY) & own_contacts
    are_two = (unrelated & pair.table_has(*TELLING)) | elsewhere | other_number(pair) | other_tax_id(pair)
    return pair.are_organizations & are_two & ~pair.same(*IDENTIFIERS)


@_veto(Gravity.CONFLICT, None, "they may be parent and child")
def generations(pair: PairFacts) -> Flags:
    one_suffix = (pair.found.suffixes == ONE_SUFFIX) & ~pair.born_alike & pair.table_has(*TELLING)
    return pair.are_people & ((pair.found.suffixes == OTHER_SUFFIX) | one_suffix) & ~pair.same(Topic.TAX_ID)


@_veto(Gravity.CONFLICT, Habit.CARELESSNESS, "the given names or sexes differ, so they may be relatives")
def relatives(pair: PairFacts) -> Flags:
    same_name = pair.name_is(*_ONE_SPELLING, Level.FULLER)
    other_title = pair.found.titles_differ & ~(same_name & pair.born_alike)
    other_sex = pair.differ(Topic.GENDER) & ~same_name
    are_apart = pair.name_is(*_UNLIKE_NAMES, Level.OTHER_MIDDLE_NAME) | other_title | other_sex
    # A spouse's record may carry the other's own email, but not their birth date too.
    is_one = pair.same(Topic.TAX_ID) | (pair.found.has_own_email & pair.born_alike)
    return pair.are_people & are_apart & ~is_one


@_veto(Gravity.CONFLICT, Habit.CARELESSNESS, "a given name may be mistyped, or they may be twins")
def twins(pair: PairFacts) -> Flags:
    similar = pair.name_is(Level.SIMILAR_GIVEN_NAME) & ~pair.same(Topic.TAX_ID) & ~pair.found.has_one_mailbox
    return similar | (pair.name_is(Level.POSSIBLE_TYPO) & ~pair.are_vouched_for)


@_veto(Gravity.CONFLICT, Habit.CARELESSNESS, "a birth date may be wrong, or they may be namesakes")
def other_birth_date(pair: PairFacts) -> Flags:
    return pair.are_people & pair.born_apart & ~pair.agree(Topic.TAX_ID)


@_veto(Gravity.DOUBT, Habit.CARELESSNESS, "a name is missing or incomplete")
def partial_name(pair: PairFacts) -> Flags:
    partial = pair.are_people & pair.name_is(*_PARTIAL_NAMES) & ~pair.born_alike & pair.table_has(*TELLING)
    return (partial | pair.name_is(Level.MISSING)) & ~pair.are_vouched_for


@_veto(Gravity.DOUBT, Habit.CARELESSNESS, "it may be a change of name, or another person")
def other_family_name(pair: PairFacts) -> Flags:
    return (
        pair.name_is(Level.OTHER_FAMILY_NAME) & ~(pair.born_alike & pair.have_a_tie) & ~pair.are_vouched_for
    )


@_veto(Gravity.DOUBT, None, "only an email makes up for the name, and a household may share one")
def shared_email(pair: PairFacts) -> Flags:
    in_part = pair.name_is(*_PARTIAL_NAMES, Level.OTHER_FAMILY_NAME) & ~pair.born_alike
    in_doubt = in_part | pair.name_is(Level.SIMILAR_GIVEN_NAME, Level.POSSIBLE_TYPO, Level.MISSING)
    return pair.are_people & in_doubt & pair.found.has_one_mailbox & ~pair.share_something_personal


@_veto(Gravity.CONFLICT, None, "the tax ids differ")
def other_tax_id(pair: PairFacts) -> Flags:
    # Companies founded together get consecutive tax ids, so only the same name makes a near one a typo.
    is_next = pair.at((Topic.TAX_ID,), Level.TYPO) & ~pair.name_is(*_ONE_SPELLING, Level.TYPO, Level.MISSING)
    return (pair.differ(Topic.TAX_ID) & ~pair.born_alike) | (pair.are_organizations & is_next)


@_veto(Gravity.CONFLICT, Habit.WORDING, "the numbers in the names differ")
def other_number(pair: PairFacts) -> Flags:
    return pair.name_is(Level.OTHER_NUMBER, Level.OTHER_UNIT, Level.SAME_STREET) & ~pair.same(
        Topic.IDENTIFIER
    )


@_veto(Gravity.DOUBT, Habit.WORDING, "they may be sister organisations, or two variants")
def other_words(pair: PairFacts) -> Flags:
    is_respelt = pair.name_is(Level.TYPO) & (~pair.differ(*CONTACTS) | pair.agree(*IDENTIFIERS))
    is_fuller = pair.name_is(Level.LONGER) & pair.same(Topic.TAX_ID)
    is_alike = pair.name_is(*_ONE_SPELLING, Level.OTHER_NUMBER, Level.MISSING) | is_respelt | is_fuller
    return (pair.are_organizations | (pair.subject is Topic.THING)) & ~is_alike & ~pair.same(Topic.IDENTIFIER)


@_veto(Gravity.DOUBT, Habit.WORDING, "they may be two branches")
def branches(pair: PairFacts) -> Flags:
    has_one_line = pair.same(Topic.PHONE) & ~pair.differ(Topic.CITY)
    return pair.are_organizations & pair.differ(Topic.ADDRESS) & ~has_one_line & ~pair.same(*IDENTIFIERS)


@_veto(Gravity.DOUBT, Habit.CARELESSNESS | Habit.WORDING, "little agrees but the name, as with namesakes")
def namesakes(pair: PairFacts) -> Flags:
    has_moved = pair.differ(Topic.ADDRESS, Topic.POSTCODE, Topic.CITY) | pair.differ(*CONTACTS)
    name_alone = ~pair.have_a_tie & (~pair.born_alike | has_moved) & pair.table_has(*TELLING)
    other_line = pair.at((Topic.PHONE,), Level.TYPO, Level.SIMILAR, Level.DIFFERENT)
    colleagues = pair.differ(Topic.EMAIL) & other_line & ~pair.born_alike & ~pair.are_vouched_for
    return (pair.are_people | pair.are_organizations) & (name_alone | colleagues)


def find_vetoes(profile: Profile, found: PairComparisons, evidence: Scores) -> VetoBits:
    facts, bits = PairFacts(profile, found, evidence), np.zeros(evidence.shape[1], np.uint16)
    for number, veto in enumerate(VETOES):
        bits |= veto.applies(facts).astype(np.uint16) << number
    return bits


def bits_of(names: Collection[str]) -> np.uint16:
    return np.uint16(sum(1 << number for number, veto in enumerate(VETOES) if veto.name in names))


CONFLICTS = bits_of([veto.name for veto in VETOES if veto.gravity >= Gravity.CONFLICT])
RULING_OUT = bits_of([veto.name for veto in VETOES if veto.gravity is Gravity.RULED_OUT])
