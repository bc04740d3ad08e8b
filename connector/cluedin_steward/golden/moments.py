"""Dates and times in any spelling, as seconds since 1970."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import Clean, matches, rewrite

_CLOCK = (
    r"(?:t| |^)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?:z|[a-z]{3,4}))?(?: ?(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?\b)?"
)
_COMPACT_TIME = (r"^(\d{8})t?(\d\d)(\d\d)(\d\d)z?$", r"\1 \2:\3:\4")
_UNIX_TIME = r"^(?:/date\()?(?P<count>\d{9,10}|\d{12,13})(?:\.\d+|(?:[+-]\d{4})?\)/)?$"
_PART_OF_A_SERIAL_DAY = r"^\d{5}[.,](?P<digits>\d+)$"
_WHOLE_YEAR_OR_MONTH = ((r"^(\d{4})$", r"\1-01"), (r"^(\d{4}-\d\d)$", r"\1-01"))
_LEAST_MILLISECONDS = 1e11
_HOUR, _DAY = 3600, 86_400


def read_moments(folded: pa.Array, clean_date: Clean) -> np.ndarray:
    """Each value in seconds, or NaN if it is no date. `clean_date` reads the day, and this adds the time."""
    folded = rewrite(folded, _COMPACT_TIME)
    days = rewrite(clean_date(folded), *_WHOLE_YEAR_OR_MONTH)
    midnights = pc.strptime(days, format="%Y-%m-%d", unit="s", error_is_null=True).cast(pa.int64())
    moments = midnights.to_numpy(zero_copy_only=False) + _seconds_of_day(folded)
    if matches(folded, _UNIX_TIME).any():
        counts = _numbers(pc.extract_regex(folded, _UNIX_TIME).field("count"))
        moments = np.where(counts > 0, np.where(counts < _LEAST_MILLISECONDS, counts, counts / 1000), moments)
    return moments


def _seconds_of_day(folded: pa.Array) -> np.ndarray:
    clock = pc.extract_regex(folded, _CLOCK)
    hour, minute, second, zone_hours, zone_minutes = (
        _numbers(clock.field(name)) for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    half = clock.field("half")
    hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "p"), hour)
    offset = np.where(matches(clock.field("sign"), "-"), -1, 1) * (zone_hours * _HOUR + zone_minutes * 60)
    digits = pc.extract_regex(folded, _PART_OF_A_SERIAL_DAY).field("digits")
    part_of_day = _numbers(pc.binary_replace_slice(digits, 0, 0, "0."))
    return hour * _HOUR + minute * 60 + second - offset + part_of_day * _DAY


def _numbers(texts: pa.Array) -> np.ndarray:
    """A part of each time as a number, or 0 where it was not written."""
    return pc.binary_replace_slice(texts.fill_null(""), 0, 0, "0").cast(pa.float64()).to_numpy()
