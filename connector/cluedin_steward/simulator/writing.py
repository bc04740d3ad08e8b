"""The routes that modify tags and properties, and the one that merges records."""

import re
from collections.abc import Mapping
from copy import deepcopy
from datetime import datetime, timezone
from typing import Any
from uuid import uuid4

from dateutil.parser import isoparse
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from cluedin_steward.simulator.http_server import Reply, Request, json_reply, refusal
from cluedin_steward.simulator.store import EDITED, SOURCE_DATES, USUAL_DATE, Record, Store
from cluedin_steward.simulator.switches import Switches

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
