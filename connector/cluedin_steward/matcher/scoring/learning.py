"""Learns what stewards mean by "the same": a correction to the model, and conflicts to lift."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Flags, Scores
from cluedin_steward.job.definition import LIKENESS, ConflictName, Taught
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.matcher.scoring.conflicts import CONFLICTS, bits_of
from cluedin_steward.matcher.scoring.weighed_pairs import SURE, WeighedPairs
from cluedin_steward.matcher.scoring.weights import probability_of

# Stewards slip too. Allowing for that keeps one wrong answer from outweighing the model.
_WRONG_ANSWERS = 0.05
# How far each term may be expected to move, in bits, in a table that the model misjudges.
_PRIOR_SPREAD, _SCALE_SPREAD, _LEVEL_SPREAD, _LIKENESS_SPREAD = 2.5, 0.2, 1.5, 1.5
# Before any answer. The model suits most tables, so answers must show that it does not suit this one.
_ODDS_OF_MISJUDGING = 0.3
_ANSWERS_FOR_FULL_EFFECT = 16
"""Fewer answers teach less, so that a handful of wrong ones can do no harm."""
_ANSWERS_BEFORE_LIFTING, _ANSWERS_TO_LIFT = 5, 8
"""After so many of `same`, so many more lift a conflict, surest pairs first. A `different` undoes that."""
# Of Newton's method, whose steps are damped, and so need more rounds than usual.
_ROUNDS = 25


class Answers(NamedTuple):
    pairs: WeighedPairs
    is_same: Flags
    worth: np.ndarray
    """From 0 to 1: how far each counts as an answer to a pair that was drawn at random."""


class Correction:
    """A Bayesian logistic regression on top of the model's weights, with a term for each field's levels."""

    def __init__(
        self, fields: Sequence[str], answers: Answers, others: WeighedPairs, base: Taught | None
    ) -> None:
        """`others` is a sample of the table's pairs. The answers add to the lesson `base`."""
        self._fields, self._answers, self._others, self._base = fields, answers, others, base or Taught()
        levels = np.concatenate([answers.pairs.levels, others.levels], axis=1)
        self._terms = [(row, level) for row, seen in enumerate(levels) for level in np.unique(seen) if level]
        self._found, self._covariance, evidence = _ridge_logistic(
            self._columns(answers.pairs), answers._replace(pairs=answers.pairs.as_taught(base, fields))
        )
        # The model is most often right, so it is corrected only as far as the answers show it to be wrong.
        belief = float(probability_of(np.log2(_ODDS_OF_MISJUDGING) + evidence))
        self._effect = belief * min(1, answers.worth.sum() / _ANSWERS_FOR_FULL_EFFECT) ** 2

    def taught(self, threshold: float) -> Taught:
        prior, scale, *rest = (self._effect * self._found).tolist()
        weights = {
            field: {LIKENESS: term * _LIKENESS_SPREAD}
            for field, term in zip(self._fields, rest, strict=False)
        }
        for (row, level), term in zip(self._terms, rest[len(self._fields) :], strict=True):
            weights[self._fields[row]][list(Level)[level].key] = term * _LEVEL_SPREAD
        taught = self._base.plus(prior * _PRIOR_SPREAD, scale * _SCALE_SPREAD, weights)
        return taught.model_copy(update={"lifted": self._lifted(taught, threshold)})

    def stakes(self, threshold: float) -> Scores:
        """For each of the other pairs, the chance that more answers would change what becomes of it."""
        columns = self._columns(self._others)
        lead = self._others.weights + columns @ self._found - threshold
        spread = np.sqrt(np.einsum("ij,ij->i", columns @ self._covariance, columns))
        is_match = probability_of(2.45 * lead / spread)  # The normal distribution's, near enough.
        stakes = np.minimum(is_match, 1 - is_match) * spread
        for conflict in CONFLICTS:
            same, different = self._overruling(conflict.name, np.ones(len(self._answers.is_same), np.bool_))
            in_conflict = self._others.conflicts & bits_of([conflict.name]) > 0
            is_open = same < _ANSWERS_BEFORE_LIFTING + _ANSWERS_TO_LIFT * (1 + different)
            stakes[in_conflict] = is_match[in_conflict] * 0.2**different * is_open
        return stakes

    def _columns(self, pairs: WeighedPairs) -> np.ndarray:
        columns = [
            np.full(len(pairs.weights), _PRIOR_SPREAD),
            _SCALE_SPREAD * pairs.weights.clip(-SURE, SURE),
            *(_LIKENESS_SPREAD * pairs.similarity),
            *(_LEVEL_SPREAD * (pairs.levels[row] == level) for row, level in self._terms),
        ]
        return np.column_stack(columns)

    def _overruling(self, conflict: ConflictName, counted: Flags) -> tuple[float, float]:
        """The answers `same` and `different` to pairs that have this conflict."""
        pairs, is_same, worth = self._answers
        worth = worth * counted * (pairs.conflicts & bits_of([conflict]) > 0)
        return worth[is_same].sum(), worth[~is_same].sum()

    def _lifted(self, taught: Taught, threshold: float) -> dict[ConflictName, float]:
        answered, others = (
            pairs.as_taught(taught, self._fields) for pairs in (self._answers.pairs, self._others)
        )
        lifted = {}
        for conflict in CONFLICTS:
            same, different = self._overruling(conflict.name, answered.weights >= threshold)
            share = (same - _ANSWERS_BEFORE_LIFTING) / _ANSWERS_TO_LIFT - different
            conflicted = others.weights[
                (others.conflicts & bits_of([conflict.name]) > 0) & (others.weights >= threshold)
            ]
            if conflict.name in self._base.lifted and not different:
                lifted[conflict.name] = self._base.lifted[conflict.name]
            elif share > 0 and len(conflicted):
                lifted[conflict.name] = round(float(np.quantile(conflicted, max(1 - share, 0))), 1)
        return lifted


def _ridge_logistic(columns: np.ndarray, answers: Answers) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The terms, their covariance, and log2 of how much better they explain the answers than no terms do.

    It is Newton's method. An answer that goes against everything else is taken for a slip, and counts less.
    """
    start, is_same, worth = answers.pairs.weights.clip(-SURE, SURE), answers.is_same, answers.worth
    found, unit = np.zeros(columns.shape[1]), np.eye(columns.shape[1])

    def likelihoods(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chance = probability_of(start + columns @ terms).astype(np.float64)
        if_right = np.where(is_same, chance, 1 - chance)
        return chance, if_right * (1 - _WRONG_ANSWERS), (1 - if_right) * _WRONG_ANSWERS

    for _ in range(_ROUNDS):
        chance, if_right, if_wrong = likelihoods(found)
        slope = (
            np.log(2) * columns.T @ (worth * if_right / (if_right + if_wrong) * (is_same - chance)) - found
        )
        curve = (
            np.log(2) ** 2 * (columns.T * (worth * np.maximum(chance * (1 - chance), 0.05))) @ columns + unit
        )
        found += np.linalg.solve(curve, slope)
    gain = worth @ (np.log(sum(likelihoods(found)[1:])) - np.log(sum(likelihoods(0 * found)[1:])))
    evidence = gain - found @ found / 2 - np.linalg.slogdet(curve)[1] / 2
    return found, np.linalg.inv(curve), evidence / np.log(2)
