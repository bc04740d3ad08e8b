"""The simulator's records, kept by column so that a million fit, and the routes that change them."""

import re
from bisect import insort
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any
from uuid import uuid4

from dateutil.parser import isoparse
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from cluedin_steward.errors import InputError
from cluedin_steward.simulator.http_server import Reply, Request, json_reply, refusal
from cluedin_steward.simulator.switches import Switches

SOURCE_DATES = ("modifiedDate", "createdDate", "discoveryDate")
EDITED = "edited"
USUAL_DATE = "2024-03-01T09:00:00Z"


@dataclass
class Record:
    id: str
    entity_type: str
    name: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    dates: dict[str, str] = field(default_factory=dict)
    """Any of `SOURCE_DATES`, and `EDITED` if an edit came later. A record with none is of `USUAL_DATE`."""

    @property
    def sort_date(self) -> str:
        return next((self.dates[name] for name in SOURCE_DATES if name in self.dates), USUAL_DATE)


class SearchIndex:
    """What search sees. Each list has a place for every row, and rows are never reused."""

    def __init__(
        self, ids: list[str], entity_type: str, names: list[Any], values: Mapping[str, list]
    ) -> None:
        self.ids = ids
        self.types = [entity_type] * len(ids)
        self.names = names
        self.tags: list[tuple[str, ...]] = [()] * len(ids)
        self.properties: dict[str, list[str | None]] = dict(values)
        self.dates: dict[int, dict[str, str]] = {}
        """By row, for the records that have dates of their own."""
        self.edges: dict[tuple[str, ...], list[str]] = {}
        """The ids at the other end, by a record's id, the type of edge and the entity type there."""
        self.row_of = {id: row for row, id in enumerate(ids)}
        self.rows_by_id = sorted(range(len(ids)), key=ids.__getitem__)
        self.results: dict[str, list[int]] = {}
        """The rows of recent searches, which hold until the next change."""

    def get(self, id: str) -> Record | None:
        row = self.row_of.get(id)
        if row is None:
            return None
        properties = {key: value for key, values in self.properties.items() if (value := values[row])}
        return Record(
            id, self.types[row], self.names[row], properties, list(self.tags[row]), self.dates.get(row, {})
        )

    def put(self, id: str, record: Record | None) -> None:
        self.results.clear()
        if record is None:
            self.row_of.pop(id, None)
            return
        row = self.row_of[id] if id in self.row_of else self._new_row(id)
        self.types[row], self.names[row], self.tags[row] = record.entity_type, record.name, tuple(record.tags)
        if record.dates:
            self.dates[row] = record.dates
        for key in record.properties.keys() - self.properties.keys():
            self.properties[key] = [None] * len(self.ids)
        for key, values in self.properties.items():
            values[row] = record.properties.get(key)

    def live_rows(self) -> list[int]:
        if len(self.row_of) < len(self.rows_by_id):
            self.rows_by_id = [row for row in self.rows_by_id if self.row_of.get(self.ids[row]) == row]
        return self.rows_by_id

    def _new_row(self, id: str) -> int:
        row = self.row_of[id] = len(self.ids)
        self.ids.append(id)
        columns: list[list[Any]] = [self.types, self.names, self.tags, *self.properties.values()]
        for column in columns:
            column.append(None)
        insort(self.rows_by_id, row, key=self.ids.__getitem__)
        return row


class Store:
    """The records as they are, and the index that may lag behind them."""

    def __init__(self, index: SearchIndex, switches: Switches) -> None:
        self.index = index
        self.vocabularies = Vocabularies(index.properties)
        self.survivor_of: dict[str, str] = {}
        self._switches = switches
        self._searches = 0
        self._unindexed: defaultdict[str, deque[tuple[int, Record | None]]] = defaultdict(deque)

    def get(self, id: str) -> Record | None:
        if id not in self._unindexed:
            return self.index.get(id)
        record = self._unindexed[id][-1][1]
        return record and Record(
            id, record.entity_type, record.name, dict(record.properties), list(record.tags), record.dates
        )

    def put(self, id: str, record: Record | None) -> None:
        """Replace a record, or with None delete it."""
        self.survivor_of.pop(id, None)
        if self._switches.index_lag or id in self._unindexed:
            self._unindexed[id].append((self._searches + self._switches.index_lag, record))
        else:
            self.index.put(id, record)

    def ids(self) -> list[str]:
        return sorted(id for id in {*self.index.row_of, *self._unindexed} if self.get(id))

    def begin_search(self) -> None:
        self.catch_up(self._searches)
        self._searches += 1

    def catch_up(self, searches: float = float("inf")) -> None:
        for id, changes in list(self._unindexed.items()):
            while changes and changes[0][0] <= searches:
                self.index.put(id, changes.popleft()[1])
            if not changes:
                del self._unindexed[id]


class Vocabularies:
    """The simulator's vocabulary keys: their data types, their mappings, and the route that lists them."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._types = dict.fromkeys(keys, "Text")
        self._mappings: dict[str, str] = {}

    def define(self, key: str, data_type: str, maps_to: str | None) -> None:
        self._types[key] = data_type
        self._mappings.pop(key, None)
        if maps_to is not None:
            if self.stored_under(maps_to) == key:
                raise InputError(f"Mapping '{key}' to '{maps_to}' would make a circle. Choose another key.")
            self._types.setdefault(maps_to, data_type)
            self._mappings[key] = maps_to

    def stored_under(self, key: str) -> str:
        while key in self._mappings:
            key = self._mappings[key]
        return key

    def answer(self, switches: Switches) -> Reply:
        if switches.schema != "listed":
            return refusal(403 if switches.schema == "forbidden" else 404, "The keys cannot be listed.")
        return json_reply([self._entry(key) for key in self._types])

    def _entry(self, key: str) -> dict[str, str | None]:
        vocabulary, _, name = key.rpartition(".")
        return {
            "Key": key,
            "VocabularyName": vocabulary,
            "DisplayName": name,
            "DataType": self._types[key],
            "MapsToOtherKey": self._mappings.get(key),
        }


# The routes that modify tags and properties, and the one that merges records.


_HELD = Reply(202, headers={"X-CluedIn-SentForPowerAutomateApproval": "true"})


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Property(_Body):
    key: str = Field(min_length=1)
    value: str


class _Modifications(_Body):
    tagsToAdd: tuple[str, ...] = ()
    tagsToRemove: tuple[str, ...] = ()
    propertiesToAddOrUpdate: tuple[_Property, ...] = ()
    propertyKeysToRemove: tuple[str, ...] = ()


class _Item(_Body):
    entityId: str = Field(min_length=1)
    modifications: _Modifications


class _Choice(_Body):
    id: str
    propertyName: str


_ITEMS = TypeAdapter(list[_Item])
_CHOICES = TypeAdapter(list[_Choice])


class Writing:
    def __init__(self, store: Store, switches: Switches) -> None:
        self._store, self._switches = store, switches
        self._queued_merges: list[tuple[str, list[str], list[_Choice]]] = []
        self._before_merges: dict[str, list[list[Record]]] = {}
        self.held: list[Request] = []

    def modify(self, request: Request) -> Reply:
        switches = self._switches
        try:
            items = _ITEMS.validate_python(_as_batch(request))
        except ValidationError as error:
            return refusal(400, error.errors()[0]["msg"])
        if len(items) > (switches.batch_limit or len(items)):
            return refusal(
                413 if switches.batch_limit_refusal == "too_large" else 400, "The batch is too large."
            )
        touches_tags = any(item.modifications.tagsToAdd or item.modifications.tagsToRemove for item in items)
        if not switches.may_write or (touches_tags and not switches.may_tag):
            return refusal(403, "The account lacks a claim.")
        missing = next((n for n, item in enumerate(items) if self._store.get(item.entityId) is None), None)
        if missing is None and switches.needs_approval:
            self.held.append(request)
            return _HELD
        if missing is None or switches.partial_batches:
            for item in items[:missing]:
                self._apply(item)
        return self._job_handle() if missing is None else refusal(404, "An entity was not found.")

    def merge(self, request: Request) -> Reply:
        switches, target = self._switches, request.params.get("targetId", "")
        sources = [id for id in re.split("[,;|]", request.params.get("ids", "")) if id]
        try:
            choices = _CHOICES.validate_python(request.body)
        except ValidationError as error:
            return refusal(400, error.errors()[0]["msg"])
        if (switches.merge_choices if choices else switches.empty_merge_body) == "refuse":
            return refusal(400, "The property choices are not valid.")
        if not (switches.may_write and switches.may_tag):
            return refusal(403, "The account lacks the Administration.Data claim.")
        if self._store.get(target) is None or not sources or target in sources:
            return refusal(400, "The target is missing, or the sources are not valid.")
        if switches.needs_approval:
            self.held.append(request)
            return _HELD
        self._queued_merges.append((target, sources, choices if switches.merge_choices == "apply" else []))
        if not switches.queue_merges:
            self.run_merges()
        return Reply(202)

    def run_merges(self) -> None:
        while self._queued_merges:
            self._merge(*self._queued_merges.pop(0))

    def undo_merge(self, survivor: str) -> None:
        for record in self._before_merges[survivor].pop():
            self._store.put(record.id, record)

    def _merge(self, target: str, source_ids: list[str], choices: list[_Choice]) -> None:
        """Each property takes the chosen value, or else the newest record's. A tie goes to the target."""
        survivor = self._store.get(target)
        if survivor is None:
            return
        sources = list(filter(None, map(self._store.get, source_ids)))
        self._before_merges.setdefault(target, []).append(deepcopy([survivor, *sources]))
        oldest_first = sorted([*reversed(sources), survivor], key=lambda record: isoparse(record.sort_date))
        newest = {key: value for record in oldest_first for key, value in record.properties.items()}
        chosen = {
            choice.propertyName: record.properties[choice.propertyName]
            for choice in choices
            for record in oldest_first
            if record.id == choice.id and choice.propertyName in record.properties
        }
        survivor.properties = newest | chosen
        survivor.name = next((record.name for record in reversed(oldest_first) if record.name), None)
        if oldest_first[-1].dates:
            survivor.dates = survivor.dates | {"modifiedDate": oldest_first[-1].sort_date}
        for source in sources:
            survivor.tags = list(dict.fromkeys(survivor.tags + source.tags))
            self._store.put(source.id, None)
            self._store.survivor_of[source.id] = target
        self._store.put(target, survivor)

    def _apply(self, item: _Item) -> None:
        record, changes = self._store.get(item.entityId), item.modifications
        assert record is not None
        record.tags = [
            t for t in dict.fromkeys([*record.tags, *changes.tagsToAdd]) if t not in changes.tagsToRemove
        ]
        if self._switches.strips_tags:
            record.tags = []
        for change in changes.propertiesToAddOrUpdate:
            record.properties[self._store.vocabularies.stored_under(change.key)] = change.value
        for key in changes.propertyKeysToRemove:
            record.properties.pop(key, None)
        if self._switches.edits_move_dates:
            now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            record.dates = (record.dates or dict.fromkeys(SOURCE_DATES, USUAL_DATE)) | {EDITED: now}
        self._store.put(record.id, record)

    def _job_handle(self) -> Reply:
        handles: Mapping[str, Any] = {"object": {"id": str(uuid4())}, "string": str(uuid4())}
        shape = self._switches.job_handle
        return json_reply(handles[shape]) if shape in handles else Reply()


def _as_batch(request: Request) -> object:
    if request.path.endswith("Ids"):
        return request.body
    return [{"entityId": request.params.get("entityId"), "modifications": request.body}]
