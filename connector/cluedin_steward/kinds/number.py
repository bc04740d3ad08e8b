"""Numbers, as plain decimals."""

from collections import Counter
from decimal import Decimal
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import Clean, any_of, blank, each, matches, rewrite, where
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Conventions, Kind
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("number")

_CANONICAL = r"^(?:0|-?[1-9]\d*|-?(?:0|[1-9]\d*)\.\d*[1-9])$"
# One mark with three digits after it, which may set off thousands or decimals: 1,234 or 1.234
_AMBIGUOUS = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
_WITH_DECIMAL_POINT = r"^-?(?:\d*|\d{1,3}(?:,\d\d\d?)*,\d{3})(?:\.\d*)?(?:e[+-]?\d\d?)?$"
_WITH_DECIMAL_COMMA = r"^-?(?:\d*|\d{1,3}(?:\.\d{3})+)(?:,\d*)?(?:e[+-]?\d\d?)?$"
_CURRENCY = any_of(_LISTS.words("currencies"))
_UNIT = r"\d ?(?P<unit>[%°]|\pL+)\.?$"
_MOST_DIGITS = 300  # A float holds no more.


def clean_number(values: pa.Array, decimal_mark: str, unit: str = "") -> pa.Array:
    """Each number as a plain decimal, or empty if it has another unit than `unit`.

    `decimal_mark` decides only for the values that can be read both ways.
    """
    is_done = matches(values, _CANONICAL) & ~matches(values, _AMBIGUOUS)
    values = where(values, ~is_done, lambda written: _read(_figures(written, unit), decimal_mark))
    return blank(values, matches(values, rf"^-?\d{{{_MOST_DIGITS}}}"))


def settle_unit(values: pa.Array) -> str:
    """The unit that most of a column's distinct values have, such as kg."""
    with_unit = values.filter(pa.array(matches(values, _UNIT)))
    counts = Counter(pc.extract_regex(with_unit, _UNIT).field("unit").to_pylist())
    unit = max(sorted(counts), key=lambda unit: counts[unit], default="")
    return "" if unit in ("k", "mn", "bn", "mio", "million", "billion") else unit


def _settle_decimal_mark(values: pa.Array, unit: str) -> str | None:
    """The decimal mark that a column's distinct values point to, if they do."""
    figures = _figures(values, unit)
    by_point, by_comma = _fitting_marks(figures)
    points, commas = (by_point & ~by_comma).sum(), (by_comma & ~by_point).sum()
    if points != commas:
        return "." if points > commas else ","
    if matches(values, "[$£]").any() and not matches(values, r"r\$").any():
        return "."
    # A format with three fixed decimals writes no whole numbers, and a free one no zeros at the end.
    if matches(figures, r"^-?\d+$").any() and not points:
        has_commas, has_points = matches(figures, ",").any(), matches(figures, r"\.").any()
        if has_commas != has_points:
            return "," if matches(figures, r"\.\d\d0$").any() else "."
    return None


def _figures(values: pa.Array, unit: str) -> pa.Array:
    """The numbers without currency, unit and spaces, and with any minus sign in front."""

    def strip(written: pa.Array) -> pa.Array:
        return rewrite(
            written,
            (r"[.,]-+$", ""),
            (r"^\((.*)\)$|^([^-]*\d)-$", r"-\1\2"),
            (rf"^(-?) ?{_CURRENCY}\.? ?", r"\1"),
            (rf"(\d) ?(?:{_CURRENCY}|{unit})\.?$", r"\1"),
            (r"[ '٬](\d{3})", r"\1"),
            (r"^\+ ?|^(-) ", r"\1"),
            ("٫", "."),
        )

    return where(values, ~matches(values, r"^-?[\d.,]*$"), strip)


def _fitting_marks(figures: pa.Array) -> tuple[Flags, Flags]:
    """Whether each is a number with a decimal point, and whether it is one with a decimal comma."""
    is_figure = matches(figures, r"^[^e]*\d")
    # No number starts with a group of thousands that is zero.
    by_point = matches(figures, _WITH_DECIMAL_POINT) & ~matches(figures, r"^-?0\d*,")
    by_comma = matches(figures, _WITH_DECIMAL_COMMA) & ~matches(figures, r"^-?0\d*\.")
    return by_point & is_figure, by_comma & is_figure


def _read(figures: pa.Array, decimal_mark: str) -> pa.Array:
    by_point, by_comma = _fitting_marks(figures)
    by_comma &= ~by_point | (decimal_mark == ",")
    figures = where(figures, by_comma, lambda chosen: rewrite(chosen, (r"\.", ""), (",", ".")))
    figures = rewrite(blank(figures, ~(by_point | by_comma)), (",", ""))
    figures = where(figures, matches(figures, "e"), each(lambda scientific: f"{Decimal(scientific):f}"))
    return rewrite(
        figures,
        (r"^(-?)\.", r"\10."),
        (r"\.0*$|(\.\d*[1-9])0+$", r"\1"),
        (r"^(-?)0+(\d)", r"\1\2"),
        ("^-0$", "0"),
    )


def _readings(values: pa.Array, given: Conventions) -> list[Clean]:
    unit = settle_unit(values)
    settled = given.decimal_mark or _settle_decimal_mark(values, unit)
    return [partial(clean_number, decimal_mark=mark, unit=unit) for mark in settled or ".,"]


KIND = Kind(topic=Topic.AMOUNT, readings=_readings, remedy_for_doubt="decimal_mark: '.' or decimal_mark: ','")
