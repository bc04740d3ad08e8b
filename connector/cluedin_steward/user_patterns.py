"""Runs a job's regular expressions, and refuses an outcome that is not text or is far too long."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.errors import InputError

_GROWTH, _EXTRA_BYTES = 10, 1000


def longest_allowed(values: pa.Array) -> NDArray[np.int64]:
    """How many bytes each value may grow to, over all of a field's replacements."""
    return _GROWTH * _sizes(values) + _EXTRA_BYTES


def replace_matches(values: pa.Array, pattern: str, replacement: str, limits: NDArray[np.int64]) -> pa.Array:
    # One long replacement could fill the memory by itself, so its outcome is bounded before it is made.
    if len(replacement) > _GROWTH:
        sizes = _sizes(values)
        matches = _sizes(pc.replace_substring_regex(values, pattern, r"\0.")) - sizes
        at_most = matches * len(replacement) + (matches > 0) * sizes * replacement.count("\\")
        _check_growth(at_most, _GROWTH * limits, pattern)
    replaced = pc.replace_substring_regex(values, pattern, replacement)
    _check_growth(_sizes(replaced), limits, pattern)
    require_utf8(replaced, pattern)
    return replaced


def require_utf8(values: pa.Array, pattern: str) -> None:
    if not is_utf8(values):
        raise InputError(cuts_letters(pattern))


def is_utf8(values: pa.Array) -> bool:
    try:
        values.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def cuts_letters(pattern: str) -> str:
    return (
        f"The pattern '{pattern[:60]}' cuts letters such as é in half. It must match whole letters: "
        "write . in place of \\C, and do not use \\B alone."
    )


def _check_growth(sizes: NDArray[np.int64], limits: NDArray[np.int64], pattern: str) -> None:
    if (sizes > limits).any():
        raise InputError(
            f"Replacing '{pattern[:60]}' makes a value over {_GROWTH} times as long as it was written, and "
            f"{_EXTRA_BYTES:,} bytes more, which is the limit. Narrow the pattern, or shorten its 'replace'."
        )


def _sizes(values: pa.Array) -> NDArray[np.int64]:
    return np.asarray(pc.binary_length(values).fill_null(0), np.int64)
