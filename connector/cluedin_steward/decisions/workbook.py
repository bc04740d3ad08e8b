"""Verdicts that a steward has typed into report.xlsx, which shows nobody else's."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from cluedin_steward.decisions.given import verdicts_in_file
from cluedin_steward.decisions.ledger import read_history
from cluedin_steward.decisions.verdicts import SAME, UNSURE, Pair, Standing, Verdict

_COPY = "-"


def from_copy(verdicts: Iterable[Verdict], path: Path | None) -> list[Verdict]:
    """Add to a workbook's mark which copy it is, and whose. Stewards often get copies of one workbook."""
    place = str(path.expanduser().resolve()) if path else ""

    def marked(verdict: Verdict) -> Verdict:
        copy = zlib.crc32(f"{place}\n{verdict.who}".encode(errors="replace"))
        return verdict._replace(workbook=f"{verdict.workbook}{_COPY}{copy:08x}")

    return [marked(each) if each.workbook and _COPY not in each.workbook else each for each in verdicts]


def not_yet_imported(given: Iterable[Verdict], history: Iterable[Verdict]) -> list[Verdict]:
    """Leave out what a workbook has said before, so that it cannot overrule what was decided since."""
    said: defaultdict[tuple[str, Pair], dict[str, str]] = defaultdict(dict)
    for old in (old for old in history if old.workbook):
        said[_original(old), old.pair][old.workbook] = old.verdict

    def is_imported(new: Verdict) -> bool:
        by_copy = said.get((_original(new), new.pair), {})
        return new.verdict in ([by_copy[new.workbook]] if new.workbook in by_copy else by_copy.values())

    return [new for new in {verdict.pair: verdict for verdict in given}.values() if not is_imported(new)]


def overrules_unseen(new: Verdict, standing: Verdict, was_asked_again: bool) -> bool:
    """Whether a workbook's verdict goes against one that was given elsewhere."""
    if not new.workbook or standing.verdict in (new.verdict, UNSURE) or standing.workbook == new.workbook:
        return False
    return not (was_asked_again and standing.verdict == SAME and standing.seen != new.seen)


def pending_verdicts(workbook: Path, decisions: Path | None) -> int:
    """How many of a workbook's verdicts would be lost with it.

    Raises InputError if the workbook or one of its verdicts cannot be read, in which case it may well hold
    a steward's work.
    """
    typed = from_copy(verdicts_in_file(workbook, "Review").verdicts, workbook)
    history = read_history(decisions) if typed and decisions and decisions.is_file() else []
    standing, pending = Standing(history), 0
    for verdict in not_yet_imported(typed, history):
        known = standing.on(*verdict.pair)
        pending += known is None or known.is_withdrawal or known.verdict != verdict.verdict
    return pending


def _original(verdict: Verdict) -> str:
    return verdict.workbook.partition(_COPY)[0]
