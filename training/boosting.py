"""Trains boosted trees with LightGBM, and turns them into the arrays that the product's kernels read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from cluedin_steward.columns.frames import Flags, Scores
from cluedin_steward.matcher.scoring.features import Feature
from cluedin_steward.matcher.scoring.model import Trees, trees_from

_BLUR = 0.6
_NEVER = 1e9
"""The threshold of a node that does not split."""


class Form(NamedTuple):
    trees: int
    depth: int
    learning_rate: float
    feature_share: float
    """Each tree sees only this share of the features, so that the model leans on no few of them."""


class Rows(NamedTuple):
    """Training pairs of one table."""

    features: Sequence[Feature]
    matrix: Scores
    is_same: Flags
    importance: np.ndarray
    start: Scores
    """The weight that the trees add to."""


def boost(tables: Sequence[Rows], form: Form, seed: int) -> Trees:
    tables = [table for table in tables if table.features]
    settings = {
        "objective": "binary",
        "max_depth": form.depth,
        "num_leaves": 2**form.depth,
        "learning_rate": form.learning_rate,
        "monotone_constraints": [feature.direction for feature in tables[0].features],
        "monotone_constraints_method": "intermediate",
        "min_sum_hessian_in_leaf": 40,
        "lambda_l2": 20,
        "max_delta_step": 3,
        "feature_fraction": form.feature_share,
        "max_bin": 63,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": seed,
        "verbose": -1,
    }
    data = lightgbm.Dataset(
        _blurred(np.concatenate([table.matrix.T for table in tables]), tables[0].features, seed),
        np.concatenate([table.is_same for table in tables]),
        weight=np.concatenate([table.importance for table in tables]),
        init_score=np.concatenate([table.start for table in tables]) * np.log(2),
    )
    trees = lightgbm.train(settings, data, form.trees).dump_model()["tree_info"]
    return trees_from({"trees": [_as_arrays(tree["tree_structure"], form.depth) for tree in trees]})


def _blurred(matrix: Scores, features: Sequence[Feature], seed: int) -> Scores:
    """A feature of a whole table would let the trees recognise that table, unless noise hides its digits."""
    random = np.random.default_rng(seed)
    for column, feature in zip(matrix.T, features, strict=True):
        if feature.name.endswith("in the table"):
            column += _BLUR * column.std() * random.standard_normal(len(column), np.float32)
    return matrix


def _as_arrays(root: dict[str, Any], depth: int) -> tuple[list[int], list[float], list[float]]:
    inner = 2**depth - 1
    features, thresholds, leaves = [0] * inner, [_NEVER] * inner, [0.0] * (inner + 1)

    def fill(place: int, node: dict[str, Any]) -> None:
        if place >= inner:
            leaves[place - inner] = round(node["leaf_value"] / np.log(2), 3)
        elif "leaf_value" in node:
            fill(2 * place + 1, node)
        else:
            features[place], thresholds[place] = node["split_feature"], float(f"{node['threshold']:.5g}")
            fill(2 * place + 1, node["left_child"])
            fill(2 * place + 2, node["right_child"])

    fill(0, root)
    return features, thresholds, leaves


def as_data(trees: Trees, features: Sequence[Feature]) -> dict[str, Any]:
    """What `trees_from` reads, with the names that the features had when the trees were trained."""
    return {"features": [feature.name for feature in features], "trees": list(zip(*trees, strict=True))}
