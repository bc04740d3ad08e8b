"""What an evaluation found, and how it reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import Indexes
from cluedin_steward.evaluation.truth import Truth
from cluedin_steward.matcher.links import pack

_MOST_COLUMNS = 12
_MOST_CHARACTERS = 44
_MEASURES = ("precision", "recall", "F1")


@dataclass(frozen=True)
class Accuracy:
    """Counts of the pairs that the truth can judge. A measure with nothing to divide by is None."""

    right: int
    wrong: int
    missed: int

    @property
    def precision(self) -> float | None:
        return _share(self.right, self.wrong)

    @property
    def recall(self) -> float | None:
        return _share(self.right, self.missed)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.right, self.wrong + self.missed)


@dataclass(frozen=True)
class MisjudgedPair:
    """One pair that stands for all the wrong pairs of a group, or all the missed pairs of a true cluster."""

    pairs: int
    left_id: str
    right_id: str
    reason: str
    values: dict[str, tuple[str, str]]


@dataclass(frozen=True, repr=False)
class Evaluation(Accuracy):
    missed_awaiting_review: int
    by_rule: dict[str, Accuracy]
    """For each rule, the groups that its match links alone would make."""
    review_by_rule: dict[str, tuple[int, int]]
    """For each rule, how many of its review pairs are the same, and how many are different."""
    thresholds: dict[float, Accuracy]
    wrongly_joined: tuple[MisjudgedPair, ...]
    worst_missed: tuple[MisjudgedPair, ...]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        review = [(rule, f"{same:,}", f"{other:,}") for rule, (same, other) in self.review_by_rule.items()]
        thresholds = {f"{threshold:g}": accuracy for threshold, accuracy in self.thresholds.items()}
        sections = [
            [*self._overall(), *self.notes],
            _accuracy_table("By rule", self.by_rule),
            _table(("Review pairs by rule", "same", "different"), review),
            _accuracy_table("At another threshold", thresholds),
            _mistakes("Worst wrong joins", "wrong in this group", self.wrongly_joined),
            _mistakes("Worst misses", "missed in this cluster", self.worst_missed),
        ]
        return "\n\n".join(filter(None, map("\n".join, sections)))

    def _overall(self) -> Iterator[str]:
        precision, recall, f1 = _measures(self)
        grouped = self.right + self.wrong
        yield f"Precision  {precision:<5}  ({self.wrong:,} of {grouped:,} grouped pairs wrong)"
        yield (
            f"Recall     {recall:<5}  ({self.missed:,} of {self.right + self.missed:,} true pairs missed, "
            f"{self.missed_awaiting_review:,} of them awaiting review)"
        )
        yield f"F1         {f1}"


def _share(part: int, rest: int) -> float | None:
    return part / (part + rest) if part + rest else None


def _measures(accuracy: Accuracy) -> list[str]:
    measures = (accuracy.precision, accuracy.recall, accuracy.f1)
    return ["n/a" if measure is None else f"{measure:.3f}" for measure in measures]


def _accuracy_table(title: str, accuracies: dict[str, Accuracy]) -> list[str]:
    rows = [(name, *_measures(one), f"{one.wrong:,}", f"{one.missed:,}") for name, one in accuracies.items()]
    return _table((title, *_MEASURES, "wrong", "missed"), rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str = ">") -> list[str]:
    if not rows:
        return []
    lines = [header, *((f"  {name}", *rest) for name, *rest in rows)]
    cells = [[_printable(cell, _MOST_CHARACTERS) for cell in line] for line in lines]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    layout = "  ".join([f"{{:<{first}}}", *(f"{{:{align}{width}}}" for width in widths)])
    return [layout.format(*line).rstrip() for line in cells]


def _mistakes(title: str, what: str, mistakes: Sequence[MisjudgedPair]) -> Iterator[str]:
    if mistakes:
        yield title
    for mistake in mistakes:
        pairs = f"{mistake.pairs:,} {'pair' if mistake.pairs == 1 else 'pairs'}"
        yield _printable(f"  {pairs} {what}, such as {mistake.left_id} and {mistake.right_id}", 200)
        yield _printable(f"    {mistake.reason}", 300)
        rows = [(name, left, f"| {right}") for name, (left, right) in mistake.values.items()]
        yield from (f"  {line}" for line in _table(("", "", ""), rows[:_MOST_COLUMNS], "<")[1:])


def _printable(text: str, most: int) -> str:
    """One line, in which no user's value can send a terminal its control codes."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:most])
    return shown if len(text) <= most else f"{shown[:-1]}…"


# Counts the pairs that a grouping and the truth agree on, from the sizes of their overlaps alone.


class Overlap:
    """`cells` has a row for each `group` and `cluster` that share records: their `size`, and the `first`.

    Records are numbered as the truth lists them. A record in no group has a group of its own.
    """

    def __init__(self, truth: Truth, group_of: Indexes) -> None:
        self._apart = truth.apart
        group_of, cluster_of = group_of[: len(truth.ids)], truth.cluster_of
        keys = pack(group_of, cluster_of)
        _, first, size = np.unique(keys, return_index=True, return_counts=True)
        self.cells = pd.DataFrame(
            {"group": group_of[first], "cluster": cluster_of[first], "size": size, "first": first}
        )

    def accuracy(self) -> Accuracy:
        right = _pairs_among(self.cells["size"]).sum()
        return Accuracy(int(right), int(self.wrong_by_group().sum()), int(self.missed_by_cluster().sum()))

    def wrong_by_group(self) -> pd.Series:
        if self._apart is None:
            return self._pairs_across_cells("group")
        known = self.wrong_cell_pairs()
        return (known["size_one"] * known["size_other"]).groupby(known["group"]).sum()

    def missed_by_cluster(self) -> pd.Series:
        return self._pairs_across_cells("cluster")

    def wrong_cell_pairs(self) -> pd.DataFrame:
        """For a truth of decisions: the cells of one group whose clusters are known to differ."""
        return self._cell_pairs(self._apart, "cluster", "group")

    def missed_between(self, group_pairs: pd.DataFrame) -> int:
        """The true pairs that lie across these pairs of groups."""
        across = self._cell_pairs(group_pairs, "group", "cluster")
        return int((across["size_one"] * across["size_other"]).sum())

    def _pairs_across_cells(self, key: str) -> pd.Series:
        sizes, keys = self.cells["size"], self.cells[key]
        return _pairs_among(sizes.groupby(keys).sum()) - _pairs_among(sizes).groupby(keys).sum()

    def _cell_pairs(self, pairs: pd.DataFrame, paired: str, shared: str) -> pd.DataFrame:
        """The cells of the `one` and the `other` of each pair, where the two have `shared` in common."""
        ones = pairs.merge(self.cells, left_on="one", right_on=paired)
        return ones.merge(
            self.cells, left_on=["other", shared], right_on=[paired, shared], suffixes=("_one", "_other")
        )


def _pairs_among(sizes: pd.Series) -> pd.Series:
    return sizes * (sizes - 1) // 2
