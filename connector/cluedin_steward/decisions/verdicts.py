"""Verdicts, and what follows from the ones that stand."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cluedin_steward.errors import InputError
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK, WITHDRAWN

SAME, DIFFERENT, UNSURE = VERDICTS = ("same", "different", "unsure")

Pair = tuple[str, str]

PASSED_ON_FROM = "passed on from "
PSEUDONYM_PREFIX = "erased-"
"""Starts the id that stands for an erased record, where verdicts hold through it."""
_MOST_VERDICTS_NAMED = 8


class ContradictionError(InputError):
    """Verdicts that cannot all be true: a `different` one, then the chain of `same` ones against it."""

    def __init__(self, message: str, verdicts: Iterable["Verdict"] = ()) -> None:
        super().__init__(message)
        self.verdicts = tuple(verdicts)


def pair_of(one: str, other: str) -> Pair:
    return (one, other) if one < other else (other, one)


class Verdict(NamedTuple):
    left_id: str
    right_id: str
    verdict: str
    who: str = ""
    when: str = ""
    note: str = ""
    left_seen: str = ""
    right_seen: str = ""
    seen_columns: str = ""
    workbook: str = ""
    """The mark of the workbook that the verdict was typed into."""
    spot_check: str = ""
    """Any text marks the verdict as the answer to a pair that was sampled at random."""
    undoes: str = ""
    """The time of the answer on this pair that the row takes back. The row repeats what stands without it."""
    question_number: str = ""
    """Marks the verdict as the answer to a question that was drawn for teaching. They are numbered from 1."""

    @property
    def pair(self) -> Pair:
        return pair_of(self.left_id, self.right_id)

    @property
    def seen(self) -> dict[str, str]:
        """The fingerprint of each record as the steward saw it, where that was recorded."""
        both = {self.left_id: self.left_seen, self.right_id: self.right_seen}
        return {record: seen for record, seen in both.items() if seen}

    @property
    def is_withdrawal(self) -> bool:
        """An `unsure` that only takes a verdict back, so that the pair is asked again."""
        return self.verdict == UNSURE and self.note == WITHDRAWN

    @property
    def is_in_bulk(self) -> bool:
        """Given without a look at the pair."""
        return self.note.startswith(CONFIRMED_IN_BULK)

    @property
    def passed_on_from(self) -> str:
        """The merged-away record that the verdict was first about, if its survivor inherited it."""
        return self.note.removeprefix(PASSED_ON_FROM) if self.note.startswith(PASSED_ON_FROM) else ""

    def withdrawal(self) -> "Verdict":
        return Verdict(self.left_id, self.right_id, UNSURE, note=WITHDRAWN)

    def __str__(self) -> str:
        return f"{self.left_id} and {self.right_id} are {'the same' if self.verdict == SAME else 'different'}"


class Standing:
    """The last verdict on each pair."""

    def __init__(self, history: Iterable[Verdict] = ()) -> None:
        self._about: dict[str, dict[str, Verdict]] = {}
        self.update(history)

    def update(self, verdicts: Iterable[Verdict]) -> None:
        for verdict in verdicts:
            self._about.setdefault(verdict.left_id, {})[verdict.right_id] = verdict
            self._about.setdefault(verdict.right_id, {})[verdict.left_id] = verdict

    def records(self) -> Iterable[str]:
        return self._about.keys()

    def about(self, record: str) -> dict[str, Verdict]:
        """The verdicts that name a record, by the other record's id."""
        return self._about.get(record, {})

    def on(self, one: str, other: str) -> Verdict | None:
        return self.about(one).get(other)

    def linked(self, record: str, verdict: str) -> list[str]:
        return [other for other, found in self.about(record).items() if found.verdict == verdict]

    def among(self, records: Iterable[str]) -> list[Verdict]:
        inside = dict.fromkeys(records)
        return [
            verdict
            for record in inside
            for other, verdict in self.about(record).items()
            if record < other and other in inside
        ]

    def same_sets(self, records: Iterable[str]) -> Iterator[list[str]]:
        """Each set of records joined by `same` verdicts that holds one of these. A lone record is a set."""
        found: set[str] = set()
        for record in records:
            if record not in found:
                members = list(self._walk(record))
                found.update(members)
                yield members

    def contradictions(self, records: Iterable[str]) -> list[Verdict]:
        """The `different` verdicts inside the sets that hold these records."""
        sets = (members for members in self.same_sets(records) if len(members) > 2)
        return [
            verdict for members in sets for verdict in self.among(members) if verdict.verdict == DIFFERENT
        ]

    def chain(self, contradiction: Verdict) -> list[Verdict]:
        """A `different` verdict, then the shortest chain of `same` verdicts between its two records."""
        reached_from = self._walk(contradiction.right_id)
        chain, record = [contradiction], contradiction.left_id
        while record != contradiction.right_id:
            chain.append(self._about[record][reached_from[record]])
            record = reached_from[record]
        return chain

    def describe(self, contradiction: Verdict) -> list[str]:
        chain = self.chain(contradiction)
        lines = [str(verdict) for verdict in chain[:_MOST_VERDICTS_NAMED]]
        return lines + [f"and {len(chain) - len(lines):,} more"] * (len(chain) > len(lines))

    def check(self, verdicts: list[Verdict]) -> None:
        """Refuse verdicts that would bring a contradiction. One that is there already is not their fault."""
        named = [record for verdict in verdicts if verdict.verdict != UNSURE for record in verdict.pair]
        known = {verdict.pair for verdict in self.contradictions(named)}
        earlier = {verdict.pair: self.on(*verdict.pair) for verdict in verdicts}
        self.update(verdicts)
        try:
            if new := [verdict for verdict in self.contradictions(named) if verdict.pair not in known]:
                others = f" There are {len(new) - 1:,} more contradictions." if new[1:] else ""
                raise ContradictionError(
                    f"These verdicts cannot all be true: {'; '.join(self.describe(new[0]))}. "
                    f"Nothing was saved. Change one of them, or withdraw it with 'unsure'.{others}",
                    self.chain(new[0]),
                )
        finally:
            self.update(verdict for verdict in earlier.values() if verdict)
            for left, right in (pair for pair, verdict in earlier.items() if not verdict):
                del self._about[left][right], self._about[right][left]

    def _walk(self, start: str) -> dict[str, str]:
        """Every record that is the same as `start`, with the record that it was reached from."""
        reached_from, queue = {start: start}, [start]
        for record in queue:
            for other in self.linked(record, SAME):
                if other not in reached_from:
                    reached_from[other] = record
                    queue.append(other)
        return reached_from
