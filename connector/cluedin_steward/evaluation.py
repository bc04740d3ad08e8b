"""How well a run's groups agree with what is known to be true."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import ID, Flags, Indexes, ends_of, text_array
from cluedin_steward.columns.names import find_column
from cluedin_steward.decisions.decisions import read_verdicts
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME
from cluedin_steward.errors import InputError
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.loader.files import read_table
from cluedin_steward.loader.records import as_records
from cluedin_steward.matcher.changes import GROUP_ID
from cluedin_steward.matcher.grouping import connect
from cluedin_steward.matcher.links import SCORE, pack
from cluedin_steward.matcher.matching import with_unique_ids
from cluedin_steward.matcher.tables import DECISION
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.run import Run
from cluedin_steward.publisher.run_summary import summary_of
from cluedin_steward.publisher.saved_run import PAIR_COLUMNS, SavedRun, is_trial, scores_in
from cluedin_steward.runtime.wording import counted

# Of a misjudged pair, so that its values fit a terminal side by side.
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
        pairs = counted(mistake.pairs, "pair")
        yield _printable(f"  {pairs} {what}, such as {mistake.left_id} and {mistake.right_id}", 200)
        yield _printable(f"    {mistake.reason}", 300)
        rows = [(name, left, f"| {right}") for name, (left, right) in mistake.values.items()]
        yield from (f"  {line}" for line in _table(("", "", ""), rows[:_MOST_COLUMNS], "<")[1:])


def _printable(text: str, most: int) -> str:
    """One line, in which no user's value can send a terminal its control codes."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:most])
    return shown if len(text) <= most else f"{shown[:-1]}…"


# What is known to be true, from `id,cluster` or from stewards' decisions.


GivenTruth: TypeAlias = pd.DataFrame | str | PathLike[str]

_CLUSTER = "cluster"


@dataclass(frozen=True)
class Truth:
    ids: pa.Array
    cluster_of: Indexes
    apart: pd.DataFrame | None = None
    """The `one` and `other` cluster of each pair that is known to differ. None if any two clusters do."""

    def only(self, kept: Flags) -> "Truth":
        return replace(self, ids=self.ids.filter(pa.array(kept)), cluster_of=self.cluster_of[kept])


def read_truth(given: GivenTruth) -> Truth:
    if isinstance(given, pd.DataFrame):
        return _from_clusters(as_records(given)[0], "The truth")
    path = Path(given)
    table = read_table(path, expected=(ID, _CLUSTER, "left_id", "right_id", "verdict"))
    if find_column("verdict", table.columns):
        return _from_verdicts(read_verdicts(path), path)
    return _from_clusters(table, str(path))


def _distinct_pairs(one: Indexes, other: Indexes) -> pd.DataFrame:
    """Each pair of two different numbers once, the lower first."""
    pairs = pd.DataFrame({"one": np.minimum(one, other), "other": np.maximum(one, other)})
    return pairs[one != other].drop_duplicates()


def _from_clusters(table: pd.DataFrame, name: str) -> Truth:
    columns = [find_column(wanted, table.columns) for wanted in (ID, _CLUSTER)]
    if None in columns:
        raise InputError(
            f"{name} needs the columns id and cluster, or else left_id, right_id and verdict. "
            f"It has: {', '.join(table.columns[:20])}."
        )
    labelled = table[columns].apply(lambda values: values.str.strip().replace("", None))
    # é is one character or two, by the system that typed it.
    labelled[columns[1]] = labelled[columns[1]].map(partial(unicodedata.normalize, "NFC"), na_action="ignore")
    labelled = labelled.dropna().drop_duplicates()
    # Else every #N/A of a failed look-up would fall into one cluster.
    labelled = labelled[~is_filler(pc.utf8_lower(text_array(labelled[columns[1]])))]
    ids, clusters = (labelled[column] for column in columns)
    if ids.empty:
        raise InputError(f"{name} gives no record a cluster. Give each id one, the same for its duplicates.")
    if len(repeated := ids[ids.duplicated()]):
        raise InputError(f"{name} puts the id '{repeated.iloc[0]}' in two clusters. Keep one of its rows.")
    return Truth(text_array(ids), text_array(clusters).dictionary_encode().indices.to_numpy())


def _from_verdicts(verdicts: pd.DataFrame, path: Path) -> Truth:
    verdicts = verdicts[verdicts["verdict"].isin([SAME, DIFFERENT])]
    if verdicts.empty:
        raise InputError(f"{path} holds no 'same' or 'different' verdict yet. Review some pairs first.")
    named = ends_of(verdicts)
    encoded = pc.dictionary_encode(named)
    pairs = encoded.indices.to_numpy().reshape(2, -1).T
    is_same = (verdicts["verdict"] == SAME).to_numpy(bool)
    cluster_of = connect(len(encoded.dictionary), pairs[is_same])
    return Truth(encoded.dictionary, cluster_of, _distinct_pairs(*cluster_of[pairs[~is_same]].T))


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


# Measures a run's groups against the truth.


_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99, 0.999)
_UNKNOWN = -1


@dataclass(frozen=True)
class _Run:
    """What a Result and its output folder both have."""

    groups: pd.DataFrame
    pairs: pd.DataFrame
    records: pd.DataFrame
    """Every record of a small run; of a large one's folder, only those in a group or a pair."""
    summary: dict[str, Any]

    @property
    def has_every_record(self) -> bool:
        return len(self.records) == self.summary.get("records")


def _read_run(folder: Path) -> _Run:
    run = SavedRun(folder)
    run.require(file_names.GROUPS, file_names.PAIRS)
    groups, pairs = run.read(file_names.GROUPS, (GROUP_ID, ID)), run.read(file_names.PAIRS, PAIR_COLUMNS)
    has_records = run.path(file_names.LINKED_RECORDS)
    records = run.read(file_names.LINKED_RECORDS, [ID]) if has_records else groups.iloc[:, 1:]
    return _Run(groups, pairs.assign(score=scores_in(pairs["score"])), records, run.summary)


def evaluate(result: Run | str | PathLike[str], truth: GivenTruth) -> Evaluation:
    """Pairwise precision, recall and F1 of the groups of a Result, or of an output folder.

    `truth` is a frame or file of `id` and `cluster`, or a decisions file. It may cover only some records.
    """
    if isinstance(result, Run):
        result = with_unique_ids(result)
        run = _Run(result.groups, result.pairs, result.records, summary_of(result))
    else:
        run = _read_run(Path(result).expanduser())
    given = read_truth(truth)
    known = _within_run(given, run)
    group_of, links = _numbered(run, known)
    overlap = Overlap(known, group_of)
    matches, waiting = links[links["is_match"]], links[~links["is_match"]]

    def accuracy_of(chosen: pd.DataFrame) -> Accuracy:
        return Overlap(known, connect(len(group_of), chosen[["left", "right"]].to_numpy())).accuracy()

    overall = overlap.accuracy()
    return Evaluation(
        overall.right,
        overall.wrong,
        overall.missed,
        overlap.missed_between(_distinct_pairs(*group_of[waiting[["left", "right"]].to_numpy()].T)),
        by_rule={rule: accuracy_of(links) for rule, links in matches.groupby("rule", sort=False)},
        review_by_rule={
            rule: (int(links["is_same"].sum()), int(links["is_different"].sum()))
            for rule, links in waiting.groupby("rule", sort=False)
        },
        thresholds={threshold: accuracy_of(chosen) for threshold, chosen in _at_thresholds(links, run)},
        wrongly_joined=tuple(_wrongly_joined(run, known, overlap, links)),
        worst_missed=tuple(_worst_missed(run, known, overlap, links)),
        notes=tuple(_notes(run, given, known, matches)),
    )


def _within_run(truth: Truth, run: _Run) -> Truth:
    found = pc.is_in(truth.ids, value_set=text_array(run.records[ID])).to_numpy(zero_copy_only=False)
    if len(run.records) and not found.any():
        raise InputError(
            f"None of the truth's ids, such as '{truth.ids[0]}', is among the run's, such as "
            f"'{run.records[ID].iloc[0]}'. Check that both are about the same records, and that the run "
            "took its ids from the same column (--id)."
        )
    return truth.only(found) if run.has_every_record else truth


def _numbered(run: _Run, truth: Truth) -> tuple[Indexes, pd.DataFrame]:
    """Number the truth's records and then the run's others. Give each one's group, and the pairs, judged."""
    named = [truth.ids, *map(text_array, (run.groups[ID], run.pairs["left_id"], run.pairs["right_id"]))]
    encoded = pc.dictionary_encode(pa.concat_arrays(named), null_encoding="encode")
    _, members, left, right = np.split(encoded.indices.to_numpy(), np.cumsum(list(map(len, named[:3]))))
    count = len(encoded.dictionary)
    group_of = np.arange(count, dtype=np.int32)
    group_of[members] = count + pd.factorize(run.groups[GROUP_ID])[0]

    cluster_of = np.full(count, _UNKNOWN, np.int32)
    cluster_of[: len(truth.ids)] = truth.cluster_of
    low, high = np.sort([cluster_of[left], cluster_of[right]], axis=0)
    is_different = (low != _UNKNOWN) & (low != high)
    if truth.apart is not None:
        is_different &= pd.MultiIndex.from_arrays([low, high]).isin(pd.MultiIndex.from_frame(truth.apart))
    return group_of, run.pairs.assign(
        left=left,
        right=right,
        group=group_of[left],
        cluster=low,
        is_match=run.pairs["action"].isin(["match"]).to_numpy(bool),
        is_same=(low != _UNKNOWN) & (low == high),
        is_different=is_different,
    )


def _at_thresholds(links: pd.DataFrame, run: _Run) -> Iterator[tuple[float, pd.DataFrame]]:
    """The links that each threshold would match. It moves the score if there is one, else the rules."""
    is_scored, is_match = links["rule"].isin([SCORE]).to_numpy(bool), links["is_match"].to_numpy()
    moves = is_scored if is_scored.any() else ~links["rule"].isin([DECISION]).to_numpy(bool)
    threshold_used = (run.summary.get("scoring") or {}).get("match") if is_scored.any() else None
    scores, stays = links["score"].to_numpy(), is_match & ~moves
    if threshold_used:
        # A pair that reached the run's threshold and is for review was held back, as it would be at any.
        moves = moves & (is_match | (scores < threshold_used))
        scores = np.where(is_match, np.maximum(scores, threshold_used), scores)
    # Of the thresholds that admit the same links, only the highest is one that pairs.csv can speak for.
    by_count = {int((scores[moves] >= threshold).sum()): threshold for threshold in _THRESHOLDS}
    by_count.pop(0, None)
    for threshold in sorted({*by_count.values(), *filter(None, [threshold_used])}):
        yield threshold, links[stays | moves & (scores >= threshold)]


def _notes(run: _Run, given: Truth, known: Truth, matches: pd.DataFrame) -> Iterator[str]:
    records = run.summary.get("records", len(known.ids))
    if absent := len(given.ids) - len(known.ids):
        yield f"Left out: {absent:,} of the truth's ids are not in the run."
    if len(known.ids) > records:
        yield f"The truth has {len(known.ids):,} ids and the run only {records:,}, which lowers the recall."
    if known.apart is not None:
        yield "Only the pairs that the decisions settle count. They are seldom a fair sample of all pairs."
        if matches["rule"].isin([DECISION]).any():
            yield "This run obeyed decisions. To judge the rules or the score, evaluate a run without them."
    elif len(known.ids) < records:
        yield f"The truth covers {len(known.ids):,} of the {records:,} records. Only pairs of those count."
    if is_trial(run.summary):
        yield "This run looked for only some of the pairs (--sample or --against), which lowers the recall."


# The groups with the most wrong pairs and the clusters with the most missed ones, each shown by one pair.


_MOST_LISTED = 5


def _wrongly_joined(
    run: _Run, truth: Truth, overlap: Overlap, links: pd.DataFrame
) -> Iterator[MisjudgedPair]:
    wrong_links = links[links["is_match"] & links["is_different"]]
    for group, pairs in _worst(overlap.wrong_by_group()):
        if len(in_group := wrong_links[wrong_links["group"] == group]):
            yield _by_link(run, pairs, in_group.iloc[0], "joined by")
            continue
        if truth.apart is None:
            records = _two_largest(overlap.cells, "group", group)
        else:
            known = overlap.wrong_cell_pairs()
            records = known.loc[known["group"] == group, ["first_one", "first_other"]].iloc[0].tolist()
        yield _mistake(run, pairs, truth.ids.take(records).to_pylist(), "joined through other records")


def _worst_missed(run: _Run, truth: Truth, overlap: Overlap, links: pd.DataFrame) -> Iterator[MisjudgedPair]:
    waiting = links[~links["is_match"] & links["is_same"]]
    for cluster, pairs in _worst(overlap.missed_by_cluster()):
        if len(in_cluster := waiting[waiting["cluster"] == cluster]):
            yield _by_link(run, pairs, in_cluster.iloc[0], "awaiting review, from")
        else:
            records = _two_largest(overlap.cells, "cluster", cluster)
            yield _mistake(run, pairs, truth.ids.take(records).to_pylist(), "not matched")


def _worst(pairs: pd.Series) -> Iterator[tuple[int, int]]:
    return iter(pairs[pairs > 0].nlargest(_MOST_LISTED).to_dict().items())


def _two_largest(cells: pd.DataFrame, key: str, number: int) -> list[int]:
    return cells[cells[key] == number].nlargest(2, "size")["first"].tolist()


def _by_link(run: _Run, pairs: int, link: pd.Series, how: str) -> MisjudgedPair:
    reason = f"{how} '{link['rule']}' at {link['score']:.3f}: {link['reason']}"
    return _mistake(run, pairs, [link["left_id"], link["right_id"]], reason)


def _mistake(run: _Run, pairs: int, ids: list[str], reason: str) -> MisjudgedPair:
    found = run.records[run.records[ID].isin(ids)].drop_duplicates(ID).set_index(ID)
    if len(found) < 2:
        reason += "; a large run's folder keeps no values of records that are in no pair"
    both = found.astype(object).reindex(ids).dropna(axis="columns", how="all")
    values = {name: (left, right) for name, (left, right) in both.where(both.notna(), "").items()}
    return MisjudgedPair(pairs, ids[0], ids[1], reason, values)
