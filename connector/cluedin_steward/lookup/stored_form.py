"""An index's contents to and from plain data and named arrays."""

from typing import Any

import numpy as np
import pyarrow as pa

from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.folding import fold
from cluedin_steward.job import Job, Score, dump_job, load_job
from cluedin_steward.kinds.organization import clean_organization
from cluedin_steward.lookup.by_rules import RuleSearch
from cluedin_steward.lookup.contents import Contents
from cluedin_steward.lookup.entities import Shown
from cluedin_steward.lookup.index_file import Arrays
from cluedin_steward.lookup.known import CleanedRecords, KnownRecords, Segment
from cluedin_steward.lookup.learned import Learned
from cluedin_steward.lookup.packing import packed, unpacked
from cluedin_steward.lookup.postings import Postings
from cluedin_steward.lookup.reader import RecordReader

_COMPARING = ("name", "entity", "fields", "rules", "score", "keep_apart")
_OPTIONAL_ARRAYS = ("vectors", "sexes", "is_person")


def stored_form(contents: Contents) -> tuple[dict[str, Any], Arrays]:
    """The contents as plain data and named arrays. They must hold no removed records."""
    arrays: Arrays = {}
    learned = contents.learned
    header = {
        "job": {key: own for key, own in dump_job(contents.job).items() if key in _COMPARING},
        "columns": contents.columns,
        "id_column": contents.id_column,
        "last_row_number": contents.last_row_number,
        "value_sources": contents.value_sources,
        "has_entities": contents.has_entities,
        "entity_ids": contents.entity_ids,
        "reader": packed(contents.reader.as_plain(), arrays),
        "scores": [own.model_dump(mode="json", exclude_none=True) for own in (learned.given, learned.score)],
        "telling": learned.telling,
        "learned_from": learned.records,
        "statistics": packed(learned.statistics, arrays),
        "segments": packed([_segment_parts(own) for own in contents.known.segments], arrays),
    }
    return header, arrays


def restored_contents(header: dict[str, Any], arrays: Arrays) -> Contents:
    job = load_job(header["job"])
    given, score = map(Score.model_validate, header["scores"])
    statistics = unpacked(header["statistics"], arrays)
    value_sources = header.get("value_sources") or {name: [job.columns_of(name)] for name in job.fields}
    return Contents(
        job,
        tuple(header["columns"]),
        header["id_column"],
        header["last_row_number"],
        RecordReader.from_plain(unpacked(header["reader"], arrays), job),
        RuleSearch(job),
        Learned(given, score, statistics, tuple(header["telling"]), header["learned_from"]),
        KnownRecords(tuple(_segment(job, *parts) for parts in unpacked(header["segments"], arrays))),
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
        values = fold(field.values)
        return field.with_values(clean_organization(values) if given.type == "organization" else values)

    fields, drafts = ({name: cleaned_again(field) for name, field in part.items()} for part in cleaned)
    return contents.learned_from(CleanedRecords(ids, fields, drafts, shown))


def _segment_parts(segment: Segment) -> list[Any]:
    kept = ("values", "codes", "further", *_OPTIONAL_ARRAYS)
    fields = [
        {name: {key: getattr(field, key) for key in kept} for name, field in own.items()}
        for own in segment.records[1:3]
    ]
    return [
        segment.records.ids,
        fields,
        segment.postings.entries,
        segment.traits,
        list(segment.records.shown),
    ]


def _segment(
    job: Job,
    ids: pa.Array,
    stored: list[dict],
    entries: np.ndarray,
    traits: Arrays,
    shown: list | None = None,
) -> Segment:
    fields, drafts = (
        {
            name: FieldValues(name, job.fields[name].type, role=role_of(name, job.fields[name]), **parts)
            for name, parts in own.items()
        }
        for own in stored
    )
    if shown is None:  # An earlier version kept only the cleaned values.
        cleaned = {
            name: field.of_records(np.arange(len(ids), dtype=np.int32)) for name, field in fields.items()
        }
        shown = list(Shown.alone(ids, cleaned, {name: ((name,),) for name in job.fields}))
    return Segment(CleanedRecords(ids, fields, drafts, Shown(*shown)), Postings(entries), traits)
