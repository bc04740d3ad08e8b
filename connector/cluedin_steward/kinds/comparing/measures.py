"""Values that lie at a distance from each other: dates, numbers, places on the map and embeddings."""

from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import matches
from cluedin_steward.columns.frames import Indexes
from cluedin_steward.kinds.comparing.codes import Codes, compare_codes
from cluedin_steward.kinds.comparing.comparer import (
    SKETCH_BITS,
    WHOLE,
    Agreement,
    Comparer,
    Expected,
    ExpectedLevels,
    KeySet,
    Values,
    by_level,
    first_level,
)
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.spelling import Bytes, Hashes, Offsets, combine, hash_ranges
from cluedin_steward.runtime.compiled import kernel

_NUMBER = r"-?\d{1,30}(?:\.\d{1,30})?"
# In years: the least by which a parent is older than a child.
_GENERATION = 14
_METRES_IN_A_DEGREE = 111_195
_BY_DISTANCE = {
    Level.SAME: Expected(0.45, 1),
    Level.CLOSE: Expected(0.25, 10),
    Level.NEAR: Expected(0.18, 100),
    Level.DIFFERENT: Expected(0.12, np.inf),
}


class Dates(Codes):
    LEVELS: ClassVar[ExpectedLevels] = {
        Level.SAME: Expected(0.8, 1),
        Level.TYPO: Expected(0.08, 30),
        Level.SWAPPED: Expected(0.02, 1),
        Level.CLOSE: Expected(0.04, 600),
        Level.DIFFERENT: Expected(0.04, 8000),
        Level.FAR: Expected(0.02, np.inf),
    }
    KEY_SETS = (WHOLE, KeySet("two parts", 0.85, 0.2))

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        parts = _date_parts(self.offsets, self.data)
        self._parts, bare_years = parts[:, :3], parts[:, 3]
        self._years = np.fmax(self._parts @ [1, 1 / 12, 1 / 365], bare_years + 0.6)
        self._is_long = np.diff(self.offsets) > len("2000-01")

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        edits, _ = compare_codes(self.offsets, self.data, left, right)
        (year, month, day), (other_year, other_month, other_day) = self._parts[left].T, self._parts[right].T
        years = np.abs(self._years[left] - self._years[right])
        is_swapped = (year == other_year) & (month == other_day) & (day == other_month)
        same_birthday = (month == other_month) & (day == other_day)
        two_slips = (edits == 2) & self._is_long[left] & self._is_long[right]
        return by_level(
            first_level(
                (Level.SAME, edits == 0),
                (Level.TYPO, edits == 1),
                (Level.SWAPPED, is_swapped),
                (Level.CLOSE, (years < 1.1) | same_birthday | two_slips),
                (Level.FAR, years > _GENERATION),
                # A garbled date contradicts nothing.
                (Level.MISSING, np.isnan(self._years[left]) != np.isnan(self._years[right])),
            )
        )

    def keys(self, key_set: KeySet, codes: Indexes) -> Hashes:
        if key_set is WHOLE:
            return super().keys(key_set, codes)
        return self._hashed_parts(codes)[:, :3]

    def sketches(self) -> Hashes:
        return _sketch_of(self._hashed_parts(np.arange(len(self._parts), dtype=np.int32)))

    def _hashed_parts(self, codes: Indexes) -> Hashes:
        """Each two of the year, month and day; and then the year and the day alone.

        They are read from either end of the text, so that a garbled date keeps the parts that are whole.
        """
        starts, ends = self.offsets[codes], self.offsets[codes + 1]
        year, year_and_month = (
            hash_ranges(self.data, starts, np.minimum(starts + size, ends)) for size in (4, 7)
        )
        day, month_and_day = (
            hash_ranges(self.data, np.maximum(ends - size, starts), ends) for size in (2, 5)
        )
        parts = np.column_stack([year_and_month, combine(year, day), month_and_day, year, day])
        return combine(parts, parts)


class Amounts(Comparer):
    LEVELS = _BY_DISTANCE
    _CLOSE, _NEAR = 0.06, 0.3

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        self._numbers = _figures(values.texts, f"^{_NUMBER}$", " ", 1)[:, 0]

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        gap = np.nan_to_num(self._gap(self._numbers[left], self._numbers[right]), nan=np.inf) * 1.0
        gap[left == right] = 0
        levels = first_level(
            (Level.SAME, gap == 0), (Level.CLOSE, gap <= self._CLOSE), (Level.NEAR, gap <= self._NEAR)
        )
        return Agreement(levels, (2 / (1 + np.minimum(gap, 1e6) / self._NEAR * 2) - 1).astype(np.float32))

    def _gap(self, one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.abs(one - other) / np.maximum(np.minimum(np.abs(one), np.abs(other)), 1e-9)


class Years(Amounts):
    _CLOSE, _NEAR = 1, 10

    def _gap(self, one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.abs(one - other)


class Locations(Comparer):
    LEVELS = _BY_DISTANCE
    KEY_SETS = (KeySet("block", 0.9, 0.3), KeySet("district", 1.0, 0.7))
    _CELL_METRES: ClassVar = {"block": 200, "district": 3000}

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        self._degrees = _figures(values.texts, f"^{_NUMBER} {_NUMBER}$", " ", 2)

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        (north, east), (other_north, other_east) = self._degrees[left].T, self._degrees[right].T
        across = ((east - other_east + 180) % 360 - 180) * np.cos(np.radians((north + other_north) / 2))
        metres = np.hypot(north - other_north, across) * _METRES_IN_A_DEGREE
        levels = first_level(
            (Level.SAME, metres <= 30),
            (Level.CLOSE, metres <= 200),
            (Level.NEAR, metres <= 1500),
            (Level.MISSING, np.isnan(metres)),
        )
        # From 1 at the same spot, through 0 at 300 metres, to -1 at 100 kilometres.
        similarity = np.maximum(1 - np.log10(1 + metres) / 2.5, -1)
        return Agreement(levels, np.nan_to_num(similarity).astype(np.float32))

    def keys(self, key_set: KeySet, codes: Indexes) -> Hashes:
        return self._cells(codes, self._CELL_METRES[key_set.name], 3)

    def sketches(self) -> Hashes:
        return _sketch_of(self._cells(np.arange(len(self._degrees), dtype=np.int32), 1000, 7))

    def _cells(self, codes: Indexes, metres: int, grids: int) -> Hashes:
        """Each place's cell in several grids, which are shifted so that close places share at least one."""
        scaled = np.nan_to_num(self._degrees[codes] + 360) * (_METRES_IN_A_DEGREE / metres)
        north, east = (scaled.T[:, :, None] + np.arange(grids) / grids).astype(np.uint64)
        return combine(north * np.uint64(grids) + np.arange(grids, dtype=np.uint64), east)


class Embeddings(Comparer):
    LEVELS = _BY_DISTANCE
    KEY_SETS = (WHOLE, KeySet("directions", 0.9, 0.5))
    _BANDS, _SIDES_IN_A_BAND = 8, 14

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        assert values.vectors is not None
        self._vectors = values.vectors

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        cosines = np.einsum("ij,ij->i", self._vectors[left], self._vectors[right])
        levels = first_level(
            (Level.SAME, cosines >= 0.97), (Level.CLOSE, cosines >= 0.85), (Level.NEAR, cosines >= 0.65)
        )
        return Agreement(levels, np.maximum(3 * cosines - 2, -1))

    def keys(self, key_set: KeySet, codes: Indexes) -> Hashes:
        if key_set is WHOLE:
            return super().keys(key_set, codes)
        bands = np.arange(self._BANDS, dtype=np.uint64)
        sides = [self._sides(codes, self._SIDES_IN_A_BAND, seed) for seed in range(self._BANDS)]
        return combine(np.column_stack(sides), bands)

    def sketches(self) -> Hashes:
        return self._sides(np.arange(len(self._vectors), dtype=np.int32), SKETCH_BITS, self._BANDS)

    def _sides(self, codes: Indexes, count: int, seed: int) -> Hashes:
        """A bit for the side of each of some random planes. Close vectors lie on the same side of most."""
        planes = np.random.RandomState(seed).standard_normal((self._vectors.shape[1], count))
        return (self._vectors[codes] @ planes > 0) @ (np.uint64(1) << np.arange(count, dtype=np.uint64))


def _sketch_of(rows: Hashes) -> Hashes:
    return np.bitwise_or.reduce(np.uint64(1) << (rows >> np.uint64(32)) % np.uint64(SKETCH_BITS), axis=1)


@kernel
def _date_parts(offsets: Offsets, data: Bytes) -> NDArray[np.float64]:
    """The year, month and day of each date such as 1980-01-31, and then any bare year. The rest is NaN."""
    parts = np.full((len(offsets) - 1, 4), np.nan)
    for value in range(len(parts)):
        length, year, month, day = offsets[value + 1] - offsets[value], 0, 0, 0
        fits = length in (4, 10)
        for place in range(length * fits):
            digit = int(data[offsets[value] + place]) - ord("0")
            fits &= digit == ord("-") - ord("0") if place in (4, 7) else 0 <= digit <= 9
            year = 10 * year + digit if place < 4 else year
            month = 10 * month + digit if 4 < place < 7 else month
            day = 10 * day + digit if place > 7 else day
        if fits and length == 4:
            parts[value, 3] = year
        elif fits and month <= 12 and day <= 31:
            parts[value, 0], parts[value, 1], parts[value, 2] = year, month, day
    return parts


def _figures(values: pa.Array, pattern: str, separator: str, count: int) -> NDArray[np.float64]:
    """A row of numbers for each value, which are NaN if it does not fit the pattern."""
    fits = matches(values, pattern)
    figures = np.full((len(values), count), np.nan)
    parts = pc.split_pattern(values if fits.all() else values.filter(pa.array(fits)), separator).flatten()
    figures[fits] = parts.cast(pa.float64()).to_numpy().reshape(-1, count)
    return figures
