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
