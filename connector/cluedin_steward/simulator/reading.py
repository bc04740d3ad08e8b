"""The GraphQL endpoint: `search` and `entity`."""

import base64
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from importlib import resources
from typing import Any

import graphql
from graphql import GraphQLError, GraphQLResolveInfo

from cluedin_steward.simulator.http_server import Reply, json_reply
from cluedin_steward.simulator.store import EDITED, SOURCE_DATES, USUAL_DATE, SearchIndex, Store
from cluedin_steward.simulator.switches import Switches

# CluedIn's documented default.
_DEFAULT_PAGE = 20
# Validation is slow, and reads by id differ only in this.
_RECORD_ID = re.compile(r'(?<=entity\(id: )"[\w-]*"')


@cache
def schema() -> graphql.GraphQLSchema:
    text = (resources.files("cluedin_steward.simulator") / "schema.graphql").read_text(encoding="utf-8")
    return graphql.build_schema(text)


def answer_graphql(body: Any, store: Store, switches: Switches) -> Reply:
    if not isinstance(body, dict) or not isinstance(body.get("query"), str):
        return _bad_request("The body must be JSON with a query.")
    variables = body.get("variables") or {}
    if not isinstance(variables, dict) or variables.get("cursor") == "":
        return _bad_request("The variables are malformed, or the cursor is empty.")
    try:
        document = _valid_document(body["query"])
    except GraphQLError as error:
        return _bad_request(error.message)
    root = _Root(store, switches)
    result = graphql.execute_sync(schema(), document, root, variable_values=variables)
    root.fill_in(result.data)
    errors = {"errors": [error.formatted for error in result.errors]} if result.errors else {}
    return json_reply({"data": result.data, **errors})


@lru_cache(maxsize=64)
def _valid_document(text: str) -> graphql.DocumentNode:
    document = graphql.parse(text)
    _validate(_RECORD_ID.sub('""', text))
    return document


@lru_cache(maxsize=64)
def _validate(text: str) -> None:
    if mistakes := graphql.validate(schema(), graphql.parse(text)):
        raise mistakes[0]


def _bad_request(message: str) -> Reply:
    return json_reply({"errors": [{"message": message}]}, 400)


class _Root:
    """The root fields of one request. They resolve to stand-ins, which `fill_in` replaces."""

    def __init__(self, store: Store, switches: Switches) -> None:
        self._store, self._switches = store, switches
        self._stand_ins: list[tuple[list[Any], SearchIndex, Sequence[int]]] = []

    def search(self, info: GraphQLResolveInfo, **arguments: Any) -> dict[str, Any]:
        cursor = arguments.get("cursor")
        if cursor is None:
            self._store.begin_search()
        index, rows = self._store.index, self._rows(arguments)
        number, last_id = _read_cursor(cursor) if cursor is not None else (0, "")
        start = bisect_right(rows, last_id, key=index.ids.__getitem__)
        page = rows[start : start + self._page_size(arguments.get("pageSize"), number)]
        following = _write_cursor(number + 1, index.ids[page[-1]] if page else last_id)
        if start + len(page) >= len(rows):
            endings = {"new": following, "null": None, "empty": "", "repeated": cursor or following}
            following = endings[self._switches.last_cursor]

        def entries(info: GraphQLResolveInfo) -> list[dict]:
            self._stand_ins.append((info.path.as_list(), index, page))
            return [_STAND_IN]

        total = min(len(rows), self._switches.total_cap or len(rows))
        return {"totalResults": total, "cursor": following, "entries": entries}

    def entity(self, info: GraphQLResolveInfo, id: str) -> dict | None:
        while self._switches.merged_id == "survivor" and id in self._store.survivor_of:
            id = self._store.survivor_of[id]
        record = self._store.get(id)
        if record is None:
            if self._switches.missing_record == "error":
                raise GraphQLError(f"Entity {id} was not found.")
            if self._switches.missing_record == "vague_error":
                raise GraphQLError("Error trying to resolve field 'entity'.")
            return None
        alone = SearchIndex([], "", [], {})
        alone.put(id, record)
        alone.edges = self._store.index.edges
        self._stand_ins.append((info.path.as_list(), alone, [0]))
        return _STAND_IN

    def fill_in(self, data: Any) -> None:
        for (*parents, key), index, rows in self._stand_ins:
            if parents:
                search = data[parents[0]]
                search[key] = _build_entries(search[key][0], index, rows, self._switches)
            else:
                data[key] = _build_entries(data[key], index, rows, self._switches)[0]

    def _rows(self, arguments: dict[str, Any]) -> list[int]:
        for order in arguments.get("sortFields") or ():
            if order != {"field": "id", "direction": "ASCENDING"}:
                raise GraphQLError("The simulator only sorts by id, ascending.")
        index, switches = self._store.index, self._switches
        key = repr([*map(arguments.get, ("query", "filter", "filters")), switches])
        if key not in index.results:
            index.results[key] = _matching_rows(index, switches, arguments)
        return index.results[key]

    def _page_size(self, asked: int | None, page_number: int) -> int:
        size = _DEFAULT_PAGE if asked is None else asked
        largest = self._switches.largest_page
        if size < 1 or (size > largest and self._switches.oversized_page == "refuse"):
            raise GraphQLError(f"pageSize must be from 1 to {largest}.")
        size = min(size, largest)
        return max(1, size // 2) if self._switches.short_pages and page_number % 2 == 0 else size


def _write_cursor(page_number: int, last_id: str) -> str | None:
    position = {"Page": page_number, "SearchAfter": [last_id, last_id]}
    return base64.b64encode(json.dumps(position).encode("utf-16-le")).decode()


def _read_cursor(cursor: str) -> tuple[int, str]:
    try:
        position = json.loads(base64.b64decode(cursor).decode("utf-16-le"))
        return position["Page"], position["SearchAfter"][0]
    except (ValueError, LookupError, TypeError):
        raise GraphQLError("The cursor is not valid.") from None


# Rows as GraphQL entries.
#
# graphql-core is too slow to resolve each of a million entries. So it resolves one stand-in, whose every
# field gives its own name. What comes back says which fields were chosen, under which aliases, and the
# real entries are built from that a column at a time.


_DATES = ("discoveryDate", "createdDate", "modifiedDate", "lastProcessedDate", "sortDate")
_FIELDS = (
    "id",
    "name",
    "displayName",
    "description",
    "entityType",
    "originEntityCode",
    "codes",
    "tags",
    *_DATES,
)

_STAND_IN = {
    **{field: field for field in _FIELDS},
    "properties": lambda info, propertyNames=None: {"keys": propertyNames},
    "edges": {
        "outgoingOfType": lambda info, entityType, edgeType: {"entries": [{"id": (edgeType, entityType)}]}
    },
}


def _build_entries(
    chosen: Mapping[str, Any], index: SearchIndex, rows: Sequence[int], switches: Switches
) -> list[dict]:
    entries: list[dict] = [{} for _ in rows]
    for alias, field in chosen.items():
        if isinstance(field, dict) and list(field) == ["keys"]:
            values = _properties(index, rows, field["keys"], switches)
        elif isinstance(field, dict):
            values = [{name: _ends(ends, index, row) for name, ends in field.items()} for row in rows]
        else:
            values = _field(index, rows, field, switches)
        for entry, value in zip(entries, values, strict=True):
            entry[alias] = value
    return entries


def _field(index: SearchIndex, rows: Sequence[int], field: str, switches: Switches) -> list[Any]:
    if column := {"id": index.ids, "name": index.names, "entityType": index.types}.get(field):
        return [column[row] for row in rows]
    if field == "originEntityCode":
        return [_code_of(index, row) for row in rows]
    if field == "codes":
        return [[_code_of(index, row)] for row in rows]
    if field == "tags":
        return [_shaped(index.tags[row], switches) for row in rows]
    if field in _DATES:
        return [_date(index.dates.get(row), field) for row in rows]
    return [None if field in _FIELDS else field] * len(rows)  # what is no field is __typename


def _ends(chosen: Mapping[str, Any], index: SearchIndex, row: int) -> dict | None:
    """Null, and no empty list, if the record has no such edge."""
    ((entries, (end,)),) = chosen.items()
    ((alias, sort),) = end.items()
    ids = index.edges.get((index.ids[row], *sort))
    return {entries: [{alias: id} for id in ids]} if ids else None


def _date(dates: Mapping[str, str] | None, field: str) -> str | None:
    if not dates or field == "lastProcessedDate":
        return USUAL_DATE
    if EDITED in dates and field in ("modifiedDate", "sortDate"):
        return dates[EDITED]
    if field == "sortDate":
        return next(dates[name] for name in SOURCE_DATES if name in dates)
    return dates.get(field, min(dates.values()) if field == "discoveryDate" else None)


def _shaped(tags: Sequence[str], switches: Switches) -> object:
    if switches.tag_shape == "objects":
        return [{"name": tag} for tag in tags] or None
    return ", ".join(tags) if switches.tag_shape == "text" else tags


def _properties(
    index: SearchIndex, rows: Sequence[int], keys: list[str] | None, switches: Switches
) -> list[Any]:
    objects: list[dict[str, str | None]] = [{"attribute-type": "/Metadata/KeyValue"} for _ in rows]
    shows_unset = bool(keys) and switches.unset_keys == "null"
    for key in keys or index.properties:
        wire_key, column = f"property-{key}", index.properties.get(key)
        for properties, row in zip(objects, rows, strict=True):
            if (value := column and column[row]) or shows_unset:
                properties[wire_key] = value or None
    if switches.empty_properties == "null":
        return [properties if len(properties) > 1 else None for properties in objects]
    return objects


# The documented forms of `query`, `filter` and `filters`. Any other form is refused.


Test = Callable[[int], bool]

_TOKEN = re.compile(r'[+-]?\(|\)|(?:[^\s()"]|"[^"]*")+|"')
_ORIGIN = "Simulator"


def _code_of(index: SearchIndex, row: int) -> str:
    return f"{index.types[row]}#{_ORIGIN}:{index.ids[row]}"


def _matching_rows(index: SearchIndex, switches: Switches, arguments: Mapping[str, Any]) -> list[int]:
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
    return lambda row: _code_of(index, row) in codes


def _all(tests: Sequence[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda row: all(test(row) for test in tests)


def _any(tests: Sequence[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda row: any(test(row) for test in tests)
