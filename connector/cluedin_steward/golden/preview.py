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
from cluedin_steward.golden.rules import Rules
from cluedin_steward.golden.survival import surviving_values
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
    is_inside = pc.is_in(text_array(records[ID]), text_array(list(case)))
    rows, inside = pc.indices_nonzero(is_inside).to_numpy().astype(np.int32), set(case)
    made = [pick for pick in picks if pick.record_id in inside]
    outcomes = surviving_values(records, rows, np.zeros(len(rows), np.int32), Rules(records, job), made)
    return {
        heading: GoldenValue(value.as_py(), record_id.as_py(), bool(is_picked))
        for heading, ((value,), (record_id,), (is_picked,)) in outcomes.items()
    }


def pick_value(
    ledger: Ledger,
    case: Sequence[str],
    column: str,
    record_id: str,
    value: str | None,
    who: str = "",
    partner: str = "",
) -> list[Pick]:
    """Store that the case's golden record takes `value`, which is what `record_id` was shown to hold.

    Earlier picks are outranked and not erased, so they hold again if the records are parted.
    """
    with ledger.locked():
        return ledger.add_picks([Pick(record_id, column, fingerprint([value]), who, partner=partner)], case)


def picks_in(ledger: Ledger, case: Sequence[str], column: str) -> list[Pick]:
    """The standing picks that bear on a column of the case's golden record, oldest first."""
    inside = {*case, ""}
    both = zip(ledger.picks_as_given, ledger.picks, strict=True)
    return [
        given for given, pick in both if pick.column == column and {pick.record_id, pick.partner} <= inside
    ]


def withdraw_pick(
    ledger: Ledger, case: Sequence[str], column: str, who: str = "", pair: Sequence[str] = ()
) -> list[Pick]:
    """Leave a column of the case to the strategies again. If picks were made on `pair`, only those end."""
    with ledger.locked():
        picks = picks_in(ledger, case, column)
        ending = [pick for pick in picks if pick.partner in pair] or picks
        return ledger.add_picks([pick.withdrawal(who) for pick in ending])
