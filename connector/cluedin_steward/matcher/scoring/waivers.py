"""The vetoes that a table's own pairs show not to suit it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cluedin_steward.job.score import VetoName
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.topics import SUBJECTS, Topic
from cluedin_steward.matcher.scoring.context import LEAST_LINK
from cluedin_steward.matcher.scoring.pair_facts import are_at
from cluedin_steward.matcher.scoring.scorer import WeighedPairs
from cluedin_steward.matcher.scoring.vetoes import VETOES, Habit, bits_of
from cluedin_steward.matcher.scoring.weights import HOUSEHOLD, Profile


class _Bounds(NamedTuple):
    """How many likely matches a veto must hold back for its difference to be the table's habit."""

    least_share_of_records: float
    least_share_of_matches: float
    most_share_of_matches: float


# Two shops may word nearly every name differently. But if most likely matches are people with different
# given names or birth dates, the table has families rather than typos.
_BOUNDS = {Habit.WORDING: _Bounds(0.015, 0.12, 1.0), Habit.CARELESSNESS: _Bounds(0.04, 0.04, 0.45)}
_FEWEST_FOR_A_HABIT = 25
_LEAST_SHARE_HELD = 0.02
"""In a table with a habit, each veto of that habit is waived if it holds this share of the likely matches."""
_LIKELY = 0.0
_FEWEST_MAILBOXES, _MOST_SHARED_MAILBOXES = 2000, 1e-4


def find_waivers(profile: Profile, records: int, pairs: WeighedPairs) -> tuple[VetoName, ...]:
    likely = pairs.vetoes[pairs.weights >= _LIKELY]
    held = {veto.name: int(np.count_nonzero(likely & bits_of([veto.name]))) for veto in VETOES}
    habits = Habit(0)
    for veto in VETOES:
        if veto.habit in _BOUNDS and _is_habit(veto.habit, held[veto.name], records, len(likely)):
            habits |= veto.habit
    fewest = max(_LEAST_SHARE_HELD * len(likely), _FEWEST_FOR_A_HABIT)
    waived = [
        veto.name for veto in VETOES if veto.habit and veto.habit & habits and held[veto.name] >= fewest
    ]
    return (*waived, "shared_email") if _are_emails_personal(profile, pairs) else tuple(waived)


def _is_habit(habit: Habit, held: int, records: int, matches: int) -> bool:
    of_records, least, most = _BOUNDS[habit]
    return max(of_records * records, least * matches, _FEWEST_FOR_A_HABIT) <= held <= most * matches


def _are_emails_personal(profile: Profile, pairs: WeighedPairs) -> bool:
    """Thousands of pairs have one home and one email, and next to none of them were born apart."""
    at = partial(are_at, profile, pairs.levels)
    are_dated = pairs.levels[profile.rows((Topic.BIRTH_DATE,))].any(axis=0) & (pairs.weights >= LEAST_LINK)
    share_one = are_dated & at((Topic.EMAIL,), Level.SAME) & at(HOUSEHOLD, Level.SAME)
    # Wholly unlike names prove little, as one may be a given name alone and the other a family name.
    are_two = share_one & at(SUBJECTS, Level.OTHER_GIVEN_NAME) & (pairs.vetoes & bits_of(["two_people"]) > 0)
    are_two &= at((Topic.BIRTH_DATE,), Level.DIFFERENT, Level.FAR)
    return share_one.sum() >= _FEWEST_MAILBOXES and are_two.sum() <= _MOST_SHARED_MAILBOXES * share_one.sum()
