"""Conflicts: narrow tests for evidence that two records are two, such as 5 mg and 10 mg.

A pair in conflict is never grouped, however it scores, and nothing that a table shows changes that. Mere
doubts, such as an initial or one more word, are features of the model instead.
"""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags
from cluedin_steward.job.definition import ConflictName
from cluedin_steward.kinds.comparing.alignment import Detail
from cluedin_steward.kinds.comparing.comparer import AGREEMENT
from cluedin_steward.kinds.comparing.given_names import RIVAL, SAME, TYPO, VARIANT
from cluedin_steward.kinds.comparing.levels import IDENTIFIERS, SUBJECTS, Level, Topic
from cluedin_steward.kinds.comparing.name_parts import NamePart
from cluedin_steward.matcher.scoring.comparisons import (
    NAMED_MAILBOX,
    ONE_MAILBOX,
    OTHER_SUFFIX,
    TWO_MAILBOXES,
    PairComparisons,
)
from cluedin_steward.matcher.scoring.weights import Profile

ConflictBits = NDArray[np.uint16]
"""For each pair, a bit for each of CONFLICTS that applies."""

_MOST_NAMES = 5
"""One person's name may be spelt in a few ways. An identifier with more names is not a personal one."""


class _Pairs:
    """Compared pairs, in the terms that the conflicts use. Each answer has a flag for each pair."""

    def __init__(self, profile: Profile, found: PairComparisons) -> None:
        self.profile, self.found, self.name = profile, found, found.subject
        self.are_people = found.are_people
        self.are_organizations = ~found.are_people & (profile.fields[0].topic in _OF_ORGANIZATIONS)

    def at(self, topics: tuple[Topic, ...], *levels: Level) -> Flags:
        """Whether any field on these topics is at one of these levels."""
        if not (rows := self.profile.rows(topics)):
            return np.zeros(len(self.are_people), np.bool_)
        is_wanted = np.zeros(len(Level), np.bool_)
        is_wanted[list(levels)] = True
        return np.logical_or.reduce(is_wanted[self.found.levels[rows]])

    def differ(self, topic: Topic) -> Flags:
        """Whether both records have values on this topic, and none are alike."""
        agreement = AGREEMENT[self.found.levels[self.profile.rows((topic,))]]
        return (agreement.min(axis=0, initial=0) < 0) & (agreement.max(axis=0, initial=0) == 0)

    def part(self, part: NamePart) -> np.ndarray:
        return self.found.name_parts[part] if len(self.found.name_parts) else np.zeros(len(self.are_people))

    def share_a_rare(self, *topics: Topic, most: int = _MOST_NAMES) -> Flags:
        if not (rows := self.profile.rows(topics)):
            return np.zeros(len(self.are_people), np.bool_)
        return ((self.found.levels[rows] == Level.SAME) & (self.found.frequencies[rows] <= most)).any(axis=0)

    @cached_property
    def born_together(self) -> Flags:
        return self.at((Topic.BIRTH_DATE,), Level.SAME, Level.TYPO, Level.SWAPPED)

    @cached_property
    def one_word_apart(self) -> Flags:
        return (self.name[Detail.LEAST_UNMATCHED_WORDS] == 1) & (self.name[Detail.MOST_UNMATCHED_WORDS] == 1)

    @cached_property
    def may_be_two_people(self) -> Flags:
        """A tax id that no third name has is personal. Any other identifier may be a couple's account."""
        is_one = self.share_a_rare(Topic.TAX_ID, most=2) | (
            self.share_a_rare(*IDENTIFIERS) & self.born_together
        )
        return self.are_people & ~is_one


class Conflict(NamedTuple):
    name: ConflictName
    finding: str
    applies: Callable[[_Pairs], Flags]


CONFLICTS: list[Conflict] = []
"""The first that applies is the one that a pair's reason gives."""
_NEVER_OF_PEOPLE = ("numbers", "sister_names", "parties")
_OF_ORGANIZATIONS = (Topic.ORGANIZATION, Topic.PARTY)


def _conflict(finding: str) -> Callable[[Callable[[_Pairs], Flags]], None]:
    return lambda test: CONFLICTS.append(Conflict(cast(ConflictName, test.__name__), finding, test))


@_conflict("the given names are two different names, as those of relatives are")
def given_names(pairs: _Pairs) -> Flags:
    is_unlike = (pairs.part(NamePart.GIVEN) >= RIVAL) & ~pairs.at(SUBJECTS, Level.OTHER_SCRIPT, Level.TYPOS)
    # Twins seldom also differ by a slip in the family name.
    is_unlike &= (pairs.part(NamePart.GIVEN) != RIVAL) | ~np.isin(
        pairs.part(NamePart.FAMILY), (VARIANT, TYPO)
    )
    are_two = (
        is_unlike | pairs.at(SUBJECTS, Level.OTHER_MIDDLE_NAME) | (pairs.found.mailboxes == TWO_MAILBOXES)
    )
    # With one's own email and birth date, a like name is a slip. A wholly other one may be a twin's.
    is_a_slip = (pairs.found.mailboxes == NAMED_MAILBOX) & pairs.born_together
    return pairs.may_be_two_people & are_two & ~(is_a_slip & (pairs.part(NamePart.GIVEN) <= RIVAL))


@_conflict("the names are marked apart, as Jr and Sr are, or Twin A and Twin B")
def suffixes(pairs: _Pairs) -> Flags:
    return pairs.may_be_two_people & (pairs.found.suffixes == OTHER_SUFFIX)


@_conflict("one is a man and the other a woman")
def sexes(pairs: _Pairs) -> Flags:
    """Under one given name, a wrong entry in a column of sexes is likelier than a second person."""
    one_given_name = pairs.part(NamePart.GIVEN) == SAME
    other_title = pairs.found.titles_differ & ~(one_given_name & pairs.born_together)
    return pairs.may_be_two_people & (other_title | (pairs.differ(Topic.GENDER) & ~one_given_name))


@_conflict("the birth dates differ by more than a slip")
def birth_dates(pairs: _Pairs) -> Flags:
    """A parent and a child may share a name and a mailbox. Others of one name do not."""
    is_one = (pairs.found.mailboxes >= ONE_MAILBOX) & ~pairs.at((Topic.BIRTH_DATE,), Level.FAR)
    return pairs.may_be_two_people & pairs.differ(Topic.BIRTH_DATE) & ~is_one


@_conflict("the tax ids differ")
def tax_ids(pairs: _Pairs) -> Flags:
    rows = pairs.profile.rows((Topic.TAX_ID,))
    are_real = (pairs.found.frequencies[rows] <= 4 * _MOST_NAMES).all(axis=0)
    # Twins, and companies founded together, get consecutive numbers. Only one name makes that a typo.
    is_renamed = pairs.are_organizations & ~pairs.at(SUBJECTS, Level.SAME, Level.REARRANGED)
    is_next = pairs.at((Topic.TAX_ID,), Level.TYPO) & is_renamed
    is_one_person = pairs.born_together & (pairs.part(NamePart.GIVEN) == SAME)
    return are_real & ((pairs.differ(Topic.TAX_ID) & ~is_one_person) | is_next)


@_conflict("the names are alike but for a number, a size, a letter or a variety")
def numbers(pairs: _Pairs) -> Flags:
    are_of_a_series = _SERIES_TESTS.get(pairs.profile.fields[0].topic, _numbered_names)
    return ~pairs.are_people & are_of_a_series(pairs) & ~pairs.at((Topic.IDENTIFIER,), Level.SAME)


def _numbered_names(pairs: _Pairs) -> Flags:
    """Such as Fund II and Fund III, or Fund and Fund 2."""
    name = pairs.name
    words = name[Detail.MOST_UNMATCHED_WORDS]
    each_has_one = (name[Detail.LEAST_UNMATCHED_MARKS] > 0) | (name[Detail.LEAST_UNMATCHED_CODES] > 0)
    is_all_that_differs = (name[Detail.LEAST_UNMATCHED_PLAIN_WORDS] == 0) & (words <= 3)
    # A number in one name alone makes a second company, but only a quantity makes a second product.
    number, quantities = name[Detail.MOST_UNMATCHED_NUMBER], name[Detail.MOST_UNMATCHED_QUANTITIES]
    one_has_one = np.where(pairs.are_organizations, number, quantities) > 0
    is_only_word = (words == 1) & (name[Detail.MOST_UNMATCHED_MARKS] == 1)
    return (each_has_one & is_all_that_differs) | (one_has_one & is_only_word)


def _varieties_of_a_thing(pairs: _Pairs) -> Flags:
    return _numbered_names(pairs) | (pairs.one_word_apart & pairs.differ(Topic.IDENTIFIER))


def _neighbouring_places(pairs: _Pairs) -> Flags:
    return pairs.at(SUBJECTS, Level.OTHER_UNIT, Level.SAME_STREET) | pairs.one_word_apart


def _other_identifiers(pairs: _Pairs) -> Flags:
    """For records that are known by their numbers, such as invoices."""
    return pairs.found.levels[0] > Level.SAME


_SERIES_TESTS = {
    Topic.THING: _varieties_of_a_thing,
    Topic.PLACE: _neighbouring_places,
    Topic.IDENTIFIER: _other_identifiers,
}


@_conflict("the names are those of related organisations, such as a firm and its holding company")
def sister_names(pairs: _Pairs) -> Flags:
    name = pairs.name
    has_affiliate = (name[Detail.MOST_UNMATCHED_AFFILIATES] > 0) & (name[Detail.MOST_UNMATCHED_WORDS] <= 2)
    are_two = (has_affiliate & ~pairs.share_a_rare(Topic.TAX_ID)) | pairs.one_word_apart
    is_related = pairs.are_organizations & (name[Detail.SHARED_RARITY] > 0)
    return is_related & are_two & ~pairs.share_a_rare(Topic.IDENTIFIER)


@_conflict("one is a person and the other an organisation")
def parties(pairs: _Pairs) -> Flags:
    """With a like name, it may be a sole trader."""
    return (pairs.found.persons == 1) & (AGREEMENT[pairs.found.levels[0]] < 0)


def find_conflicts(profile: Profile, found: PairComparisons) -> ConflictBits:
    pairs, bits = _Pairs(profile, found), np.zeros(len(found.are_people), np.uint16)
    skipped = _NEVER_OF_PEOPLE if pairs.are_people.all() else ()
    for number, conflict in enumerate(CONFLICTS):
        if conflict.name not in skipped:
            bits[conflict.applies(pairs)] |= 1 << number
    return bits


def bits_of(names: Collection[str]) -> np.uint16:
    return np.uint16(sum(1 << number for number, conflict in enumerate(CONFLICTS) if conflict.name in names))
