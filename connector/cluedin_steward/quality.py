"""The precision of a run's groups, as the answers to a spot check measure it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

_CHANCE_ON_EACH_SIDE = 0.025
_VERDICTS = ("same", "different", "unsure")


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
        return figures | {verdict: getattr(self, verdict) for verdict in _VERDICTS}

    def __getitem__(self, key: str) -> Any:
        """The figures can also be read as they are in a summary."""
        return self.summary[key]

    def __repr__(self) -> str:
        if self.precision is None:
            return self.why_none or "No spot check has been answered with same or different yet."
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


def _least_share(found: int, drawn: int) -> float:
    """The lowest share in the whole at which a sample would still hold this many now and then."""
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
