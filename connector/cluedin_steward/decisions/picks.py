"""A steward's pick of one value for a golden record."""

from typing import NamedTuple


class Pick(NamedTuple):
    """The golden record that holds this record takes its value of this column, while that value lasts."""

    record_id: str
    column: str
    seen: str
    """The fingerprint of the value. Empty to take an earlier pick back."""
    who: str = ""
    when: str = ""
    note: str = ""


def standing_picks(rows: list[Pick]) -> list[Pick]:
    """The last pick of each record and column that has not been taken back, oldest first."""
    last: dict[tuple[str, str], Pick] = {}
    for pick in sorted(rows, key=lambda pick: pick.when or "undated"):
        last.pop((pick.record_id, pick.column), None)
        last[pick.record_id, pick.column] = pick
    return [pick for pick in last.values() if pick.seen]
