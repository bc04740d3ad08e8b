"""Trains both stages of the model, and for each labelled table a model that has not seen it.

Whatever one stage hands to the next comes from a model that was trained without that table. So the next
stage learns from the mistakes that a user's table will cause, and not from ones that were learned away.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cluedin_steward.matcher.scoring.context import LEAST_LINK, Surroundings
from cluedin_steward.matcher.scoring.features import (
    TREE_SETS,
    Feature,
    as_matrix,
    pair_features,
    tree_sets_of,
)
from cluedin_steward.matcher.scoring.model import ScoringModel, Trees
from cluedin_steward.matcher.scoring.weights import probability_of
from training.boosting import Form, Rows, boost
from training.examples import Example

PAIR_FORM, CONTEXT_FORM = Form(180, 7, 0.1, 0.3), Form(120, 5, 0.1, 0.5)
_DRAWN = 1000
"""About this many matches, and this many non-matches, are drawn from each table."""
_PUBLIC, _VARIANT, _MADE_UP = 6000, 3000, 750
"""What all of a table's matches weigh together."""
_MATCH = 1.6
"""On tables that it has not seen, a model trained on true proportions scores too low."""
_HARD_CASES = 13, 28
"""A table that shows no look-alikes may still hold one, so the few that are planted weigh much.

Of a match, and of a non-match: wrongly joining two is worse than asking a steward."""


class Trained(NamedTuple):
    model: ScoringModel
    features: Sequence[Sequence[Feature]]
    """For each set of trees."""
    without: dict[str, ScoringModel]
    """For each labelled table by name, the model that was trained without it."""


def train(examples: Sequence[Example], seed: int) -> Trained:
    sources = sorted({example.source for example in examples if example.source})

    def each(make: Callable, *lists: Sequence) -> list:
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(make, *lists))

    def boost_without_each(rows: list[Rows], form: Form) -> dict[str | None, Trees]:
        """By the labelled table that was left out. One that has no such rows changes nothing."""
        having = {example.source for example, table in zip(examples, rows, strict=True) if table.features}
        left_out = [None, *(source for source in sources if source in having)]
        parts = [
            [
                table
                for example, table in zip(examples, rows, strict=True)
                if not source or example.source != source
            ]
            for source in left_out
        ]
        trees = dict(zip(left_out, each(lambda part: boost(part, form, seed), parts), strict=True))
        return {source: trees.get(source, trees[None]) for source in (None, *sources)}

    rows = [each(partial(_pair_rows, seed, tree_set), examples) for tree_set in TREE_SETS]
    stages = [boost_without_each(of_tree_set, PAIR_FORM) for of_tree_set in rows]
    # The context's trees are not made yet, and are not used in weighing pairs by themselves.
    first = {source: ScoringModel(*(stage[source] for stage in (*stages, stages[0]))) for source in stages[0]}
    rows.append(each(partial(_context_rows, seed), examples, [first[example.source] for example in examples]))
    context = boost_without_each(rows[-1], CONTEXT_FORM)
    models = {source: model._replace(context=context[source]) for source, model in first.items()}
    features = [next(table for table in stage if table.features).features for stage in rows]
    return Trained(models[None], features, {source: models[source] for source in sources})


def _pair_rows(seed: int, tree_set: int, example: Example) -> Rows:
    profile, weights = example.fitted.profile, example.fitted.weights
    pairs = np.flatnonzero(tree_sets_of(profile, example.found.are_people) == tree_set)
    if not len(pairs):
        return Rows([], *np.empty((4, 0)))
    odds = weights.log_odds(profile, weights.evidence(profile, example.found))[pairs]
    drawn, importance = _draw(seed, example, pairs, odds / 5)
    features = pair_features(profile, weights, example.found.take(drawn), tree_set)
    start = np.zeros(len(drawn), np.float32)
    return Rows(features, as_matrix(features, len(drawn)), example.is_same[drawn], importance, start)


def _context_rows(seed: int, example: Example, model: ScoringModel) -> Rows:
    fitted = replace(example.fitted, model=model)
    pairs = fitted.weigh(example.left, example.right, example.found)
    surroundings, links = Surroundings.of(example.nodes, pairs), np.flatnonzero(pairs.weights >= LEAST_LINK)
    drawn, importance = _draw(seed, example, links, pairs.weights[links] / 2)
    # This stage also calibrates, and real tables are what the scores must be right for.
    importance *= 2 if example.source else 1
    features = surroundings.features(
        fitted.profile, fitted.weights, surroundings.crowding(), pairs.take(drawn)
    )
    return Rows(
        features, as_matrix(features, len(drawn)), example.is_same[drawn], importance, pairs.weights[drawn]
    )


def _draw(seed: int, example: Example, pairs: np.ndarray, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Surprising pairs are drawn more often and count for less, so each table keeps its true proportions."""
    is_same, is_hard_case = example.is_same[pairs], example.is_hard_case[pairs]
    surprise = probability_of(np.where(is_same, -odds, odds)) + 0.02
    totals = np.bincount(is_same, surprise, 2)
    chance = np.minimum(1, _DRAWN * surprise / totals[is_same.astype(np.intp)] + is_hard_case)
    drawn = np.random.default_rng(seed).random(len(pairs)) < chance
    worth = _MADE_UP if not example.source else _PUBLIC if example.name == example.source else _VARIANT
    importance = worth / (np.count_nonzero(example.is_same) + 200) / chance * np.where(is_same, _MATCH, 1)
    return pairs[drawn], np.where(is_hard_case, np.where(is_same, *_HARD_CASES), importance)[drawn]
