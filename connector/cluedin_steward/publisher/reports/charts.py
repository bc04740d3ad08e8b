"""The numbers behind the report's charts: bars for this run, and lines for the folder's history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cluedin_steward.matcher.figures import RuleCounts
from cluedin_steward.runtime.wording import percent, readable

_SIZES = {
    "2": 2, "3": 3, "4": 4, "5": 5, "6–10": 6, "11–25": 11, "26–100": 26, "over 100": 101,
}  # fmt: skip
_SCORES = {
    "under 0.5": -np.inf, "0.5–0.6": 0.5, "0.6–0.7": 0.6, "0.7–0.8": 0.7, "0.8–0.9": 0.8,
    "0.9–0.95": 0.9, "0.95–0.99": 0.95, "0.99–1": 0.99,
}  # fmt: skip
# A score of 0.9 kept in 32 bits is a little under 0.9.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Bar:
    label: str
    figures: tuple[str, ...]
    widths: tuple[float, ...]
    """For each figure, the percentage of the chart's width that it takes."""


def size_bars(sizes: NDArray) -> list[Bar]:
    counts = _histogram(sizes, list(_SIZES.values()))
    return _bars(_without_empty_ends([(label, [n]) for label, n in zip(_SIZES, counts, strict=True)]))


def score_bars(matched: NDArray, for_review: NDArray) -> list[Bar]:
    edges = [edge - _ROUNDING for edge in _SCORES.values()]
    counts = zip(_histogram(matched, edges), _histogram(for_review, edges), strict=True)
    return _bars(_without_empty_ends(list(zip(_SCORES, counts, strict=True)))[::-1])


def rule_bars(rules: Sequence[RuleCounts]) -> list[Bar]:
    return _bars([(rule.name, [rule.match_links, rule.review_pairs]) for rule in rules])


def completeness_bars(shares: Mapping[str, float]) -> list[Bar]:
    return [Bar(field, (percent(share),), (round(100 * share, 1),)) for field, share in shares.items()]


Counted = list[tuple[str, Sequence[int]]]


def _histogram(values: NDArray, lower_edges: Sequence[float]) -> list[int]:
    at_least = [np.count_nonzero(values >= edge) for edge in lower_edges]
    return (-np.diff([*at_least, 0])).tolist()


def _without_empty_ends(rows: Counted) -> Counted:
    filled = [place for place, (_, counts) in enumerate(rows) if any(counts)]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def _bars(rows: Counted) -> list[Bar]:
    longest = max((sum(counts) for _, counts in rows), default=0) or 1
    return [
        Bar(label, tuple(f"{n:,}" for n in counts), tuple(round(100 * n / longest, 3) for n in counts))
        for label, counts in rows
    ]


# The line charts.


# A year of nightly runs.
_MOST_RUNS = 366
_SERIES = {
    "duplicates": "Duplicates",
    "review_pairs": "Pairs awaiting review",
    "missed": "Still missed, by spot checks",
    "records": "Records",
}


@dataclass(frozen=True)
class Line:
    title: str
    points: list[tuple[float, float]]
    """In percent of the chart's width and height, from its top left. The bottom is zero."""
    first: int
    last: int
    highest: int


@dataclass(frozen=True)
class Trend:
    sentence: str
    period: str
    lines: list[Line]
    job_changes: list[float]
    """Where the job changed, which moves the figures though the data stays the same."""


def trend_of(history: pd.DataFrame | None) -> Trend | None:
    """Of the latest full runs, evenly spaced. None until there are two."""
    if history is None:
        return None
    # A spreadsheet may have saved the counts with separators between the thousands.
    counts = history[list(_SERIES)].apply(_counts).dropna(subset=["duplicates", "records"])[-_MOST_RUNS:]
    if len(counts) < 2:
        return None
    runs, across = history.loc[counts.index].fillna(""), np.linspace(0, 100, len(counts)).round(2)
    marks = runs["spot_check_mark"].tolist()
    changes = [run for run in range(1, len(marks)) if marks[run - 1] and marks[run] != marks[run - 1]]
    return Trend(
        _sentence(counts),
        " to ".join(readable(runs["started"].iloc[run]) for run in (0, -1)),
        [_line(title, across, counts[name].to_numpy()) for name, title in _SERIES.items()],
        [round(across[run - 1 : run + 1].mean(), 2) for run in changes],
    )


def _counts(cells: pd.Series) -> pd.Series:
    digits = cells.fillna("").astype(object).str.replace(r"\.0$|[\s,.']", "", regex=True)
    return digits.where(digits.str.fullmatch("[0-9]{1,15}")).astype(float)


def _line(title: str, across: np.ndarray, counts: np.ndarray) -> Line:
    across, counts = across[~np.isnan(counts)], counts[~np.isnan(counts)]
    down = (100 - 100 * counts / max(counts.max(initial=0), 1)).round(2)
    first, last = counts[[0, -1]] if len(counts) else (0, 0)
    points = list(zip(across.tolist(), down.tolist(), strict=True))
    return Line(title, points, int(first), int(last), int(counts.max(initial=0)))


def _sentence(counts: pd.DataFrame) -> str:
    shares = counts["duplicates"] / counts["records"].clip(lower=1)
    first, last = percent(shares.iloc[0]), percent(shares.iloc[-1])
    course = f"{'fell' if shares.iloc[-1] < shares.iloc[0] else 'rose'} from {first} to {last}"
    course = f"began and ended at {last}" if first == last else course
    return f"Over {len(counts):,} runs, the duplicates that were found {course} of the records."
