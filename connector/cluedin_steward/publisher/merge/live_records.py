"""Records as they are in CluedIn now. One counts as gone only on proof, and an error is no proof."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow.compute as pc

from cluedin_steward.api import Client, RefusedQueryError
from cluedin_steward.columns.frames import ID
from cluedin_steward.decisions.verdicts import PSEUDONYM_PREFIX
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.entries import (
    RECORD_FIELDS,
    Entry,
    ask_for_entry,
    flatten,
    read_completely,
    search_ids,
)
from cluedin_steward.loader.entities.sources import MODIFIED, selection_of, source_date

# Each costs a request, and merged-away records pile up over the years. For more, search lists the ids.
_MOST_READ_WITHOUT_A_SEARCH = 100


@dataclass(frozen=True)
class LiveRecord:
    id: str
    entry: Entry
    """As CluedIn gave it."""

    @cached_property
    def values(self) -> dict[str, str]:
        """By column, in the text that a load gives."""
        (row,) = flatten([{**self.entry, MODIFIED: source_date(self.entry)}], RECORD_FIELDS, None).to_pylist()
        return {column: value for column, value in row.items() if value is not None}


class Found(NamedTuple):
    """The records that were read, and those that could not be. Any other is deleted or merged away."""

    records: dict[str, LiveRecord]
    unreadable: dict[str, RefusedQueryError]


class LiveRecordReader:
    """Reads records by id. If CluedIn answers with an error, search says whether the record exists.

    The search is made once, so use a new reader to see what has gone since.
    """

    def __init__(self, client: Client, job: Job) -> None:
        self._client, self._job = client, job

    def read(self, ids: Iterable[str]) -> Found:
        found = Found({}, {})
        for id in (id for id in ids if not id.startswith(PSEUDONYM_PREFIX)):
            try:
                if entry := self._entry(id):
                    found.records[id] = LiveRecord(id, entry)
            except RefusedQueryError as error:
                if not self._listed or id.lower() in self._listed:
                    found.unreadable[id] = error
        return found

    def existing(self, ids: Collection[str]) -> set[str]:
        """Those that are in CluedIn, of records that nearly all are not."""
        if len(ids) > _MOST_READ_WITHOUT_A_SEARCH:
            ids = [id for id in ids if id.lower() in self._listed]
        return set(self.read(ids).records)

    def _entry(self, id: str) -> Entry | None:
        try:
            return ask_for_entry(self._client, id)
        except RefusedQueryError:
            return ask_for_entry(self._client, id)

    @cached_property
    def _listed(self) -> set[str]:
        query = selection_of(self._job).query if self._job.source else "*"
        return set(pc.utf8_lower(read_completely(self._client, search_ids(query))[ID]).to_pylist())
