"""The index as users call it."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cluedin_steward.columns.arrays import among, texts
from cluedin_steward.columns.frames import ID, text_array, text_cells, text_series
from cluedin_steward.columns.names import find_column
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.fields.roles import role_of
from cluedin_steward.kinds.role import Role
from cluedin_steward.loader.cell_text import texts_of
from cluedin_steward.loader.json_records import flatten_records
from cluedin_steward.loader.records import as_records
from cluedin_steward.lookup.contents import Candidate, Contents, best_candidates
from cluedin_steward.lookup.index_file import (
    check_destination,
    damaged,
    is_of_this_version,
    read_index_file,
    renewed,
    restored_contents,
    stored_form,
    write_index_file,
)
from cluedin_steward.lookup.known import Shown, values_in
from cluedin_steward.runtime.progress import log

# Far more than anyone reads. To find every pair, match against the table.
_MOST_CANDIDATES = 10_000
_HEADINGS = pd.Index(["id", "score", "action", "reason", "entity_id", "ids", "values"])
_Entity = tuple[list[str], dict[str, str | None]]
"""The ids of its records, and its golden values."""


class RecordIndex:
    """Known records, ready to be searched for the duplicates of a new one. Threads may share it."""

    def __init__(self, contents: Contents, input_files: tuple[Path, ...] = ()) -> None:
        self._contents, self._input_files = contents, input_files
        self._changing = threading.Lock()

    def __len__(self) -> int:
        return self._contents.known.count

    def __repr__(self) -> str:
        records = f"{len(self):,} record{'s' * (len(self) != 1)}"
        return f"An index of {records}, to look up by any of: {', '.join(self.columns)}"

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that are compared."""
        return self._contents.job.compared_columns

    @property
    def fields(self) -> tuple[str, ...]:
        """The fields that are compared. A query may name them in place of their columns."""
        return tuple(self._contents.job.fields)

    @property
    def name(self) -> str:
        """That of its job."""
        return self._contents.job.title

    @property
    def value_names(self) -> tuple[str, ...]:
        """The keys of an entity's `values`."""
        return tuple(self._contents.value_sources)

    def look_up(self, record: Mapping[str, Any] | pd.Series, limit: int = 5) -> pd.DataFrame:
        """The known records most like this one, best first, with `id`, `score`, `action` and `reason`.

        An index of a run has a row for each entity instead, and adds `entity_id`, `ids` and `values`.

        Args:
            record: Values for any of the fields or columns. Those that the job does not compare are ignored.
            limit: The most rows to return.
        """
        contents = self._contents
        found = _best(contents, record, limit)
        return _as_frame(found, _entities(contents, found) if contents.has_entities else None)

    def candidates(
        self, record: Mapping[str, Any], limit: int = 5, *, may_be_empty: bool = False
    ) -> list[dict[str, Any]]:
        """What `look_up` finds, as the service gives it. A record that `may_be_empty` needs no keys."""
        contents = self._contents
        found = _best(contents, record, limit, may_be_empty)
        return [
            {"entity_id": each.entity_id, "ids": ids, "score": each.score, "action": each.action}
            | {"reason": each.reason, "values": values}
            for each, (ids, values) in zip(found, _entities(contents, found), strict=True)
        ]

    def entity(self, entity_id: str) -> dict[str, Any] | None:
        """The `entity_id`, `ids` and `values` of an entity, if the index has it."""
        contents = self._contents
        places = contents.known.members([entity_id])[entity_id]
        ids, values = _entity(contents, places) if places else ([], {})
        return {"entity_id": entity_id, "ids": ids, "values": values} if ids else None

    def name_of(self, entity: Mapping[str, Any]) -> str:
        """The golden value of the field that names an entity, or else its id."""
        values, plans = entity["values"], self._contents.reader.cleaner.plans

        def of_field(name: str) -> str:
            joined = (" ".join(filter(None, map(values.get, names))) for names in plans[name].alternatives)
            is_united = name not in self._contents.columns and values.get(name)
            return values[name] if is_united else next(filter(None, joined), "")

        return " ".join(filter(None, map(of_field, self._name_fields))) or entity["entity_id"]

    def with_name(self, name: str, record: Mapping[str, Any]) -> dict[str, Any]:
        """The record, with this text in the field that names entities, or in the two that do."""
        *given, family = self._name_fields
        if given and given[0] not in record:
            last, comma, first = name.partition(",")
            first, last = (first, last) if comma else name.strip().rpartition(" ")[::2]
            return {given[0]: first.strip(), **record, family: last.strip()}
        return {**record, family: name}

    def warm_up(self) -> None:
        """Load what look-ups need, so that the first of them is as quick as the rest."""
        contents = self._contents
        places = contents.known.places(lambda segment: np.arange(min(len(segment), 3), dtype=np.int32))
        for place in places.tolist():
            values = _entity(contents, [place])[1]
            self.candidates({name: values.get(name) or "a" for name in self.columns})

    @property
    def _name_fields(self) -> list[str]:
        fields = self._contents.job.fields
        subject = next(
            (name for name in fields if name == self._contents.learned.score.subject), next(iter(fields))
        )
        roles = {role_of(name, field): name for name, field in reversed(fields.items())}
        has_two = roles.get(Role.FAMILY_NAME) == subject and Role.GIVEN_NAME in roles
        return [roles[Role.GIVEN_NAME], subject] if has_two else [subject]

    def add(self, records: Any) -> list[str]:
        """Add records, and return their ids. A record with a known id takes the place of the old one.

        Args:
            records: A frame, rows as dicts, or one dict. They may lack any column but the ids.
        """
        records = [dict(records)] if isinstance(records, Mapping | pd.Series) else records
        records = list(records) if isinstance(records, Iterator) else records
        if isinstance(records, list | tuple | pd.DataFrame) and not len(records):
            return []
        with self._changing:
            contents, table = _with_ids(self._contents, records)
            ids = text_array(table[ID])
            named = _spelt_as_indexed(contents, list(table), ())
            _require_compared(contents, named.values())
            columns = {column: text_array(table[name]) for name, column in named.items()}
            for name in columns.keys() & contents.entity_ids.keys():
                cells = columns[name].to_pylist()
                columns[name] = text_array([cell and contents.as_compared(name, cell) for cell in cells])
            filled = {name: values for name, values in columns.items() if values.null_count < len(values)}
            shown = Shown.alone(ids, filled, contents.value_sources)
            self._contents = contents.with_added(contents.reader.read(ids, filled, contents.known, shown))
        return ids.to_pylist()

    def remove(self, ids: Any) -> None:
        """Remove the records with these ids, or with this one. If any id is unknown, none is removed."""
        ids = ids[ID] if isinstance(ids, pd.DataFrame) and ID in ids else ids
        wanted = texts_of(ids if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids])
        wanted = wanted.fill_null("").unique()
        with self._changing:
            contents = self._contents
            held = contents.known.shown_of(wanted)[0]
            if len(held) < len(wanted):
                unknown = wanted[int(among(wanted, held).argmin())]
                raise InputError(f"The index has no record with the id '{unknown}', so nothing was removed.")
            self._contents = contents.without(wanted)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the index to one file, which only its owner can read. An earlier file is replaced whole."""
        path = Path(path).expanduser()
        check_destination(path, self._input_files)
        with self._changing:
            self._contents = self._contents.erased()
            write_index_file(path, *stored_form(self._contents))


def open_index(path: str | PathLike[str]) -> RecordIndex:
    """Read an index that `steward index` or `index.save` wrote."""
    path = Path(path).expanduser()
    header, arrays = read_index_file(path)
    try:
        contents, is_current = restored_contents(header, arrays), is_of_this_version(header)
    except (KeyError, TypeError, ValueError):
        raise damaged(path) from None
    if not is_current:
        log.info("Another version made %s, so its keys are made anew. Save it again to skip this wait.", path)
    return RecordIndex(contents if is_current else renewed(contents))


def _best(contents: Contents, record: Any, limit: int, may_be_empty: bool = False) -> list[Candidate]:
    if not isinstance(limit, Integral) or not 1 <= limit <= _MOST_CANDIDATES:
        raise InputError(f"`limit` is a whole number from 1 to {_MOST_CANDIDATES:,}, not {limit!r}.")
    fields, values = contents.job.fields, _texts_of_one(record, (ID, *contents.columns, *contents.job.fields))
    named = _spelt_as_indexed(contents, values, fields)
    if not may_be_empty:
        _require_compared(contents, named.values())
    given = {
        spelt: contents.as_compared(spelt, value) for name, spelt in named.items() if (value := values[name])
    }
    by_field = {name: given.pop(name) for name in fields if name in given and name not in contents.columns}
    return best_candidates(contents, contents.reader.read_query(given, by_field, contents.known), int(limit))


def _entities(contents: Contents, found: list[Candidate]) -> list[_Entity]:
    groups = [each.entity_id for each in found if contents.known.is_grouped[each.place]]
    members = contents.known.members(groups) if groups else {}
    return [_entity(contents, members.get(each.entity_id) or [each.place]) for each in found]


def _entity(contents: Contents, places: list[int]) -> _Entity:
    (golden,) = contents.known.texts_at(places[:1], attrgetter("shown.golden"))
    values = {
        name: value or None for name, value in zip(contents.value_sources, values_in(golden), strict=True)
    }
    return sorted(contents.known.texts_at(places, attrgetter("ids"))), values


def _texts_of_one(record: Any, names: tuple[str, ...]) -> dict[str, str | None]:
    if isinstance(record, pd.DataFrame) and len(record) == 1:
        record = record.to_dict("records")[0]
    if not isinstance(record, Mapping | pd.Series):
        raise InputError(
            f"A record to look up is a dict of columns and values, not a {type(record).__name__}. "
            "For a table, look up each of frame.to_dict('records')."
        )
    named = dict(record)
    if not all(name in names and not isinstance(value, dict | list | tuple) for name, value in named.items()):
        return {name: values[0].as_py() for name, values in flatten_records([named], "The record")}
    is_plain = all(value is None or (type(value) is str and value.isprintable()) for value in named.values())
    return named if is_plain else dict(zip(named, texts_of(named.values()).to_pylist(), strict=True))


def _spelt_as_indexed(contents: Contents, names: Iterable[str], fields: Iterable[str]) -> dict[str, str]:
    """The column or field that each name means. Of the two, a column comes first."""
    columns, spelt = (*contents.columns, contents.id_column, ID), dict[str, str]()
    for name in names:
        is_exact = name in columns or name in fields
        found = name if is_exact else find_column(name, dict.fromkeys(columns)) or find_column(name, fields)
        if found is None:
            hint = nearest_hint(name, [*fields, *contents.columns])
            raise InputError(f"The index has no column '{name}'. {hint}")
        if found in spelt.values():
            raise InputError(f"The column '{found}' is given twice. Leave one out.")
        spelt[name] = found
    return spelt


def _require_compared(contents: Contents, names: Iterable[str]) -> None:
    fields = (name for name in contents.job.fields if name not in contents.columns)
    if set(compared := [*contents.job.compared_columns, *fields]).isdisjoint(names):
        raise InputError(f"No column that the index compares is given. Give any of: {', '.join(compared)}.")


def _with_ids(contents: Contents, records: Any) -> tuple[Contents, pd.DataFrame]:
    """The new records as a table of text. Where the known ones are numbered, the numbers go on."""
    if contents.last_row_number is None:
        return contents, as_records(records, contents.id_column)[0]
    table, has_ids = as_records(records)
    last = contents.last_row_number
    if has_ids:
        numbers = (int(id) for id in table[ID] if id.isdecimal() and len(id) < 19)
        return replace(contents, last_row_number=max(last, max(numbers, default=0))), table
    table[ID] = text_series(texts(map(str, range(last + 1, last + 1 + len(table)))))
    return replace(contents, last_row_number=last + len(table)), table


def _as_frame(found: list[Candidate], entities: list[_Entity] | None) -> pd.DataFrame:
    ids, scores, actions, reasons, entity_ids, _ = zip(*found, strict=True) if found else [()] * 6
    columns = [text_cells(ids), np.array(scores, np.float64), text_cells(actions), text_cells(reasons)]
    if entities is not None:
        columns += [
            text_cells(entity_ids),
            *(np.fromiter((each[part] for each in entities), object) for part in (0, 1)),
        ]
    headings = _HEADINGS[: len(columns)]
    # The public constructor takes three times as long, which is a twentieth of a look-up.
    if hasattr(pd.DataFrame, "_from_arrays"):
        return pd.DataFrame._from_arrays(columns, headings, pd.RangeIndex(len(found)), verify_integrity=False)
    return pd.DataFrame(dict(zip(headings, columns, strict=True)))
