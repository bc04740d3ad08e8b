"""Finding records by what a steward types. The report's script searches with the same folded letters."""

import base64
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import encode, joined
from cluedin_steward.columns.frames import TEXT, text_array

WHOLE_VALUES, WHOLE_WORDS, PARTS_OF_WORDS, NOT_FOUND = range(4)
"""How well a record fits a query, best first."""

Fits = NDArray[np.int8]

# Of a query. It becomes regular expressions, whose size is limited.
_MOST_CHARACTERS = 200
_ACCENTED_LATIN = (range(0xA0, 0x370), range(0x1E00, 0x1F00))
# A value is a line. Spaces and punctuation in it do not count, so a phone is found however it is written.
_GAP = r"[^\pL\pN\n]"
# A phone number starts with a zero, or with a country's code. No such code begins another.
_COUNTRY = r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[2-9]\d\d"
_WORD = re.compile(
    rf"(?:(?:\+|00) ?({_COUNTRY})[ ./-]*(?:\(?0\)?[ ./-]*)?(?=(?:[ ()./-]*\d){{6}})"
    r"|\(?(0+)\)?(?=[1-9](?:\d{3}|(?:[ ()./-]*\d){6})))?([^\s,;]+)"
)
# Of a long number only the end is the same however it is written.
_LAST_DIGITS = r"(?:\d[ ()./-]*)*" + r"[ ()./-]*".join([r"(\d)"] * 7), r" \1\2\3\4\5\6\7 "


def _folded_letters(characters: Iterable[str]) -> dict[str, str]:
    """What each of these characters is searched as, and each accented Latin letter that may be typed."""
    wanted = {*characters, *map(chr, chain(*_ACCENTED_LATIN))}
    return {letter: _fold(letter) for letter in sorted(wanted) if _fold(letter) != letter.lower()}


def settings_of_the_script(characters: Iterable[str], unlinked: bytes | None) -> dict[str, object]:
    """What search.js needs to search as this module does. `unlinked` are `checksums`."""
    return {
        "word": _WORD.pattern,
        "lastDigits": _LAST_DIGITS[0],
        "letters": _folded_letters(characters),
        "unlinked": None if unlinked is None else base64.b64encode(unlinked).decode(),
    }


class SearchableRecords:
    def __init__(self, columns: Sequence[pa.Array | pa.ChunkedArray]) -> None:
        values = [text_array(column).fill_null("") for column in columns]
        texts = pc.binary_join_element_wise(*values, pa.scalar("\n", TEXT))
        is_accented = pc.invert(pc.string_is_ascii(texts))
        folded = [text.translate(_FOLDED) for text in texts.filter(is_accented).to_pylist()]
        self._texts = pc.replace_with_mask(pc.ascii_lower(texts), is_accented, pa.array(folded, TEXT))

    def fits(self, query: str) -> Fits:
        """For each record, how well it holds all the words of the query."""
        fits = np.full(len(self._texts), NOT_FOUND, np.int8)
        if not (words := _patterns(query)):
            return fits
        any_word = f"(?:{'|'.join(words)})"
        surroundings = {
            PARTS_OF_WORDS: ("", ""),
            WHOLE_WORDS: (r"(?:^|[^\pL\pN])", r"(?:$|[^\pL\pN])"),
            WHOLE_VALUES: (f"(?m)^{_GAP}*(?:{any_word}{_GAP}+)*", f"(?:{_GAP}+{any_word})*{_GAP}*$"),
        }
        rows, texts = np.arange(len(fits)), self._texts
        for fit, (before, after) in surroundings.items():
            for word in words:
                holds = pc.match_substring_regex(texts, before + word + after)
                rows, texts = rows[holds.to_numpy(zero_copy_only=False)], texts.filter(holds)
            fits[rows] = fit
        return fits

    def checksums(self) -> bytes:
        """The CRC-32 of each word of each record, with a zero after each record. It holds no text."""
        texts = pc.replace_substring_regex(self._texts, *_LAST_DIGITS)
        unpunctuated = pc.replace_substring_regex(texts, r"[^\pL\pN\s,;]+", "")
        lists = pc.split_pattern_regex(joined(texts, " ", unpunctuated, " "), r"[^\pL\pN]+")
        words, places = encode(lists.flatten())
        encoded = words.cast(pa.large_binary()).to_numpy(zero_copy_only=False)
        sums = np.fromiter(map(zlib.crc32, encoded), np.int64, len(words))
        records = pc.list_parent_indices(lists).to_numpy().astype(np.int64)
        # The empty word has the checksum 0, and this order puts it last.
        keys = np.sort((records << 32) + (sums[places] ^ 0xFFFFFFFF))
        return (~keys[np.diff(keys, prepend=-1) > 0]).astype("<u4").tobytes()


def _patterns(query: str) -> list[str]:
    patterns = []
    for country, zeros, word in _WORD.findall(query[:_MOST_CHARACTERS].translate(_FOLDED)):
        prefix = f"(?:0*{country}{_GAP}*)?" * bool(country) + f"(?:0{_GAP}*)*" * bool(country or zeros)
        if letters := list(filter(str.isalnum, word)):
            patterns.append(prefix + f"{_GAP}*".join(letters))
    return list(dict.fromkeys(patterns))


def _fold(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character).casefold()
    return "".join(
        anyascii(part).lower() if unicodedata.name(part, "").startswith("LATIN") else part
        for part in parts
        if unicodedata.category(part) not in ("Mn", "Cf")
    )


class _FoldedLetters(dict[int, str]):
    def __missing__(self, code_point: int) -> str:
        self[code_point] = _fold(chr(code_point))
        return self[code_point]


_FOLDED = _FoldedLetters()
