"""The precision of a run's groups, as the answers to a spot check measure it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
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

    @property
    def answered(self) -> int:
        return self.same + self.different + self.unsure

    @property
    def precision(self) -> float | None:
        return self.same / (self.same + self.different) if self.same + self.different else None

    @property
    def precision_interval(self) -> tuple[float, float]:
        """The exact (Clopper-Pearson) 95% interval, widened to hold however the unsure pairs turn out."""
        return _least_share(self.same, self.answered), 1 - _least_share(self.different, self.answered)

    @property
    def summary(self) -> dict[str, Any]:
        figures = {"precision": self.precision, "precision_interval": list(self.precision_interval)}
        return figures | asdict(self)

    def __getitem__(self, key: str) -> Any:
        """The figures can also be read as they are in a summary."""
        return self.summary[key]

    def __repr__(self) -> str:
        if self.precision is None:
            return "No spot check has been answered with same or different yet."
        low, high = self.precision_interval
        unsure = f", and {self.unsure:,} unsure" if self.unsure else ""
        return (
            f"Precision is {self.precision:.1%}, with a 95% interval of {low:.1%} to {high:.1%}: "
            f"{self.same:,} of {self.answered:,} grouped pairs drawn at random were the same{unsure}."
        )


def quality_of(answers: Iterable[str]) -> Quality:
    verdicts = list(answers)
    return Quality(*map(verdicts.count, _VERDICTS))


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
