"""The numbers behind the report's bar charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.figures import RuleCounts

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


def percent(share: float) -> str:
    """A share in percent. It is rounded to 0% or 100% only if it is exactly that."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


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
