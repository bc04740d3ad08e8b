"""The base classes of the comparisons: `Equivalence` if one sorts values into classes, else `Comparison`."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import MISSING, taken, texts
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.rules.indexes import Index
from cluedin_steward.runtime.workers import Workers

if TYPE_CHECKING:
    from cluedin_steward.matcher.rules.indexes import KeyIndex

Similarities = NDArray[np.float64]
Outcome = TypeVar("Outcome")

FAILS = -1.0
SCORE_LOST_AT_THE_LIMIT = 0.25
"""By a pair that is just within a `distance`. It ranks below nearer ones, but still scores well."""
# Small enough to share a column among the workers, and large enough to hide the cost of a task.
_VALUES_IN_A_BATCH = 25_000
_DISTANCE_OPTIONS = ("max_edits", "max_length_difference", "max_bits", "distance")


class Comparison(ABC):
    """A condition, ready to test many pairs of one field's values, which are given by their codes."""

    tolerance = 1e-12
    """Similarities this near a threshold equal it: far more than rounding, far less than one character."""
    nanoseconds = 20.0
    """Roughly what testing one pair costs, for the planner."""
    usable: Flags | None = None
    """For each value, whether there is anything in it to compare, if some values can lack that."""

    def __init__(self, condition: Condition, field: FieldValues) -> None:
        self.condition = condition
        self.field = field

    @abstractmethod
    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        """From 0 to 1 where the condition holds, and FAILS elsewhere."""

    @abstractmethod
    def amounts(self, left: Indexes, right: Indexes) -> np.ndarray:
        """A measure of each pair, such as its number of edits, which `finding` puts into words."""

    @abstractmethod
    def finding(self, amount: Any) -> str:
        """An amount in plain words, to follow the field's name."""

    def cost(self, left: Indexes, right: Indexes) -> float:
        """Roughly the nanoseconds that testing these pairs takes."""
        return self.nanoseconds * len(left)

    def indexes(self) -> Sequence[Index]:
        """The ways to propose pairs. Each proposes every pair for which the condition holds."""
        return ()

    def key_statistics(self) -> Any:
        """What `portable_indexes` needs to know of a table, going by these values as its sample."""
        return None

    def portable_indexes(self, statistics: Any) -> Sequence["KeyIndex"]:
        """Indexes whose keys and sizes do not depend on which other values are at hand, for a cluster."""
        return ()

    def can_compare(self, codes: Indexes) -> Flags:
        # MISSING picks the last place.
        return codes != MISSING if self.usable is None else np.append(self.usable, False)[codes]

    def closest_values(self, left: Indexes, right: Indexes) -> tuple[Indexes, Indexes]:
        """For each pair of records, the codes of the two values that agree best."""
        field = self.field
        if field.further is None:
            return field.codes[left], field.codes[right]
        pairs, ours = field.entries_of(left)
        places, theirs = field.entries_of(right[pairs])
        pairs, ours, theirs = pairs[places], field.entry_codes[ours[places]], field.entry_codes[theirs]
        comparable = self.can_compare(ours) & self.can_compare(theirs)
        similarity = np.full(len(pairs), 2 * FAILS)
        similarity[comparable] = self.similarity(ours[comparable], theirs[comparable])
        best = np.lexsort((-similarity, pairs))[np.searchsorted(pairs, np.arange(len(left)))]
        return ours[best], theirs[best]

    def findings(self, left: Indexes, right: Indexes) -> pa.Array:
        places, amounts = pd.factorize(self.amounts(left, right))
        return taken(texts(f"{self.field.name} {self.finding(a)}" for a in amounts), places)

    @property
    def floor(self) -> float:
        """The least similarity that passes the threshold."""
        if self.condition.above is not None:
            return self.condition.above + self.tolerance
        return (self.condition.at_least or 0) - self.tolerance

    def passing(self, similarities: Similarities) -> Similarities:
        return np.where(similarities >= self.floor, similarities.clip(0, 1), FAILS)

    def loosened(self, linked: Indexes) -> "Comparison":
        """The comparison with twice the allowed distance: how far apart the ends of a chain may be.

        `linked` has the codes of the values that the chains are made of.
        """
        changes = {}
        for option, value in self.condition:
            if value is not None and option in ("at_least", "above"):
                changes[option] = max(2 * value - 1, value / 2)
            elif value is not None and option in _DISTANCE_OPTIONS:
                changes[option] = 2 * value
        loose = copy.copy(self)
        loose.condition = self.condition.model_copy(update=changes)
        return loose


class Equivalence(Comparison):
    """A comparison that sorts values into classes. It needs no index, and cannot drift."""

    classes: Indexes
    class_names: pa.Array
    """For each value, a text that stands for its class in any table."""
    score: float

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        return np.where(self.amounts(left, right), self.score, FAILS)

    def amounts(self, left: Indexes, right: Indexes) -> Flags:
        return self.classes[left] == self.classes[right]


def percent(similarities: Similarities, tolerance: float) -> NDArray[np.int64]:
    """Rounded down, so that 100 means equal."""
    return ((similarities.clip(0, 1) + tolerance) * 100).astype(np.int64)


def in_batches(
    task: Callable[[Any, pa.Array], Outcome], option: Any, values: pa.Array, workers: Workers
) -> list[Outcome]:
    """`task(option, batch)` for each batch of values. There is always at least one."""
    starts = range(0, max(len(values), 1), _VALUES_IN_A_BATCH)
    # A slice would carry the whole array with it to another process.
    batches = (pa.concat_arrays([values[start : start + _VALUES_IN_A_BATCH]]) for start in starts)
    return list(workers.map(task, option, batches))
