"""The numbers behind the report's line charts of a folder's history."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cluedin_steward.clock import readable
from cluedin_steward.publisher.reports.charts import percent

_MOST_RUNS = 366
_SERIES = {"duplicates": "Duplicates", "review_pairs": "Pairs awaiting review", "records": "Records"}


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
