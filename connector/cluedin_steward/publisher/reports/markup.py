"""Users' text as HTML, in which nothing runs, nothing hides and nothing changes the direction of the rest."""

import re
import unicodedata
from collections.abc import Sequence
from html import escape
from importlib import resources

from markupsafe import Markup

from cluedin_steward.publisher.reports.differences import Span

# Unicode counts these as letters, marks or symbols, but they are drawn as nothing or as a blank.
_BLANK_NAME = re.compile("FILLER|VARIATION SELECTOR|GRAPHEME JOINER|PATTERN BLANK|VOWEL INHERENT")
_CONTROL_PICTURES = 0x2400
_IS_PLAIN = re.compile(r"[ -%'-;=?-~]*").fullmatch


def asset(name: str) -> Markup:
    """A file of assets/, such as the shared stylesheet `steward.css`."""
    return Markup((resources.files(__package__) / "assets" / name).read_text(encoding="utf-8"))


def visible(text: str, marks: Sequence[Span] = ()) -> str:
    """The text as HTML, with each invisible character named and each of `marks` highlighted."""
    shown = str if _IS_PLAIN(text) else _escaped
    if not marks:
        return shown(text)
    parts, done = [], 0
    for start, end in marks:
        parts.append(f"{shown(text[done:start])}<mark>{shown(text[start:end])}</mark>")
        done = end
    return "".join(parts) + shown(text[done:])


def isolated(text: str) -> Markup:
    """The text for use inside a sentence, whose direction it must not change."""
    return Markup(f"<bdi>{visible(text)}</bdi>")


def _escaped(text: str) -> str:
    return text.translate(_SHOWN)


def _shown(character: str) -> str:
    if character in " \t\n\r":
        return character
    if ord(character) < ord(" "):
        return chr(_CONTROL_PICTURES + ord(character))
    is_invisible = unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp")
    if is_invisible or _BLANK_NAME.search(unicodedata.name(character, "")):
        return f"<samp>U+{ord(character):04X}</samp>"
    return escape(character, quote=False)


class _ShownCharacters(dict[int, str]):
    def __missing__(self, code_point: int) -> str:
        self[code_point] = _shown(chr(code_point))
        return self[code_point]


_SHOWN = _ShownCharacters()
