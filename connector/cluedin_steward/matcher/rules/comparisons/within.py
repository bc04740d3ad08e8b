"""`within`: numbers, dates in days, or places in metres, differ by at most a distance."""

from decimal import MAX_PREC, Context, Decimal
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.rules.comparisons.base import (
    FAILS,
    SCORE_LOST_AT_THE_LIMIT,
    Comparison,
    Similarities,
)
from cluedin_steward.matcher.rules.indexes import Keys, ListedKeys
from cluedin_steward.runtime.workers import Workers

_NUMBER = r"^[+-]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})([eE][+-]?\d{1,3})?$"
_DATE = r"^\d{4}-\d\d-\d\d$"
_EXACT = Context(prec=MAX_PREC)
# A float holds 53 bits. The three to spare absorb the rounding of reading and scaling a number.
_LARGEST_SAFE_IN_A_FLOAT = 2**50
# About this many cells on each side of zero have one width. Further out they widen, as floats get coarser.
_EVEN_CELLS = 1e11
# Stands in for a distance of 0, which cannot be divided by.
_LEAST_WIDTH = 1e-9


class Within(Comparison):
    """Values become whole numbers of the last decimal place in use, so 1.1 and 0.8 are exactly 0.3 apart."""

    def __init__(self, condition: Condition, field: FieldValues) -> None:
        super().__init__(condition, field)
        self.places = 0
        self.of_dates = field.type == "date" or (field.type != "number" and _has_dates(field.values))
        if self.of_dates:
            self.units, self.usable = _days(field.values)
        else:
            self.units, self.usable, self.places = _units(field.values)
        self.span = int(self.units.max(initial=0) - self.units.min(initial=0))
        self.nanoseconds = 200.0 if self.units.dtype == object else 15.0

    @property
    def reach(self) -> int:
        """The distance in units."""
        return int(min(Decimal(repr(self.condition.distance)).scaleb(self.places), Decimal(self.span)))

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        gaps, reach = self.amounts(left, right), self.reach
        limit = Decimal(repr(self.condition.distance)).scaleb(self.places) or Decimal(1)
        shares = np.minimum(gaps, reach) / (limit if gaps.dtype == object else float(limit))
        lost = SCORE_LOST_AT_THE_LIMIT * shares.astype(float)
        return np.where(gaps <= reach, 1 - lost, FAILS)

    def amounts(self, left: Indexes, right: Indexes) -> np.ndarray:
        return np.abs(self.units[left] - self.units[right])

    def finding(self, amount: int) -> str:
        if amount == 0:
            return "is the same"
        unit = "" if not self.of_dates else " day" if amount == 1 else " days"
        return f"differs by {Decimal(int(amount)).scaleb(-self.places).normalize():,f}{unit}"

    def indexes(self) -> list[ListedKeys]:
        """Cells as wide as the distance: a pair lies in one cell, or in two neighbours."""
        cells = self.units // max(self.reach, 1)
        near = np.stack([cells, cells - 1, cells + 1] if self.reach else [cells], axis=1)
        keys = pd.factorize(near.ravel())[0] if near.dtype == object else near
        keys = keys.reshape(near.shape).astype(np.uint64)
        return [ListedKeys(f"ranges of {self.field.name}", keys[:, :1], keys)]

    def portable_indexes(self, statistics: None) -> list[ListedKeys]:
        """Units depend on the other values, so these cells come from floats, with room for their rounding.

        They are twice as wide as the distance, and wider still where floats are too coarse for that.
        """
        numbers = self.units.astype(float) if self.of_dates else _floats(self.field.values, self.usable)
        with np.errstate(all="ignore"):
            scaled = np.nan_to_num(numbers / (2 * _EVEN_CELLS * (self.condition.distance or _LEAST_WIDTH)))
        cells = np.floor(_EVEN_CELLS * np.arcsinh(scaled)).astype(np.int64)
        keys = np.stack([cells, cells + 1], axis=1).astype(np.uint64)
        return [ListedKeys(f"ranges of {self.field.name}", keys, keys)]


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> Comparison:
    return (Metres if field.type == "location" else Within)(condition, field)


def _has_dates(values: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(values, _DATE)).as_py())


def _days(values: pa.Array) -> tuple[np.ndarray, Flags]:
    shaped = pc.if_else(pc.match_substring_regex(values, _DATE), values, "0000-00-00")
    year, month, day = (
        pc.utf8_slice_codeunits(shaped, *ends).cast(pa.int64()).to_numpy()
        for ends in ((0, 4), (5, 7), (8, 10))
    )
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    valid = (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return dates.astype(np.int64), valid


def _floats(values: pa.Array, usable: Flags | None) -> np.ndarray:
    return pc.if_else(pa.array(usable), values, "0").cast(pa.float64()).to_numpy()


def _units(values: pa.Array) -> tuple[np.ndarray, Flags, int]:
    """Each number in units of the last decimal place, whether it is a number, and that place."""
    valid = pc.match_substring_regex(values, _NUMBER)
    numbers = pc.if_else(valid, values, "0")
    usable = valid.to_numpy(zero_copy_only=False)
    point, length = pc.find_substring(numbers, ".").to_numpy(), pc.binary_length(numbers).to_numpy()
    places = int(np.where(point < 0, 0, length - point - 1).max(initial=0))
    if places < 16 and not pc.any(pc.match_substring(numbers, "e", ignore_case=True)).as_py():
        floats = numbers.cast(pa.float64()).to_numpy()
        if np.abs(floats).max(initial=0) < _LARGEST_SAFE_IN_A_FLOAT / 10**places:
            return np.rint(floats * 10**places).astype(np.int64), usable, places
    decimals = [Decimal(number) for number in numbers.to_pylist()]
    places = max(0, *(-int(number.as_tuple().exponent) for number in decimals))
    return np.array([int(number.scaleb(places, _EXACT)) for number in decimals], object), usable, places


# `within` on a location: two places are at most so many metres apart, along the ground.


# The mean radius, in metres.
EARTH_RADIUS = 6_371_008.8
# A micrometre, so that a pair at exactly the distance passes.
_ROOM_FOR_ROUNDING = 1e-6
_PLACE = r"^(?P<latitude>[+-]?\d+\.?\d*) (?P<longitude>[+-]?\d+\.?\d*)$"
_CORNERS = np.array(list(product((0, 1), repeat=3)))
# Large odd numbers, which hash a cube's three coordinates into one key.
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
        cubes = _cube_keys(np.floor(scaled))[:, None]
        return [ListedKeys(f"the surroundings of {self.field.name}", cubes, nearest)]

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
