"""Stewards' decisions: adding to them, and reading the ones that stand."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from cluedin_steward.decisions.chronology import is_earlier
from cluedin_steward.decisions.given import Given, given_verdicts
from cluedin_steward.decisions.ledger import Ledger, read_history
from cluedin_steward.decisions.rows import REQUIRED
from cluedin_steward.decisions.verdicts import Pair, Verdict
from cluedin_steward.decisions.workbook import from_copy, not_yet_imported, overrules_unseen
from cluedin_steward.frames import text_frame
from cluedin_steward.overwriting import refuse_to_overwrite
from cluedin_steward.progress import log

_MOST_CONFLICTS_NAMED = 10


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


def decide(verdicts: Given, decisions: str | PathLike[str], *, who: str | None = None) -> pd.DataFrame:
    """Add verdicts to a decisions file, which is created if need be, and return the ones that were new.

    `verdicts` has `left_id`, `right_id` and `verdict` (same, different or unsure), and may have a `note`.
    It may be a frame, a list of tuples or dicts, or the path of a CSV or of a filled-in report.xlsx. `who`
    names the steward of the rows that name none, in place of the login name.

    A row with no verdict is skipped, and so is one that the same workbook gave before. A workbook's verdict
    that goes against someone else's is left out, with a warning. If any verdict is wrong or contradicts
    others, InputError is raised and none is added.
    """
    refuse_to_overwrite([Path(decisions)], [verdicts])
    handed = given_verdicts(verdicts)
    signed = (verdict._replace(who=verdict.who or (who or "").strip()) for verdict in handed.verdicts)
    given = from_copy(signed, Path(verdicts) if isinstance(verdicts, str | PathLike) else None)
    ledger = Ledger(Path(decisions))
    with ledger.locked():
        accepted, conflicts, renews = [], [], False
        for new in not_yet_imported(given, ledger.history):
            old = ledger.standing.on(*new.pair)
            if old and new.pair in handed.asked_again and ledger.was_merged(old):
                old, renews = None, True  # its merge was undone
            if old and overrules_unseen(new, old, new.pair in handed.asked_again):
                conflicts.append((new, old))
            elif not (old and is_earlier(new.when, old.when)):
                accepted.append(new)
        added = ledger.add(accepted, repeating=renews)
    if conflicts:
        log.warning("%s", _describe_conflicts(conflicts))
    return _as_frame(added, REQUIRED)


def _describe_conflicts(conflicts: list[tuple[Verdict, Verdict]]) -> str:
    lines = [
        f"Conflict: the workbook says '{new.verdict}', but {old.who or 'someone'} has decided that {old}."
        for new, old in conflicts[:_MOST_CONFLICTS_NAMED]
    ]
    return "\n".join(
        [
            *lines,
            f"The earlier verdict stands in each conflict ({len(conflicts):,} in all). To overrule one, "
            "answer it in `steward review`, or in a CSV with just left_id, right_id and verdict.",
        ]
    )


def _as_frame(verdicts: list[Verdict], columns: Sequence[str]) -> pd.DataFrame:
    return text_frame({name: [getattr(verdict, name) for verdict in verdicts] for name in columns})
