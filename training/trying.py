"""Runs a model on an example as a match with no job would, and measures the outcome."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from cluedin_steward.job import Score
from cluedin_steward.matcher.scoring.decision import decide_pairs, in_context, surroundings_of
from cluedin_steward.matcher.scoring.model import ScoringModel
from cluedin_steward.matcher.scoring.scorer import Scorer, WeighedPairs
from cluedin_steward.matcher.scoring.waivers import find_waivers
from training.boosting import Form
from training.examples import Accuracy, Example
from training.fitting import PAIR_FORM, Fitted, fit

_BANDS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1.01)
# Trees of depth 1 add up one curve for each feature, much as a logistic regression would.
_FORMS = (Form(300, 1, 0.3, 0.25), Form(150, 3, 0.15, 0.25), PAIR_FORM, Form(150, 7, 0.15, 0.25))


def weigh_example(example: Example, model: ScoringModel) -> tuple[WeighedPairs, Score]:
    scorer = Scorer(model, example.profile, example.weights)
    pairs = scorer.weigh(example.left, example.right, example.found)
    surroundings = surroundings_of(example.nodes, pairs)
    pairs = pairs._replace(weights=in_context(scorer, surroundings, surroundings.crowding(), pairs))
    return pairs, Score(waive=find_waivers(scorer.profile, example.nodes, pairs))


def accuracy_of(example: Example, model: ScoringModel) -> Accuracy:
    return example.accuracy(decide_pairs(example.nodes, *weigh_example(example, model)).is_match)


def print_trial(examples: Sequence[Example], fitted: Fitted) -> None:
    """For each labelled table. All but the last F1 and precision are by the model trained without it."""
    rows, chances, labels = {}, [], []
    for example in _public(examples):
        pairs, score = weigh_example(example, fitted.without[example.name])
        decided = decide_pairs(example.nodes, pairs, score)
        queue = decided.is_review & (decided.group_of[pairs.left] != decided.group_of[pairs.right])
        rows[example.name] = (
            example.ceiling,
            *example.accuracy(decided.is_match),
            _auc(decided.chances[queue], example.is_same[queue]),
            *accuracy_of(example, fitted.model)[:2],
        )
        chances.append(decided.chances)
        labels.append(example.is_same)
    columns = ["ceiling", "F1", "precision", "recall", "queue AUC", "shipped F1", "shipped precision"]
    table = pd.DataFrame.from_dict(rows, "index", columns=columns)
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())
    print("Calibration: for each band of scores, the mean over the tables of the share of true pairs")
    for low, high in pairwise(_BANDS):
        bands = [own[(low <= chance) & (chance < high)] for chance, own in zip(chances, labels, strict=True)]
        true = np.mean([own.mean() for own in bands if len(own) >= 20])
        print(f"  {low:.2f} to {min(high, 1):.2f}: {true:.3f}")


def print_forms(examples: Sequence[Example], seed: int) -> None:
    """Mean F1 on tables left out in four folds, for other forms of model and other training tables."""
    trials = [(f"{form.trees} trees of depth {form.depth}", examples, form) for form in _FORMS]
    trials.append(("without made-up tables", [own for own in examples if own.source], PAIR_FORM))
    for name, chosen, form in trials:
        without = fit(chosen, 4, seed, form).without
        print(f"{name}: {np.mean([accuracy_of(own, without[own.name]).f1 for own in _public(examples)]):.3f}")


def _public(examples: Sequence[Example]) -> list[Example]:
    return [own for own in examples if own.name == own.source]


def _auc(chances: np.ndarray, is_same: np.ndarray) -> float:
    """The chance that a true pair outranks a false one."""
    true, false = np.count_nonzero(is_same), np.count_nonzero(~is_same)
    ranks = pd.Series(chances).rank().to_numpy()
    return (
        (ranks[is_same].sum() - true * (true + 1) / 2) / (true * false) if min(true, false) >= 5 else np.nan
    )
