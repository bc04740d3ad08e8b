"""Verdicts that a steward has typed into report.xlsx."""

from collections.abc import Iterable
from pathlib import Path

from cluedin_steward.decisions.given import verdicts_in_file
from cluedin_steward.decisions.ledger import read_history
from cluedin_steward.decisions.verdicts import Standing, Verdict


def not_yet_imported(given: Iterable[Verdict], history: Iterable[Verdict]) -> list[Verdict]:
    """Leave out what a workbook has said before, so that it cannot overrule what was decided since."""
    imported = {(old.workbook, old.pair): old.verdict for old in history if old.workbook}
    last_on_each_pair = {verdict.pair: verdict for verdict in given}
    return [
        new for new in last_on_each_pair.values() if imported.get((new.workbook, new.pair)) != new.verdict
    ]


def pending_verdicts(workbook: Path, decisions: Path | None) -> int:
    """How many of a workbook's verdicts would be lost with it.

    Raises InputError if the workbook or one of its verdicts cannot be read, in which case it may well hold
    a steward's work.
    """
    typed = verdicts_in_file(workbook, "Review")
    history = read_history(decisions) if typed and decisions and decisions.is_file() else []
    standing, pending = Standing(history), 0
    for verdict in not_yet_imported(typed, history):
        known = standing.on(*verdict.pair)
        pending += known is None or known.is_withdrawal or known.verdict != verdict.verdict
    return pending
