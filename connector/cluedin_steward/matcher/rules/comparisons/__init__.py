"""One module for each `compare`, imported on demand because most of them load the compiler."""

from importlib import import_module

from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.rules.comparisons.base import Comparison
from cluedin_steward.runtime.workers import Workers

_SHARED_MODULES = dict.fromkeys(("contains", "starts_with", "ends_with"), "containment")


def is_equivalence(condition: Condition) -> bool:
    """Whether the condition's comparison is an `Equivalence`, without the work of making it."""
    return condition.compare in ("exact", "first_token", "phonetic") and not condition.alternate


def comparison_for(condition: Condition, field: FieldValues, workers: Workers) -> Comparison:
    module = _SHARED_MODULES.get(condition.compare, condition.compare)
    return import_module(f"{__name__}.{module}").prepare(condition, field, workers)
