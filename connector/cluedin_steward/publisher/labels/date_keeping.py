"""Saves the records' Modified Dates, if this CluedIn proves to move them when a label is written."""

from collections.abc import Sequence

from cluedin_steward.api import Client
from cluedin_steward.frames import ID
from cluedin_steward.loader.entities.by_id import read_entry_if_allowed
from cluedin_steward.loader.entities.columns import DATE_NOTE, Entry
from cluedin_steward.loader.entities.completeness import read_completely
from cluedin_steward.loader.entities.receipt import find_receipt
from cluedin_steward.loader.entities.source_dates import date_note, has_only_moved, search_whole_records
from cluedin_steward.loader.entities.source_query import has_property
from cluedin_steward.progress import log
from cluedin_steward.publisher.labels.batches import RefusedChangeError, Sender
from cluedin_steward.publisher.labels.label_changes import LabelChange
from cluedin_steward.publisher.labels.label_plan import Plan

_MOST_READ_BY_ID = 200


class DateKeeper:
    def __init__(self, plan: Plan, client: Client, trial: Sequence[LabelChange]) -> None:
        """Make it before the trial is sent."""
        self._plan, self._client = plan, client
        self._before_trial = [] if plan.do_dates_move else self._read(trial)

    def notes_for(self, changes: Sequence[LabelChange]) -> dict[str, str]:
        """What to store with each of these changes, by the record's id."""
        if not self._plan.do_dates_move:
            return {}
        if len(changes) <= _MOST_READ_BY_ID:
            return {entry[ID]: date_note(entry) for entry in self._read(changes)}
        receipt = None if self._plan.records is None else find_receipt(self._plan.records.attrs)
        query = receipt.query if receipt else has_property(self._plan.job.label_property)
        notes = read_completely(self._client, search_whole_records(query, date_note))
        return dict(zip(*(column.to_pylist() for column in notes.columns), strict=True))

    def learn_from_trial(self) -> None:
        """Call it once the trial shows. If that moved the dates, its records get their notes now."""
        entries, self._before_trial = self._before_trial, []
        pairs = ((entry, read_entry_if_allowed(self._client, entry[ID])) for entry in entries[:2])
        if not any(after and has_only_moved(before, after) for before, after in pairs):
            return
        log.info("Labels move a record's Modified Date here, so %s keeps the one it had.", DATE_NOTE)
        labels = {entry[ID]: self._plan.wanted.get(entry[ID]) for entry in entries}
        changes = [LabelChange(id, label, label, None, ()) for id, label in labels.items()]
        sender = Sender(Plan(self._plan.job, changes, {}, 0, None), self._client)
        sender.date_notes = {entry[ID]: date_note(entry) for entry in entries}
        try:
            sender.send(changes)
            self._plan.do_dates_move = True
        except RefusedChangeError:
            log.warning(
                "Labels move a record's Modified Date, and CluedIn refuses to keep the old one in %s. Add "
                "that key to a vocabulary, or name a date of your own under survivorship.updated.",
                DATE_NOTE,
            )

    def _read(self, changes: Sequence[LabelChange]) -> list[Entry]:
        return list(filter(None, (read_entry_if_allowed(self._client, change.id) for change in changes)))
