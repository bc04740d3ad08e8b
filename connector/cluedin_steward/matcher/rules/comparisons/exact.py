"""`exact`: the values are equal."""

import numpy as np

from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.rules.comparisons.base import Equivalence
from cluedin_steward.runtime.workers import Workers


class Exact(Equivalence):
    score = 1.0

    def __init__(self, condition: Condition, field: FieldValues) -> None:
        super().__init__(condition, field)
        self.classes, self.class_names = np.arange(len(field.values), dtype=np.int32), field.values

    def finding(self, amount: bool) -> str:
        return "is the same" if amount else "differs"


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> Exact:
    return Exact(condition, field)
