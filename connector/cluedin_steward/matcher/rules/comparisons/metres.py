"""`within` on a location: two places are at most so many metres apart, along the ground."""

from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.job import Condition
from cluedin_steward.matcher.rules.comparisons.base import (
    FAILS,
    SCORE_LOST_AT_THE_LIMIT,
    Comparison,
    Similarities,
)
from cluedin_steward.matcher.rules.key_index import Keys, ListedKeys

EARTH_RADIUS = 6_371_008.8
_ROOM_FOR_ROUNDING = 1e-6
_PLACE = r"^(?P<latitude>[+-]?\d+\.?\d*) (?P<longitude>[+-]?\d+\.?\d*)$"
_CORNERS = np.array(list(product((0, 1), repeat=3)))
_AXIS_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)


class Metres(Comparison):
    """Compares places as points in space, so the poles and the 180th meridian need no special case."""

    nanoseconds = 70.0

    def __init__(self, condition: Condition, field: FieldValues) -> None:
        super().__init__(condition, field)
        self.points, self.usable = _points(field.values)

    @property
    def reach(self) -> float:
        return min(self.condition.distance or 0, 4 * EARTH_RADIUS) + _ROOM_FOR_ROUNDING

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        share = self._metres(left, right) / self.reach
        return np.where(share <= 1, 1 - SCORE_LOST_AT_THE_LIMIT * share, FAILS)

    def amounts(self, left: Indexes, right: Indexes) -> NDArray[np.int64]:
        return np.ceil(self._metres(left, right) - _ROOM_FOR_ROUNDING).astype(np.int64)

    def finding(self, amount: int) -> str:
        return f"is {amount:,} m away" if amount else "is the same"

    def indexes(self) -> list[ListedKeys]:
        """Cubes twice as wide as the distance: a neighbour lies in one of the eight nearest."""
        scaled = self.points / (2 * (self.reach + _ROOM_FOR_ROUNDING))
        lowest = np.floor(scaled - 0.5)
        nearest = np.column_stack([_cube_keys(lowest + corner) for corner in _CORNERS])
        own = _cube_keys(np.floor(scaled))[:, None]
        return [ListedKeys(f"the surroundings of {self.field.name}", own, nearest)]

    def portable_indexes(self, statistics: None) -> list[ListedKeys]:
        return self.indexes()

    def _metres(self, left: Indexes, right: Indexes) -> NDArray[np.float64]:
        chords = np.linalg.norm(self.points[left] - self.points[right], axis=1)
        return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1))


def _cube_keys(cubes: NDArray[np.float64]) -> Keys:
    return (cubes.astype(np.int64).view(np.uint64) * _AXIS_MULTIPLIERS).sum(axis=1, dtype=np.uint64)


def _points(values: pa.Array) -> tuple[NDArray[np.float64], Flags]:
    """Each place in metres from the Earth's centre, and whether the value is a place at all."""
    parts = pc.extract_regex(values, _PLACE).flatten()
    degrees = np.array([part.cast(pa.float64()).fill_null(np.inf).to_numpy() for part in parts])
    usable = (np.abs(degrees[0]) <= 90) & (np.abs(degrees[1]) <= 180)
    latitude, longitude = np.radians(np.where(usable, degrees, 0))
    across = np.cos(latitude)
    directions = np.column_stack([across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)])
    return EARTH_RADIUS * directions, usable
