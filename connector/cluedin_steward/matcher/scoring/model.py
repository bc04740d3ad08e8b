"""The shipped model: boosted trees, and the kernel that evaluates them."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Scores
from cluedin_steward.runtime.compiled import kernel

MODEL_FILE = "model.json"
# The features of so many pairs stay in the processor's nearest cache.
_PAIRS_AT_ONCE = 128


class Trees(NamedTuple):
    """A row for each tree. Node `n` has the children 2n + 1 and, above its threshold, 2n + 2."""

    features: NDArray[np.uint8]
    thresholds: Scores
    values: Scores
    """Of the leaves, in bits."""


class ScoringModel(NamedTuple):
    people: Trees
    organizations: Trees
    things: Trees
    """From the features of a pair to its weight. Places count as things."""
    context: Trees
    """From a pair's rivals and neighbours to a change of that weight."""


@cache
def shipped_model() -> ScoringModel:
    stages = orjson.loads((files("cluedin_steward.matcher.scoring") / MODEL_FILE).read_bytes())
    return ScoringModel(*(trees_from(stages[name]) for name in ScoringModel._fields))


def trees_from(stage: dict[str, Any]) -> Trees:
    features, thresholds, values = zip(*stage["trees"], strict=True)
    return Trees(np.array(features, np.uint8), np.array(thresholds, np.float32), np.array(values, np.float32))


@kernel
def predict(trees: Trees, matrix: Scores) -> Scores:
    """`matrix` has a row for each feature and a column for each pair."""
    features, thresholds, values = trees
    total, nodes = np.zeros(matrix.shape[1], np.float32), np.empty(_PAIRS_AT_ONCE, np.uint64)
    block = np.zeros((len(matrix), _PAIRS_AT_ONCE), np.float32)
    depth = round(np.log2(features.shape[1] + 1))
    # Many pairs go down one tree together, so that the processor works on several at once.
    for start in range(0, len(total), _PAIRS_AT_ONCE):
        count = min(_PAIRS_AT_ONCE, len(total) - start)
        for feature in range(len(matrix)):
            for pair in range(count):
                block[feature, pair] = matrix[feature, start + pair]
        for tree in range(len(features)):
            nodes[:] = 0
            for _ in range(depth):
                for pair in range(count):
                    node = nodes[pair]
                    is_above = block[features[tree, node], pair] > thresholds[tree, node]
                    nodes[pair] = node + node + np.uint64(1) + np.uint64(is_above)
            for pair in range(count):
                total[start + pair] += values[tree, nodes[pair] - np.uint64(features.shape[1])]
    return total
