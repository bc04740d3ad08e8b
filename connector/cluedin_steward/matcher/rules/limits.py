"""The most that a rule may cost, and what to tell the user about one that costs more."""

from collections.abc import Mapping
from typing import NamedTuple

from cluedin_steward.errors import InputError
from cluedin_steward.fields.values import MISSING, FieldValues
from cluedin_steward.job import Rule
from cluedin_steward.matcher.rules.nodes import count_combinations

# A rule beyond these limits is more likely a mistake than a wish. --allow-slow runs it anyway.
MOST_SECONDS = 3600
MOST_PAIRS = 50_000_000
MOST_PAIRS_FOR_A_RECORD = 20
MOST_COMBINATIONS = 20_000_000


class Cost(NamedTuple):
    seconds: float
    candidates: float
    pairs: float


def check_cost(rule: Rule, fields: Mapping[str, FieldValues], estimate: Cost, records: int) -> None:
    if estimate.seconds > MOST_SECONDS:
        raise _too_slow(rule, fields, estimate.seconds, estimate.candidates)
    if estimate.pairs > most_pairs(records):
        raise too_many_pairs(rule, fields, estimate.pairs, estimated=True)


def check_combinations(rule: Rule, fields: Mapping[str, FieldValues]) -> None:
    """Refuse a rule whose fields hold so many values that their combinations would fill the memory."""
    compared = [fields[condition.field] for condition in rule.all]
    several = dict.fromkeys(field.name for field in compared if field.further is not None)
    if not several:
        return
    counts = count_combinations(compared)
    if counts.sum() > max(MOST_COMBINATIONS, MOST_PAIRS_FOR_A_RECORD * len(counts)):
        raise InputError(
            f"Rule '{rule.name}' would try about {_round(counts.sum())} combinations of the values of "
            f"{', '.join(several)}, and {counts.max():,.0f} for one record. Check the fields' `split`, or "
            "compare fewer of these fields in one rule."
        )


def most_pairs(records: int) -> int:
    return max(MOST_PAIRS, MOST_PAIRS_FOR_A_RECORD * records)


def _too_slow(rule: Rule, fields: Mapping[str, FieldValues], seconds: float, candidates: float) -> InputError:
    hours = seconds / 3600
    duration = f"{hours:,.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
    return _refusal(
        rule, fields, f"would run for about {duration}, checking about {_round(candidates)} pairs"
    )


def too_many_pairs(
    rule: Rule, fields: Mapping[str, FieldValues], pairs: float, estimated: bool
) -> InputError:
    amount = f"about {_round(pairs)}" if estimated else f"more than {pairs:,.0f}"
    return _refusal(rule, fields, f"would admit {amount} pairs, too many to hold in memory")


def _refusal(rule: Rule, fields: Mapping[str, FieldValues], problem: str) -> InputError:
    return InputError(
        f"Rule '{rule.name}' {problem}. Tighten its conditions, or {_helpful_condition(rule, fields)}. "
        "To run it as it is, pass --allow-slow (in Python, allow_slow=True)."
    )


def _helpful_condition(rule: Rule, fields: Mapping[str, FieldValues]) -> str:
    used = {condition.field for condition in rule.all}
    unused = [field for name, field in fields.items() if name not in used and len(field.values) > 1]
    if not unused:
        return "add an exact condition on a further field, such as {field: postcode, compare: exact}"
    best = max(unused, key=lambda field: len(field.values) ** 0.5 * (field.codes != MISSING).mean())
    return f"add an exact one such as {{field: {best.name}, compare: exact}}"


def _round(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"
