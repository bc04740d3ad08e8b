"""Small operations on whole Arrow arrays of text. Patterns are RE2's, which always run in linear time."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import re2
from numpy.typing import NDArray

from cluedin_steward.columns.frames import TEXT, Flags, Indexes, text_array

Clean = Callable[[pa.Array], pa.Array]

MISSING = -1
# Vowel signs in Indic and Thai scripts are marks (\pM), and belong to their word.
WORD_CHARACTER = r"\pL\pM\pN"
# From these sizes on, the kernels of distinct.py save more than it costs to load them.
_LONG = 300_000
_MANY_WANTED = 100_000
# Shows repeats among up to some millions of distinct values, in under a millisecond.
_SAMPLE_SIZE = 5000
_FEW = 8
"""Python handles this many values in less time than a call to Arrow takes to start."""
# Up to this size, Python checks the bytes in less time than a call into Arrow takes.
_FEW_BYTES = 4096
_EMPTY = pa.scalar("", TEXT)


def texts(values: Iterable[str]) -> pa.Array:
    return pa.array(list(values), TEXT)


def flags(mask: pa.Array) -> Flags:
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def matches(values: pa.Array, pattern: str) -> Flags:
    if len(values) > _FEW:
        return flags(pc.match_substring_regex(values, pattern))
    # Arrow compiles the pattern on every call, which takes a hundred times as long as matching one value.
    search = _compiled_search(pattern)
    return np.array(
        [text is not None and bool(search(text.encode())) for text in values.to_pylist()], np.bool_
    )


@lru_cache(maxsize=512)
def _compiled_search(pattern: str) -> Callable[[bytes], object]:
    """A set of one pattern, which is quicker than a search because it does not say where it matched."""
    patterns = re2.Set.SearchSet()
    patterns.Add(pattern.encode())
    patterns.Compile()
    return patterns.Match


def among(values: pa.Array, choices: Iterable[str] | pa.Array) -> Flags:
    if isinstance(choices, pa.Array):
        return flags(pc.is_in(values, choices))
    if len(values) > _FEW:
        return among(values, texts(choices))
    listed = list(choices)
    return np.array([text in listed for text in values.to_pylist()], np.bool_)


def lengths(values: pa.Array) -> Indexes:
    if len(values) <= _FEW:
        return np.array([len(text or "") for text in values.to_pylist()], np.int64)
    return _filled(pc.utf8_length(values), 0)


def are_few(values: pa.Array) -> bool:
    return len(values) <= _FEW


def not_ascii(values: pa.Array) -> Flags:
    data = values.buffers()[2]
    if data is not None and data.size <= _FEW_BYTES and data.to_pybytes().isascii():
        return np.zeros(len(values), np.bool_)
    return flags(pc.invert(pc.string_is_ascii(values)))


def _filled(numbers: pa.Array, for_null: int) -> np.ndarray:
    return (numbers.fill_null(for_null) if numbers.null_count else numbers).to_numpy()


def utf8_buffers(values: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Where each value's bytes start, and the bytes, without a copy."""
    _, offsets, data = values.buffers()
    starts = np.frombuffer(offsets, np.int64)[values.offset : values.offset + len(values) + 1]
    content = np.frombuffer(data or b"", np.uint8)
    # Arrow's buffers may or may not be writable, and numba would compile once for each.
    starts.flags.writeable = content.flags.writeable = False
    return starts, content


def first_bytes(values: pa.Array) -> NDArray[np.uint8]:
    """Of each value, or 0 for an empty one."""
    starts, content = utf8_buffers(text_array(values))
    found, is_filled = np.zeros(len(values), np.uint8), starts[1:] > starts[:-1]
    found[is_filled] = content[starts[:-1][is_filled]]
    return found


def encode(values: pa.Array) -> tuple[pa.Array, Indexes]:
    """The distinct values in order of appearance, and each value's place among them (MISSING for null)."""
    if len(values) <= 1 and not values.null_count:
        return values, np.zeros(len(values), np.int32)
    if len(values) > _LONG and values.type == TEXT:
        from cluedin_steward.columns.distinct import empty_table, number_distinct

        filled = values.drop_null()
        codes, is_first = number_distinct(empty_table(*utf8_buffers(filled)))
        if values.null_count:
            codes, of_filled = np.full(len(values), MISSING, np.int32), codes
            codes[flags(values.is_valid())] = of_filled
        return filled.filter(pa.array(is_first)), codes
    encoded = pc.dictionary_encode(values)
    return encoded.dictionary, _filled(encoded.indices, MISSING)


def places_of(wanted: pa.Array | pd.Series, among: pa.Array | pd.Series) -> NDArray[np.int64]:
    """Where each wanted id first is among the others, or -1."""
    wanted, among = text_array(wanted), text_array(among)
    if len(wanted) > _MANY_WANTED and not wanted.null_count and not among.null_count:
        from cluedin_steward.columns.distinct import empty_table, find_rows, number_distinct

        table = empty_table(*utf8_buffers(among))
        number_distinct(table)
        return find_rows(table, *utf8_buffers(wanted)).astype(np.int64)
    # Hashing the few wanted ids is much cheaper than hashing all the others.
    rows = np.flatnonzero(flags(pc.is_in(among, value_set=wanted)))
    return np.append(rows, -1)[_filled(pc.index_in(wanted, value_set=among.take(rows)), -1)]


def taken(values: pa.Array, rows: np.ndarray) -> pa.Array:
    """What `values.take(rows)` gives, sooner for many scattered rows."""
    if len(rows) + len(values) <= _LONG or not len(rows) or rows.min() < 0 or rows.max() >= len(values):
        return values.take(rows)
    from cluedin_steward.columns.distinct import gather

    validity = values.is_valid().take(rows).buffers()[1] if values.null_count else None
    buffers = gather(*utf8_buffers(values), rows.astype(np.int64))
    return pa.Array.from_buffers(TEXT, len(rows), [validity, *buffers])


def encode_filled(values: pa.Array, codes: Indexes) -> tuple[pa.Array, Indexes]:
    """From coded values that may repeat or be empty, to distinct ones with MISSING for the empty."""
    distinct, places = encode(values)
    places, offsets = np.append(places, np.int32(MISSING)), utf8_buffers(text_array(distinct))[0]
    for empty in (offsets[1:] == offsets[:-1]).nonzero()[0].tolist():  # There is at most one.
        distinct = pa.concat_arrays([distinct[:empty], distinct[empty + 1 :]])
        places = np.where(places == empty, np.int32(MISSING), places - (places > empty))
    return distinct, places[codes]


def seldom_repeats(values: pa.Array) -> bool:
    """Whether most values are distinct. It is guessed from a sample, and affects only the speed."""
    if len(values) < 2 * _SAMPLE_SIZE:
        return False
    sample = values.take(np.arange(0, len(values), len(values) // _SAMPLE_SIZE)).drop_null()
    seen = np.bincount(pc.value_counts(sample).field("counts").to_numpy(), minlength=3)
    # Chao's estimate of the number of distinct values, from those seen once and twice.
    return bool(seen.sum() + seen[1] ** 2 / (2 * seen[2] + 1) > len(values) / 2)


def where(values: pa.Array, chosen: Flags, change: Clean) -> pa.Array:
    """Change only the chosen values, so that the usual value does not pay for the rare one."""
    if not chosen.any():
        return values
    if chosen.all():
        return change(values)
    mask = pa.array(chosen)
    return pc.replace_with_mask(values, mask, change(values.filter(mask)))


def beyond_ascii(values: pa.Array, change: Clean) -> pa.Array:
    """Change only the values that are not plain ASCII."""
    return where(values, not_ascii(values), change)


def each(change: Callable[[str], str]) -> Clean:
    """Make a Python function of one value work on an array, once for each distinct value."""

    def change_all(values: pa.Array) -> pa.Array:
        distinct, codes = encode(values)
        return texts(map(change, distinct.to_pylist())).take(codes)

    return change_all


def rewrite(values: pa.Array, *rules: tuple[str, str]) -> pa.Array:
    """Apply each (pattern, replacement) in turn. Finding a match is much cheaper than replacing one."""
    for pattern, replacement in rules:
        replace = partial(pc.replace_substring_regex, pattern=pattern, replacement=replacement)
        values = where(values, matches(values, pattern), replace)
    return values


def either(patterns: Iterable[str]) -> str:
    """One pattern that matches where any of these does. It costs no more than each of them."""
    return "|".join(f"(?:{pattern})" for pattern in patterns)


def blank(values: pa.Array, chosen: Flags) -> pa.Array:
    return pc.if_else(pa.array(chosen), _EMPTY, values) if chosen.any() else values


def or_else(values: pa.Array, fallback: pa.Array) -> pa.Array:
    """`values`, with each empty one replaced by its fallback."""
    empty = lengths(values) == 0
    return pc.if_else(pa.array(empty), fallback, values) if empty.any() else values


def joined(*columns: pa.Array | str, separator: str = "") -> pa.Array:
    parts = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*columns, separator)]
    return pc.binary_join_element_wise(*parts)


def trimmed(values: pa.Array, characters: str) -> pa.Array:
    if len(values) <= _FEW:
        return pa.array([text and text.strip(characters) for text in values.to_pylist()], values.type)
    return pc.ascii_trim(values, characters)


def squeeze(values: pa.Array) -> pa.Array:
    return trimmed(rewrite(values, ("  +", " ")), " ")


def change_words(values: pa.Array, change: Clean) -> pa.Array:
    """Apply `change` to the distinct words of the values. A word may become several, or none."""
    words = pc.split_pattern(values, " ")
    distinct, codes = encode(words.flatten())
    changed = pa.ListArray.from_arrays(words.offsets, change(distinct).take(codes))
    return squeeze(pc.binary_join(changed, pa.scalar(" ", TEXT)))


def translate(values: pa.Array, table: Mapping[str, str]) -> pa.Array:
    """Replace each value that is a key of the table."""
    if len(values) <= _FEW:
        return texts(table.get(value, value) for value in values.to_pylist())
    return pc.coalesce(texts(table.values()).take(pc.index_in(values, texts(table))), values)


def adopt(values: pa.Array, aliases: pa.Array, originals: pa.Array) -> pa.Array:
    """Replace each value that is an alias of one original, and of no other, with that original."""
    is_sole = pa.array(~has_several(aliases, originals))
    found = pc.index_in(values, aliases.filter(is_sole))
    return pc.coalesce(originals.filter(is_sole).take(found), values)


def has_several(keys: pa.Array, forms: pa.Array) -> Flags:
    """For each key, whether it occurs beside more than one form. A null form does not count."""
    distinct, codes = encode(keys)
    rows = np.flatnonzero(flags(forms.is_valid()))
    one_row = np.zeros(len(distinct), np.int64)
    one_row[codes[rows]] = rows
    several = np.zeros(len(distinct), bool)
    several[codes[flags(pc.not_equal(forms, forms.take(one_row[codes])))]] = True
    return several[codes]


def any_of(words: Iterable[str] | str) -> str:
    """A pattern for any of the words, longest first. Text stands for the words in it."""
    choices = set(words.split() if isinstance(words, str) else words)
    return f"(?:{'|'.join(sorted(choices, key=lambda word: (-len(word), word)))})"
