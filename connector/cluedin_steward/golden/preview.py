"""The golden record of one case, and a steward's picks for it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cluedin_steward.decisions.fingerprint import fingerprint
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.picks import Pick
from cluedin_steward.frames import ID, text_array
from cluedin_steward.golden.survival import surviving_rows
from cluedin_steward.job import Job


class GoldenValue(NamedTuple):
    value: str | None
    record_id: str
    is_picked: bool
    """Whether a steward chose it, or the value of a column that it stays together with."""


def preview_golden(
    case: Sequence[str], records: pd.DataFrame, job: Job, picks: Sequence[Pick] = ()
) -> dict[str, GoldenValue]:
    """By column, the golden record of the records with these ids. The rest show how dates are written."""
    ids = text_array(records[ID])
    rows = pc.indices_nonzero(pc.is_in(ids, text_array(list(case)))).to_numpy().astype(np.int32)
    inside = set(case)
    own = [pick for pick in picks if pick.record_id in inside]
    outcomes = surviving_rows(records, rows, np.zeros(len(rows), np.int32), job, own)
    return {
        column: GoldenValue(text_array(records[column])[row].as_py(), ids[row].as_py(), bool(is_picked))
        for column, ((row,), (is_picked,)) in outcomes.items()
    }


def pick_value(
    ledger: Ledger, case: Sequence[str], column: str, record_id: str, value: str | None, who: str = ""
) -> None:
    """Store that the case's golden record takes `value`, which is what `record_id` was shown to hold."""
    with ledger.locked():
        others = _withdrawals(ledger, [record for record in case if record != record_id], column, who)
        ledger.add_picks([*others, Pick(record_id, column, fingerprint([value]), who)])


def withdraw_pick(ledger: Ledger, case: Sequence[str], column: str, who: str = "") -> None:
    """Leave a column of the case to the strategies again."""
    with ledger.locked():
        ledger.add_picks(_withdrawals(ledger, case, column, who))


def _withdrawals(ledger: Ledger, case: Sequence[str], column: str, who: str) -> list[Pick]:
    standing = (pick for pick in ledger.picks if pick.column == column and pick.record_id in case)
    return [Pick(pick.record_id, column, "", who) for pick in standing]
