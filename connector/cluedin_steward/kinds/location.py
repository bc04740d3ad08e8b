"""Places on the map, as latitude and longitude in decimal degrees: "55.6761 12.5683"."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import blank, each, joined, matches, rewrite, where
from cluedin_steward.columns.frames import TEXT
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind, Recognition

_DEGREES = r"-?\d{1,3}(?:\.\d+)?(?:e-\d\d?)?"
_PAIR = rf"^{_DEGREES} {_DEGREES}$"
_FIGURE = r"(\d{1,3}(?:\.\d+)?)"
_SEXAGESIMAL = re.compile(rf"{_FIGURE} ?[°od]? ?(?:{_FIGURE} ?' ?)?(?:{_FIGURE} ?(?:\"|'') ?)?([nsew])\b")
_EVIDENT = r"^\D{0,16}\d{1,3}\.\d{3,}[^\d.]{1,16}\d{1,3}\.\d{3,}\D{0,3}$|^\d\d?°.*[ns]\b.*\d°"
_DECIMALS = 6  # About a tenth of a metre.


def clean_location(values: pa.Array) -> pa.Array:
    """Each place in degrees. Half a pair, one off the map, and a failed geocoder's 0,0 are missing."""
    pairs = where(values, ~matches(values, _PAIR), _as_pair)
    is_pair = matches(pairs, _PAIR)
    return where(blank(pairs, ~is_pair), is_pair, _rounded)


def _as_pair(values: pa.Array) -> pa.Array:
    values = rewrite(
        values,
        (r"^(-?\d+),(\d+)[,;]? (-?\d+),(\d+)$", r"\1.\2 \3.\4"),
        (r"^(-?\d+),(\d+) (-?\d+)$", r"\1.\2 \3"),
        (r"^(-?\d+) (-?\d+),(\d+)$", r"\1 \2.\3"),
        # One number with a decimal comma is half a pair.
        (r"^-?\d+,\d+$", ""),
        # Well-known text, and a longitude that is labelled, put the longitude first.
        (rf"^(?:srid=\d+;)?point ?\( ?({_DEGREES}) ({_DEGREES}) ?\)$", r"\2 \1"),
        (rf"^\W*(?:lon|lng)[a-z]*[\"':= ]+({_DEGREES})\W+lat[a-z]*[\"':= ]+({_DEGREES})\W*$", r"\2 \1"),
    )
    values = where(values, matches(values, r"[\d°'\" ][ns]\b.*[\d°'\" ][ew]\b"), each(_from_compass_points))
    return rewrite(values, (rf"^[^\d-]*({_DEGREES})[^\d.-]+({_DEGREES})\D*$", r"\1 \2"))


def _from_compass_points(text: str) -> str:
    """55°30'N 12°15'W as decimal degrees. Only the start is read, to bound the time of the search."""
    degrees = [
        (float(whole) + float(minutes or 0) / 60 + float(seconds or 0) / 3600) * (-1 if point in "sw" else 1)
        for whole, minutes, seconds, point in _SEXAGESIMAL.findall(text[:100])
    ]
    return " ".join(f"{angle:.{_DECIMALS}f}" for angle in degrees)


def _rounded(pairs: pa.Array) -> pa.Array:
    figures = pc.split_pattern(pairs, " ").flatten().cast(pa.float64()).to_numpy()
    north, east = np.round(figures, _DECIMALS).reshape(-1, 2).T
    is_nowhere = (np.abs(north) > 90) | (np.abs(east) > 180) | ((north == 0) & (east == 0))
    return blank(joined(_written(north), _written(east), separator=" "), is_nowhere)


def _written(degrees: np.ndarray) -> pa.Array:
    fixed = pa.array(degrees).cast(pa.decimal128(12, _DECIMALS)).cast(TEXT)
    return pc.utf8_rtrim(pc.utf8_rtrim(fixed, "0"), ".")


KIND = Kind(topic=Topic.LOCATION, clean=clean_location, recognition=Recognition(_EVIDENT))
