"""The steps that a field's `normalize` may list. Each works on a whole column."""

import html
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from cluedin_steward.arrays import (
    WORD_CHARACTER,
    Clean,
    beyond_ascii,
    each,
    matches,
    rewrite,
    where,
)
from cluedin_steward.folding import fold
from cluedin_steward.job.definition import Replace, StepName
from cluedin_steward.user_patterns import longest_allowed, replace_matches

# The punctuation that ends a sentence is not part of the address before it.
_URL = r"(?i)\b(?:(?:https?|ftp)://|www\.)[^\s<>\"]*[^\s<>\".,;:!?)\]']"
_ATTRIBUTES = r"""(?:[\s/](?:"[^"]*"|'[^']*'|[^<>])*)?"""
# Separate patterns: as alternatives of one, an unclosed comment would be read to the end again and again.
_HIDDEN_HTML = (
    r"(?s)<!--.*?-->",
    r"(?is)<script\b.*?</script\s*>",
    r"(?is)<style\b.*?</style\s*>",
    r"(?i)<[!?][a-z\[][^<>]*>",
)
_INLINE_TAG = rf"(?i)</?(?:a|b|i|u|s|em|strong|span|font|sub|sup|small|mark|code){_ATTRIBUTES}>"
_OTHER_TAGS = rf"(?i)(?:</?[a-z][a-z0-9:-]*{_ATTRIBUTES}>)+"


def apply_steps(values: pa.Array, steps: Iterable[StepName | Replace], clean: Clean | None) -> pa.Array:
    """`clean` is the type's own cleaning of folded text, if it has any."""
    limits = longest_allowed(values)
    for step in steps:
        if isinstance(step, Replace):
            values = replace_matches(values, step.pattern, step.replace, limits)
        elif step == "type":
            values = clean(fold(values)) if clean else values
        else:
            values = _STEPS[step](values)
    return values


def _rewriting(*rules: tuple[str, str]) -> Clean:
    return lambda values: rewrite(values, *rules)


def _lower(values: pa.Array) -> pa.Array:
    # Arrow's own lower-casing does not know Greek's final sigma.
    return beyond_ascii(pc.ascii_lower(values), each(str.lower))


def _strip_html(values: pa.Array) -> pa.Array:
    # Other tags leave a space, or the words of two paragraphs would run together.
    values = rewrite(
        values,
        *((hidden, "") for hidden in _HIDDEN_HTML),
        (_INLINE_TAG, ""),
        (f"^{_OTHER_TAGS}|{_OTHER_TAGS}$", ""),
        (_OTHER_TAGS, " "),
    )
    return where(values, matches(values, "&[#A-Za-z0-9]+;"), each(html.unescape))


def _collapse_punctuation(values: pa.Array) -> pa.Array:
    # RE2 has no back-references, so each mark has its own pattern.
    marks = [rf"\x{{{ord(mark):x}}}" for mark in "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~¡¿…–—！？。、，؟"]
    repeats = [(f"({mark}){mark}+", r"\1") for mark in marks]
    return where(values, matches(values, r"[\pP[:punct:]]{2}"), _rewriting(*repeats))


_STEPS: dict[StepName, Clean] = {
    "lower": _lower,
    "strip_urls": _rewriting((_URL, "")),
    "strip_html": _strip_html,
    "drop_non_ascii": _rewriting((r"[^\x00-\x7f]+", "")),
    "transliterate": lambda values: beyond_ascii(values, each(anyascii)),
    # Line breaks and tabs part words, so they become spaces.
    "drop_control": _rewriting((r"[\t\n\v\f\r\x{85}]+", " "), (r"[\p{Cc}\p{Cf}]+", "")),
    "strip_symbols": _rewriting((rf"[^{WORD_CHARACTER}\pZ\s]+|[\x{{fe0f}}\x{{20e3}}]", "")),
    "collapse_punctuation": _collapse_punctuation,
    "strip_digits": _rewriting((r"\p{Nd}+", "")),
    "squeeze_spaces": _rewriting((r"[\pZ\s\v\x{85}]{2,}|[^\PZ ]|[\t-\r\x{85}]", " "), ("^ | $", "")),
}
