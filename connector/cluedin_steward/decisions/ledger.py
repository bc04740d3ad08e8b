"""The decisions file as several stewards, tabs and commands share it."""

import getpass
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cluedin_steward.decisions.decisions_file import DecisionsFile
from cluedin_steward.decisions.verdicts import (
    DIFFERENT,
    SAME,
    UNSURE,
    MergeNote,
    Pair,
    Pick,
    Standing,
    Verdict,
    in_time_order,
    is_dated,
    is_earlier,
    standing_picks,
    time_after,
)
from cluedin_steward.disk.atomic import locked
from cluedin_steward.errors import InputError

# Writers hold the lock briefly, so it is better to wait than to refuse a steward's answer.
_SECONDS_TO_WAIT_FOR_THE_LOCK = 60


def current_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        # A container or a Windows service may run as a user that has no name.
        return ""


def existing(path: Path) -> Path:
    path = path.expanduser()
    if not path.is_file():
        raise InputError(
            f"The decisions file {path} does not exist. Check the path, or create the file with "
            "`steward review` or `steward decide`."
        )
    return path


def read_ledger(path: Path) -> "Ledger":
    """The decisions in a file that must exist."""
    ledger = Ledger(existing(path))
    ledger.refresh()
    return ledger


def read_history(path: Path) -> list[Verdict]:
    """Every verdict in a file that must exist. Of those on one pair, the last stands."""
    return read_ledger(path).history


class Ledger:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() in {".xlsx", ".xls", ".parquet", ".json", ".gz"}:
            raise InputError(f"The decisions file is a plain CSV, so it cannot be {path}. Name a .csv file.")
        self.path = path.expanduser()
        self.history: list[Verdict] = []
        """Only ever added to, but replaced by a new list when someone edits the file."""
        self.standing = Standing()
        self._picks: list[Pick] = []
        self._merge_notes: dict[str, list[MergeNote]] = {}
        self._rows: defaultdict[Pair, list[Verdict]] = defaultdict(list)
        self._file = DecisionsFile(self.path)

    @property
    def picks(self) -> list[Pick]:
        """The picks that stand, oldest first. One whose partner is confirmed outlasts that record's merge."""

        def is_confirmed(pick: Pick) -> bool:
            return bool(pick.partner) and pick.partner in next(self.standing.same_sets([pick.record_id]))

        return [pick._replace(partner="") if is_confirmed(pick) else pick for pick in self.picks_as_given]

    @property
    def picks_as_given(self) -> list[Pick]:
        return standing_picks(self._picks)

    def answers_on(self, pair: Pair) -> list[Verdict]:
        """The pair's rows that have not been undone, as they were first written. The last one stands."""
        answers: list[Verdict] = []
        for row in self._rows.get(pair, ()):
            kept = [old for old in answers if not row.undoes or old.when != row.undoes]
            # A row that someone has edited since says more than that an answer was undone.
            is_undo = kept != answers and row.verdict == (kept[-1].verdict if kept else UNSURE)
            answers = kept if is_undo else [*kept, row]
        return answers

    @property
    def merge_notes(self) -> list[MergeNote]:
        return [note for notes in self._merge_notes.values() for note in notes]

    def was_merged(self, verdict: Verdict) -> bool:
        """Whether `steward merge` has merged one of its records away since it was given."""
        return any(not is_earlier(when, verdict.when) for when in self._merge_times(verdict))

    def refresh(self) -> None:
        """Take in what others have written.

        A file that may have lost its decisions is refused, also to writers: one new row would hide the loss.
        """
        if self.history or self._picks:
            existing(self.path)
        rows, was_edited = self._file.read()
        verdicts = [row for row in rows if isinstance(row, Verdict)]
        self._picks = ([] if was_edited else self._picks) + [row for row in rows if isinstance(row, Pick)]
        if was_edited:
            self._merge_notes = {}
            self._start_from(verdicts)
        else:
            self._remember(verdicts)
        self._keep_merge_notes(row for row in rows if isinstance(row, MergeNote))
        if not self.history and not self._picks and self.path.exists():
            self._file.require_a_fresh_start()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, and catch up with them. `add` belongs inside."""
        busy = f"Another command is still writing {self.path}. Try again."
        with locked(self.path, _SECONDS_TO_WAIT_FOR_THE_LOCK, busy):
            self.refresh()
            yield

    def prepare(self) -> None:
        """Create the file if need be, and find out before any work is done whether it can be written."""
        with self.locked():
            self.add([])

    def add(self, verdicts: Iterable[Verdict], repeating: bool = False) -> list[Verdict]:
        """Append the verdicts, so that they stand, and return them. A contradiction refuses them all.

        Those that say nothing new are left out, unless `repeating`.
        """
        last_on_each_pair = {verdict.pair: verdict for verdict in verdicts}
        new = [verdict for verdict in last_on_each_pair.values() if repeating or self._is_new(verdict)]
        new = [*self._originals_overruled(new), *new]
        self.standing.check(new)
        self._date_rows_made_by_hand([verdict.pair for verdict in new])
        user = current_user()
        new = [verdict._replace(who=verdict.who or user, when=self._time_for(verdict)) for verdict in new]
        self._file.append(new)
        self._remember(new)
        return new

    def undo(self, answers: Iterable[Verdict], who: str) -> list[Verdict]:
        """Take these rows back, and return the rows written. Belongs inside `locked`.

        Whatever else was said on a pair stays, so stewards can undo in any order.
        """
        rows = []
        for answer in answers:
            known = self.answers_on(answer.pair)
            if len(kept := [old for old in known if old.when != answer.when]) < len(known):
                # Given again, a verdict whose merge was undone would have the records merged again.
                is_spent = not kept or (kept[-1].verdict == SAME and self.was_merged(kept[-1]))
                stands = answer.withdrawal()._replace(who=who) if is_spent else kept[-1]
                rows.append(stands._replace(when="", undoes=answer.when))
        return self.add(rows, repeating=True)

    def add_picks(self, picks: Sequence[Pick], rivals: Iterable[str] = ()) -> list[Pick]:
        """Append picks that outrank all earlier ones about their records and `rivals`. Inside `locked`."""
        named = {*rivals, *(pick.record_id for pick in picks)}
        when = time_after(old.when for old in self._picks if old.record_id in named)
        new = [pick._replace(who=pick.who or current_user(), when=when) for pick in picks]
        self._file.append(new)
        self._picks += new
        return new

    def add_merge_notes(self, notes: Iterable[MergeNote]) -> None:
        """Append those that the file lacks. Belongs inside `locked`."""
        if new := [note for note in notes if note not in self._merge_notes.get(note.record_id, ())]:
            self._file.append(new)
            self._keep_merge_notes(new)

    def _keep_merge_notes(self, notes: Iterable[MergeNote]) -> None:
        for note in notes:
            self._merge_notes.setdefault(note.record_id, []).append(note)

    def _merge_times(self, verdict: Verdict) -> list[str]:
        return [note.when for record in verdict.pair for note in self._merge_notes.get(record, ())]

    def _is_new(self, verdict: Verdict) -> bool:
        earlier = self.standing.on(*verdict.pair)
        if earlier is None or earlier.verdict != verdict.verdict:
            return True
        return (
            verdict.seen not in ({}, earlier.seen)
            or (verdict.is_from_workbook and verdict.workbook != earlier.workbook)
            or verdict.spot_check not in ("", earlier.spot_check)
            or verdict.note not in ("", earlier.note)
            or verdict.is_withdrawal != earlier.is_withdrawal
            or (earlier.is_in_bulk and not verdict.is_in_bulk)
            or bool(verdict.passed_on_from) != bool(earlier.passed_on_from)
        )

    def _originals_overruled(self, new: list[Verdict]) -> list[Verdict]:
        """Withdrawals of the `different` verdicts whose inherited copies the new verdicts overrule."""
        standing, given = self.standing, {verdict.pair for verdict in new}
        earlier = (standing.on(*verdict.pair) for verdict in new if verdict.verdict != DIFFERENT)
        inherited = [old for old in earlier if old and old.verdict == DIFFERENT and old.passed_on_from]
        merged_away = {verdict.passed_on_from for verdict in self.history} if inherited else set()
        originals = {
            old.pair: old.withdrawal()._replace(who=new[0].who)
            for copy in inherited
            for old in standing.among(record for same in standing.same_sets(copy.pair) for record in same)
            if old.verdict == DIFFERENT and old.pair not in given and merged_away.intersection(old.pair)
        }
        return list(originals.values())

    def _times(self, pair: Pair) -> list[str]:
        return [row.when for row in self._rows.get(pair, ())]

    def _time_for(self, verdict: Verdict) -> str:
        earlier = self._times(verdict.pair) + self._merge_times(verdict)
        is_last = is_dated(verdict.when) and all(is_earlier(when, verdict.when) for when in earlier)
        return verdict.when if is_last else time_after(earlier)

    def _date_rows_made_by_hand(self, pairs: list[Pair]) -> None:
        """Give a time to the undated rows that are about to be overruled.

        Without one, such a row would outrank its correction once the file is sorted.
        """
        undated = [pair for pair in pairs if not all(map(is_dated, self._times(pair)))]
        if times := {pair: time_after(self._times(pair)) for pair in undated}:
            self._file.rewrite(times)
            for pair, when in times.items():
                self._rows[pair] = [
                    row if is_dated(row.when) else row._replace(when=when) for row in self._rows[pair]
                ]

    def _start_from(self, verdicts: list[Verdict]) -> None:
        self.history, self.standing = [], Standing()
        self._rows.clear()
        self._keep(in_time_order(verdicts))

    def _remember(self, verdicts: list[Verdict]) -> None:
        is_backdated = any(
            is_earlier(verdict.when, when) for verdict in verdicts for when in self._times(verdict.pair)
        )
        if is_backdated:
            self._start_from(self.history + verdicts)
        else:
            self._keep(in_time_order(verdicts))

    def _keep(self, verdicts: list[Verdict]) -> None:
        self.history += verdicts
        self.standing.update(verdicts)
        for verdict in verdicts:
            self._rows[verdict.pair].append(verdict)
