"""Which questions are still open, given the verdicts so far."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum, IntFlag
from functools import lru_cache
from itertools import count

import numpy as np

from cluedin_steward.columns.frames import ID, Flags
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.seen import outdated
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, UNSURE, Pair, Standing, Verdict, pair_of
from cluedin_steward.matcher.changes import Change
from cluedin_steward.matcher.links import pack_unordered
from cluedin_steward.review.findings import NO_GROUP, RunFindings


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

    def __init__(self, findings: RunFindings, was_unmerged: Callable[[Verdict], bool]) -> None:
        self._findings, self._was_unmerged = findings, was_unmerged
        self.standing = Standing()
        """The verdicts that still answer something. A lapsed one counts as withdrawn."""
        self.lapsed: dict[Pair, list[str]] = {}
        """The `same` verdicts that must be given again, with the columns in which their records changed."""
        rows = len(findings.ids)
        self._cluster = np.where(findings.group_of == NO_GROUP, np.arange(rows), rows + findings.group_of)
        self._cluster_of_named: dict[str, int] = {}
        self._unused_clusters = count(rows + len(findings.group_ids))
        self.states = np.full(findings.count, State.OPEN, np.int8)
        self.has_lapsed = np.zeros(findings.count, bool)
        self.has_lapsed[findings.suspended] = True
        """For each question, whether a steward confirmed it as it no longer is."""
        self.is_doubted = np.zeros(findings.count, bool)
        """For each group, whether any steward has told its records apart, or was unsure."""
        self.verdicts_behind = lru_cache(maxsize=4)(self._verdicts_behind)

    def update(self, verdicts: Iterable[Verdict]) -> list[str]:
        """Take in new verdicts. Returns all the records that they may bear on."""
        findings, last = self._findings, {verdict.pair: verdict for verdict in verdicts}
        same = [verdict for verdict in last.values() if verdict.verdict == SAME]
        lapsed: dict[Verdict, list[str]] = {verdict: [] for verdict in same if self._was_unmerged(verdict)}
        lapsed |= outdated(same, findings.frame, findings.row_of, findings.job)
        for pair in last.keys() & self.lapsed.keys():
            del self.lapsed[pair]
        self.lapsed |= {verdict.pair: columns for verdict, columns in lapsed.items()}
        self.standing.update(old.withdrawal() if old in lapsed else old for old in last.values())
        touched = []
        for region in self._regions(record for pair in last for record in pair):
            doubts = list(filter(is_a_doubt, self.standing.among(region)))
            self._recluster(self._clusters_in(region) if doubts else [region])
            self._update_groups(region, bool(doubts))
            touched += region
        if touched:
            self._update_pairs(touched)
            self.verdicts_behind.cache_clear()
        return touched

    def start_again(self, standing: Standing) -> list[str]:
        """Like `update`, for a file that someone has edited: rows may also have gone."""
        known = self.standing.among(self.standing.records())
        return self.update([*(old.withdrawal() for old in known), *standing.among(standing.records())])

    def lapsed_about(self, records: Iterable[str]) -> list[Pair]:
        about = (self.standing.about(record).values() for record in records if self.lapsed)
        return list({old.pair: None for verdicts in about for old in verdicts if old.pair in self.lapsed})

    def region_of(self, records: Iterable[str]) -> list[str]:
        return [record for region in self._regions(records) for record in region]

    def state_of(self, members: list[str]) -> State:
        """Of records that are judged together, by the verdicts on them alone."""
        if not (undecided := undecided_members(members, self.standing)):
            return State.DECIDED
        verdicts = self.standing.among(undecided)
        is_unsure = any(verdict.verdict == UNSURE and not verdict.is_withdrawal for verdict in verdicts)
        return State.UNSURE if is_unsure else State.OPEN

    def _verdicts_behind(self, one: str, other: str) -> list[Verdict]:
        """The verdicts on other pairs that keep these two records apart, or else hold them together."""
        ones, others = self._cluster_around(one), self._cluster_around(other)
        if one in others:
            found = self.standing.among(ones)
        else:
            about = (self.standing.about(record).items() for record in ones)
            found = [verdict for verdicts in about for record, verdict in verdicts if record in others]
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
                queue += self.standing.linked(record, SAME)
                if (group := self._findings.group_holding(record)) not in opened:
                    opened.add(group)
                    queue += self._findings.members(group)
            if region:
                yield region

    def _clusters_in(self, region: list[str]) -> Iterable[list[str]]:
        is_broken = any(verdict.verdict == DIFFERENT for verdict in self.standing.among(region))
        return self.standing.same_sets(region) if is_broken else [region]

    def _recluster(self, clusters: Iterable[list[str]]) -> None:
        for members in clusters:
            cluster = next(self._unused_clusters)
            for record in members:
                self._cluster_of_named[record] = cluster
                if record in self._findings.row_of:
                    self._cluster[self._findings.row_of[record]] = cluster

    def _update_groups(self, region: list[str], has_doubts: bool) -> None:
        findings = self._findings
        for group in set(map(findings.group_holding, region)) - {NO_GROUP}:
            members, question = findings.members(group), findings.pair_count + group
            self.states[question] = state = self.state_of(members)
            self.has_lapsed[question] = state == State.OPEN and bool(self.lapsed_about(members))
            joined = (record for same_set in self.standing.same_sets(members) for record in same_set)
            self.is_doubted[question] = has_doubts and any(map(is_a_doubt, self.standing.among(joined)))

    def _update_pairs(self, touched: list[str]) -> None:
        findings, row_of, cluster_of = self._findings, self._findings.row_of, self._cluster_of_named
        apart, unsure, decided = (list[tuple[int, int]]() for _ in range(3))
        for record in touched:
            for other, verdict in self.standing.about(record).items():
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


def is_a_doubt(verdict: Verdict) -> bool:
    return verdict.verdict != SAME and not verdict.is_withdrawal


def undecided_members(members: list[str], standing: Standing) -> list[str]:
    """The members of a group that are left to judge together, once those split off are set aside."""
    sets = list(standing.same_sets(members))
    set_of = {record: number for number, records in enumerate(sets) for record in records}
    parts, waiting = [], set(range(len(sets)))
    while waiting:
        part = [waiting.pop()]
        for number in part:
            apart = {set_of.get(other) for one in sets[number] for other in standing.linked(one, DIFFERENT)}
            part += waiting - apart
            waiting &= apart
        parts.append(set(part))
    largest = max(parts, key=len)
    return [record for record in members if set_of[record] in largest] if len(largest) > 1 else []


def _are_among(pairs: np.ndarray, others: Sequence[tuple[int, int]]) -> np.ndarray:
    return np.isin(pack_unordered(*pairs.T), pack_unordered(*np.array(others, np.int64).reshape(-1, 2).T))


# Cases that the run does not ask: earlier verdicts, what has dissolved, and any other pair opened.


class ListedAs(IntFlag):
    NOTHING = 0
    VERDICT = 1
    DISSOLVED_PAIR = 2
    DISSOLVED_GROUP = 4


class OtherCases:
    """The cases beside the run's own questions. Their numbers follow those, and never change."""

    def __init__(self, findings: RunFindings, ledger: Ledger, agenda: Agenda) -> None:
        self._findings, self._ledger, self._agenda = findings, ledger, agenda
        self.records: list[list[str]] = []
        self.named: list[list[str]] = []
        """For each case, its records and the others of the answer that it stands for."""
        self.version = 0
        self._states, self._listed_as = bytearray(), bytearray()
        self._place_of: dict[frozenset[str], int] = {}
        self._places_naming: defaultdict[str, list[int]] = defaultdict(list)
        self._has_dissolved = False

    @property
    def states(self) -> np.ndarray:
        return np.array(self._states, np.int8)

    def are_listed_as(self, wanted: ListedAs) -> Flags:
        return (np.array(self._listed_as, np.int8) & wanted.value) != 0

    def question_about(self, records: Sequence[str], listed_as: ListedAs = ListedAs.NOTHING) -> int:
        place = self._place_of.setdefault(frozenset(records), len(self.records))
        if place == len(self.records):
            self.records.append(list(records))
            self.named.append(self.records[-1])
            self.version += 1
            self._states.append(self._state_of(list(records)))
            self._listed_as.append(0)
            for record in records:
                self._places_naming[record].append(place)
        self._listed_as[place] |= listed_as
        return self._findings.count + place

    def take_in(self, touched: Iterable[str]) -> None:
        """Update the cases that hold these records, and list their verdicts where no question shows them."""
        verdicts: dict[Pair, Verdict] = {}
        for record in touched:
            verdicts |= {old.pair: old for old in self._ledger.standing.about(record).values()}
            for place in self._places_naming.get(record, ()):
                self._states[place] = self._state_of(self.records[place])
                self._listed_as[place] &= ~ListedAs.VERDICT.value
        # A member that was split off has a verdict with each one that stayed. One case stands for them all.
        answers: defaultdict[object, list[Pair]] = defaultdict(list)
        for pair, verdict in verdicts.items():
            if not verdict.is_withdrawal and not self._is_shown(verdict):
                sides = frozenset(map(self._group_or_record, pair))
                answers[sides, verdict.verdict, verdict.who].append(pair)
        for pairs in answers.values():
            place = self.question_about(min(pairs), ListedAs.VERDICT) - self._findings.count
            self.named[place] = list({record for pair in pairs for record in pair})
            self.version += 1

    def _state_of(self, records: list[str]) -> State:
        # Only the run knows whether a lapsed verdict must be given again. If so, it has a question for it.
        is_lapsed = len(records) == 2 and pair_of(*records) in self._agenda.lapsed
        return State.DECIDED if is_lapsed else self._agenda.state_of(records)

    def _is_shown(self, verdict: Verdict) -> bool:
        """Whether a question of the run stands for the verdict, under the tab where one would look for it."""
        group, *others = set(map(self._group_or_record, verdict.pair))
        if others or isinstance(group, str):
            return self._findings.review_pair_of(*verdict.pair) is not None
        if verdict.pair in self._agenda.lapsed:
            return True
        state = self._agenda.states[self._findings.pair_count + group]
        expected = State.UNSURE if verdict.verdict == UNSURE else State.DECIDED
        return self._findings.group_sizes[group] == 2 or state == expected

    def list_dissolved(self) -> None:
        if self._has_dissolved or self._findings.changes is None:
            return
        self._has_dissolved = True
        groups = self._findings.changed("group", Change.DISSOLVED)
        for _, members in groups.groupby("group_id", sort=False)[ID]:
            self.question_about(members.tolist(), ListedAs.DISSOLVED_GROUP)
        pairs = self._findings.changed("pair", Change.DISSOLVED)
        for pair in zip(pairs[ID], pairs["other_id"], strict=True):
            # Earlier releases also listed the pairs that were grouped.
            if len(set(map(self._group_or_record, pair))) > 1:
                self.question_about(pair, ListedAs.DISSOLVED_PAIR)

    def _group_or_record(self, record: str) -> str | int:
        group = self._findings.group_holding(record)
        return record if group == NO_GROUP else group
