"""Learns what stewards mean by "the same": a correction to the model, and vetoes to waive."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluedin_steward.frames import Flags, Scores
from cluedin_steward.job.score import LIKENESS, Score, Taught, VetoName
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.matcher.scoring.scorer import WeighedPairs
from cluedin_steward.matcher.scoring.vetoes import RULING_OUT, VETOES, VetoBits, bits_of
from cluedin_steward.matcher.scoring.weights import probability_of

ANSWERS_TO_WAIVE = 10
_SHARE_TO_WAIVE = 0.9
_SURE = 8
"""`scale` multiplies a weight up to this size."""
_MOST_ANSWERS = 5000
_WRONG_ANSWERS = 0.05
# How far each term is expected to move, in bits.
_PRIOR_SPREAD, _SCALE_SPREAD, _LEVEL_SPREAD, _LIKENESS_SPREAD = 1.5, 0.2, 1.3, 1.3
_ROUNDS = 25


class Answers(NamedTuple):
    """The verdicts on weighed pairs."""

    places: np.ndarray
    is_same: Flags


def taught_parts(taught: Taught | None, fields: Sequence[str], pairs: WeighedPairs) -> Scores:
    """What was taught adds this to each pair's weight."""
    if taught is None:
        return np.zeros(len(pairs.weights), np.float32)
    total = np.float32(taught.prior) + np.float32(taught.scale) * pairs.weights.clip(-_SURE, _SURE)
    for row, field in enumerate(fields):
        if written := taught.weights.get(field):
            total += np.array([written.get(level.key, 0) for level in Level], np.float32)[pairs.levels[row]]
            total += np.float32(written.get(LIKENESS, 0)) * pairs.similarity[row]
    return total


def learn(score: Score, fields: Sequence[str], pairs: WeighedPairs, answers: Answers) -> Score:
    """The section with `taught` learned anew, and with the vetoes waived that stewards keep overruling."""
    if not len(answers.places):
        return score
    places, is_same = (own[np.argsort(answers.places)][:: 1 + len(own) // _MOST_ANSWERS] for own in answers)
    answered = pairs.take(places)
    terms = [
        (row, level) for row, levels in enumerate(answered.levels) for level in np.unique(levels) if level
    ]
    columns = [
        np.full(len(places), _PRIOR_SPREAD),
        _SCALE_SPREAD * answered.weights.clip(-_SURE, _SURE),
        *(_LIKENESS_SPREAD * answered.similarity),
        *(_LEVEL_SPREAD * (answered.levels[row] == level) for row, level in terms),
    ]
    prior, scale, *rest = _ridge_logistic(np.column_stack(columns), answered.weights, is_same).tolist()
    weights = {
        field: {LIKENESS: round(own * _LIKENESS_SPREAD, 2)} for field, own in zip(fields, rest, strict=False)
    }
    for (row, level), own in zip(terms, rest[len(fields) :], strict=True):
        weights[fields[row]][list(Level)[level].key] = round(own * _LEVEL_SPREAD, 2)
    taught = Taught(
        prior=round(prior * _PRIOR_SPREAD, 2), scale=round(scale * _SCALE_SPREAD, 2), weights=weights
    )
    is_likely = answered.weights + taught_parts(taught, fields, answered) > 0
    waived = _with_overruled(score, answered.vetoes[is_likely], is_same[is_likely])
    return score.model_copy(update={"taught": taught, "waive": waived})


def held_by_one(vetoes: VetoBits, name: VetoName, score: Score) -> Flags:
    """The pairs that no other veto keeps from being grouped. One that rules out only adds to another."""
    return vetoes & ~(bits_of(score.waive) | RULING_OUT) == bits_of([name])


def _ridge_logistic(columns: np.ndarray, start: Scores, is_same: Flags) -> np.ndarray:
    """Newton's method. An answer that goes against everything else is taken for a slip, and counts less."""
    columns, found = columns.astype(np.float64), np.zeros(columns.shape[1])
    for _ in range(_ROUNDS):
        chance = probability_of(start + columns @ found).astype(np.float64)
        as_answered = np.where(is_same, chance, 1 - chance) * (1 - _WRONG_ANSWERS)
        trust = as_answered / (as_answered + _WRONG_ANSWERS * (1 - as_answered))
        slope = np.log(2) * columns.T @ (trust * (is_same - chance)) - found
        curve = np.log(2) ** 2 * (columns.T * np.maximum(chance * (1 - chance), 0.05)) @ columns
        found += np.linalg.solve(curve + np.eye(len(found)), slope)
    return found


def _with_overruled(score: Score, vetoes: VetoBits, is_same: Flags) -> tuple[VetoName, ...]:
    """An answer speaks only to the one veto that held its pair back, so it lifts none of another kind."""
    waived = list(score.waive)
    for veto in VETOES:
        held = held_by_one(vetoes, veto.name, score)
        if held.sum() >= ANSWERS_TO_WAIVE and is_same[held].mean() >= _SHARE_TO_WAIVE:
            waived += [own.name for own in VETOES if np.mean(vetoes[held] & bits_of([own.name]) > 0) > 0.5]
    return tuple(dict.fromkeys(waived))
