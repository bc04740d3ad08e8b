"""The parts of a pair's score as a waterfall chart: each bar starts where the one above it ends."""

from itertools import accumulate
from math import log2
from typing import NamedTuple

from cluedin_steward.job import Job
from cluedin_steward.matcher.explanation import ScoreOutcome
from cluedin_steward.publisher.reports.markup import visible


class Thresholds(NamedTuple):
    """The scores from which a pair is offered for review, and grouped."""

    review: float
    match: float

    @property
    def points(self) -> tuple[float, float]:
        return points_of(self.review), points_of(self.match)


def thresholds_of(job: Job) -> Thresholds | None:
    return Thresholds(job.score.review, job.score.match) if job.score else None


def points_of(probability: float) -> float:
    return log2(probability / (1 - probability))


def evidence_chart(outcome: ScoreOutcome, thresholds: Thresholds) -> str:
    """Drawn in SVG, because the review page allows no inline styles."""
    parts = [part for part in outcome.parts if part.weight]
    totals = list(accumulate((part.weight for part in parts), initial=0.0))
    lowest, highest = min(*totals, *thresholds.points) - 1, max(*totals, *thresholds.points) + 1

    def place(points: float) -> float:
        return 100 * (points - lowest) / (highest - lowest)

    def row(text: str, start: float, end: float, look: str) -> str:
        left, right = sorted((place(start), place(end)))
        bar = f'<rect x={left:.1f}% width="{max(right - left, 0.5):.1f}%"/>'
        return f"<p class={look}><span>{text}</span><b>{end - start:+.1f}</b><svg>{bar}</svg></p>"

    rows = [
        row(
            f"{visible(part.subject)}: {visible(part.finding)}",
            start,
            end,
            "for" if end > start else "against",
        )
        for part, start, end in zip(parts, totals, totals[1:], strict=False)
    ]
    lines = "".join(f'<rect x="{place(points):.1f}%"/>' for points in thresholds.points)
    return (
        f"<div class=evidence>{''.join(rows)}{row('Total', 0, totals[-1], 'total')}<svg>{lines}</svg></div>"
    )
