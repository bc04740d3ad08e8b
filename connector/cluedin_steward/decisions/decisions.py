"""Stewards' decisions: adding to them, and reading the ones that stand."""

from os import PathLike
from pathlib import Path

import pandas as pd

from cluedin_steward.decisions.given import Given, given_verdicts
from cluedin_steward.decisions.ledger import Ledger, read_history
from cluedin_steward.decisions.rows import REQUIRED
from cluedin_steward.decisions.verdicts import Pair, Verdict
from cluedin_steward.decisions.workbook import not_yet_imported
from cluedin_steward.frames import text_frame


def read_verdicts(path: str | PathLike[str]) -> pd.DataFrame:
    """`left_id`, `right_id` and `verdict`: the standing verdict of each pair, oldest first."""
    standing: dict[Pair, Verdict] = {}
    for verdict in read_history(Path(path)):
        standing.pop(verdict.pair, None)
        standing[verdict.pair] = verdict
    return _as_frame(list(standing.values()))


def decide(verdicts: Given, decisions: str | PathLike[str]) -> pd.DataFrame:
    """Add verdicts to a decisions file, which is created if need be, and return the ones that were new.

    `verdicts` has `left_id`, `right_id` and `verdict` (same, different or unsure). It may be a frame, a
    list of tuples or dicts, or the path of a CSV or of a filled-in report.xlsx. A row with no verdict is
    skipped, and so is one that the same workbook gave before. If any verdict is wrong or contradicts
    others, InputError is raised and none is added.
    """
    given = given_verdicts(verdicts)
    ledger = Ledger(Path(decisions))
    with ledger.locked():
        return _as_frame(ledger.add(not_yet_imported(given, ledger.history)))


def _as_frame(verdicts: list[Verdict]) -> pd.DataFrame:
    return text_frame({name: [getattr(verdict, name) for verdict in verdicts] for name in REQUIRED})
