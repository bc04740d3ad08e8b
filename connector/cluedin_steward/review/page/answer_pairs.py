"""The verdicts that a steward's answer about the records on the page stands for."""

from itertools import combinations, product

from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, UNSURE, Pair, Standing
from cluedin_steward.errors import InputError

MOST_VERDICTS_IN_A_SPLIT = 5000


def pairs_to_judge(verdict: str, shown: list[str], standing: Standing) -> list[Pair]:
    """The pairs that get `verdict` when it is given to all the records shown."""
    if verdict == DIFFERENT:
        _limit(len(shown) * (len(shown) - 1) // 2)
        return list(combinations(shown, 2))
    if len(shown) == 2:
        return [(shown[0], shown[1])]
    earlier = standing.among(shown)
    first, *others = (members[0] for members in Standing(earlier).same_sets(shown))
    if verdict == SAME:
        # Earlier verdicts are given again, to overrule them or to record the values as they are now.
        again = [(old.left_id, old.right_id) for old in earlier if not old.is_withdrawal]
        return [(first, other) for other in others] + again
    undecided = (other for other in others if other not in standing.linked(first, DIFFERENT))
    if other := next(undecided, None):
        # Doubt about a newcomer leaves the verdicts on the rest of its group alone.
        return [(first, other)]
    return [(old.left_id, old.right_id) for old in earlier if old.verdict != UNSURE]


def pairs_to_split(leaving: list[str], shown: list[str]) -> list[Pair]:
    """Each leaving record with each one that stays. With fewer, a rule could take one of those along."""
    gone = set(leaving)
    staying = [record for record in shown if record not in gone]
    if not leaving or not staying:
        raise InputError("Tick the records that do not belong with the others, but not all of them.")
    _limit(len(leaving) * len(staying))
    return list(product(leaving, staying))


def _limit(verdicts: int) -> None:
    if verdicts > MOST_VERDICTS_IN_A_SPLIT:
        raise InputError(
            f"That would take {verdicts:,} verdicts, and one answer may take {MOST_VERDICTS_IN_A_SPLIT:,}. "
            "Split off fewer records at a time, or have the rule behind this group made stricter."
        )
