"""An index as one file: a zip of NumPy arrays, each with a checksum, and a header in JSON."""

import os
import struct
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from cluedin_steward.columns.arrays import utf8_buffers
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import TEXT
from cluedin_steward.disk.atomic import replacing
from cluedin_steward.disk.user_files import refuse_to_overwrite
from cluedin_steward.errors import InputError
from cluedin_steward.fields.models import PinnedModel
from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.values import FieldValues, FurtherValues
from cluedin_steward.job import Job, Score, dump_job, load_job
from cluedin_steward.kinds.comparing.counts import Counts
from cluedin_steward.kinds.comparing.words import WordCounts
from cluedin_steward.kinds.date import DateStyle
from cluedin_steward.kinds.party import PartyModel
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.lookup.by_rules import RuleSearch
from cluedin_steward.lookup.by_score import Learned
from cluedin_steward.lookup.contents import Contents
from cluedin_steward.lookup.known import CleanedRecords, KnownRecords, Segment, Shown
from cluedin_steward.lookup.postings import Postings
from cluedin_steward.lookup.reader import RecordReader
from cluedin_steward.matcher.scoring.table import FieldStatistics, Statistics
from cluedin_steward.runtime.installation import source_digest

Arrays = dict[str, np.ndarray]

_KIND = "cluedin-steward index"
_FORMAT = 4
"""Raise this with any change, outside kinds/, to what an index stores or to how its values are made."""
_HEADER = "header"
_OWNER_ONLY = 0o600
_REMEDY = "Make it again, with `steward index` or with `--index` on the run."


def check_destination(path: Path, inputs: Iterable[object]) -> None:
    refuse_to_overwrite([path], inputs)
    if path.is_dir():
        raise InputError(f"{path} is a folder, and an index is one file. Name one, such as customers.index.")
    folder = next(folder for folder in path.absolute().parents if folder.exists())
    if (path.is_file() or not path.exists()) and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(
            f"The index cannot be saved, as {folder} is no folder that you may write to. Name another."
        )


def write_index_file(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    stamped = {"kind": _KIND, "format": _FORMAT, "kinds": _digest_of_kinds(), **header}
    written = np.frombuffer(orjson.dumps(stamped, option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)
    if path.is_file():
        with suppress(OSError):  # The new file takes the old one's permissions, where the disk has any.
            path.chmod(_OWNER_ONLY)
    with replacing(path) as temporary, open(temporary, "wb", opener=_open_for_the_owner) as file:
        np.savez(file, **{_HEADER: written}, **arrays)  # type: ignore[arg-type]
        file.flush()
        if temporary.is_file():
            os.fsync(file.fileno())


def read_index_file(path: Path) -> tuple[dict[str, Any], Arrays]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(
            f"The index {path} cannot be opened: {error.strerror}. Name a file that `steward index` made."
        ) from None
    with file:
        if _HEADER.encode() not in file.read(40)[30:]:  # The name of a zip's first member is here.
            raise _not_an_index(path)
        try:
            with zipfile.ZipFile(file) as archive:
                header = orjson.loads(_read_array(archive, f"{_HEADER}.npy").tobytes())
                _check_stamp(path, header)
                return header, {name[:-4]: _read_array(archive, name) for name in archive.namelist()}
        except (
            zipfile.BadZipFile,
            ValueError,
            TypeError,
            KeyError,
            EOFError,
            OSError,
            RuntimeError,
            struct.error,
        ):
            raise damaged(path) from None


def damaged(path: Path) -> InputError:
    return InputError(f"The index {path} is cut short or damaged. {_REMEDY}")


def _not_an_index(path: Path) -> InputError:
    return InputError(f"{path} is not an index. Name a file that `steward index` made.")


def _check_stamp(path: Path, header: Any) -> None:
    if not isinstance(header, dict) or header.get("kind") != _KIND:
        raise _not_an_index(path)
    if header["format"] > _FORMAT:
        raise InputError(f"The index {path} was made by a later version of cluedin-steward. {_REMEDY}")


def is_of_this_version(header: dict[str, Any]) -> bool:
    """Whether its values were cleaned and filed as they would be now."""
    return (header["format"], header["kinds"]) == (_FORMAT, _digest_of_kinds())


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Read one array, and check its checksum. Nothing is unpickled or decompressed."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(name)
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):
            raise ValueError(name)
    return array


def _open_for_the_owner(path: str, flags: int) -> int:
    return os.open(path, flags, _OWNER_ONLY)


def _digest_of_kinds() -> str:
    """kinds/ holds the cleaning, keys, hashes and levels that an index depends on."""
    return source_digest("cluedin_steward.kinds")


# An index's contents to and from plain data and named arrays.


_COMPARING = ("name", "entity", "fields", "rules", "score", "keep_apart")


def stored_form(contents: Contents) -> tuple[dict[str, Any], Arrays]:
    """The contents as plain data and named arrays. They must hold no removed records."""
    arrays: Arrays = {}
    learned = contents.learned
    header = {
        "job": {key: section for key, section in dump_job(contents.job).items() if key in _COMPARING},
        "columns": contents.columns,
        "id_column": contents.id_column,
        "last_row_number": contents.last_row_number,
        "value_sources": contents.value_sources,
        "has_entities": contents.has_entities,
        "entity_ids": contents.entity_ids,
        "reader": _packed(contents.reader.as_plain(), arrays),
        "scores": [
            score.model_dump(mode="json", exclude_none=True) for score in (learned.given, learned.score)
        ],
        "telling": learned.telling,
        "learned_from": learned.records,
        "statistics": _packed(learned.statistics, arrays),
        "segments": _packed([_segment_parts(segment) for segment in contents.known.segments], arrays),
    }
    return header, arrays


def restored_contents(header: dict[str, Any], arrays: Arrays) -> Contents:
    job = load_job(header["job"])
    given, score = map(Score.model_validate, header["scores"])
    statistics = _unpacked(header["statistics"], arrays)
    value_sources = header.get("value_sources") or {name: [job.columns_of(name)] for name in job.fields}
    return Contents(
        job,
        tuple(header["columns"]),
        header["id_column"],
        header["last_row_number"],
        RecordReader.from_plain(_unpacked(header["reader"], arrays), job),
        RuleSearch(job),
        Learned(given, score, statistics, tuple(header["telling"]), header["learned_from"]),
        KnownRecords(tuple(_segment(job, *parts) for parts in _unpacked(header["segments"], arrays))),
        {name: tuple(map(tuple, sources)) for name, sources in value_sources.items()},
        header.get("has_entities", False),
        header.get("entity_ids", {}),
    )


def renewed(contents: Contents) -> Contents:
    """What another version cleaned and filed, as this one would have from the values that it holds."""
    ids, *cleaned, shown = contents.known.all_records()

    def cleaned_again(field: FieldValues) -> FieldValues:
        given = contents.job.fields[field.name]
        if given.type == "raw" or given.normalize is not None or given.model:
            return field
        # Folding undoes the capitals of a country's code, and later versions know more legal forms.
        clean = kind_named(given.type).clean if given.type in ("country", "organization") else None
        return field.with_values(clean(fold(field.values)) if clean else fold(field.values))

    fields, variants = ({name: cleaned_again(field) for name, field in part.items()} for part in cleaned)
    return contents.learned_from(CleanedRecords(ids, fields, variants, shown))


def _segment_parts(segment: Segment) -> list[Any]:
    records, kept = segment.records, ("values", "codes", "further", "vectors", "sexes", "is_person")
    fields = [
        {name: {key: getattr(field, key) for key in kept} for name, field in part.items()}
        for part in (records.fields, records.variants)
    ]
    return [records.ids, fields, segment.postings.entries, segment.traits, list(records.shown)]


def _segment(
    job: Job,
    ids: pa.Array,
    stored: list[dict],
    entries: np.ndarray,
    traits: Arrays,
    shown: list | None = None,
) -> Segment:
    fields, variants = (
        {
            name: FieldValues(name, job.fields[name].type, role=role_of(name, job.fields[name]), **parts)
            for name, parts in part.items()
        }
        for part in stored
    )
    if shown is None:  # An earlier version kept only the cleaned values.
        cleaned = {
            name: field.of_records(np.arange(len(ids), dtype=np.int32)) for name, field in fields.items()
        }
        shown = list(Shown.alone(ids, cleaned, {name: ((name,),) for name in job.fields}))
    return Segment(CleanedRecords(ids, fields, variants, Shown(*shown)), Postings(entries), traits)


# Nested values to and from what JSON can hold, with their arrays set aside.


_CLASSES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        Statistics, FieldStatistics, WordCounts, Counts, FurtherValues, DateStyle, PartyModel, PinnedModel,
    )
}  # fmt: skip
"""The only classes that a file can name. Each is plain data."""


def _packed(value: Any, arrays: Arrays) -> Any:
    """A number, a text or None as it is, and anything else as its kind and parts. Arrays go to `arrays`."""
    kind = type(value).__name__
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return ["array", name]
    if isinstance(value, pa.Array):
        offsets, data = utf8_buffers(value)
        kind, parts = "text", [offsets - offsets[0], data[offsets[0] : offsets[-1]]]
    elif isinstance(value, dict):
        return ["dict", {key: _packed(item, arrays) for key, item in value.items()}]
    elif kind in ("list", "tuple", *_CLASSES):
        parts = [getattr(value, member.name) for member in fields(value)] if is_dataclass(value) else value
    elif isinstance(value, np.generic):
        return value.item()
    elif value is None or isinstance(value, str | int | float):
        return value
    else:
        raise TypeError(f"An index cannot store a {kind} until it is listed in {__name__}.")
    return [kind, [_packed(part, arrays) for part in parts]]


def _unpacked(stored: Any, arrays: Arrays) -> Any:
    if not isinstance(stored, list):
        return stored
    kind, parts = stored
    if kind == "array":
        return arrays[parts]
    if kind == "dict":
        return {key: _unpacked(part, arrays) for key, part in parts.items()}
    parts = [_unpacked(part, arrays) for part in parts]
    if kind == "text":
        return pa.Array.from_buffers(TEXT, len(parts[0]) - 1, [None, *map(pa.py_buffer, parts)])
    return parts if kind == "list" else tuple(parts) if kind == "tuple" else _CLASSES[kind](*parts)
