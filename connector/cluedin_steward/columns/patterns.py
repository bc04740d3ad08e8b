"""Runs a job's regular expressions, and refuses an outcome that is not text or is far too long."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import flags, where
from cluedin_steward.errors import InputError

# Room for any sensible replacement, but not for one that multiplies a value at each step.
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
    rewrite = _rewrite_for(pattern, replacement)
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
        if _has_word_boundaries(pattern):
            return _replace_among_tags(texts, pattern, rewrite)
        return _checked(_substitute(texts, _for_any_script(pattern), rewrite), pattern)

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
    values = _substitute(_substitute(values, f"-<([{_WORD}])-", r"0<\10"), r"-<\n-", "\n<\n\n")
    tagged = re.sub(
        r"\\\d|(\\?.)", lambda part: f"-<{part[1]}-" if part[1] else part[0], rewrite, flags=re.DOTALL
    )
    values = _substitute(values, _for_any_script(pattern, (f"{_TAG}<", _TAG)), _OPEN + tagged + _CLOSE)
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


# Turns a pattern as CluedIn reads it, which is .NET's way, into one for RE2.
#
# The two mostly agree. But RE2 knows only ASCII in \w, \d, \s and \b, and writes $1 as \1.


_WORD = r"\pL\pM\p{Nd}\p{Pc}"
_SPACE = r"\t-\r\x{85}\pZ"
_INSIDE_BRACKETS = {
    r"\w": _WORD,
    r"\d": r"\p{Nd}",
    r"\s": _SPACE,
    r"\W": r"\pZ\pS\pC\p{Nl}\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}",
    r"\D": r"\P{Nd}",
    r"\S": (
        r"\x00-\x08\x0e-\x1f!-\x{84}\x{86}-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}"
        r"\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}"
    ),
}
_PART = re.compile(
    r"""(?P<syntax> \(\?P?<\w+> | \(\?[-a-zA-Z]*[:)] | \{\d+(?:,\d*)?\} | [()|*+?^$] | \\[bBAz] )
    | \\Q (?P<quoted>.*?) (?:\\E|\Z)
    | \[ \^?\]? (?:\[:\^?\w+:\] | \\. | [^\]\\])* \]
    | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\. | .""",
    re.DOTALL | re.VERBOSE,
)
_SUBTRACTION = re.compile(r"\[[^\]]*[^\\]-\[(?!:)[^\]]+\]\]")
_IN_A_REPLACEMENT = re.compile(r"\\.|\$(?:\{(?P<name>\w+)\}|(?P<number>[0-9]+)|[$&`'+_])", re.DOTALL)


def plain(pattern: str) -> str:
    """The pattern for ASCII text, on which the two agree."""
    if found := _SUBTRACTION.search(pattern):
        raise InputError(f"Patterns cannot take one class from another, as in {found[0]}. List what is left.")
    return "".join(re.sub(r"^\(\?<(?=\w)", "(?P<", part) for part, _ in _parts(pattern))


def _for_any_script(pattern: str, around_each_character: tuple[str, str] = ("", "")) -> str:
    """With \\w, \\d and \\s for every script, and each part that matches one character between two texts."""
    before, after = around_each_character
    return "".join(
        f"(?:{before}{_widened(part)}{after})" if is_character else part
        for part, is_character in _parts(plain(pattern))
    )


def _has_word_boundaries(pattern: str) -> bool:
    return any(part in (r"\b", r"\B") for part, _ in _parts(pattern))


def _rewrite_for(pattern: str, replacement: str) -> str:
    """The replacement, with .NET's names for groups as RE2's. Without any group, $5 is a price."""
    openings = [part for part, _ in _parts(plain(pattern)) if part == "(" or part.startswith("(?P<")]
    # .NET numbers the named groups after the others.
    in_order = sorted(enumerate(openings, 1), key=lambda group: group[1] != "(")
    groups = {"0": 0} | {str(number): at for number, (at, _) in enumerate(in_order, 1)}
    groups |= {opening[4:-1]: at for at, opening in in_order if opening != "("}

    def translated(found: re.Match[str]) -> str:
        written, name = found[0], "0" if found[0] == "$&" else found["name"] or found["number"]
        if groups.get(name, 10) < 10:
            return f"\\{groups[name]}"
        if written.startswith("\\") or written == "$$" or (name and not openings):
            return written.replace("$$", "$")
        raise InputError(
            f"'{written}' names none of the pattern's first nine groups. Write $1 or ${{1}} for the first "
            "group, $0 for the whole match, and $$ for a dollar sign."
        )

    return _IN_A_REPLACEMENT.sub(translated, replacement)


def _parts(pattern: str) -> list[tuple[str, bool]]:
    """Each part of the pattern, and whether it matches one character."""
    parts: list[tuple[str, bool]] = []
    for found in _PART.finditer(pattern):
        if found["quoted"] is None:
            parts.append((found[0], found["syntax"] is None))
        else:
            parts += [(rf"\x{{{ord(character):x}}}", True) for character in found["quoted"]]
    return parts


def _widened(part: str) -> str:
    if part in _INSIDE_BRACKETS:
        return f"[{'^' * part[1].isupper()}{_INSIDE_BRACKETS[part.lower()]}]"
    if part.startswith("["):
        return re.sub(r"\\.", lambda escape: _INSIDE_BRACKETS.get(escape[0], escape[0]), part)
    return part
