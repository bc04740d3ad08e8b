"""What the planner asks of an index."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from cluedin_steward.columns.frames import Flags, Indexes


@dataclass(frozen=True)
class Sides:
    """The nodes to pair: each of `probing` with each of `filed` in the same block."""

    blocks: Indexes
    probing: Flags
    filed: Flags
    whole: bool
    """Every node is on both sides, so a search need look in only one direction."""


class ProposedPairs(NamedTuple):
    """A bounded batch of proposed pairs of nodes, and roughly what finding them cost."""

    probing: Indexes
    filed: Indexes
    linear_nanoseconds: float = 0
    """Work that grows with the number of nodes."""
    pair_nanoseconds: float = 0
    """Work that grows with the number of pairs."""


class PairSearch(Protocol):
    def parts(self, count: int) -> Sequence[Any]:
        """The work as independent parts: about `count` of them, unless it falls into more by itself."""

    def candidates(self, part: Any) -> Iterator[ProposedPairs]:
        """No pair comes twice, except that sides which are not whole may give it both ways round."""

    def among(self, probing: Flags, filed: Flags) -> "PairSearch":
        """The same search, made in the same way, on a sample of each side."""


class Index(Protocol):
    name: str

    def search(self, codes: Indexes, sides: Sides) -> PairSearch:
        """A search among nodes whose values have these codes."""


def nodes_in(flags: Flags) -> Indexes:
    return np.flatnonzero(flags).astype(np.int32)
