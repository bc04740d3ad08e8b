"""Runs a job's regular expressions, and refuses an outcome that is not text or is far too long."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.arrays import flags, where
from cluedin_steward.errors import InputError
from cluedin_steward.pattern_syntax import WORD, for_any_script, has_word_boundaries, plain, rewrite_for

_GROWTH, _EXTRA_BYTES = 10, 1000
# Unicode sets these aside for use inside programs.
_CUT, _OPEN, _CLOSE = "\ufdd0\ufdd1\ufdd2"
_TAG = r"[0\n-]"
_STRAY = f"(?:{_OPEN}[^{_CLOSE}]*{_CLOSE})?"


def longest_allowed(values: pa.Array) -> NDArray[np.int64]:
    """How many bytes each value may grow to, over all of a field's replacements."""
    return _GROWTH * _sizes(values) + _EXTRA_BYTES


def replace_matches(
    values: pa.Array, pattern: str, replacement: str, limits: NDArray[np.int64] | None = None
) -> pa.Array:
    rewrite = rewrite_for(pattern, replacement)
    # One long replacement could fill the memory by itself, so its outcome is bounded before it is made.
    if limits is not None and len(rewrite) > _GROWTH:
        sizes = _sizes(values)
        matches = _sizes(_replace(values, pattern, r"\0.")) - sizes
        at_most = matches * len(rewrite) + (matches > 0) * sizes * rewrite.count("\\")
        _check_growth(at_most, _GROWTH * limits, pattern)
    replaced = _replace(values, pattern, rewrite)
    if limits is not None:
        _check_growth(_sizes(replaced), limits, pattern)
    return replaced


def split_at_matches(values: pa.Array, pattern: str) -> tuple[np.ndarray, pa.Array]:
    """The places of the values that hold a match, and for each a list of what lies between the matches."""
    marked = _replace(values, pattern, _CUT)
    several = np.flatnonzero(flags(pc.match_substring(marked, _CUT)))
    return several, pc.split_pattern(marked.take(several), _CUT)


def _replace(values: pa.Array, pattern: str, rewrite: str) -> pa.Array:
    def in_any_script(texts: pa.Array) -> pa.Array:
        if has_word_boundaries(pattern):
            return _replace_among_tags(texts, pattern, rewrite)
        return _checked(_substitute(texts, for_any_script(pattern), rewrite), pattern)

    # Classes of every script are slow to match, and on nearly all ASCII text they change nothing.
    is_ascii = flags(pc.string_is_ascii(values)) & ~flags(pc.match_substring(values, "\v"))
    is_other = flags(values.is_valid()) & ~is_ascii
    values = where(values, is_ascii, lambda texts: _substitute(texts, plain(pattern), rewrite))
    return where(values, is_other, in_any_script)


def _replace_among_tags(values: pa.Array, pattern: str, rewrite: str) -> pa.Array:
    """RE2 finds the edges only of ASCII words, so each character stands between tags that it understands.

    A letter becomes 0<é0 and a sign -<€-, and a line break has line breaks for tags. An empty match may
    also fall inside such a unit, so replacements are bracketed, and those that lie there are dropped.
    """
    values = _substitute(values, "(?s).", r"-<\0-")
    values = _substitute(_substitute(values, f"-<([{WORD}])-", r"0<\10"), r"-<\n-", "\n<\n\n")
    tagged = re.sub(
        r"\\\d|(\\?.)", lambda part: f"-<{part[1]}-" if part[1] else part[0], rewrite, flags=re.DOTALL
    )
    values = _substitute(values, for_any_script(pattern, (f"{_TAG}<", _TAG)), _OPEN + tagged + _CLOSE)
    values = _substitute(_checked(values, pattern), f"(?s){_TAG}{_STRAY}<{_STRAY}(.){_STRAY}{_TAG}", r"\1")
    return _substitute(values, f"[{_OPEN}{_CLOSE}]", "")


def _substitute(values: pa.Array, pattern: str, rewrite: str) -> pa.Array:
    return pc.replace_substring_regex(values, pattern, rewrite)


def _checked(values: pa.Array, pattern: str) -> pa.Array:
    try:
        values.validate(full=True)
    except pa.ArrowInvalid:
        raise InputError(
            f"The pattern '{pattern[:60]}' cuts letters such as é in half. It must match whole letters: "
            "write . in place of \\C, and do not use \\B alone."
        ) from None
    return values


def _check_growth(sizes: NDArray[np.int64], limits: NDArray[np.int64], pattern: str) -> None:
    if (sizes > limits).any():
        raise InputError(
            f"Replacing '{pattern[:60]}' makes a value over {_GROWTH} times as long as it was written, and "
            f"{_EXTRA_BYTES:,} bytes more, which is the limit. Narrow the pattern, or shorten its 'replace'."
        )


def _sizes(values: pa.Array) -> NDArray[np.int64]:
    return np.asarray(pc.binary_length(values).fill_null(0), np.int64)
