"""Stewards' decisions: adding to them, and reading the ones that stand.

Stewards give verdicts as a file, a frame or a list.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from cluedin_steward.columns.frames import text_array, text_frame
from cluedin_steward.decisions.decisions_file import COLUMNS, REQUIRED, column_name, tidied, to_verdict
from cluedin_steward.decisions.ledger import Ledger, read_history
from cluedin_steward.decisions.verdicts import (
    FILE_MARK,
    SAME,
    UNSURE,
    Pair,
    Standing,
    Verdict,
    in_time_order,
    is_earlier,
)
from cluedin_steward.disk.user_files import refuse_to_overwrite
from cluedin_steward.errors import InputError
from cluedin_steward.loader.files import read_table
from cluedin_steward.loader.records import as_records
from cluedin_steward.matcher.links import SUSPENDED
from cluedin_steward.runtime.progress import log

VerdictSource: TypeAlias = str | PathLike[str] | pd.DataFrame | Iterable[Sequence[Any] | Mapping[str, Any]]

# A file with one mistake in every row must still give a message that can be read.
_MOST_NAMED = 10
_CONFLICTS = (
    "The saved verdict stands in each conflict ({:,} in all). To overrule one, answer it in "
    "`steward review`, or in a CSV under a new name with just left_id, right_id and verdict."
)


class _GivenVerdicts(NamedTuple):
    verdicts: list[Verdict]
    asked_again: set[Pair]
    """The pairs whose rows told the steward that an earlier verdict was suspended."""


def _read_given(given: VerdictSource) -> _GivenVerdicts:
    if isinstance(given, str | PathLike):
        return _verdicts_in_file(Path(given))
    frame = given if isinstance(given, pd.DataFrame) else _frame_of(given)
    return _verdicts(_rows(frame, "The table of verdicts"), "The table of verdicts")


def _verdicts_in_file(path: Path, sheet: str | None = None) -> _GivenVerdicts:
    table = read_table(path, sheet=sheet, expected=REQUIRED)
    rows = _rows(table, str(path))
    # The ids of a workbook, or of a copy of pairs.csv, are exact as they come.
    if path.suffix.lower() in (".csv", ".tsv", ".txt") and "action" not in table:
        rows = {number: tidied(row) for number, row in rows.items()}
    return _verdicts(rows, str(path))


def _frame_of(items: Iterable[Sequence[Any] | Mapping[str, Any]]) -> pd.DataFrame:
    rows = []
    for item in [items] if isinstance(items, Mapping) else items:
        if isinstance(item, Mapping):
            rows.append(dict(item))
        elif isinstance(item, tuple | list) and len(item) == len(REQUIRED):
            rows.append(dict(zip(REQUIRED, item, strict=True)))
        else:
            raise InputError(f"{item!r} is not a verdict. Give a list of (left_id, right_id, verdict).")
    return pd.DataFrame(rows, columns=None if rows else REQUIRED, dtype=object)


def _rows(table: pd.DataFrame, source: str) -> dict[int, Mapping[str, str]]:
    """The rows that hold a verdict, by their place in the table."""
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)
    headers = {column_name(header): header for header in table.columns}
    if missing := [name for name in REQUIRED if name not in headers]:
        raise InputError(f"{source} has no column {', '.join(missing)}. It needs {', '.join(REQUIRED)}.")
    if repeated := [name for name in REQUIRED if f"{name}.1" in headers]:
        raise InputError(f"{source} has the column {repeated[0]} twice. Keep one of them.")
    read = [name for name in (*COLUMNS, "rule") if name in headers]
    known = pd.DataFrame({name: table[headers[name]].array for name in read})
    known = known[known["verdict"].notna()]
    if known.empty:
        return {}
    text, _ = as_records(known.reset_index(drop=True))
    cells = zip(*(text_array(text[name]).fill_null("").to_pylist() for name in known), strict=True)
    return {n + 1: dict(zip(known, row, strict=True)) for n, row in zip(known.index, cells, strict=True)}


def _verdicts(rows: Mapping[int, Mapping[str, str]], source: str) -> _GivenVerdicts:
    verdicts, asked_again, problems = [], set(), []
    for number, row in rows.items():
        try:
            if verdict := to_verdict(row):
                verdicts.append(verdict)
                if row.get("rule") == SUSPENDED:
                    asked_again.add(verdict.pair)
        except ValueError as error:
            problems.append(f"{source}, row {number} below the header: {error}")
    if problems:
        unnamed = len(problems) - _MOST_NAMED
        more = f"{unnamed:,} more rows are wrong. " if unnamed > 0 else ""
        raise InputError("\n".join([*problems[:_MOST_NAMED], f"{more}Nothing was saved."]))
    return _GivenVerdicts(in_time_order(verdicts), asked_again)


def read_verdicts(path: str | PathLike[str]) -> pd.DataFrame:
    """The standing verdict of each pair, with a column for each of `Verdict`'s fields. Empty cells are ""."""
    return standing_verdicts(read_history(Path(path)))


def standing_verdicts(history: list[Verdict]) -> pd.DataFrame:
    standing: dict[Pair, Verdict] = {}
    for verdict in history:
        # A corrected answer is still the answer to its question.
        if (
            (earlier := standing.pop(verdict.pair, None))
            and earlier.question_number
            and not verdict.question_number
        ):
            verdict = verdict._replace(question_number=earlier.question_number)
        standing[verdict.pair] = verdict
    return _as_frame(list(standing.values()), Verdict._fields)


def decide(
    verdicts: VerdictSource, decisions: str | PathLike[str], *, who: str | None = None
) -> pd.DataFrame:
    """Add verdicts to a decisions file, which is created if need be, and return the ones that were new.

    `verdicts` has `left_id`, `right_id` and `verdict` (same, different or unsure), and may have a `note`.
    It may be a frame, a list of tuples or dicts, or the path of a CSV or of a filled-in report.xlsx. `who`
    names the steward of the rows that name none, in place of the login name.

    A row with no verdict is skipped, and so is one that the same file gave before, whatever has been decided
    since. A workbook's verdict that goes against someone else's is left out, with a warning. If any verdict
    is wrong or contradicts others, InputError is raised and none is added.
    """
    refuse_to_overwrite([Path(decisions)], [verdicts])
    read, file = _read_given(verdicts), Path(verdicts) if isinstance(verdicts, str | PathLike) else None
    signed = (verdict._replace(who=verdict.who or (who or "").strip()) for verdict in read.verdicts)
    ledger = Ledger(Path(decisions))
    with ledger.locked():
        accepted, conflicts, overruled, renews = [], [], [], False
        for new in _not_yet_imported(_with_marks(signed, file), ledger.history):
            old, was_asked_again = ledger.standing.on(*new.pair), new.pair in read.asked_again
            if old and was_asked_again and ledger.was_merged(old):
                old, renews = None, True  # its merge was undone
            if old and _overrules_unseen(new, old, was_asked_again):
                conflicts.append((new, old))
            elif old and is_earlier(new.when, old.when):
                continue
            elif old and file and _is_stale(new, old, was_asked_again, ledger):
                conflicts += [(new, old)] if new.verdict != old.verdict else []
            else:
                accepted.append(new)
                if old and file and not new.is_from_workbook and old.verdict not in (new.verdict, UNSURE):
                    overruled.append((new, old))
        added = ledger.add(accepted, repeating=renews)
    _warn("Conflict", conflicts, _CONFLICTS)
    _warn("Overruled", overruled, "The file's verdict now stands on each such pair ({:,} in all).")
    return _as_frame(added, REQUIRED)


def _warn(heading: str, disagreements: list[tuple[Verdict, Verdict]], outcome: str) -> None:
    lines = []
    for new, old in disagreements[:_MOST_NAMED]:
        deed = f"left {' and '.join(old.pair)} open" if old.verdict == UNSURE else f"decided that {old}"
        lines.append(f"{heading}: the file says '{new.verdict}', but {old.who or 'someone'} has {deed}.")
    if lines:
        log.warning("%s\n%s", "\n".join(lines), outcome.format(len(disagreements)))


def _as_frame(verdicts: list[Verdict], columns: Sequence[str]) -> pd.DataFrame:
    return text_frame({name: [getattr(verdict, name) for verdict in verdicts] for name in columns})


# A file shows nothing of what was decided after it was written, so each verdict is marked with its file.


_COPY = "-"


def _with_marks(verdicts: Iterable[Verdict], path: Path | None) -> list[Verdict]:
    """Add to a workbook's mark which copy it is, and whose. Stewards often get copies of one workbook.

    Any other file is known by its name, which lasts when rows are added to it or it is moved.
    """
    place = str(path.expanduser().resolve()) if path else ""

    def marked(verdict: Verdict) -> Verdict:
        if not verdict.is_from_workbook:
            return verdict._replace(workbook=FILE_MARK + _checksum(path.name)) if path else verdict
        if _COPY in verdict.workbook:
            return verdict
        copy = _checksum(f"{place}\n{verdict.who}")
        return verdict._replace(workbook=f"{verdict.workbook}{_COPY}{copy}")

    return list(map(marked, verdicts))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _is_stale(new: Verdict, standing: Verdict, was_asked_again: bool, ledger: Ledger) -> bool:
    """Whether a file repeats its last word on a pair, and so must not overrule what was decided since.

    A row that shows other values of the records, has a later time or answers an undone merge is a new answer.
    """
    is_asked_anew = was_asked_again and standing.is_withdrawal
    if new.is_from_workbook or is_asked_anew or is_earlier(standing.when, new.when):
        return False
    said = [old for old in ledger.answers_on(new.pair) if old.workbook == new.workbook]
    if not said or said[-1] == standing:
        return False
    return (said[-1].verdict, said[-1].seen) == (new.verdict, new.seen)


def _not_yet_imported(given: Iterable[Verdict], history: Iterable[Verdict]) -> list[Verdict]:
    """Leave out what a workbook has said before, so that it cannot overrule what was decided since."""
    said: defaultdict[tuple[str, Pair], dict[str, str]] = defaultdict(dict)
    for old in (old for old in history if old.is_from_workbook):
        said[_original(old), old.pair][old.workbook] = old.verdict

    def is_imported(new: Verdict) -> bool:
        by_copy = said.get((_original(new), new.pair), {})
        return new.verdict in ([by_copy[new.workbook]] if new.workbook in by_copy else by_copy.values())

    return [new for new in {verdict.pair: verdict for verdict in given}.values() if not is_imported(new)]


def _overrules_unseen(new: Verdict, standing: Verdict, was_asked_again: bool) -> bool:
    """Whether a workbook's verdict goes against one that was given elsewhere."""
    if (
        not new.is_from_workbook
        or standing.verdict in (new.verdict, UNSURE)
        or standing.workbook == new.workbook
    ):
        return False
    return not (was_asked_again and standing.verdict == SAME and standing.seen != new.seen)


def pending_verdicts(workbook: Path, decisions: Path | None) -> int:
    """How many of a workbook's verdicts would be lost with it.

    Raises InputError if the workbook or one of its verdicts cannot be read, in which case it may well hold
    a steward's work.
    """
    typed = _with_marks(_verdicts_in_file(workbook, "Review").verdicts, workbook)
    history = read_history(decisions) if typed and decisions and decisions.is_file() else []
    standing, pending = Standing(history), 0
    for verdict in _not_yet_imported(typed, history):
        known = standing.on(*verdict.pair)
        pending += known is None or known.is_withdrawal or known.verdict != verdict.verdict
    return pending


def _original(verdict: Verdict) -> str:
    return verdict.workbook.partition(_COPY)[0]
