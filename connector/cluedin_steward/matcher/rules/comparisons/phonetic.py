"""`phonetic`: the values have the same Double Metaphone code and the same digits.

The comparisons come first, and then a compiled Double Metaphone that codes many values at once.
"""

import copy
import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii
from metaphone import doublemetaphone
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import MISSING, beyond_ascii, encode, texts
from cluedin_steward.columns.frames import TEXT, Flags, Indexes, text_array
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.flat_text import Bytes, Offsets, utf8_buffers
from cluedin_steward.matcher.links import among, pack_unordered
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.rules.comparisons.base import (
    FAILS,
    Comparison,
    Equivalence,
    Similarities,
    in_batches,
)
from cluedin_steward.matcher.rules.indexes import Keys, ListedKeys
from cluedin_steward.runtime.bits import lowest_bit
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import Workers

# Sound is weak evidence, so these rank below close spellings when pairs compete for a steward's time.
_PRIMARY_SCORE, _ALTERNATE_SCORE = 0.7, 0.6


class PrimarySound(Equivalence):
    score = _PRIMARY_SCORE

    def __init__(self, condition: Condition, field: FieldValues, workers: Workers) -> None:
        super().__init__(condition, field)
        self.class_names = _sounds(field.values, False, workers)
        self.classes = _numbered(self.class_names)
        self.usable = self.classes != MISSING

    def finding(self, amount: bool) -> str:
        return _finding(amount)


class EitherSound(Comparison):
    def __init__(self, condition: Condition, field: FieldValues, workers: Workers) -> None:
        super().__init__(condition, field)
        both = pa.concat_arrays([_sounds(field.values, kind, workers) for kind in (False, True)])
        numbers = _numbered(both)
        primary, alternate = np.split(numbers, 2)
        self.keys_of_sounds = np.zeros(len(both) + 1, np.uint64)
        self.keys_of_sounds[numbers] = text_hashes(both)
        self.primary = np.where(primary == MISSING, alternate, primary)
        self.alternate = np.where(alternate == MISSING, primary, alternate)
        self.usable = self.primary != MISSING
        self.bridges = np.empty(0, np.int64)

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        score = np.where(self.primary[left] == self.primary[right], _PRIMARY_SCORE, _ALTERNATE_SCORE)
        return np.where(self.amounts(left, right), score, FAILS)

    def amounts(self, left: Indexes, right: Indexes) -> Flags:
        meet = np.zeros(len(left), bool)
        for ours in (self.primary[left], self.alternate[left]):
            for theirs in (self.primary[right], self.alternate[right]):
                meet |= ours == theirs
                if len(self.bridges):
                    meet |= among(pack_unordered(ours, theirs), self.bridges)
        return meet

    def finding(self, amount: bool) -> str:
        return _finding(amount)

    def indexes(self) -> list[ListedKeys]:
        keys: Keys = self.keys_of_sounds[np.stack([self.primary, self.alternate], axis=1)]
        return [ListedKeys(f"the sounds of {self.field.name}", keys, keys)]

    def portable_indexes(self, statistics: None) -> list[ListedKeys]:
        return self.indexes()

    def loosened(self, linked: Indexes) -> "EitherSound":
        """Two steps: the values also meet if a third, linked value has a code of each."""
        loose = copy.copy(self)
        loose.bridges = np.unique(pack_unordered(self.primary[linked], self.alternate[linked]))
        return loose


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> Comparison:
    return (EitherSound if condition.alternate else PrimarySound)(condition, field, workers)


def _sounds(values: pa.Array, alternate: bool, workers: Workers) -> pa.Array:
    return pa.concat_arrays(in_batches(_code_batch, alternate, values, workers))


def _numbered(sounds: pa.Array) -> Indexes:
    """A number that equal sounds share, or MISSING for no sound."""
    return np.where(pc.binary_length(sounds).to_numpy() > 0, encode(sounds)[1], np.int32(MISSING))


def _code_batch(alternate: bool, values: pa.Array) -> pa.Array:
    return sound_codes(values, alternate)


def _finding(alike: bool) -> str:
    return "sounds alike" if alike else "sounds different"


# Double Metaphone as a table, with the quirks of the `metaphone` package, whose codes it reproduces.
#
# A rule is `pattern sound step`, and optionally a trait that the whole value must have (or, after `!`, lack).
# The first rule that fits a letter gives its sound and the number of letters to step over.
#
# In a pattern, `|` stands before the letter in hand. `^` and `$` are the ends of the value, `_` is a space,
# `v` a vowel, `.` anything but the start, `[..]` a choice and `[!..]` anything else. A sound is
# `primary/alternate` or one for both; `-` is silence, and `=` repeats the rule before, step and all.


STARTS = {
    "germanic": ("VAN_", "VON_", "SCH"),
    "sch": ("SCH",),
    "mc": ("MC",),
    "san": ("SAN_",),
    "danger": ("DANGER", "RANGER", "MANGER"),
}
# A slavic value holds W, K or CZ. A spanish one ends in A, O, AS or OS.
_TRAITS = (*STARTS, "slavic", "spanish")

RULES = """
^|[GKP]N - 1; ^|WR - 1; ^|PS - 1; ^|X S 1; ^|v A 1; |v - 1; |_ - 1

|BB P 2; |B P 1

[!v^]A|CH[!IE] K 2; [BM]A|CHER K 2; ^|CAESAR S 2; |CHIA K 2; .|CHAE K/X 2
^|CHORE X 2; ^|CHARAC K 2; ^|CHARIS K 2; ^|CHOR K 2; ^|CH[YE]M K 2
|CH K 2 germanic; OR|CHES K 2; AR|CHIT K 2; OR|CHID K 2; |CH[TS] K 2; [AOUE^]|CH[LRNMBHFVW] K 2
^|CH X 2; |CH K 2 mc; |CH X/K 2; WI|CZ K 1; |CZ S/X 2; |CCIA X 3
^M|CC[EI] K 1; ^M|CC K 2; |CCHU K 2; ^A|CC[IEH] KS 3; U|CCE[ES] KS 3; |CC[IEH] X 3
|C[CKGQ] K 2; |CI[OEA] S/X 2; |C[IEY] S 2; |C_[CQG] K 3; |C K 1

|DG[IEY] J 3; |DG TK 2; |D[TD] T 2; |D T 1

|FF F 2; |F F 1

[!v^]|GH K 2; ^|GHI J 2; ^|GH K 2; ^.|GH = 0; ^..|GH = 0
[BHD].|GH - 2; [BHD]..|GH - 2; [BH]...|GH - 2; [CGLRT].U|GH F 2; I|GH = 0; |GH K 2
|GN KN 2 slavic; ^v|GN KN/N 2; |GNEY KN 2; |GN N/KN 2; |GLI KL/L 2 !slavic
^|GY K/J 2; ^|GE[SPBLYIR] K/J 2; ^|GI[BLNE] K/J 2; [!EI]|GER K/J 2 !danger; [!EIRO]|GY K/J 2 !danger
|G[EIYG] K 2 germanic; |GET K 2; |GIER_ J 2; |G[EIY] J/K 2; [AO]|GGI J/K 2; |GG K 2; |G K 1

[v^]|Hv H 2; |H - 1

|JJ H 2 san; ^|JJ J/A 2; [SKL]|JJ - 2; |JJ J 2
|J H 1 san; ^|JOSE_ H 1; |JOSE J/H 1; ^|J J/A 1; v|J[AO] J/H 1 !slavic; |J$ J/_ 1
|J[LTKSNMBZ] - 1; [SKL]|J - 1; |J J 1

|KK K 2; |K K 1

I|LL[OA]$ L/- 2; A|LLE$ L/- 2; A|LLE L/- 2 spanish; |LL L 2; |L L 1

|MM M 2; |M M 1; |NN N 2; |N N 1; |PH F 2; |P[PB] P 2; |P P 1; |QQ K 2; |Q K 1

M[EA]IE|R$ R 1; IE|R$ -/R 1 !slavic; |RR R 2; |R R 1

[IY]|SL - 1; ^|SUGAR X/S 1; |SHEIM S 2; |SHOEK S 2; |SHOL[MZ] S 2; |SH X 2
|SI[OA] S 3 slavic; |SI[OA] S/X 3; ^|S[MNLW] S/X 1; |SZ S/X 2
|SCHE[RN] X/SK 3; |SCHOO SK 3; |SCHUY SK 3; |SCHE[DM] SK 3; ^|SCH[!vW] X/S 3; |SCH X 3
|SC[IEY] S 3; |SC SK 3; [AO]I|S$ -/S 1; |SS S 2; |S S 1

|TION X 3; |TIA X 3; |TCH X 3; |TH[OA]M T 2; |T[HT] T 2 germanic; |TH 0/T 2; |TTH 0/T 2; |T[TD] T 2; |T T 1

|VV F 2; |V F 1

|WR R 2; ^|Wv A/F 1; ^|WH A 1; v|W$ -/F 1; [EO]|WSK[IY] -/F 1; |W -/F 1 sch; |WI[CT]Z TS/FX 4; |W - 1

[AO]U|X$ - 1; |X[CX] KS 2; |X KS 1

|ZH J 2; |ZZ[OIA] S/TS 2; [!T^]|ZZ S/TS 2 slavic; |ZZ S 2; [!T^]|Z S/TS 1 slavic; |Z S 1
"""


# A letter's place here is the low five bits of its ASCII code.
_SYMBOLS = "_ABCDEFGHIJKLMNOPQRSTUVWXYZ^$"
_SPACE, _A, _C, _K, _O, _S, _W, _Z, _START, _END = map(_SYMBOLS.index, "_ACKOSWZ^$")
_SLAVIC, _SPANISH = (1 << _TRAITS.index(trait) for trait in ("slavic", "spanish"))
# The most letters that a pattern has before its `|`, and after it.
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
        np.zeros((count, 1 << len(_TRAITS)), np.uint64),
        np.zeros((count, 64, 5), np.uint8),
        np.array(
            [
                (1 << _TRAITS.index(trait), len(start), int.from_bytes(map(_SYMBOLS.index, start), "little"))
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
    combinations = np.arange(1 << len(_TRAITS))
    if not trait:
        return combinations >= 0
    return (combinations >> _TRAITS.index(trait.lstrip("!"))) & 1 != trait.startswith("!")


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
