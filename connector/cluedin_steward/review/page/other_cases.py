"""Cases that the run does not ask: earlier verdicts, what has dissolved, and any other pair opened."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import IntFlag

import numpy as np

from cluedin_steward.decisions.verdicts import Verdict
from cluedin_steward.frames import ID, Flags
from cluedin_steward.matcher.changes import Change
from cluedin_steward.review.page.findings import NO_GROUP, RunFindings


class ListedAs(IntFlag):
    NOTHING = 0
    VERDICT = 1
    DISSOLVED_PAIR = 2
    DISSOLVED_GROUP = 4


class OtherCases:
    """The cases beside the run's own questions. Their numbers follow those, and never change."""

    def __init__(self, findings: RunFindings, state_of: Callable[[list[str]], int]) -> None:
        self._findings, self._state_of = findings, state_of
        self.records: list[list[str]] = []
        self._states, self._listed_as = bytearray(), bytearray()
        self._place_of: dict[frozenset[str], int] = {}
        self._places_naming: defaultdict[str, list[int]] = defaultdict(list)
        self._listed_between: dict[frozenset[str | int], int] = {}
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
            self._states.append(self._state_of(list(records)))
            self._listed_as.append(0)
            for record in records:
                self._places_naming[record].append(place)
        self._listed_as[place] |= listed_as
        return self._findings.count + place

    def take_in(self, verdicts: Iterable[Verdict], named: Iterable[str]) -> None:
        """List the verdicts that no question shows, and update the cases that hold any `named` record."""
        for place in {place for record in named for place in self._places_naming.get(record, ())}:
            self._states[place] = self._state_of(self.records[place])
        for verdict in verdicts:
            # A member that was split off has a verdict with each one that stayed. One case stands for all.
            between = frozenset(map(self._unit_of, verdict.pair))
            if len(between) == 1 or between in self._listed_between or verdict.is_withdrawal:
                continue
            if self._findings.review_pair_of(*verdict.pair) is None:
                self._listed_between[between] = self.question_about(verdict.pair, ListedAs.VERDICT)

    def list_dissolved(self) -> None:
        if self._has_dissolved or self._findings.changes is None:
            return
        self._has_dissolved = True
        for _, members in self._findings.changed("group", Change.DISSOLVED).groupby("group_id", sort=False)[
            ID
        ]:
            self.question_about(members.tolist(), ListedAs.DISSOLVED_GROUP)
        pairs = self._findings.changed("pair", Change.DISSOLVED)
        for pair in zip(pairs[ID], pairs["other_id"], strict=True):
            self.question_about(pair, ListedAs.DISSOLVED_PAIR)

    def _unit_of(self, record: str) -> str | int:
        group = self._findings.group_holding(record)
        return record if group == NO_GROUP else group
