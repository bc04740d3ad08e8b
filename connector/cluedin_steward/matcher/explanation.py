"""Why two records do or do not match: the `Explanation`, and the `Explainer` that makes one for any pair."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import ID, Indexes, text_array
from cluedin_steward.errors import InputError
from cluedin_steward.fields.alternatives import alternatives_of, as_written
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition, Job
from cluedin_steward.matcher.grouping import Grouping, Verdicts
from cluedin_steward.matcher.links import SCORE, Scope
from cluedin_steward.matcher.rules.comparisons import comparison_for
from cluedin_steward.matcher.rules.comparisons.base import FAILS
from cluedin_steward.runtime.workers import Threads


@dataclass(frozen=True)
class RuleOutcome:
    rule: str
    action: str
    holds: bool
    conditions: tuple[tuple[bool, str], ...]
    """For each condition, whether it holds, and what was found, in plain words."""


@dataclass(frozen=True)
class Evidence:
    """One part of a score. The weights of all the parts add up to the pair's weight."""

    subject: str
    finding: str
    weight: float


@dataclass(frozen=True)
class ScoreOutcome:
    parts: tuple[Evidence, ...]
    probability: float
    conflict: str = ""
    """The finding of a conflict, which keeps the pair from being grouped whatever its probability."""

    @property
    def weight(self) -> float:
        return sum(part.weight for part in self.parts)


@dataclass(frozen=True)
class ComparedValues:
    field: str
    left: str | None
    right: str | None
    left_cleaned: str | None
    right_cleaned: str | None


@dataclass(frozen=True, repr=False)
class Explanation:
    left_id: str
    right_id: str
    outcome: str
    """One sentence: whether the two are grouped, offered for review or left apart, and why."""
    values: tuple[ComparedValues, ...]
    rules: tuple[RuleOutcome, ...]
    score: ScoreOutcome | None

    def __repr__(self) -> str:
        lines = [f"{self.left_id} and {self.right_id}: {self.outcome}"]
        lines += [f"  {v.field}: {v.left or '(missing)'} | {v.right or '(missing)'}" for v in self.values]
        for rule in self.rules:
            lines.append(f"Rule '{rule.rule}' {'holds' if rule.holds else 'does not hold'}")
            lines += [f"  {'yes' if holds else 'no '}  {finding}" for holds, finding in rule.conditions]
        if self.score:
            lines.append(f"Score {self.score.probability:.3f}, from a weight of {self.score.weight:+.1f}")
            lines += [f"  {part.weight:+6.1f}  {part.subject}: {part.finding}" for part in self.score.parts]
        return "\n".join(lines)


_ALL_PAIRS = Scope()


@dataclass(frozen=True)
class Explainer:
    job: Job
    records: pd.DataFrame
    fields: dict[str, FieldValues]
    grouping: Grouping
    verdicts: Verdicts
    explain_scores: Callable[[Indexes, Indexes], list[ScoreOutcome]] | None
    scope: Scope = _ALL_PAIRS

    def __call__(self, left_id: object, right_id: object) -> Explanation:
        # Two files may share an id. The left one then means the first file, whose records come first.
        left, right = int(self._find(left_id)[0]), int(self._find(right_id)[-1])
        values = tuple(self._values(name, left, right) for name in self.fields)
        rules = explain_rules(self.job, self.fields, left, right)
        pair = np.array([[left], [right]], np.int32)
        score = self.explain_scores(*pair)[0] if self.explain_scores else None
        outcome = self._outcome(left, right, rules, score)
        return Explanation(str(left_id), str(right_id), outcome, values, rules, score)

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

    def _outcome(
        self, left: int, right: int, rules: tuple[RuleOutcome, ...], score: ScoreOutcome | None
    ) -> str:
        """What became of the pair, and why. Every reason for not grouping two records is listed here."""
        root_of, reviews = self.grouping.root_of, self.grouping.reviews
        roots = sorted(root_of[[left, right]])

        def rows_among(pairs: np.ndarray) -> list[int]:
            return np.flatnonzero((np.sort(root_of[pairs], axis=1) == roots).all(axis=1)).tolist()

        if roots[0] == roots[1]:
            return "in the same group."
        if rows_among(self.verdicts.different):
            return "left apart, because a steward decided that they, or their groups, are different."
        if rows_among(self.verdicts.related):
            return "left apart, because one of them, or of their groups, is the other's parent."
        if rows := rows_among(np.column_stack([reviews.left, reviews.right])):
            return f"offered for review, because {self._why_reviewed(rows[0])}."
        if name := self._separating_field(left, right):
            return f"left apart, because keep_apart separates their values of {name}."
        if not any(rule.holds for rule in rules) and (reason := self._why_not_admitted(score)):
            return f"not matched, because {reason}."
        return f"not matched, because {self._why_passed_over(left, right)}."

    def _why_reviewed(self, row: int) -> str:
        source = self.grouping.sources[self.grouping.reviews.source[row]]
        if source.doubt or source.links is None:
            return source.doubt
        if source.links.rule == SCORE and self.job.score:
            return f"the score is below the {self.job.score.match:g} at which pairs are grouped"
        return f"the rule '{source.links.rule}' has the action review"

    def _separating_field(self, left: int, right: int) -> str | None:
        for name in self.job.keep_apart:
            field = self.fields[name]
            one, other = (
                field.entry_codes[field.entries_of(np.array([record], np.int32))[1]]
                for record in (left, right)
            )
            if MISSING not in field.codes[[left, right]] and not np.isin(one, other).any():
                return name
        return None

    def _why_not_admitted(self, score: ScoreOutcome | None) -> str | None:
        """For a pair that no rule admits. None if its score does admit it."""
        if score is None or self.job.score is None:
            return "no rule holds"
        if score.probability < self.job.score.review:
            return f"the score is below the {self.job.score.review:g} at which pairs are offered for review"
        if score.conflict and score.probability < self.job.score.match:
            return f"{score.conflict}, and they do not score as a match"
        return None

    def _why_passed_over(self, left: int, right: int) -> str:
        """For a pair that a rule or its score admits, and that the run has not listed all the same."""
        if self.scope.wanted is not None:
            wanted = np.count_nonzero(self.scope.wanted[[left, right]])
            if self.scope.across and wanted != 1:
                return "they are in the same table, and this run looked only for pairs across two"
            if not wanted:
                return "neither is in the sample"
        if self.grouping.reviews_left_out:
            return "the run did not look for them, or left them out as past max_review_pairs"
        return "they share no key that is rare enough, and so were never compared"


# What each rule makes of one pair of records.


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
        conditions = tuple(_explain_condition(c, fields[c.field], left, right) for c in rule.all)
        outcomes.append(
            RuleOutcome(rule.name, rule.action, all(holds for holds, _ in conditions), conditions)
        )
    return tuple(outcomes)


def _explain_condition(condition: Condition, field: FieldValues, left: int, right: int) -> tuple[bool, str]:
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
