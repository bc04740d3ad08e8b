"""Which questions are still open, given the verdicts so far."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import count

import numpy as np

from cluedin_steward.decisions.seen import changed_since
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, UNSURE, Standing, Verdict
from cluedin_steward.frames import ID
from cluedin_steward.matcher.links import SUSPENDED
from cluedin_steward.matcher.packed_pairs import pack_unordered
from cluedin_steward.review.page.findings import NO_GROUP, RunFindings


class State(IntEnum):
    OPEN = 0
    UNSURE = 1
    DECIDED = 2
    IMPLIED = 3
    """A pair that other verdicts settle. It is not asked, but can be opened."""


class Agenda:
    """The state of each question. A new verdict costs only the work around the records that it names.

    A review pair stands for two whole groups. So pairs are judged by cluster: the records that the next
    run will keep together, through `same` verdicts and through groups that no verdict has broken up.
    """

    def __init__(self, findings: RunFindings, standing: Standing) -> None:
        self._findings, self._standing = findings, standing
        rows = len(findings.ids)
        self._cluster = np.where(findings.group_of == NO_GROUP, np.arange(rows), rows + findings.group_of)
        self._cluster_of_named: dict[str, int] = {}
        self._unused_clusters = count(rows + len(findings.group_ids))
        self._suspended = np.flatnonzero(findings.found_by(SUSPENDED)[: findings.pair_count])
        self.states = np.full(findings.count, State.OPEN, np.int8)
        self.update(standing.records())

    def update(self, named: Iterable[str]) -> list[str]:
        """Take in new verdicts about these records. Returns all the records that they may bear on."""
        touched = []
        for region in self._regions(named):
            self._recluster(region)
            touched += region
        if touched:
            self._update_pairs(touched)
        for group in set(map(self._findings.group_holding, touched)) - {NO_GROUP}:
            self.states[self._findings.pair_count + group] = self.state_of(self._findings.members(group))
        return touched

    def state_of(self, members: list[str]) -> State:
        """Of records that are judged together, by the verdicts on them alone."""
        if not (undecided := undecided_members(members, self._standing)):
            return State.DECIDED
        verdicts = self._standing.among(undecided)
        is_unsure = any(verdict.verdict == UNSURE and not verdict.is_withdrawal for verdict in verdicts)
        return State.UNSURE if is_unsure else State.OPEN

    def verdicts_behind(self, one: str, other: str) -> list[Verdict]:
        """The verdicts on other pairs that keep these two records apart, or else hold them together."""
        ones, others = self._cluster_around(one), self._cluster_around(other)
        if one in others:
            found = self._standing.among(ones)
        else:
            about = (self._standing.about(record).items() for record in ones)
            found = [verdict for own in about for record, verdict in own if record in others]
        wanted = SAME if one in others else DIFFERENT
        return [old for old in found if old.verdict == wanted and {*old.pair} != {one, other}]

    def _cluster_around(self, record: str) -> dict[str, None]:
        clusters = self._clusters_in(next(self._regions([record])))
        return dict.fromkeys(next(members for members in clusters if record in members))

    def _regions(self, named: Iterable[str]) -> Iterator[list[str]]:
        """The records that `same` verdicts and groups join to each of these."""
        found, opened = set(), {NO_GROUP}
        for start in named:
            region, queue = [], [start]
            for record in queue:
                if record in found:
                    continue
                found.add(record)
                region.append(record)
                queue += self._standing.linked(record, SAME)
                if (group := self._findings.group_holding(record)) not in opened:
                    opened.add(group)
                    queue += self._findings.members(group)
            if region:
                yield region

    def _clusters_in(self, region: list[str]) -> Iterable[list[str]]:
        is_broken = any(verdict.verdict == DIFFERENT for verdict in self._standing.among(region))
        return self._standing.same_sets(region) if is_broken else [region]

    def _recluster(self, region: list[str]) -> None:
        for members in self._clusters_in(region):
            cluster = next(self._unused_clusters)
            for record in members:
                self._cluster_of_named[record] = cluster
                if record in self._findings.row_of:
                    self._cluster[self._findings.row_of[record]] = cluster

    def _update_pairs(self, touched: list[str]) -> None:
        findings, row_of, cluster_of = self._findings, self._findings.row_of, self._cluster_of_named
        apart, unsure, decided = (list[tuple[int, int]]() for _ in range(3))
        for record in touched:
            for other, verdict in self._standing.about(record).items():
                if verdict.verdict == DIFFERENT:
                    apart.append((cluster_of[record], cluster_of[other]))
                if record in row_of and other in row_of and not verdict.is_withdrawal:
                    (unsure if verdict.verdict == UNSURE else decided).append((row_of[record], row_of[other]))

        is_touched = np.zeros(len(findings.ids), bool)
        is_touched[[row_of[record] for record in touched if record in row_of]] = True
        pairs = np.flatnonzero(is_touched.take(findings.left) | is_touched.take(findings.right))
        rows = np.column_stack([findings.left[pairs], findings.right[pairs]])
        clusters = self._cluster[rows]
        is_implied = (clusters[:, 0] == clusters[:, 1]) | _are_among(clusters, apart)
        self.states[pairs] = np.select(
            [_are_among(rows, decided), is_implied, _are_among(rows, unsure)],
            [State.DECIDED.value, State.IMPLIED.value, State.UNSURE.value],
            State.OPEN.value,
        )
        # A run asks again about a `same` whose records have changed. That old verdict is no answer.
        for pair in np.intersect1d(self._suspended, pairs, assume_unique=True).tolist():
            old = self._standing.on(*findings.records_of(pair))
            if old and old.verdict == SAME and columns_changed_since([old], findings):
                self.states[pair] = State.OPEN


def columns_changed_since(verdicts: list[Verdict], findings: RunFindings) -> list[str]:
    """The columns in which the verdicts' records are no longer as their stewards saw them."""
    seen = {
        (record, fingerprint, old.seen_columns): old
        for old in verdicts
        for record, fingerprint in old.seen.items()
        if record in findings.row_of
    }
    rows = findings.records.take(np.array([findings.row_of[key[0]] for key in seen], np.intp)).to_pylist()
    changed = (
        changed_since(old, row[ID], row, findings.job) for old, row in zip(seen.values(), rows, strict=True)
    )
    return list(dict.fromkeys(column for columns in changed for column in columns))


def undecided_members(members: list[str], standing: Standing) -> list[str]:
    """The members of a group that are left to judge together, once those split off are set aside."""
    sets = list(standing.same_sets(members))
    set_of = {record: number for number, records in enumerate(sets) for record in records}
    parts, waiting = [], set(range(len(sets)))
    while waiting:
        part = [waiting.pop()]
        for number in part:
            apart = {set_of.get(other) for own in sets[number] for other in standing.linked(own, DIFFERENT)}
            part += waiting - apart
            waiting &= apart
        parts.append(set(part))
    largest = max(parts, key=len)
    return [record for record in members if set_of[record] in largest] if len(largest) > 1 else []


def _are_among(pairs: np.ndarray, others: Sequence[tuple[int, int]]) -> np.ndarray:
    return np.isin(pack_unordered(*pairs.T), pack_unordered(*np.array(others, np.int64).reshape(-1, 2).T))
