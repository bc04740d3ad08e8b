"""What the answers to spot checks say about a run: its precision, and how many duplicates it missed.

This is the statistics. spot_checks.py and missed_checks.py draw the samples.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cluedin_steward.decisions.verdicts import VERDICTS

# Of a 95% interval.
_CHANCE_ON_EACH_SIDE = 0.025
USUAL_SHARES = np.array([0.02, 0.05, 0.08, 0.2, 0.25, 0.5, 0.45, 0.7, 0.6, 0.8])
"""For each stratum of the check for missed duplicates, the share of its pairs that is usually the same."""
# The prior weighs as much as a uniform one would, so that a few answers outweigh it.
_WORTH_IN_ANSWERS = 2
# The interval is simulated, and this leaves 100 draws beyond each of its ends.
_DRAWS = 4000
_MOST_HIDDEN, _MOST_UNSEEN = 1.5, 1.2
"""Allowances at the high end for what no answer shows. They were chosen on the labelled tables."""


@dataclass(frozen=True)
class Missed:
    """How many entities still have a duplicate outside them."""

    answered: int = 0
    count: int | None = None
    interval: tuple[int, int] | None = None
    is_carried_over: bool = False
    """From a check of an earlier run."""
    why_none: str = ""

    def __str__(self) -> str:
        if self.interval is None:
            return self.why_none
        return (
            f"About {self.count:,} entities still have a duplicate, with a 95% interval of "
            f"{self.interval[0]:,} to {self.interval[1]:,}, going by {self.answered:,} answers"
            + " about an earlier run, and by what has been joined since" * self.is_carried_over
            + ". The check cannot see duplicates that have too little in common to be scored."
        )


@dataclass(frozen=True, repr=False)
class Quality:
    """What the answers to a spot check say about the share of grouped pairs that are truly the same."""

    same: int = 0
    different: int = 0
    unsure: int = 0
    unchecked: int = 0
    """Pairs that belong in the sample, and were grouped or have changed since it was answered."""
    share_left: float = 1.0
    """Of the pairs that the sample was drawn from, the share that is still grouped."""
    why_none: str = ""
    """Why earlier answers say nothing about this run."""
    misses: Missed = Missed()

    @property
    def missed(self) -> int | None:
        """How many entities still have a duplicate, once `missed_checks` have been answered."""
        return self.misses.count

    @property
    def missed_interval(self) -> tuple[int, int] | None:
        return self.misses.interval

    @property
    def has_figures(self) -> bool:
        return bool(self.answered) or self.missed is not None

    @property
    def answered(self) -> int:
        return self.same + self.different + self.unsure

    @property
    def precision(self) -> float | None:
        return self.same / (self.same + self.different) if self.same + self.different else None

    @property
    def precision_interval(self) -> tuple[float, float]:
        """The exact (Clopper-Pearson) 95% interval, widened to hold whatever is not known.

        That is how the unsure and unchecked pairs turn out, and whether those that have gone were right.
        """
        drawn = self.answered + self.unchecked
        low, high = _least_share(self.same, drawn), 1 - _least_share(self.different, drawn)
        return max(1 - (1 - low) / self.share_left, 0), min(high / self.share_left, 1)

    @property
    def summary(self) -> dict[str, Any]:
        figures = {"precision": self.precision, "precision_interval": list(self.precision_interval)}
        missed = {"missed": self.missed, "missed_interval": list(self.missed_interval or ()) or None}
        return figures | {verdict: getattr(self, verdict) for verdict in VERDICTS} | missed

    def __getitem__(self, key: str) -> Any:
        """The figures can also be read as they are in a summary."""
        return self.summary[key]

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    @property
    def findings(self) -> list[str]:
        both = list(filter(None, [self._about_precision, str(self.misses)]))
        return both or ["No spot check has been answered with same or different yet."]

    @property
    def _about_precision(self) -> str:
        if self.precision is None:
            return self.why_none
        low, high = self.precision_interval
        unsure = f", and {self.unsure:,} unsure" if self.unsure else ""
        return (
            f"Precision is {self.precision:.1%}, with a 95% interval of {low:.1%} to {high:.1%}: "
            f"{self.same:,} of {self.answered:,} grouped pairs drawn at random were the same{unsure}."
            + " The interval allows for what has changed since."
            * (self.unchecked > 0 or self.share_left < 1)
        )


def quality_of(answers: Iterable[str]) -> Quality:
    verdicts = list(answers)
    return Quality(verdicts.count("same"), verdicts.count("different"), verdicts.count("unsure"))


def estimate_missed(
    pairs: np.ndarray, rivals: np.ndarray, same: np.ndarray, different: np.ndarray, unsure: np.ndarray
) -> tuple[float, float, float]:
    """How many entities have a duplicate, and the ends of the interval. Arguments have a number per stratum.

    The sample pairs each entity with its likeliest outside record. In the odd strata two entities chose each
    other, so a `same` there counts twice. Where the likeliest record is no duplicate, one of the next
    likeliest (the `rivals`) may be, which no answer shows. The low end allows for none of those.
    """
    random, entities = np.random.default_rng(0), np.arange(len(pairs)) % 2 + 1
    expected = USUAL_SHARES @ (same + different)
    shares_here = (USUAL_SHARES * (same.sum() / expected if expected else 1)).clip(max=0.95)

    def draws(found: np.ndarray, not_found: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = found + _WORTH_IN_ANSWERS * prior + 1e-6, not_found + _WORTH_IN_ANSWERS * (1 - prior)
        shares = random.beta(*counts, (_DRAWS, len(pairs)))
        seen = found + random.binomial((pairs - found - not_found).clip(0), shares)
        return seen @ entities, ((pairs - seen).clip(0) * (1 - (1 - shares) ** rivals)) @ entities

    low = np.quantile(draws(same, different + unsure, shares_here / 2)[0], _CHANCE_ON_EACH_SIDE)
    seen, hidden = draws(same + unsure, different, np.maximum(shares_here, USUAL_SHARES))
    high = _MOST_UNSEEN * np.quantile(seen + _MOST_HIDDEN * hidden, 1 - _CHANCE_ON_EACH_SIDE)
    return np.median(np.add(*draws(same, different, shares_here))), low, high


def _least_share(found: int, drawn: int) -> float:
    """The low end of the Clopper-Pearson interval, found by bisection.

    That is the lowest true share at which `drawn` pairs would include at least `found` in 2.5% of samples.
    """
    if not found:
        return 0.0
    counts = np.arange(found, drawn + 1)
    log_factorials = np.concatenate([[0], np.cumsum(np.log(np.arange(1, drawn + 1)))])
    log_ways = log_factorials[drawn] - log_factorials[counts] - log_factorials[drawn - counts]
    low, high = 0.0, 1.0
    while high - low > 1e-7:
        share = (low + high) / 2
        chance = np.exp(log_ways + counts * np.log(share) + (drawn - counts) * np.log1p(-share)).sum()
        low, high = (share, high) if chance < _CHANCE_ON_EACH_SIDE else (low, share)
    return low
