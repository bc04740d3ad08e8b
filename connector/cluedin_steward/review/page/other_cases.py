"""Cases that the run does not ask: earlier verdicts, what has dissolved, and any other pair opened."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntFlag

import numpy as np

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import UNSURE, Pair, Verdict, pair_of
from cluedin_steward.frames import ID, Flags
from cluedin_steward.matcher.changes import Change
from cluedin_steward.review.page.agenda import Agenda, State
from cluedin_steward.review.page.findings import NO_GROUP, RunFindings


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
                answers[frozenset(map(self._unit_of, pair)), verdict.verdict, verdict.who].append(pair)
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
        unit, *others = set(map(self._unit_of, verdict.pair))
        if others or isinstance(unit, str):
            return self._findings.review_pair_of(*verdict.pair) is not None
        if verdict.pair in self._agenda.lapsed:
            return True
        state = self._agenda.states[self._findings.pair_count + unit]
        return self._findings.group_sizes[unit] == 2 or state == (
            State.UNSURE if verdict.verdict == UNSURE else State.DECIDED
        )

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
            if (
                len(set(map(self._unit_of, pair))) > 1
            ):  # Earlier releases also listed the pairs that were grouped.
                self.question_about(pair, ListedAs.DISSOLVED_PAIR)

    def _unit_of(self, record: str) -> str | int:
        group = self._findings.group_holding(record)
        return record if group == NO_GROUP else group
