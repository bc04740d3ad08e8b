"""Double Metaphone codes of many values at once."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from anyascii import anyascii
from metaphone import doublemetaphone
from numpy.typing import NDArray

from cluedin_steward.arrays import beyond_ascii, texts
from cluedin_steward.bits import lowest_bit
from cluedin_steward.compiled import kernel
from cluedin_steward.frames import TEXT, text_array
from cluedin_steward.matcher.kernels.flat_text import Bytes, Offsets, utf8_buffers
from cluedin_steward.matcher.kernels.metaphone_rules import RULES, STARTS, TRAITS

# A letter's place here is the low five bits of its ASCII code.
_SYMBOLS = "_ABCDEFGHIJKLMNOPQRSTUVWXYZ^$"
_SPACE, _A, _C, _K, _O, _S, _W, _Z, _START, _END = map(_SYMBOLS.index, "_ACKOSWZ^$")
_SLAVIC, _SPANISH = (1 << TRAITS.index(trait) for trait in ("slavic", "spanish"))
_BEHIND, _AHEAD = 4, 6
# The `metaphone` package codes this many values in the time that loading the kernel takes.
_FEW_VALUES = 1500
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_APOSTROPHE, _ZERO, _HASH = b"'0#"


class _Tables(NamedTuple):
    """Bit `n` of a mask stands for the nth rule of a letter, so all of its rules are tried at once."""

    by_symbol: NDArray[np.uint64]
    """[letter, place in the window, symbol there] -> the rules that allow it."""
    by_traits: NDArray[np.uint64]
    outcomes: Bytes
    """[letter, rule] -> step, then two bytes for the primary sound and two for the alternate."""
    starts: NDArray[np.int64]
    """Rows of trait, length and packed symbols."""


def sound_codes(values: pa.Array, alternate: bool = False) -> pa.Array:
    """Each value's code, followed by `#` and its digits if it has any. Empty if the value has no sound.

    Values are transliterated, apostrophes go, and each other run of non-letters separates two words.
    """
    values = text_array(values)
    if len(values) <= _FEW_VALUES:
        return texts(_code_by_package(value or "", alternate) for value in values.to_pylist())
    return compiled_sound_codes(values, alternate)


def _code_by_package(value: str, alternate: bool) -> str:
    plain = anyascii(value).replace("'", "")
    primary, other = doublemetaphone(" ".join(re.findall("[A-Za-z]+", plain)))
    code, digits = other if alternate and other else primary, re.sub("[^0-9]", "", plain)
    return f"{code}#{digits}" if code and digits else code


def compiled_sound_codes(values: pa.Array, alternate: bool) -> pa.Array:
    values = text_array(values)
    ascii_values = beyond_ascii(values, _transliterate)
    offsets, data = _encode(*utf8_buffers(ascii_values), _tables(), 3 if alternate else 1)
    return pa.Array.from_buffers(TEXT, len(values), [None, pa.py_buffer(offsets), pa.py_buffer(data.copy())])


def _transliterate(values: pa.Array) -> pa.Array:
    # Most such values are ASCII but for a letter or two.
    return texts(_NOT_ASCII.sub(lambda found: anyascii(found[0]), value) for value in values.to_pylist())


@cache
def _tables() -> _Tables:
    count = len(_SYMBOLS)
    tables = _Tables(
        np.zeros((count, _BEHIND + _AHEAD, count), np.uint64),
        np.zeros((count, 1 << len(TRAITS)), np.uint64),
        np.zeros((count, 64, 5), np.uint8),
        np.array(
            [
                (1 << TRAITS.index(trait), len(start), int.from_bytes(map(_SYMBOLS.index, start), "little"))
                for trait, starts in STARTS.items()
                for start in starts
            ],
            np.int64,
        ),
    )
    rules_so_far = [0] * count
    for rule in re.split(r"[;\n]+", RULES.strip()):
        pattern, sound, step, *trait = rule.split()
        window = _window(pattern)
        sounds = [s.strip("-=").replace("_", " ").ljust(2, "\0") for s in sound.split("/")]
        for letter in np.flatnonzero(window[_BEHIND]):
            number = rules_so_far[letter]
            rules_so_far[letter] += 1
            tables.by_symbol[letter, window] |= np.uint64(1 << number)
            tables.by_traits[letter, _having(*trait)] |= np.uint64(1 << number)
            tables.outcomes[letter, number] = [int(step), *(sounds[0] + sounds[-1]).encode()]
    return tables


def _window(pattern: str) -> NDArray[np.bool_]:
    behind, ahead = (re.findall(r"\[.*?\]|.", half) for half in pattern.split("|"))
    window = np.ones((_BEHIND + _AHEAD, len(_SYMBOLS)), bool)
    for place, choice in enumerate(behind + ahead, _BEHIND - len(behind)):
        choice = choice.replace("v", "AEIOUY").replace(".", "!^")
        window[place] = [(symbol in choice) != ("!" in choice) for symbol in _SYMBOLS]
    return window


def _having(trait: str = "") -> NDArray[np.bool_]:
    combinations = np.arange(1 << len(TRAITS))
    if not trait:
        return combinations >= 0
    return (combinations >> TRAITS.index(trait.lstrip("!"))) & 1 != trait.startswith("!")


@kernel
def _encode(offsets: Offsets, data: Bytes, tables: _Tables, sound: int) -> tuple[Offsets, Bytes]:
    by_symbol, by_traits, outcomes, starts = tables
    ends = np.zeros(len(offsets), np.int64)
    codes = np.empty(2 * (offsets[-1] - offsets[0]) + 2, np.uint8)
    symbols = np.empty(0, np.uint8)
    size = 0
    for value in range(len(offsets) - 1):
        text = data[offsets[value] : offsets[value + 1]]
        if len(symbols) < _BEHIND + len(text) + _AHEAD:
            symbols = np.empty(2 * (_BEHIND + len(text) + _AHEAD), np.uint8)
        end = _spell(text, symbols)
        traits = _traits(symbols, end, starts)
        place, rule_letter, rule = _BEHIND, 0, 0
        while place < end:
            letter = symbols[place]
            fitting = by_traits[letter, traits]
            for offset in range(_BEHIND + _AHEAD):
                fitting &= by_symbol[letter, offset, symbols[np.uint64(place - _BEHIND + offset)]]
            if outcomes[letter, lowest_bit(fitting), 0]:
                rule_letter, rule = letter, lowest_bit(fitting)
            place += outcomes[rule_letter, rule, 0]
            for byte in range(2):
                codes[size] = outcomes[rule_letter, rule, sound + byte]
                size += codes[size] != 0
        ends[value + 1] = size = _add_digits(text, codes, size) if size > ends[value] else size
    return ends, codes[:size]


@kernel
def _spell(text: Bytes, symbols: Bytes) -> int:
    """Write the words of `text` between their padding, and return where they end."""
    for place in range(_BEHIND):
        symbols[place] = _START
    end = _BEHIND
    for byte in text:
        if ord("a") <= byte | 32 <= ord("z"):
            symbols[end] = byte & 31
            end += 1
        elif byte != _APOSTROPHE and end > _BEHIND and symbols[end - 1] != _SPACE:
            symbols[end] = _SPACE
            end += 1
    end -= symbols[end - 1] == _SPACE
    for place in range(_AHEAD):
        symbols[end + place] = _END
    return end


@kernel
def _traits(symbols: Bytes, end: int, starts: NDArray[np.int64]) -> int:
    traits = head = 0
    for place in range(_AHEAD):
        head |= symbols[_BEHIND + place] << (8 * place)
    for row in range(len(starts)):
        if head & ((1 << (8 * starts[row, 1])) - 1) == starts[row, 2]:
            traits |= starts[row, 0]
    for place in range(_BEHIND, end):
        letter = symbols[place]
        traits |= _SLAVIC * ((letter == _W) | (letter == _K) | ((letter == _C) & (symbols[place + 1] == _Z)))
    last = symbols[end - 2] if symbols[end - 1] == _S else symbols[end - 1]
    return traits | _SPANISH * ((last == _A) | (last == _O))


@kernel
def _add_digits(text: Bytes, codes: Bytes, size: int) -> int:
    codes[size] = _HASH
    end = size + 1
    for byte in text:
        if _ZERO <= byte <= _ZERO + 9:
            codes[end] = byte
            end += 1
    return end if end > size + 1 else size
