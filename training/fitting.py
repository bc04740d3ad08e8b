"""Trains both stages of the model, and for each fold a model that has not seen that fold's tables.

Whatever one stage hands to the next comes from a model that was trained without that table. So the next
stage learns from the mistakes that a user's table will cause, and not from ones that were learned away.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from cluedin_steward.matcher.scoring.context import LEAST_LINK
from cluedin_steward.matcher.scoring.decision import surroundings_of
from cluedin_steward.matcher.scoring.features import Feature, as_matrix, pair_features
from cluedin_steward.matcher.scoring.model import ScoringModel, Trees
from cluedin_steward.matcher.scoring.scorer import Scorer
from cluedin_steward.matcher.scoring.weights import probability_of
from training.boosting import Form, Rows, boost
from training.examples import Example

PAIR_FORM, CONTEXT_FORM = Form(150, 5, 0.15, 0.25), Form(50, 4, 0.1, 0.4)
_DRAWN = 1500
"""About this many matches, and this many non-matches, are drawn from each table."""
_IMPORTANCE_OF_PUBLIC, _IMPORTANCE_OF_VARIANT = 5.0, 2.5


class Fitted(NamedTuple):
    model: ScoringModel
    features: tuple[Sequence[Feature], Sequence[Feature]]
    without: dict[str, ScoringModel]
    """For each table by name, the model that was trained without its fold."""


def fit(examples: Sequence[Example], folds: int, seed: int, form: Form = PAIR_FORM) -> Fitted:
    sources = sorted({own.source for own in examples if own.source})
    fold_of = [(sources.index(own.source) if own.source else at) % folds for at, own in enumerate(examples)]

    def train(rows: list[Rows], form: Form) -> list[Trees]:
        """One for each fold, and then one of all the tables."""
        parts = (
            [own for own, at in zip(rows, fold_of, strict=True) if at != fold] for fold in range(folds + 1)
        )
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(lambda part: boost(part, form, seed), parts))

    def each(make: Callable, *lists: Sequence) -> list:
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(make, examples, *lists))

    pair_rows = each(partial(_pair_rows, seed))
    pair = train(pair_rows, form)
    context_rows = each(partial(_context_rows, seed), [pair[fold] for fold in fold_of])
    models = [ScoringModel(*stages) for stages in zip(pair, train(context_rows, CONTEXT_FORM), strict=True)]
    without = {own.name: models[fold] for own, fold in zip(examples, fold_of, strict=True)}
    return Fitted(models[-1], (pair_rows[0].features, context_rows[0].features), without)


def _pair_rows(seed: int, example: Example) -> Rows:
    odds = example.weights.odds(example.profile, example.weights.evidence(example.found))
    drawn, importance = _draw(seed, example, np.arange(len(odds)), odds / 5)
    features = pair_features(example.profile, example.weights, example.found.take(drawn))
    start = np.zeros(len(drawn), np.float32)
    return Rows(features, as_matrix(features, len(drawn)), example.is_same[drawn], importance, start)


def _context_rows(seed: int, example: Example, trees: Trees) -> Rows:
    scorer = Scorer(ScoringModel(trees, trees), example.profile, example.weights)
    pairs = scorer.weigh(example.left, example.right, example.found)
    surroundings, links = surroundings_of(example.nodes, pairs), np.flatnonzero(pairs.weights >= LEAST_LINK)
    drawn, importance = _draw(seed, example, links, pairs.weights[links] / 2)
    # This stage also calibrates, and real tables are what the scores must be right for.
    importance *= 2 if example.source else 1
    features = surroundings.features(scorer, surroundings.crowding(), pairs.take(drawn))
    return Rows(
        features, as_matrix(features, len(drawn)), example.is_same[drawn], importance, pairs.weights[drawn]
    )


def _draw(seed: int, example: Example, pairs: np.ndarray, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Surprising pairs are drawn more often and count for less, so each table keeps its true proportions."""
    is_same = example.is_same[pairs]
    surprise = probability_of(np.where(is_same, -odds, odds)) + 0.02
    totals = np.bincount(is_same, surprise, 2)
    chance = np.minimum(1, _DRAWN * surprise / totals[is_same.astype(np.intp)])
    drawn = np.random.default_rng(seed).random(len(pairs)) < chance
    worth = (
        1.0
        if not example.source
        else _IMPORTANCE_OF_PUBLIC
        if example.name == example.source
        else _IMPORTANCE_OF_VARIANT
    )
    return pairs[drawn], worth * _DRAWN / 2 / (np.count_nonzero(example.is_same) + 200) / chance[drawn]
