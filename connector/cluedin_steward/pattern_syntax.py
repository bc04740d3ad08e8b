"""Turns a pattern as CluedIn reads it, which is .NET's way, into one for RE2.

The two mostly agree. But RE2 knows only ASCII in \\w, \\d, \\s and \\b, and writes $1 as \\1.
"""

import re

from cluedin_steward.errors import InputError

WORD = r"\pL\pM\p{Nd}\p{Pc}"
_SPACE = r"\t-\r\x{85}\pZ"
_INSIDE_BRACKETS = {
    r"\w": WORD,
    r"\d": r"\p{Nd}",
    r"\s": _SPACE,
    r"\W": r"\pZ\pS\pC\p{Nl}\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}",
    r"\D": r"\P{Nd}",
    r"\S": (
        r"\x00-\x08\x0e-\x1f!-\x{84}\x{86}-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}"
        r"\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}"
    ),
}
_PART = re.compile(
    r"""(?P<syntax> \(\?P?<\w+> | \(\?[-a-zA-Z]*[:)] | \{\d+(?:,\d*)?\} | [()|*+?^$] | \\[bBAz] )
    | \\Q (?P<quoted>.*?) (?:\\E|\Z)
    | \[ \^?\]? (?:\[:\^?\w+:\] | \\. | [^\]\\])* \]
    | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\. | .""",
    re.DOTALL | re.VERBOSE,
)
_SUBTRACTION = re.compile(r"\[[^\]]*[^\\]-\[(?!:)[^\]]+\]\]")
_IN_A_REPLACEMENT = re.compile(r"\\.|\$(?:\{(?P<name>\w+)\}|(?P<number>[0-9]+)|[$&`'+_])", re.DOTALL)


def plain(pattern: str) -> str:
    """The pattern for ASCII text, on which the two agree."""
    if found := _SUBTRACTION.search(pattern):
        raise InputError(f"Patterns cannot take one class from another, as in {found[0]}. List what is left.")
    return "".join(re.sub(r"^\(\?<(?=\w)", "(?P<", part) for part, _ in _parts(pattern))


def for_any_script(pattern: str, around_each_character: tuple[str, str] = ("", "")) -> str:
    """With \\w, \\d and \\s for every script, and each part that matches one character between two texts."""
    before, after = around_each_character
    return "".join(
        f"(?:{before}{_widened(part)}{after})" if is_character else part
        for part, is_character in _parts(plain(pattern))
    )


def has_word_boundaries(pattern: str) -> bool:
    return any(part in (r"\b", r"\B") for part, _ in _parts(pattern))


def rewrite_for(pattern: str, replacement: str) -> str:
    """The replacement, with .NET's names for groups as RE2's. Without any group, $5 is a price."""
    openings = [part for part, _ in _parts(plain(pattern)) if part == "(" or part.startswith("(?P<")]
    # .NET numbers the named groups after the others.
    in_order = sorted(enumerate(openings, 1), key=lambda group: group[1] != "(")
    groups = {"0": 0} | {str(number): at for number, (at, _) in enumerate(in_order, 1)}
    groups |= {opening[4:-1]: at for at, opening in in_order if opening != "("}

    def translated(found: re.Match[str]) -> str:
        written, name = found[0], "0" if found[0] == "$&" else found["name"] or found["number"]
        if groups.get(name, 10) < 10:
            return f"\\{groups[name]}"
        if written.startswith("\\") or written == "$$" or (name and not openings):
            return written.replace("$$", "$")
        raise InputError(
            f"'{written}' names none of the pattern's first nine groups. Write $1 or ${{1}} for the first "
            "group, $0 for the whole match, and $$ for a dollar sign."
        )

    return _IN_A_REPLACEMENT.sub(translated, replacement)


def _parts(pattern: str) -> list[tuple[str, bool]]:
    """Each part of the pattern, and whether it matches one character."""
    parts: list[tuple[str, bool]] = []
    for found in _PART.finditer(pattern):
        if found["quoted"] is None:
            parts.append((found[0], found["syntax"] is None))
        else:
            parts += [(rf"\x{{{ord(character):x}}}", True) for character in found["quoted"]]
    return parts


def _widened(part: str) -> str:
    if part in _INSIDE_BRACKETS:
        return f"[{'^' * part[1].isupper()}{_INSIDE_BRACKETS[part.lower()]}]"
    if part.startswith("["):
        return re.sub(r"\\.", lambda escape: _INSIDE_BRACKETS.get(escape[0], escape[0]), part)
    return part
