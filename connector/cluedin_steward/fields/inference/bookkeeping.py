"""The columns that describe a record's storage, and not the person or thing that it is about."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import encode
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.names import DISPLACED_ID
from cluedin_steward.fields.inference.column import Column
from cluedin_steward.kinds.headings import last_part, words_of
from cluedin_steward.kinds.identifier import clean_identifier
from cluedin_steward.kinds.placeholders import is_filler

_CLUEDIN = {
    "entitytype", "originentitycode", "codes", "tags", "providerorigins", "uris", "edgessummary",
    "previewimage", "attributetype", "discoverydate", "sortdate", "lastprocesseddate",
}  # fmt: skip
_AUDIT_OR_LABEL = re.compile(
    r"(?:record|row|sys|system|date)?(?:last)?(?:created?|creation|modified|modification|updated?|changed"
    r"|inserted|imported|loaded|ingested|synced)(?:date|time|datetime|at|on|by|ts|utc)*(?:id)?"
    r"|timestamp|etag|rowversion|(?:data|record)?source(?:system|dataset|file|name|app)?|(?:src|origin)?system|unnamed\d*|index|row(?:number|num|no)?"
    r"|groupid|cluster(?:id)?|duplicateof|erstelltam|geandertam"
)
_UNNAMED_FIRST_COLUMN = "column 1"
_GROUP_ID = r"^[a-z0-9_-]+\.[0-9a-f]{8,}$"
_GUID = r"^\{?[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\}?$"


def is_bookkeeping_name(column: str) -> bool:
    whole, last = "".join(words_of(column)), "".join(words_of(last_part(column)))
    is_label = re.match(r"\s*(?:propert(?:y-|ies\.))?dedup\.", column, re.IGNORECASE)
    return bool(column == DISPLACED_ID or whole in _CLUEDIN or is_label or _AUDIT_OR_LABEL.fullmatch(last))


def holds_moments(column: Column) -> bool:
    """Whether its dates are those at which something was stored."""
    return column.share(r"\d:\d\d") - column.share(r"(?:00|12):00") > 0.5


def holds_entity_ids(column: Column) -> bool:
    return column.share(_GROUP_ID) > 0.9 and column.share(r"\.\d*[a-f]") > 0.5


def is_row_key(column: Column, meaning: str) -> bool:
    """Whether the column is a code that differs in every record, and so cannot reveal a duplicate."""
    if column.variety < 1:
        return False
    is_key = (
        meaning == "identifier" or column.share(_GUID) > 0.9 or (meaning == "number" and _counts_up(column))
    )
    return is_key and (column.sample.is_whole or not _has_mates(column)) and _is_unique(column)


def _has_mates(column: Column) -> bool:
    return len(column.sample.with_mates(column.sources).rows) > len(column.sample.rows)


def _is_unique(column: Column) -> bool:
    """Whether no two records of the whole table hold one value, however they spell it."""
    by_source = [clean_identifier(fold(column.sample.table[name].fill_null(""))) for name in column.names]
    # A merged record holds its own key twice.
    codes = pa.concat_arrays(
        [
            values.filter(pc.not_equal(values, by_source[0])) if at else values
            for at, values in enumerate(by_source)
        ]
    )
    distinct, places = encode(codes)
    repeated = distinct.filter(pa.array(np.bincount(places) > 1))
    return bool(is_filler(repeated).all())


def _counts_up(column: Column) -> bool:
    if len(column.values) < 3 or column.share(r"^\d{1,15}$") < 1:
        return False
    if column.names == [_UNNAMED_FIRST_COLUMN]:  # A pandas index, which has gaps once rows are filtered out.
        return True
    numbers = column.values.cast("int64").to_numpy()
    return bool(numbers.max() - numbers.min() < 2 * len(column.sample.table[column.names[0]]))
