"""Cleans a run of records' values for one field."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from cluedin_steward.columns.arrays import (
    WORD_CHARACTER,
    Clean,
    among,
    are_few,
    beyond_ascii,
    blank,
    each,
    encode,
    joined,
    lengths,
    matches,
    rewrite,
    seldom_repeats,
    texts,
    where,
)
from cluedin_steward.columns.folding import fold, repair
from cluedin_steward.columns.frames import TEXT, Flags, Indexes
from cluedin_steward.columns.patterns import longest_allowed, replace_matches
from cluedin_steward.job.definition import Field, Replace, StepName
from cluedin_steward.kinds.placeholders import is_filler


class Cleaned(NamedTuple):
    values: pa.Array
    """May repeat, and is empty where a value is missing."""
    codes: Indexes
    ignored: list[Flags]
    """For each column, the records in which it holds a placeholder."""


@dataclass(frozen=True)
class Recipe:
    field: Field
    clean: Clean | None = None
    """The type's cleaning of folded text. `raw` has none."""
    real: tuple[str, ...] = ()
    """Spellings that look like placeholders and are not."""
    clean_otherwise: Clean | None = None
    """The other reading of dates whose order is in doubt. A record then holds both."""

    @property
    def uses_type_steps(self) -> bool:
        if self.field.normalize is not None:
            return self.clean is not None and "type" in self.field.normalize
        # A model reads case and punctuation, so plain text reaches it with both.
        return self.clean is not None and not (self.field.model is not None and self.field.type == "text")

    @property
    def has_steps_after_type(self) -> bool:
        return self.uses_type_steps and bool(steps_around_type(self.field)[1])

    def before_type(self, written: pa.Array) -> pa.Array:
        return apply_steps(written, steps_around_type(self.field)[0], self.clean)

    def after_type(self, values: pa.Array) -> pa.Array:
        """The steps after `type`. They wait until the type's cleaning has seen the whole column."""
        return apply_steps(values, steps_around_type(self.field)[1], self.clean)

    def apply(self, columns: Sequence[pa.Array]) -> Cleaned:
        if len(columns) > 1:
            ignored = self._placeholders_among(columns)
            whole = join_columns(columns, ignored)
        else:
            ignored, whole = [np.zeros(len(columns[0]), bool)], columns[0]
        if seldom_repeats(whole):
            written, codes = whole.fill_null(""), np.arange(len(whole), dtype=np.int32)
        else:
            written, codes = encode(whole)
        return Cleaned(self.clean_values(written), codes, ignored)

    def other_readings(self, columns: Sequence[pa.Array]) -> tuple[Cleaned, np.ndarray] | None:
        """The values that may be in doubt as `clean_otherwise` reads them, and their rows."""
        if self.clean_otherwise is None:
            return None
        # A date that starts with its year has one reading.
        rows = np.flatnonzero(matches(columns[0], r"^(?:\D|\d{1,3}(?:\D|$)|\d{5})"))
        other = replace(self, clean=self.clean_otherwise)
        return (other.apply([column.take(rows) for column in columns]), rows) if len(rows) else None

    def clean_values(self, written: pa.Array) -> pa.Array:
        steps = self.field.normalize
        if self.clean is None:
            return blank(apply_steps(written, steps or (), None), among(written, self.field.missing))
        folded = fold(written)
        ignored = self._is_placeholder(written, folded)
        if self.uses_type_steps:
            if steps_around_type(self.field)[0]:
                changed = self.before_type(written)
                folded = fold(changed)
                ignored |= self._is_placeholder(changed, folded)
            values = self.clean(blank(folded, ignored))
            return blank(values, among(values, self.cleaned_missing())) if self.field.missing else values
        values = repair(written) if steps is None else apply_steps(written, steps, None)
        # The type's own placeholders still apply, and only its cleaner knows them.
        typed = fold(values) if self.field.type == "text" else self.clean(fold(values))
        return blank(values, ignored | (lengths(typed) == 0))

    def cleaned_missing(self) -> pa.Array:
        """The job's own placeholders as the type spells them, which finds their other spellings too."""
        if self.clean is None or not self.uses_type_steps:
            return texts([])
        return self.clean(fold(self.before_type(texts(self.field.missing))))

    def _is_placeholder(self, written: pa.Array, folded: pa.Array) -> Flags:
        found = is_filler(folded)
        if self.real and found.any():
            found &= ~among(pc.utf8_trim_whitespace(written), self.real)
        if self.field.missing:
            found |= among(folded, fold(texts(self.field.missing)))
        return found

    def _placeholders_among(self, columns: Sequence[pa.Array]) -> list[Flags]:
        if self.clean is None:
            return [among(column, self.field.missing) for column in columns]
        found = []
        for column in columns:
            written, codes = encode(column)
            found.append(np.append(self._is_placeholder(written, fold(written)), False)[codes])
        if self.field.type in ("person_name", "party"):
            for end in (0, -1):
                found[end] &= ~self._is_name_in_one_case(columns, found, end)
        return found

    def _is_name_in_one_case(self, columns: Sequence[pa.Array], found: list[Flags], end: int) -> Flags:
        """Whether a word such as NULL is in the same case as the rest of its name, and so is a surname."""
        is_name = np.zeros(len(found[end]), bool)
        rows = np.flatnonzero(found[end] & ~found[-1 - end])
        if not len(rows):
            return is_name
        word, other = (pc.utf8_trim_whitespace(columns[at].take(rows)) for at in (end, -1 - end))
        listed = {spelling.lower() for spelling in self.field.missing}
        names = [name for name in self.real if name.lower() not in listed]
        is_name[rows] = (among(word, map(str.upper, names)) & matches(other, r"^\p{Lu}\P{Ll}+$")) | (
            among(word, map(str.lower, names)) & matches(other, r"^\p{Ll}\P{Lu}+$")
        )
        return is_name


def join_columns(
    columns: Sequence[pa.Array], ignored: Sequence[Flags] | None = None, separator: str = " "
) -> pa.Array:
    """The columns' values one after another, leaving out those that are absent or ignored."""
    if are_few(columns[0]) and not (ignored and np.any(ignored)):
        rows = zip(*(column.to_pylist() for column in columns), strict=True)
        return texts(separator.join(filter(None, row)) for row in rows)
    parts = [column.fill_null("") for column in columns]
    if ignored:
        parts = [blank(part, flags) for part, flags in zip(parts, ignored, strict=True)]
    whole = parts[0]
    for part in parts[1:]:
        both = pa.array((pc.binary_length(whole).to_numpy() > 0) & (pc.binary_length(part).to_numpy() > 0))
        whole = joined(whole, pc.if_else(both, pa.scalar(separator, TEXT), pa.scalar("", TEXT)), part)
    return whole


def steps_around_type(field: Field) -> tuple[Sequence[StepName | Replace], Sequence[StepName | Replace]]:
    """The steps before the last `type`, and those after it. Without that step, there are none."""
    steps = field.normalize or ()
    places = [at for at, step in enumerate(steps) if step == "type"]
    return (steps[: places[-1]], steps[places[-1] + 1 :]) if places else ((), ())


# The steps that a field's `normalize` may list. Each works on a whole column.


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
