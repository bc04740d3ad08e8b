"""What is known of compared pairs, in the terms that the vetoes use. Each answer has a flag for each pair."""

from functools import cache, cached_property

import numpy as np

from cluedin_steward.frames import Flags, Scores
from cluedin_steward.kinds.comparing.comparer import Levels
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.topics import SUBJECTS, Topic
from cluedin_steward.matcher.scoring.comparisons import PairComparisons
from cluedin_steward.matcher.scoring.weights import Profile

IDENTIFIERS = (Topic.IDENTIFIER, Topic.TAX_ID)
CONTACTS = (Topic.EMAIL, Topic.PHONE, Topic.WEBSITE)
TELLING = (*IDENTIFIERS, *CONTACTS, Topic.BIRTH_DATE, Topic.ADDRESS, Topic.POSTCODE)
"""The topics that can tell namesakes apart."""

_CIRCUMSTANTIAL = (Topic.TEXT, Topic.PROSE, Topic.DATE, Topic.LOCATION, Topic.SHARED_IDENTIFIER)
_SAME = (Level.SAME, Level.REARRANGED, Level.SAME_HOUSE)
_TELLING_WEIGHT = 6
_LEAST_FILLED = 0.1


class PairFacts:
    def __init__(self, profile: Profile, found: PairComparisons, evidence: Scores) -> None:
        self.found, self._profile, self._evidence = found, profile, evidence
        self.subject, self.are_people = profile.fields[0].topic, found.are_people
        self.are_organizations = ~found.are_people & (self.subject in (Topic.ORGANIZATION, Topic.PARTY))

    def at(self, topics: tuple[Topic, ...], *levels: Level) -> Flags:
        return are_at(self._profile, self.found.levels, topics, *levels)

    def name_is(self, *levels: Level) -> Flags:
        return self.at(SUBJECTS, *levels)

    def same(self, *topics: Topic) -> Flags:
        return self.at(topics, *_SAME)

    def agree(self, *topics: Topic) -> Flags:
        return self.at(topics, *_SAME, Level.TYPO, Level.SWAPPED, Level.LONGER)

    def differ(self, *topics: Topic) -> Flags:
        """Whether both records have values on these topics, and none agree."""
        return self.found.levels[self._profile.rows(topics)].any(axis=0) & ~self.agree(*topics)

    def table_has(self, *topics: Topic) -> bool:
        return any(self._profile.fields[row].filled >= _LEAST_FILLED for row in self._profile.rows(topics))

    @cached_property
    def born_alike(self) -> Flags:
        return self.agree(Topic.BIRTH_DATE)

    @cached_property
    def born_apart(self) -> Flags:
        return self.at((Topic.BIRTH_DATE,), Level.DIFFERENT, Level.FAR)

    @cached_property
    def share_something_personal(self) -> Flags:
        """A tax id, or an email that spells the given name: things that relatives do not share."""
        return self.same(Topic.TAX_ID) | self.found.has_own_email

    @cached_property
    def are_vouched_for(self) -> Flags:
        """An identifier or an email agrees. `shared_email` asks whether the email is a household's."""
        return self.agree(*IDENTIFIERS) | self.found.has_one_mailbox

    @cached_property
    def have_a_tie(self) -> Flags:
        """Something telling agrees besides the name and the birth date."""
        # Where there are street addresses, a postcode says no more than a town does.
        home = Topic.ADDRESS if self.table_has(Topic.ADDRESS) else Topic.POSTCODE
        circumstances = self._evidence[self._profile.rows(_CIRCUMSTANTIAL)].clip(0).sum(axis=0)
        return self.agree(*IDENTIFIERS, *CONTACTS, home) | (circumstances > _TELLING_WEIGHT)


def are_at(profile: Profile, found: Levels, topics: tuple[Topic, ...], *levels: Level) -> Flags:
    """Whether any field on these topics is at one of these levels."""
    return np.logical_or.reduce(_is_among(levels).take(found[profile.rows(topics)]), axis=0)


@cache
def _is_among(levels: tuple[Level, ...]) -> Flags:
    return np.isin(np.arange(len(Level)), levels)
