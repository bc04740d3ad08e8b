"""Checks that a load is whole, made before a record loses its label for being absent from it."""

from collections.abc import Mapping, Sequence
from itertools import islice

import pandas as pd

from cluedin_steward.api import Client
from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID
from cluedin_steward.loader.entities.by_id import read_entry, read_entry_if_allowed
from cluedin_steward.loader.entities.columns import RECORD_FIELDS, key_of, properties_of
from cluedin_steward.loader.entities.completeness import read_completely
from cluedin_steward.loader.entities.pages import IncompleteLoadError, search_ids
from cluedin_steward.loader.entities.receipt import Receipt, find_receipt
from cluedin_steward.loader.entities.source_query import SourceQuery
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher.labels.stored import Label

_MOST_BLANKS_CHECKED = 20


def whole_load_of(matching: Matching) -> Receipt:
    """The receipt of the load that was matched. Raises unless all of that load was matched.

    Any record left out of a matching would lose its label, and its duplicates theirs.
    """
    receipt = find_receipt(matching.origin)
    if matching.figures.is_partial:
        problem = "This result is of a sample, or of one table against another."
    elif receipt is None:
        problem = "These records are not the frame that `load` returned."
    elif not receipt.covers(matching.records):
        problem = (
            f"These {len(matching.records):,} records are not the {receipt.records:,} that `load` returned."
        )
    else:
        return receipt
    raise InputError(
        f"{problem} Labels are only published for every record of one load: match all of it, and choose "
        "records with its query."
    )


def confirm_departures(client: Client, source: SourceQuery, key: str, absent: Mapping[str, Label]) -> None:
    """Raises if one of the absent records is still in the source, which proves the load incomplete."""
    if not absent:
        return
    still_found = set(read_completely(client, search_ids(source.having(key)))[ID].to_pylist())
    for id, label in absent.items():
        is_suspect = id in still_found or (source.entity_type and label.entity_type == source.entity_type)
        # The index may be behind, so the record itself has the last word.
        entry = read_entry(client, id) if is_suspect else None
        if entry and (source.entity_type is None or entry.get("entityType") == label.entity_type):
            raise IncompleteLoadError(
                f"it lacks record {id}, which has a label and is still in {source.query}"
            )


def confirm_blanks(
    client: Client, records: pd.DataFrame, columns: Sequence[str], labels: Mapping[str, Label]
) -> None:
    """Raises if a labelled record came without values that it really has.

    Null `properties` is how a record without any may look, and also a page that lost them.
    """
    if not (compared := [column for column in columns if column not in RECORD_FIELDS]):
        return
    blank = records[ID][records[compared].isna().all(axis="columns")]
    for id in islice(filter(labels.__contains__, blank), _MOST_BLANKS_CHECKED):
        properties = properties_of(read_entry_if_allowed(client, id) or {})
        if any(properties.get(key_of(column)) for column in compared):
            raise IncompleteLoadError(f"it lacks the values of record {id}, which has a label")
