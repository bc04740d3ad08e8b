"""How a run's groups and review pairs differ from those of the run before."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Change(IntEnum):
    UNCHANGED = 0
    NEW = 1
    CHANGED = 2
    DISSOLVED = 3

    @property
    def word(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class GroupChanges:
    of_groups: NDArray[np.int8]
    """The Change of each group, in the order of `groups`."""
    dissolved: pd.DataFrame
    """`group_id` and `id` of the earlier groups of which no member is grouped now."""
    records_joined: int
    records_left: int

    @property
    def summary(self) -> dict[str, int]:
        return {
            "new_groups": int((self.of_groups == Change.NEW).sum()),
            "changed_groups": int((self.of_groups == Change.CHANGED).sum()),
            "dissolved_groups": int(self.dissolved.iloc[:, 0].nunique()),
            "records_joined": self.records_joined,
            "records_left": self.records_left,
        }


@dataclass(frozen=True)
class PairChanges:
    of_pairs: NDArray[np.int8]
    """The Change of each review pair, in the order of `pairs`."""
    dissolved: pd.DataFrame
    """`left_id` and `right_id` of the earlier review pairs that are no longer asked."""

    @property
    def summary(self) -> dict[str, int]:
        return {
            "new_pairs": int((self.of_pairs == Change.NEW).sum()),
            "changed_pairs": int((self.of_pairs == Change.CHANGED).sum()),
            "dissolved_pairs": len(self.dissolved),
        }
