"""The documented forms of `query`, `filter` and `filters`. Any other form is refused."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from graphql import GraphQLError

from cluedin_steward.simulator.store import SearchIndex
from cluedin_steward.simulator.switches import Switches

Test = Callable[[int], bool]

_TOKEN = re.compile(r'[+-]?\(|\)|(?:[^\s()"]|"[^"]*")+|"')
_ORIGIN = "Simulator"


def code_of(index: SearchIndex, row: int) -> str:
    return f"{index.types[row]}#{_ORIGIN}:{index.ids[row]}"


def matching_rows(index: SearchIndex, switches: Switches, arguments: Mapping[str, Any]) -> list[int]:
    """The rows that a search selects, in the order of their ids."""
    tests = [
        _Parser(arguments[name], index, switches).parse()
        for name in ("query", "filter")
        if arguments.get(name)
    ]
    tests += [_by_code(index, given) for given in arguments.get("filters") or ()]
    return list(filter(_all(tests), index.live_rows()))


class _Parser:
    """Turns a query string into a test of a row.

    As in Lucene, + and AND require a clause, - excludes it, and others count if none is required.
    """

    def __init__(self, text: str, index: SearchIndex, switches: Switches) -> None:
        self._text, self._index, self._switches = text, index, switches
        self._tokens = _TOKEN.findall(text)[::-1]

    def parse(self) -> Test:
        test = self._clauses()
        if self._tokens:
            raise self._unreadable()
        return test

    def _clauses(self) -> Test:
        clauses: list[tuple[str, Test]] = []
        operators = set()
        while self._tokens and self._tokens[-1] != ")":
            token = self._tokens.pop()
            if token in ("AND", "OR"):
                operators.add(token.lower())
            else:
                mark = token[0] if token[0] in "+-" else ""
                clauses.append((mark, self._clause(token[len(mark) :])))
        if len(operators) > 1 or not clauses:
            raise self._unreadable()
        unmarked = "+" if (operators or {self._switches.default_operator}) == {"and"} else ""
        required, optional, excluded = (
            [test for mark, test in clauses if (mark or unmarked) == kind] for kind in ("+", "", "-")
        )
        wanted = _all(required) if required or not optional else _any(optional)
        unwanted = _any(excluded)
        return (lambda row: wanted(row) and not unwanted(row)) if excluded else wanted

    def _clause(self, token: str) -> Test:
        if token == "(":
            test = self._clauses()
            if not self._tokens:
                raise self._unreadable()
            self._tokens.pop()
            return test
        found = re.fullmatch(r'(?:([^:"]+):)?("[^"]*"|[^"\[\]{}~^\\]+)', token)
        if found is None:
            raise self._unreadable()
        name, value = found.groups()
        return self._field(name, value) if name else self._full_text(value.strip('"').lower())

    def _field(self, name: str, value: str) -> Test:
        index, fits = self._index, _value_test(value)
        if name == "entityType":
            parent = value.strip('"') + "/"
            types = {
                t
                for t in set(index.types)
                if fits(t) or (self._switches.subtypes_match and t.startswith(parent))
            }
            return lambda row: index.types[row] in types
        if name == "tags":
            return lambda row: any(map(fits, index.tags[row]))
        values = index.names if name == "name" else index.properties.get(name.removeprefix("properties."))
        return lambda row: bool(values and (text := values[row]) and fits(text))

    def _full_text(self, word: str) -> Test:
        if word == "*":
            return lambda row: True
        columns = [self._index.names, *self._index.properties.values()]
        return lambda row: any(f" {word} " in f" {column[row] or ''} ".lower() for column in columns)

    def _unreadable(self) -> GraphQLError:
        return GraphQLError(f"Cannot parse the search '{self._text}'.")


def _value_test(value: str) -> Callable[[str], bool]:
    if value.endswith("*"):
        prefix = value[:-1]
        return lambda text: text.startswith(prefix)
    return value.strip('"').__eq__


def _by_code(index: SearchIndex, given: Mapping[str, Any]) -> Test:
    if given.get("fieldName") != "codes":
        raise GraphQLError("The simulator only filters by codes.")
    codes = set(given.get("values") or ())
    return lambda row: code_of(index, row) in codes


def _all(tests: Sequence[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda row: all(test(row) for test in tests)


def _any(tests: Sequence[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda row: any(test(row) for test in tests)
