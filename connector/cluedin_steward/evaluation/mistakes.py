"""The groups with the most wrong pairs and the clusters with the most missed ones, each shown by one pair."""

from collections.abc import Iterator

import pandas as pd

from cluedin_steward.evaluation.evaluated_run import EvaluatedRun
from cluedin_steward.evaluation.outcome import MisjudgedPair
from cluedin_steward.evaluation.overlap import Overlap
from cluedin_steward.evaluation.truth import Truth
from cluedin_steward.frames import ID

_MOST_LISTED = 5


def wrongly_joined(
    run: EvaluatedRun, truth: Truth, overlap: Overlap, links: pd.DataFrame
) -> Iterator[MisjudgedPair]:
    wrong_links = links[links["is_match"] & links["is_different"]]
    for group, pairs in _worst(overlap.wrong_by_group()):
        if len(own := wrong_links[wrong_links["group"] == group]):
            yield _by_link(run, pairs, own.iloc[0], "joined by")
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
        if len(own := waiting[waiting["cluster"] == cluster]):
            yield _by_link(run, pairs, own.iloc[0], "awaiting review, from")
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
