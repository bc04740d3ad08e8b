"""Which of several rows on one pair is the last.

Time decides where it is recorded, so that sorting the file changes nothing. Every row that we write is
later than the others on its pair, and gives a time to any of them that lacks one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import NamedTuple

from cluedin_steward.clock import now
from cluedin_steward.decisions.verdicts import SAME, Pair, Verdict

_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_OUR_FORM = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_HAS_A_YEAR = re.compile(r"\b(?:19|20)\d\d\b|^\d\d?[-./]\d\d?[-./]\d\d\b")
# These fill in the parts that a written time leaves out.
_FIRST_AND_LAST = (datetime(2000, 1, 1), datetime(2000, 12, 28, 23, 59, 59))
_SECOND = timedelta(seconds=1)
_WIDEST_OFFSET = timedelta(hours=14)


class _Span(NamedTuple):
    """The moments that a written time may stand for."""

    first: datetime
    last: datetime
    has_zone: bool


def is_dated(when: str) -> bool:
    return bool(_readings(when))


def is_earlier(one: str, other: str) -> bool:
    """Whether one time is before the other, however they are read. False if either is no time."""
    ones, others = _readings(one), _readings(other)
    # Two times in one file put their days and months the same way round.
    spans = list(zip(ones, others, strict=False))
    return bool(spans) and all(
        a.last + _WIDEST_OFFSET * (a.has_zone != b.has_zone) < b.first for a, b in spans
    )


def time_after(earlier: Iterable[str]) -> str:
    """Now, or just after these times: answers may fall in one second, and machines' clocks differ."""
    spans = [span for when in earlier for span in _readings(when) if span.has_zone]
    return max([now(), *((span.last + _SECOND).strftime(_FORMAT) for span in spans)])


def in_time_order(rows: Sequence[Verdict]) -> list[Verdict]:
    """The rows, with those of each pair changing places so that the one that stands is the last."""
    places: defaultdict[Pair, list[int]] = defaultdict(list)
    for place, row in enumerate(rows):
        places[row.pair].append(place)
    ordered = list(rows)
    times = [row.when for row in rows if _OUR_FORM.fullmatch(row.when)]
    is_newest_first = bool(times) and times[0] > times[-1] and times[0] == max(times)
    for own in (own for own in places.values() if len(own) > 1):
        for place, row in zip(own, _ordered([rows[at] for at in own], is_newest_first), strict=True):
            ordered[place] = row
    return ordered


def _ordered(rows: list[Verdict], is_newest_first: bool) -> list[Verdict]:
    if is_newest_first:
        # Places say nothing here. A row with no time was added by hand, and of a tie the safer one stands.
        dated = sorted((row for row in rows if is_dated(row.when)), key=lambda row: row.verdict != SAME)
        rows = dated + [row for row in rows if not is_dated(row.when)]
    ordered: list[Verdict] = []
    for row in rows:
        later = (at for at, other in enumerate(ordered) if is_earlier(row.when, other.when))
        ordered.insert(next(later, len(ordered)), row)
    return ordered


@lru_cache(maxsize=4096)
def _readings(when: str) -> tuple[_Span, ...]:
    """A written time, read with the month first and with the day first."""
    if not _HAS_A_YEAR.search(when):
        return ()
    from dateutil.parser import parse

    def read(is_day_first: bool) -> _Span:
        first, last = (parse(when, default=default, dayfirst=is_day_first) for default in _FIRST_AND_LAST)
        return _Span(_in_utc(first), _in_utc(last), first.tzinfo is not None)

    try:
        return (read(False),) * 2 if when[:4].isdigit() else (read(False), read(True))
    except (ValueError, OverflowError):
        return ()


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(timezone.utc).replace(tzinfo=None) if moment.tzinfo else moment
