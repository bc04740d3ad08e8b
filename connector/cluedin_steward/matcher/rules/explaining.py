"""What each rule makes of one pair of records."""

from collections.abc import Mapping

import numpy as np

from cluedin_steward.fields.values import MISSING, FieldValues
from cluedin_steward.job import Condition, Job
from cluedin_steward.matcher.explanation import RuleOutcome
from cluedin_steward.matcher.rules.comparisons import comparison_for
from cluedin_steward.matcher.rules.comparisons.base import FAILS
from cluedin_steward.workers import Threads

_OPTIONS_IN_WORDS = {
    "at_least": "similarity at least {:g}",
    "above": "similarity above {:g}",
    "max_edits": "edits at most {}",
    "max_length_difference": "length difference at most {}",
    "max_bits": "bits at most {}",
    "distance": "difference at most {:g}",
}


def explain_rules(
    job: Job, fields: Mapping[str, FieldValues], left: int, right: int
) -> tuple[RuleOutcome, ...]:
    outcomes = []
    for rule in job.enabled_rules:
        conditions = tuple(_explain(c, fields[c.field], left, right) for c in rule.all)
        outcomes.append(
            RuleOutcome(rule.name, rule.action, all(holds for holds, _ in conditions), conditions)
        )
    return tuple(outcomes)


def _explain(condition: Condition, field: FieldValues, left: int, right: int) -> tuple[bool, str]:
    if MISSING in field.codes[[left, right]]:
        return False, f"{field.name} is missing"
    both = np.arange(2, dtype=np.int32)
    comparison = comparison_for(condition, field.take(np.array([left, right], np.int32)), Threads(1))
    pair = comparison.closest_values(both[:1], both[1:])
    if not comparison.can_compare(np.concatenate(pair)).all():
        lack = f"nothing that `{condition.compare}` can compare"
        if condition.min_length:
            lack = f"a value shorter than {condition.min_length:,} characters"
        return False, f"{field.name} holds {lack}"
    finding = comparison.findings(*pair)[0].as_py()
    needs = [
        words.format(value)
        for option, words in _OPTIONS_IN_WORDS.items()
        if (value := getattr(comparison.condition, option)) is not None
    ]
    holds = bool(comparison.similarity(*pair)[0] != FAILS)
    return holds, f"{finding} (needs {', '.join(needs)})" if needs else finding
