"""Verdicts and picks: which of them stand, and what follows from those."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import NamedTuple

from cluedin_steward.errors import InputError
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK, WITHDRAWN
from cluedin_steward.runtime.wording import now

SAME, DIFFERENT, UNSURE = VERDICTS = ("same", "different", "unsure")

Pair = tuple[str, str]

PASSED_ON_FROM = "passed on from "
FILE_MARK = "file-"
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
    """The mark of the workbook that the verdict was typed into, or else of the file that it came from."""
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
    def is_from_workbook(self) -> bool:
        return bool(self.workbook) and not self.workbook.startswith(FILE_MARK)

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


# A steward's pick of one value for a golden record.


class Pick(NamedTuple):
    """The golden record that holds this record takes its value of this column, while that value lasts."""

    record_id: str
    column: str
    seen: str
    """The fingerprint of the value. Empty to take an earlier pick back."""
    who: str = ""
    when: str = ""
    note: str = ""
    undoes: str = ""
    """The time of the row that this one takes back, as if it had never been written."""
    partner: str = ""
    """For a pick on a pair: it holds only in a golden record that has this record too."""

    @property
    def subject(self) -> tuple[str, str, str]:
        return self.record_id, self.column, self.partner

    def withdrawal(self, who: str) -> "Pick":
        return Pick(self.record_id, self.column, "", who, partner=self.partner)


def standing_picks(rows: list[Pick]) -> list[Pick]:
    """The last pick of each record and column that has not been taken back, oldest first."""
    undone = {(pick.subject, pick.undoes) for pick in rows if pick.undoes}
    last: dict[tuple[str, str, str], Pick] = {}
    for pick in sorted(rows, key=lambda pick: pick.when or "undated"):
        if not pick.undoes and (pick.subject, pick.when) not in undone:
            last.pop(pick.subject, None)
            last[pick.subject] = pick
    return [pick for pick in last.values() if pick.seen]


# Which of several rows on one pair is the last.
#
# Time decides where it is recorded, so that sorting the file changes nothing. Every row that we write is
# later than the others on its pair, and gives a time to any of them that lacks one.


_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_OUR_FORM = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_HAS_A_YEAR = re.compile(r"\b(?:19|20)\d\d\b|^\d\d?[-./]\d\d?[-./]\d\d\b")
# These fill in the parts that a written time leaves out.
_FIRST_AND_LAST = (datetime(2000, 1, 1), datetime(2000, 12, 28, 23, 59, 59))
_SECOND = timedelta(seconds=1)
_WIDEST_OFFSET = timedelta(hours=14)


class _Span(NamedTuple):
    """The moments that a written time may stand for."""

    first: datetime
    last: datetime
    has_zone: bool


def is_dated(when: str) -> bool:
    return bool(_readings(when))


def is_earlier(one: str, other: str) -> bool:
    """Whether one time is before the other, however they are read. False if either is no time."""
    ones, others = _readings(one), _readings(other)
    # Two times in one file put their days and months the same way round.
    spans = list(zip(ones, others, strict=False))
    return bool(spans) and all(
        a.last + _WIDEST_OFFSET * (a.has_zone != b.has_zone) < b.first for a, b in spans
    )


def time_after(earlier: Iterable[str]) -> str:
    """Now, or just after these times: answers may fall in one second, and machines' clocks differ."""
    spans = [span for when in earlier for span in _readings(when) if span.has_zone]
    return max([now(), *((span.last + _SECOND).strftime(_FORMAT) for span in spans)])


def in_time_order(rows: Sequence[Verdict]) -> list[Verdict]:
    """The rows, with those of each pair changing places so that the one that stands is the last."""
    places: defaultdict[Pair, list[int]] = defaultdict(list)
    for place, row in enumerate(rows):
        places[row.pair].append(place)
    ordered = list(rows)
    times = [row.when for row in rows if _OUR_FORM.fullmatch(row.when)]
    is_newest_first = bool(times) and times[0] > times[-1] and times[0] == max(times)
    for of_pair in (found for found in places.values() if len(found) > 1):
        for place, row in zip(of_pair, _ordered([rows[at] for at in of_pair], is_newest_first), strict=True):
            ordered[place] = row
    return ordered


def _ordered(rows: list[Verdict], is_newest_first: bool) -> list[Verdict]:
    if is_newest_first:
        # Places say nothing here. A row with no time was added by hand, and of a tie the safer one stands.
        dated = sorted((row for row in rows if is_dated(row.when)), key=lambda row: row.verdict != SAME)
        rows = dated + [row for row in rows if not is_dated(row.when)]
    ordered: list[Verdict] = []
    for row in rows:
        later = (at for at, other in enumerate(ordered) if is_earlier(row.when, other.when))
        ordered.insert(next(later, len(ordered)), row)
    return ordered


@lru_cache(maxsize=4096)
def _readings(when: str) -> tuple[_Span, ...]:
    """A written time, read with the month first and with the day first."""
    if not _HAS_A_YEAR.search(when):
        return ()
    from dateutil.parser import parse

    def read(is_day_first: bool) -> _Span:
        first, last = (parse(when, default=default, dayfirst=is_day_first) for default in _FIRST_AND_LAST)
        return _Span(_in_utc(first), _in_utc(last), first.tzinfo is not None)

    try:
        return (read(False),) * 2 if when[:4].isdigit() else (read(False), read(True))
    except (ValueError, OverflowError):
        return ()


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(timezone.utc).replace(tzinfo=None) if moment.tzinfo else moment


# What the merges that were sent mean for the verdicts that still stand.


MERGED_INTO = "merged into "


class MergeNote(NamedTuple):
    """The decisions file's row about a merged-away record. It goes wherever the verdicts go."""

    record_id: str
    survivor: str
    when: str


@dataclass(frozen=True)
class SentMerge:
    ids: tuple[str, ...]
    """The survivor first."""
    when: str
    verdicts: dict[Pair, str] | None
    """The time of each verdict that it followed. None if no audit file says."""

    def followed(self, verdict: Verdict) -> bool:
        if self.verdicts is not None:
            return verdict.pair in self.verdicts and not is_earlier(self.verdicts[verdict.pair], verdict.when)
        if not is_dated(verdict.when):
            return set(verdict.pair) <= set(self.ids)
        return not set(verdict.pair).isdisjoint(self.ids) and not is_earlier(self.when, verdict.when)

    @property
    def notes(self) -> list[MergeNote]:
        # The clock of a steward's machine may be ahead of this one's.
        when = max(
            [self.when, *(when for when in (self.verdicts or {}).values() if is_earlier(self.when, when))]
        )
        return [MergeNote(record, self.ids[0], when) for record in self.ids[1:]]


class PastMerges:
    def __init__(
        self, completed: Iterable[SentMerge], notes: Iterable[MergeNote] = (), pending: Iterable[str] = ()
    ) -> None:
        """`pending` are the records of the requests that nobody has seen to their end."""
        self._merges = list(completed)
        audited = {note for merge in self._merges for note in merge.notes}
        noted: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for note in (note for note in notes if note not in audited):
            noted[note.survivor, note.when].append(note.record_id)
        self._merges += [SentMerge((survivor, *ids), when, None) for (survivor, when), ids in noted.items()]
        self.records = frozenset(pending).union(*(merge.ids for merge in self._merges))
        self.merged_away: dict[str, list[SentMerge]] = {}
        for merge in self._merges:
            for record in merge.ids[1:]:
                self.merged_away.setdefault(record, []).append(merge)

    def leave_work(self, members: list[str], standing: Standing) -> bool:
        """Whether two of a set's records were never merged, or one that was has a newer verdict."""
        away = [record for record in members if record in self.merged_away]
        verdicts = (each for record in away for each in standing.about(record).values())
        is_news = (each.verdict == SAME and not self.followed(each) for each in verdicts)
        return len(members) - len(away) > 1 or any(is_news)

    def followed(self, verdict: Verdict) -> bool:
        merges = (merge for record in verdict.pair for merge in self.merged_away.get(record, ()))
        return any(merge.followed(verdict) for merge in merges)

    def undone_verdicts(self, present: Collection[str], verdicts: Iterable[Verdict]) -> list[Verdict]:
        """The verdicts behind merges that were undone, as shown by a merged-away record that is back."""
        merges = [merge for record in present for merge in self.merged_away.get(record, ())]
        return [verdict for verdict in verdicts if any(merge.followed(verdict) for merge in merges)]

    def parted(self, record: str, present: Collection[str]) -> Iterator[str]:
        """The records that hold what a merged-away record, which is back, was once merged with."""
        reached = list(dict.fromkeys(other for merge in self.merged_away[record] for other in merge.ids))
        for other in reached:
            if other not in present:
                survivors = {merge.ids[0] for merge in self.merged_away.get(other, ())}
                reached += survivors.difference(reached)
            elif other != record:
                yield other
