"""`first_token`: the values begin with the same word."""

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import encode, lengths
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.rules.comparisons.base import Equivalence
from cluedin_steward.runtime.workers import Workers


class FirstToken(Equivalence):
    # One shared word is weak evidence, so these pairs rank below close spellings.
    score = 0.6

    def __init__(self, condition: Condition, field: FieldValues) -> None:
        super().__init__(condition, field)
        self.class_names = first_words(field.values)
        self.classes, self.usable = encode(self.class_names)[1], lengths(self.class_names) > 0

    def finding(self, amount: bool) -> str:
        return "has the same first word" if amount else "has a different first word"


def first_words(values: pa.Array) -> pa.Array:
    return pc.list_element(pc.utf8_split_whitespace(pc.utf8_ltrim_whitespace(values), max_splits=1), 0)


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> FirstToken:
    return FirstToken(condition, field)
