"""Records held as dicts, nested or not -> columns of text."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.errors import InputError
from cluedin_steward.frames import TEXT, text_array
from cluedin_steward.loader.cell_text import NamedColumns, texts_of
from cluedin_steward.loader.file_limits import MAX_FLATTENED_CELLS, check_column_count, check_nesting

_RECORDS_IN_A_BATCH = 1_000
_PROPERTY = "properties.property-"
_CONTAINERS = (dict, list, tuple)


def flatten_records(records: Iterable[Any], source: Path | str) -> NamedColumns:
    """A column for each key that any record has. Nested keys get dotted names, and CluedIn's as in `load`."""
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
        from cluedin_steward.loader.entities.columns import column_of  # brings in the HTTP client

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
