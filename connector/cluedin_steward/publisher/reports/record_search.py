"""Finding records by what a steward types. The report's script searches with the same folded letters."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii
from numpy.typing import NDArray

from cluedin_steward.frames import TEXT, text_array

WHOLE_VALUES, WHOLE_WORDS, PARTS_OF_WORDS, NOT_FOUND = range(4)
"""How well a record fits a query, best first."""

Fits = NDArray[np.int8]

_MOST_CHARACTERS = 200
_ACCENTED_LATIN = (range(0xA0, 0x370), range(0x1E00, 0x1F00))
# A value is a line. Spaces and punctuation in it do not count, so a phone is found however it is written.
_GAP = r"[^\pL\pN\n]"
_TRUNK_PREFIX = re.compile(r"^0+(?=\d{4,}$)")


def folded_letters(characters: Iterable[str]) -> dict[str, str]:
    """What each of these characters is searched as, and each accented Latin letter that may be typed."""
    wanted = {*characters, *map(chr, chain(*_ACCENTED_LATIN))}
    return {letter: _fold(letter) for letter in sorted(wanted) if _fold(letter) != letter.lower()}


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


def _patterns(query: str) -> list[str]:
    words = re.split(r"[\s,;]+", query[:_MOST_CHARACTERS].translate(_FOLDED))
    letters = ("".join(filter(str.isalnum, word)) for word in words)
    # The zeros that begin a national phone number are not in the international one.
    return [
        ("0*" if _TRUNK_PREFIX.match(word) else "") + f"{_GAP}*".join(_TRUNK_PREFIX.sub("", word))
        for word in dict.fromkeys(filter(None, letters))
    ]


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
