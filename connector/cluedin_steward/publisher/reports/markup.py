"""Users' text as HTML, with the letters marked in which one value differs from the others.

In that HTML nothing runs, nothing hides and nothing changes the direction of the rest.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from importlib import resources

from markupsafe import Markup
from rapidfuzz.distance import Postfix, Prefix

Span = tuple[int, int]

# Only plain white space and punctuation end a word, so that an invisible character is a changed letter.
_WORD = re.compile(r"[^\t\n\r -/:-@\[-`{-~]+")
_ODD_SPACING = re.compile(r"^ +| +$|(?<= ) +|[\t\r]+")
# Comparing each new word with each lost one is quadratic, and in long texts finds only chance likenesses.
_MOST_WORDS_TO_PAIR = 12


def differences(
    values: Sequence[str | None], as_compared: Sequence[str | None] = ()
) -> list[list[Span] | None]:
    """For each value, the spans that set it apart; None for one that is missing or is the commonest."""
    counts = _tally(as_compared := as_compared or values)
    if len(counts) < 2:
        return [None] * len(values)
    first, second, *_ = sorted(counts, key=counts.__getitem__, reverse=True)
    spans = {
        value: _spans(value, second if compared == first else first)
        for value, compared in dict(zip(values, as_compared, strict=True)).items()
        if value and compared and counts[compared] <= counts[second]
    }
    return [
        spans.get(value or "") if compared else None
        for value, compared in zip(values, as_compared, strict=True)
    ]


def odd_ones(values: Sequence[str | None]) -> list[bool]:
    """For each value, whether it is present and another value is at least as common."""
    counts = _tally(values)
    runner_up = sorted(counts.values())[-2] if len(counts) > 1 else 0
    return [0 < counts.get(value or "", 0) <= runner_up for value in values]


def _tally(values: Sequence[str | None]) -> dict[str, int]:
    # A Counter takes longer to set up than a few values take to count.
    counts: dict[str, int] = {}
    for value in values:
        if value:
            counts[value] = counts.get(value, 0) + 1
    return counts


def _spans(value: str, other: str) -> list[Span]:
    words, other_words = _words_of(value), _words_of(other)
    spans = [found.span() for found in _ODD_SPACING.finditer(value)] if _may_be_oddly_spaced(value) else []
    if new := words.keys() - other_words.keys():
        lost = [word for lower, word in other_words.items() if lower not in words]
        for found in _WORD.finditer(value):
            if found[0].lower() in new:
                start, end = _changed_part(found[0], lost if len(lost) <= _MOST_WORDS_TO_PAIR else [])
                spans.append((found.start() + start, found.start() + end))
    return sorted(span for span in spans if span[0] < span[1])


@lru_cache(maxsize=4)  # Each of two values is compared with the other.
def _words_of(value: str) -> dict[str, str]:
    words = _WORD.findall(value)
    return dict(zip(map(str.lower, words), words, strict=True))


def _may_be_oddly_spaced(value: str) -> bool:
    return "  " in value or value != value.strip() or not value.isprintable()


def _changed_part(word: str, lost: list[str]) -> Span:
    """The letters that a typo changed, if a lost word is much like this one; else the whole word."""
    best, most_kept = (0, len(word)), 0
    for other in lost:
        head = Prefix.similarity(word, other)
        tail = Postfix.similarity(word[head:], other[head:])
        if 2 * (head + tail) > max(len(word), len(other)) and head + tail > most_kept:
            best, most_kept = (head, len(word) - tail), head + tail
    return best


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
