"""Explains any pair of a finished run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cluedin_steward.errors import InputError
from cluedin_steward.fields.alternatives import alternatives_of, as_written
from cluedin_steward.fields.values import MISSING, FieldValues
from cluedin_steward.frames import ID, Indexes, text_array
from cluedin_steward.job import Job
from cluedin_steward.matcher.explanation import ComparedValues, Explanation, ScoreOutcome
from cluedin_steward.matcher.grouping import Grouping, Verdicts
from cluedin_steward.matcher.rules import explain_rules


@dataclass(frozen=True)
class Explainer:
    job: Job
    records: pd.DataFrame
    fields: dict[str, FieldValues]
    grouping: Grouping
    verdicts: Verdicts
    explain_scores: Callable[[Indexes, Indexes], list[ScoreOutcome]] | None

    def __call__(self, left_id: object, right_id: object) -> Explanation:
        # Two files may share an id. The left one then means the first file, whose records come first.
        left, right = int(self._find(left_id)[0]), int(self._find(right_id)[-1])
        return Explanation(
            str(left_id),
            str(right_id),
            self._outcome(left, right),
            tuple(self._values(name, left, right) for name in self.fields),
            explain_rules(self.job, self.fields, left, right),
            self.explain_scores(*np.array([[left], [right]], np.int32))[0] if self.explain_scores else None,
        )

    def _find(self, record_id: object) -> np.ndarray:
        found = pc.indices_nonzero(pc.equal(text_array(self.records[ID]), str(record_id))).to_numpy()
        if not len(found):
            raise InputError(f"No record has the id '{record_id}'. Take ids from result.records['id'].")
        return found

    def _values(self, name: str, left: int, right: int) -> ComparedValues:
        alternatives = alternatives_of(name, self.job, self.records)
        both = np.array([left, right], np.int32)
        written = [text or None for text in as_written(self.records.iloc[both], alternatives).to_pylist()]
        cleaned = self.fields[name].all_of_records(both).to_pylist()
        return ComparedValues(name, *written, *cleaned)

    def _outcome(self, left: int, right: int) -> str:
        root_of, reviews = self.grouping.root_of, self.grouping.reviews
        roots = sorted(root_of[[left, right]])

        def rows_among(pairs: np.ndarray) -> list[int]:
            return np.flatnonzero((np.sort(root_of[pairs], axis=1) == roots).all(axis=1)).tolist()

        if roots[0] == roots[1]:
            return "in the same group."
        if rows_among(self.verdicts.different):
            return "left apart, because a steward decided that they, or their groups, are different."
        if rows := rows_among(np.column_stack([reviews.left, reviews.right])):
            doubt = self.grouping.sources[reviews.source[rows[0]]].doubt
            return f"offered for review, because {doubt}." if doubt else "offered for review."
        for name in self.job.keep_apart:
            field = self.fields[name]
            held = [
                field.entry_codes[field.entries_of(np.array([own], np.int32))[1]] for own in (left, right)
            ]
            if MISSING not in field.codes[[left, right]] and not np.isin(*held).any():
                return f"left apart, because keep_apart separates their values of {name}."
        return "not matched."
