"""A job file's YAML or JSON -> plain data in which every value is text, with the line of each.

The job's model says which values are numbers or switches, so `NO`, `007` and `1900-01-01` stay text.
"""

import json
import re
from typing import Any, NoReturn

import yaml

from cluedin_steward.job.origin import Mistake, Origin, Place

# Far above any real job. Aliases can make a small file expand without end, so what it holds is limited too.
MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 50_000
MAX_CHARACTERS = 2_000_000

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:\w+")
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"')
_TAB_INDENT = re.compile(r" *\t\s*[^\s#]")
_SPACING = re.compile(r"(?:^|(?<=[-:,]))[ \xa0]+", re.MULTILINE)
_TOO_DEEP = (
    f"The job is nested more than {MAX_DEPTH} levels deep. Look for an unclosed bracket or an alias loop."
)
_TOO_MANY = f"The job holds more than {MAX_VALUES:,} values, counting each use of an alias. Shorten it."
_TOO_LONG = (
    f"The job holds more than {MAX_CHARACTERS:,} characters, counting each use of an alias. Shorten it."
)
# What the parser says, and what to do about it.
_REMEDIES = {
    "nesting": _TOO_DEEP,
    "escape": "Put text that holds a backslash in single quotes.",
    "hexdecimal": "Put text that holds a backslash in single quotes.",
    "alias": "Put a value that starts with * in quotes, or define the anchor above it.",
    "quoted scalar": "Close the quotes.",
    "flow": "Close the bracket, and put a value that holds , : [ ] { or } in quotes.",
    "": "Line up the keys of a section, and put a value that holds ': ' or starts with a symbol in quotes.",
}


def parse(text: str, origin: Origin) -> tuple[Any, list[Mistake]]:
    """The data, and the mistakes that do not stop it being read. Fills in `origin.lines`."""
    if origin.file and origin.file.suffix.lower() == ".json":
        text = _json_as_yaml(text)
    # Text copied from a web page is spaced with no-break spaces, which YAML takes for letters.
    text = _SPACING.sub(lambda spaces: " " * len(spaces[0]), text)
    reader = _Reader(origin)
    try:
        reader.check_size(text)
        documents = [node for node in yaml.compose_all(text, _Loader) if node.value]
    except yaml.YAMLError as error:
        raise origin.error(_tab_indents(text) or [_syntax_mistake(error, text)]) from None
    if not documents:
        reader.refuse("The job is empty. Write one, or print one with `steward suggest`.", 1)
    for extra in documents[1:]:
        reader.note("A second YAML document starts here. A file holds one job: remove the '---'.", extra)
    origin.lines[()] = _line(documents[0])
    return reader.read(documents[0], ()), reader.mistakes


def _json_as_yaml(text: str) -> str:
    """JSON as YAML. They differ only in tabs, and in how strings spell rare characters."""

    def respell(string: re.Match[str]) -> str:
        escaped = json.loads(string[0], strict=False).encode("unicode_escape").decode()
        return '"' + escaped.replace('"', r"\"") + '"'

    return _JSON_STRING.sub(respell, text).replace("\t", " ")


def _tab_indents(text: str) -> list[Mistake]:
    message = "This line is indented with a tab. Indent with spaces."
    lines = enumerate(text.splitlines(), start=1)
    return [Mistake((), message, number) for number, line in lines if _TAB_INDENT.match(line)]


def _syntax_mistake(error: yaml.YAMLError, text: str) -> Mistake:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        return Mistake((), "This line holds a control character. Save the job as plain text.", line)
    cause = ", ".join(filter(None, [error.context, error.problem]))
    remedy = next(remedy for sign, remedy in _REMEDIES.items() if sign in cause)
    # An unclosed bracket or quote is noticed later than it is made.
    is_unclosed = any(sign in cause for sign in ("flow", "quoted scalar", "simple key"))
    mark = error.context_mark if is_unclosed and error.context_mark else error.problem_mark
    return Mistake((), f"This is not valid YAML ({cause}). {remedy}", mark.line + 1)


class _Reader:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.mistakes: list[Mistake] = []
        self.values_read = self.characters_read = 0

    def note(self, message: str, node: yaml.Node) -> None:
        self.mistakes.append(Mistake((), message, _line(node)))

    def refuse(self, message: str, line: int) -> NoReturn:
        raise self.origin.error([Mistake((), message, line)])

    def check_size(self, text: str) -> None:
        """Refuses a job that is too deep or holds too many values.

        Runs on the parser's events, because building a tree that is too deep overflows the stack.
        """
        depth = values = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            values += isinstance(event, yaml.NodeEvent)
            if depth > MAX_DEPTH or values > MAX_VALUES:
                self.refuse(_TOO_DEEP if depth > MAX_DEPTH else _TOO_MANY, _line(event))

    def read(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        self.values_read += 1
        if depth > MAX_DEPTH or self.values_read > MAX_VALUES:
            self.refuse(_TOO_DEEP if depth > MAX_DEPTH else _TOO_MANY, _line(node))
        self._count_characters(node)
        if not _STANDARD_TAG.fullmatch(node.tag):
            self.note(
                f"The YAML tag '{node.tag[:60]}' is not allowed. Put text that starts with ! in quotes.", node
            )
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, place, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            self.origin.lines.update({(*place, at): _line(item) for at, item in enumerate(node.value)})
            return [self.read(item, (*place, at), depth + 1) for at, item in enumerate(node.value)]
        # As a placeholder, NULL is a word like any other.
        is_placeholder = node.value and "missing" in place[2:]
        return None if node.tag.endswith(":null") and not is_placeholder else node.value

    def _count_characters(self, node: yaml.Node) -> None:
        self.characters_read += len(node.value)
        if self.characters_read > MAX_CHARACTERS:
            self.refuse(_TOO_LONG, _line(node))

    def _read_mapping(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for key, value in node.value:
            self._count_characters(key)
            if key.tag.endswith(":merge"):
                continue
            if not isinstance(key, yaml.ScalarNode):
                self.note("A key must be plain text. Put a value that starts with { or [ in quotes.", key)
            elif key.value in data:
                first = self.origin.lines[(*place, key.value)]
                self.note(
                    f"Duplicate key '{key.value}', first written on line {first}. Keep one of them.", key
                )
            else:
                self.origin.lines[(*place, key.value)] = _line(key)
                data[key.value] = self.read(value, (*place, key.value), depth)
        return self._inherited(node, place, depth) | data

    def _inherited(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        """The keys that `<<: *anchor` brings in."""
        data: dict[str, Any] = {}
        for value in (value for key, value in node.value if key.tag.endswith(":merge")):
            for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if isinstance(parent, yaml.MappingNode):
                    data = self.read(parent, (*place, "<<"), depth) | data
                else:
                    self.note("'<<' takes the keys of another section. Write it as `<<: *anchor`.", parent)
        return data


def _line(part: yaml.Node | yaml.Event) -> int:
    return part.start_mark.line + 1 if part.start_mark else 1
