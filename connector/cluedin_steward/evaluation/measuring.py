"""Measures a run's groups against the truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import ID, Indexes, text_array
from cluedin_steward.errors import InputError
from cluedin_steward.evaluation.outcome import Accuracy, Evaluation, MisjudgedPair, Overlap
from cluedin_steward.evaluation.truth import GivenTruth, Truth, distinct_pairs, read_truth
from cluedin_steward.matcher.changes import GROUP_ID
from cluedin_steward.matcher.grouping import connect
from cluedin_steward.matcher.links import SCORE
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.selection import with_unique_ids
from cluedin_steward.matcher.tables import DECISION
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.run_summary import summary_of
from cluedin_steward.publisher.saved_run import PAIR_COLUMNS, SavedRun, scores_in

_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99, 0.999)
_UNKNOWN = -1


@dataclass(frozen=True)
class EvaluatedRun:
    """From a Result, or from its output folder."""

    groups: pd.DataFrame
    pairs: pd.DataFrame
    records: pd.DataFrame
    """Every record of a small run; of a large one's folder, only those in a group or a pair."""
    summary: dict[str, Any]

    @property
    def has_every_record(self) -> bool:
        return len(self.records) == self.summary.get("records")


def _read_run(folder: Path) -> EvaluatedRun:
    run = SavedRun(folder)
    run.require(file_names.GROUPS, file_names.PAIRS)
    groups, pairs = run.read(file_names.GROUPS, (GROUP_ID, ID)), run.read(file_names.PAIRS, PAIR_COLUMNS)
    has_records = run.path(file_names.LINKED_RECORDS)
    records = run.read(file_names.LINKED_RECORDS, [ID]) if has_records else groups.iloc[:, 1:]
    return EvaluatedRun(groups, pairs.assign(score=scores_in(pairs["score"])), records, run.summary)


def evaluate(result: Matching | str | PathLike[str], truth: GivenTruth) -> Evaluation:
    """Pairwise precision, recall and F1 of the groups of a Result, or of an output folder.

    `truth` is a frame or file of `id` and `cluster`, or a decisions file. It may cover only some records.
    """
    if isinstance(result, Matching):
        result = with_unique_ids(result)
        run = EvaluatedRun(result.groups, result.pairs, result.records, summary_of(result))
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
        overlap.missed_between(distinct_pairs(*group_of[waiting[["left", "right"]].to_numpy()].T)),
        by_rule={rule: accuracy_of(links) for rule, links in matches.groupby("rule", sort=False)},
        review_by_rule={
            rule: (int(links["is_same"].sum()), int(links["is_different"].sum()))
            for rule, links in waiting.groupby("rule", sort=False)
        },
        thresholds={threshold: accuracy_of(chosen) for threshold, chosen in _at_thresholds(links, run)},
        wrongly_joined=tuple(wrongly_joined(run, known, overlap, links)),
        worst_missed=tuple(worst_missed(run, known, overlap, links)),
        notes=tuple(_notes(run, given, known, matches)),
    )


def _within_run(truth: Truth, run: EvaluatedRun) -> Truth:
    found = pc.is_in(truth.ids, value_set=text_array(run.records[ID])).to_numpy(zero_copy_only=False)
    if len(run.records) and not found.any():
        raise InputError(
            f"None of the truth's ids, such as '{truth.ids[0]}', is among the run's, such as "
            f"'{run.records[ID].iloc[0]}'. Check that both are about the same records, and that the run "
            "took its ids from the same column (--id)."
        )
    return truth.only(found) if run.has_every_record else truth


def _numbered(run: EvaluatedRun, truth: Truth) -> tuple[Indexes, pd.DataFrame]:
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


def _at_thresholds(links: pd.DataFrame, run: EvaluatedRun) -> Iterator[tuple[float, pd.DataFrame]]:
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


def _notes(run: EvaluatedRun, given: Truth, known: Truth, matches: pd.DataFrame) -> Iterator[str]:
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
    if run.summary.get("sample") or run.summary.get("against"):
        yield "This run looked for only some of the pairs (--sample or --against), which lowers the recall."


# The groups with the most wrong pairs and the clusters with the most missed ones, each shown by one pair.


_MOST_LISTED = 5


def wrongly_joined(
    run: EvaluatedRun, truth: Truth, overlap: Overlap, links: pd.DataFrame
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


def worst_missed(
    run: EvaluatedRun, truth: Truth, overlap: Overlap, links: pd.DataFrame
) -> Iterator[MisjudgedPair]:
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


def _by_link(run: EvaluatedRun, pairs: int, link: pd.Series, how: str) -> MisjudgedPair:
    reason = f"{how} '{link['rule']}' at {link['score']:.3f}: {link['reason']}"
    return _mistake(run, pairs, [link["left_id"], link["right_id"]], reason)


def _mistake(run: EvaluatedRun, pairs: int, ids: list[str], reason: str) -> MisjudgedPair:
    found = run.records[run.records[ID].isin(ids)].drop_duplicates(ID).set_index(ID)
    if len(found) < 2:
        reason += "; a large run's folder keeps no values of records that are in no pair"
    both = found.astype(object).reindex(ids).dropna(axis="columns", how="all")
    values = {name: (left, right) for name, (left, right) in both.where(both.notna(), "").items()}
    return MisjudgedPair(pairs, ids[0], ids[1], reason, values)
