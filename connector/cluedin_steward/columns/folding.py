"""The cleaning that every type but `raw` starts with: repair damaged text, then fold case and accents."""

import html
import html.entities
import re
import unicodedata
from collections.abc import Callable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from cluedin_steward.columns.arrays import are_few, each, matches, rewrite, squeeze, where

_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,8}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_ENTITIES = re.compile(_ENTITY)
# UTF-8 read as Windows-1252, Mac Roman or Windows-1251. Only such values are worth ftfy's time.
_MAYBE_MOJIBAKE = re.compile("[Â-ô][\x80-¿ŒœŠšŸŽžƒˆ˜–-›€™]|[Ã√]|‚Ä|[РС][\xa0-¿Ђ-Џђ-џ–-›]")
_ODD = rf"[^ -~]|{_ENTITY}"
# Words with Latin accents and nothing to repair. Mojibake needs Ã, or one of ŒœŠšŸŽž after another letter.
_ACCENTED_WORD = r"[!-%'-_a-~À-ÂÄ-ÖØ-öø-ıĴ-ľŁ-ňŊ-őŔ-şŢ-ŷŹ-ż]+"
_ONLY_ACCENTED = f"^{_ACCENTED_WORD}(?: {_ACCENTED_WORD})*$"
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")

# These are settled before NFKC, which would make letters of the first three and a space of the accent.
_SIGNS = {**dict.fromkeys("™℠®©", ""), **dict.fromkeys("´`‘’ʼʻ′", "'"), "№": "#"}
_SIGN = re.compile(f"[{''.join(_SIGNS)}]")
_LETTER_VARIANTS = dict(zip("أإآٱةىئؤکیۀہё", "ااااهييوكيههе", strict=True))
# Accents left over after composing, Hebrew points, Arabic vowel marks and tatweel, and variation selectors.
_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u0670\u0640\ufe00-\ufe0f]"
)
# Each script's letters that look like Latin ones, and those Latin ones.
_LOOK_ALIKES = {
    "CYRILLIC": ("АВЕКМНОРСТХУІЈЅаекорсхуіјѕ", "ABEKMHOPCTXYIJSaekopcxyijs"),
    "GREEK": ("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEZHIKMNOPTYXo"),
}
_WORD = re.compile(r"[^\W\d_]+")
_LATIN_BESIDE_ANOTHER_SCRIPT = re.compile("[A-Za-z][Ά-ӿ]|[Ά-ӿ][A-Za-z]")


def repair(values: pa.Array) -> pa.Array:
    """Text as its author meant it: no mojibake, HTML entities or stray spaces. Case and accents stay."""
    values = where(values, matches(values, _ODD), each(repair_one))
    return squeeze(rewrite(values, (r"[\pZ\p{Cc}]{2,}|[^\PZ ]|\p{Cc}", " ")))


def fold(values: pa.Array) -> pa.Array:
    """The same as `fold_one` on each value."""
    if are_few(values):
        return pa.array([text and fold_one(text) for text in values.to_pylist()], values.type)
    odd = matches(values, rf"{_ODD}|`|  |^ | $")
    return pc.ascii_lower(where(values, odd, _fold_odd))


def _fold_odd(values: pa.Array) -> pa.Array:
    is_only_accented = matches(values, _ONLY_ACCENTED)
    return where(where(values, is_only_accented, _fold_letters), ~is_only_accented, each(fold_one))


def _fold_letters(values: pa.Array) -> pa.Array:
    """As one text, which spares a call for each value. No value holds a line break."""
    as_one_list = pa.LargeListArray.from_arrays([0, len(values)], values)
    lines = pc.binary_join(as_one_list, pa.scalar("\n", values.type))
    folded = _BEYOND_ASCII.sub(lambda letter: _FOLDED[ord(letter[0])], lines[0].as_py().casefold())
    return pa.array(folded.split("\n"), values.type)


def repair_one(text: str) -> str:
    if "&" in text:
        for _ in range(2):  # Exports often escape what was escaped already.
            text = _ENTITIES.sub(_unescape, text)
    if _MAYBE_MOJIBAKE.search(text):
        from ftfy import fix_encoding

        text = fix_encoding(text)
    return text


def fold_one(text: str) -> str:
    text = repair_one(text)
    if not text.isascii() or "`" in text:
        text = unicodedata.normalize("NFKC", _SIGN.sub(lambda sign: _SIGNS[sign[0]], text))
        if _LATIN_BESIDE_ANOTHER_SCRIPT.search(text):
            text = _in_one_script(text)
    return " ".join(text.casefold().translate(_FOLDED).split())


def _in_one_script(text: str) -> str:
    """Respells look-alike letters in the script that their word, or else the whole text, plainly has."""
    script = "CYRILLIC" if re.search("[Ѐ-ӿ]", text) else "GREEK"
    foreign, latin = _LOOK_ALIKES[script]
    tables = {"LATIN": str.maketrans(foreign, latin), script: str.maketrans(latin, foreign)}

    def plain_scripts(part: str) -> set[str]:
        letters = set(filter(str.isalpha, part)) - {*foreign, *latin}
        return {unicodedata.name(letter, "?").split()[0] for letter in letters}

    whole = plain_scripts(text) or {script}

    def respell(word: re.Match[str]) -> str:
        first, *others = plain_scripts(word[0]) or whole
        return word[0] if others else word[0].translate(tables.get(first, {}))

    return _WORD.sub(respell, text)


def _unescape(entity: re.Match[str]) -> str:
    name = entity[0][1:]
    if name.startswith("#"):
        return html.unescape(entity[0])
    # Exact names only: html.unescape would find "&reg" in "Smith&regan;".
    return html.entities.html5.get(name) or html.entities.html5.get(name.lower(), entity[0])


def _fold_character(character: str) -> str:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category == "Cc" or character == "\u05be":
        return " "
    if category == "Cf" or _OPTIONAL_MARKS.match(character):
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Pd" or character == "−":
        return "-"
    if name.startswith("LATIN") and category.startswith("L"):
        return anyascii(character).lower() or character
    if name.startswith("GREEK"):  # Capitals are written without accents.
        return unicodedata.normalize("NFD", character)[0]
    if name.startswith("CJK UNIFIED"):
        return _simplifier()(character)
    return _LETTER_VARIANTS.get(character, character)


@cache
def _simplifier() -> Callable[[str], str]:
    """From a character's old form, or its new Japanese one, to the simplified Chinese one."""
    from opencc import OpenCC

    to_old, to_simple = OpenCC("jp2t"), OpenCC("t2s")
    return lambda character: to_simple.convert(to_old.convert(character))


class _FoldedCharacters(dict[int, str]):
    def __missing__(self, code_point: int) -> str:
        self[code_point] = _fold_character(chr(code_point))
        return self[code_point]


_FOLDED = _FoldedCharacters()
