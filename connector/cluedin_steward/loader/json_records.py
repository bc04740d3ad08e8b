"""JSON, JSON Lines and dicts -> columns of text."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import TEXT, text_array
from cluedin_steward.errors import InputError
from cluedin_steward.loader.cell_text import NamedColumns, texts_of
from cluedin_steward.loader.file_limits import (
    MAX_FLATTENED_CELLS,
    check_column_count,
    check_nesting,
    too_deep,
)

_SPACE = re.compile(r"\s*(?://.*\s*)*")  # and comment lines, which people leave
_AFTER_AN_ITEM = re.compile(r"\s*(?:,\s*|(?=\]))")
# An envelope has a few objects, such as data and meta. More are the records themselves, under their ids.
_MOST_WRAPPERS = 3


def read_json(text: str, path: Path) -> NamedColumns:
    try:
        columns = flatten_records(_records(text, path), path)
    except RecursionError:
        raise too_deep(path) from None
    except json.JSONDecodeError as error:
        is_cut_short = not text[error.pos :].strip() or error.msg.startswith("Unterminated")
        remedy = (
            "The file is truncated: export it again." if is_cut_short else "Correct it, or export it again."
        )
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). {remedy}"
        ) from None
    if not columns:
        raise InputError(f"{path} is empty. It needs an object for each record.")
    return columns


def _records(text: str, path: Path) -> Iterator[Any]:
    values = _values(text)
    first_two = list(islice(values, 2))
    is_one_object = len(first_two) == 1 and text[_skip(_SPACE, text, 0)] == "{"
    if (
        is_one_object
        and not {".jsonl", ".ndjson"} & set(map(str.lower, path.suffixes))
        and not _is_reply(first_two[0])
    ):
        yield from _unwrapped(first_two[0], path)
        return
    for value in chain(first_two, values):
        if _is_reply(value):
            yield from _entries(value, path)
        else:
            yield value


def _values(text: str) -> Iterator[Any]:
    """The file's values. A list's items come one at a time, so a large file is never all held as dicts."""
    # Numbers keep their spelling: 1.50, or an id of twenty digits.
    decode = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_object, strict=False
    ).raw_decode
    at, is_in_list = _skip(_SPACE, text, 0), False
    while at < len(text) or is_in_list:
        if text.startswith("]" if is_in_list else "[", at):
            at, is_in_list = _skip(_SPACE, text, at + 1), not is_in_list
            continue
        try:
            value, end = decode(text, at)
        except KeyError as repeated:
            raise json.JSONDecodeError(f"this record repeats the key {repeated}", text, at) from None
        at = _skip(_AFTER_AN_ITEM if is_in_list else _SPACE, text, end)
        yield value


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    if skipped := pattern.match(text, at):
        return skipped.end()
    raise json.JSONDecodeError("Expecting ',' or ']'", text, at)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A dict of the pairs. A repeated key raises KeyError, where json would silently keep the last value."""
    record = dict(pairs)
    if len(record) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


def _is_reply(value: Any) -> bool:
    """Whether this is a saved reply to one of CluedIn's searches."""
    if not isinstance(value, dict) or not value.keys() <= {"data", "errors", "extensions"}:
        return False
    return "search" in value["data"] if isinstance(value.get("data"), dict) else bool(value.get("errors"))


def _entries(reply: dict[str, Any], path: Path) -> list[Any]:
    search = None if reply.get("errors") else reply["data"]["search"]
    if not isinstance(search, dict) or not isinstance(search.get("entries"), list):
        raise InputError(
            f"{path} holds a reply in which CluedIn failed. Save the records with `steward pull`."
        )
    return search["entries"]


def _unwrapped(whole: dict[str, Any], path: Path) -> Iterable[Any]:
    """The records of a file that is a single object."""
    parts = list(whole.values())
    if _is_list_of(whole.get("columns"), str) and _is_list_of(whole.get("data"), list):
        return _zipped(whole["columns"], whole["data"], path)
    if "id" not in whole and (lists := _lists_of_records(whole)):
        if len(lists) > 1:
            raise InputError(
                f"{path} holds several lists of records: {', '.join(lists)}. Keep one in the file."
            )
        return next(iter(lists.values()))
    if _is_list_of(parts, list) and len(set(map(len, parts))) == 1:
        return _zipped(list(whole), zip(*parts, strict=True), path)
    if not _is_list_of(parts, dict):
        return [whole]
    if all(part.keys() == parts[0].keys() for part in parts) and all(map(str.isdigit, parts[0])):
        return ({name: column[row] for name, column in whole.items()} for row in parts[0])  # as pandas writes
    return ({"key" if "id" in record else "id": key} | record for key, record in whole.items())


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _lists_of_records(whole: dict[str, Any]) -> dict[str, list[Any]]:
    """The lists of objects nearest the top, as in {"count": 2, "results": [...]}."""
    level = whole
    while level:
        if lists := {name: part for name, part in level.items() if _is_list_of(part, dict)}:
            return lists
        wrappers = {name: part for name, part in level.items() if isinstance(part, dict)}
        if len(wrappers) > _MOST_WRAPPERS:
            break
        level = {f"{name}.{key}": part for name, wrapper in wrappers.items() for key, part in wrapper.items()}
    return {}


def _zipped(names: list[str], rows: Iterable[Any], path: Path) -> Iterator[dict[str, Any]]:
    for number, row in enumerate(rows, start=1):
        if len(row) != len(set(names)):
            raise InputError(
                f"{path}: record {number:,} does not have one value for each column. Export it again."
            )
        yield dict(zip(names, row, strict=True))


# Records held as dicts, nested or not -> columns of text.


# Only this many are in memory as dicts at once, and the limits are checked after each batch.
_RECORDS_IN_A_BATCH = 1_000
_PROPERTY = "properties.property-"
_CONTAINERS = (dict, list, tuple)


def flatten_records(records: Iterable[Any], source: Path | str) -> NamedColumns:
    """A column for each key that any record has.

    Nested keys get dotted names. CluedIn's properties get the names that they have when loaded from CluedIn.
    """
    sizes: list[int] = []
    chunks: dict[str, dict[int, pa.Array]] = {}
    records = iter(records)
    while batch := list(islice(records, _RECORDS_IN_A_BATCH)):
        _check_are_records(batch, sum(sizes), source)
        for name, values in _flatten(batch, "", 1, source):
            column = chunks.setdefault(name, {})
            column[len(sizes)] = _combined(column.get(len(sizes)), values, name, source)
            check_column_count(source, len(chunks))
        sizes.append(len(batch))
        if sum(sizes) * len(chunks) > MAX_FLATTENED_CELLS:
            raise InputError(
                f"{source} flattens to over {MAX_FLATTENED_CELLS:,} cells in {len(chunks):,} columns, "
                "which is the limit. Keep only the keys to compare."
            )
    return _without_empty_parents({name: _joined(chunks.pop(name), sizes) for name in list(chunks)})


def _check_are_records(batch: list[Any], before: int, source: Path | str) -> None:
    for number, record in enumerate(batch, start=before + 1):
        if type(record) is not dict and not isinstance(record, Mapping):
            raise InputError(
                f"{source}: record {number:,} is a list or a lone value. "
                'Give each record keys, as in {"id": "1", "name": "Ann"}.'
            )


def _flatten(
    records: list[Any], prefix: str, depth: int, source: Path | str
) -> Iterator[tuple[str, pa.Array]]:
    check_nesting(source, depth)
    for key, values in _by_key(records, source).items():
        name = _column_name(prefix + (texts_of([key])[0].as_py() or "column").strip())
        if name is None:
            continue
        kinds = set(map(type, values))
        if any(issubclass(kind, dict) for kind in kinds):
            yield from _flatten(
                [each if isinstance(each, dict) else {} for each in values], f"{name}.", depth + 1, source
            )
            values = [None if isinstance(each, dict) else each for each in values]
        if any(issubclass(kind, _CONTAINERS) for kind in kinds):
            _check_depth(values, depth, source)
        yield name, texts_of(values)


def _by_key(records: list[Any], source: Path | str) -> dict[Any, list[Any]]:
    keys = dict.fromkeys(chain.from_iterable(records))
    check_column_count(source, len(keys))
    values: dict[Any, list[Any]] = {key: [None] * len(records) for key in keys}
    for row, record in enumerate(records):
        for key, value in record.items():
            values[key][row] = value
    return values


def _column_name(dotted_keys: str) -> str | None:
    """The column for a dotted key. CluedIn's properties lose their prefix, and its type marker gives None."""
    if dotted_keys.startswith(_PROPERTY):
        from cluedin_steward.loader.entities.entries import column_of  # brings in the HTTP client

        return column_of(dotted_keys.removeprefix(_PROPERTY))
    return None if dotted_keys == "properties.attribute-type" else dotted_keys


def _check_depth(values: list[Any], depth: int, source: Path | str) -> None:
    while containers := [value for value in values if isinstance(value, _CONTAINERS)]:
        depth += 1
        check_nesting(source, depth)
        values = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]


def _combined(earlier: pa.Array | None, values: pa.Array, name: str, source: Path | str) -> pa.Array:
    """One column from two spellings of the same key.

    Some records may write {"a.b": 1} where others write {"a": {"b": 1}}.
    """
    if earlier is None:
        return values
    if pc.any(pc.not_equal(earlier, values)).as_py():
        raise InputError(
            f"{source}: two keys of one record both become the column '{name}'. Rename one of them."
        )
    return pc.coalesce(earlier, values)


def _joined(chunks: Mapping[int, pa.Array], sizes: list[int]) -> pa.Array:
    parts = [chunks[at] if at in chunks else pa.nulls(size, TEXT) for at, size in enumerate(sizes)]
    return text_array(pa.chunked_array(parts, TEXT))


def _without_empty_parents(columns: dict[str, pa.Array]) -> NamedColumns:
    """`address` is no column of its own if it only ever holds `address.city` and the like."""
    parents = {name[:at] for name in columns for at, mark in enumerate(name) if mark == "."} | {"properties"}
    return [
        (name, values)
        for name, values in columns.items()
        if name not in parents or values.null_count < len(values)
    ]
