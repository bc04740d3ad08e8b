"""Brings ids through a spreadsheet, which saves 007 as 7, 1-2 as 02-Jan and a long number as 1.23E+18.

A row with such an id carries a second, packed copy of both ids, which no spreadsheet changes.
"""

import math
import re
from decimal import Decimal

from cluedin_steward.decisions.seen import pack, unpack

_STURDY = re.compile(
    r"""[1-9]\d{0,10} | [0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}
    | (?! true$ | false$ | [a-z]{3,9}[-./]?\d[-./\d]*$ ) [a-z][!-~]*""",  # MAR1 is a date
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d{2,3}")
# A date, a time, a number, a truth value or an error, in any of a spreadsheet's languages.
_COMPUTED = re.compile(r"[-+\d\s.,:/%]*(([^\W\d]{3,9}|[AP]M|E)[-+\d\s.,:/%]*)?( [AP]M)?|#.*")
_DIGITS = re.compile(r"[0-9]+")
_BEYOND_ASCII = re.compile(r"[^!-~]|\?")


def copy_of(left_id: str, right_id: str) -> str:
    """The cell that protects these ids: empty if no spreadsheet would change them."""
    return "" if _STURDY.fullmatch(left_id) and _STURDY.fullmatch(right_id) else pack([left_id, right_id])


def recover(cells: tuple[str, str], copy: str) -> tuple[str, ...]:
    """The ids that a row was written with. Raises ValueError where they cannot be known."""
    exact = unpack(copy)
    if len(exact) != 2:
        if rounded := next(filter(_ROUNDED.fullmatch, cells), None):
            raise ValueError(
                f"the id {rounded} is a long number that a spreadsheet has rounded. "
                "Type it again in full, in a cell formatted as text."
            )
        return cells
    for cell, written in zip(cells, exact, strict=True):
        if cell != written and not _may_have_become(written, cell):
            raise ValueError(
                f"the id '{cell}' was '{written}' when the row was written. "
                "Put it back or, if the change is meant, empty the row's exact_ids cell."
            )
    return exact


def _may_have_become(written: str, cell: str) -> bool:
    if _STURDY.fullmatch(written):
        return False
    if _NUMBER.fullmatch(written) and _NUMBER.fullmatch(cell):
        before, after = (Decimal(text.replace(",", ".")) for text in (written, cell))
        if _ROUNDED.fullmatch(cell):
            return abs(before - after) <= Decimal(10) ** int(after.as_tuple().exponent)
        return math.isclose(before, after, rel_tol=1e-14 if before == int(before) else 1e-6)
    if _BEYOND_ASCII.sub("", written) == _BEYOND_ASCII.sub("", cell):
        # Saved in a code page that lacks some of its letters, or read in the wrong one.
        return True
    # A date keeps its numbers, even if they change places or the year gains its century.
    is_renumbered = _DIGITS.split(written) == _DIGITS.split(cell) and _numbers(written) != _numbers(cell)
    return bool(_COMPUTED.fullmatch(cell)) and not is_renumbered


def _numbers(text: str) -> list[int]:
    return sorted(int(digits[-2:]) for digits in _DIGITS.findall(text))
