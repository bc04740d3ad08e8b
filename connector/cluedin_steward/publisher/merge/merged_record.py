"""Which record of a set survives, and the values that merging the others into it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

from dateutil.parser import isoparse

from cluedin_steward.decisions.picks import Pick
from cluedin_steward.frames import ID, text_frame
from cluedin_steward.golden.preview import preview_golden
from cluedin_steward.golden.survival import columns_with_a_rule
from cluedin_steward.job import Job
from cluedin_steward.job.survivorship import CLUEDIN_DATES
from cluedin_steward.loader.entities.columns import RECORD_FIELDS, key_of
from cluedin_steward.publisher.merge.live_records import LiveRecord

Choices = list[dict[str, str]]

_FIELDS_SHOWN = ("name", "displayName", "description", "entityType")
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclass(frozen=True)
class Value:
    column: str
    held: dict[str, str]
    """The value of each record that has one, by id. The first is kept."""
    is_chosen: bool = False
    """By the job or a steward. Otherwise CluedIn decides, and the first is what it keeps by default."""

    @property
    def source(self) -> str:
        return next(iter(self.held))

    @property
    def kept(self) -> str:
        return self.held[self.source]

    @property
    def dropped(self) -> dict[str, str]:
        return {record: value for record, value in self.held.items() if value != self.kept}

    @property
    def is_property(self) -> bool:
        return self.column not in RECORD_FIELDS


@dataclass(frozen=True)
class Merge:
    records: list[LiveRecord]
    """The survivor first."""
    golden: list[Value]
    not_emptied: tuple[str, ...] = ()
    """The columns that survivorship would leave empty, which a merge cannot do."""

    @property
    def ids(self) -> list[str]:
        return [record.id for record in self.records]

    def bodies(self) -> list[Choices]:
        """The request bodies to try in turn.

        A choice counts as a manual edit, which outranks the sources for good. So the newest values are
        chosen only if nothing else is, and CluedIn refuses an empty list.
        """
        properties = [value for value in self.golden if value.is_property]
        conflicts = [value for value in properties if value.dropped]
        if chosen := [value for value in conflicts if value.is_chosen]:
            return [_choices(chosen)]
        return [[], _choices(conflicts or properties[:1])] if properties else [[]]


def merge_of(records: list[LiveRecord], job: Job, picks: Sequence[Pick] = ()) -> Merge:
    ranked = sorted(records, key=_seniority)
    newest_first = sorted(ranked, key=lambda record: -_seconds(record, CLUEDIN_DATES, float("-inf")))
    columns = dict.fromkeys(column for record in ranked for column in record.values)
    chosen = _chosen_sources(ranked, list(columns), job, picks)
    golden, not_emptied = [], []
    for column in columns:
        if column in _FIELDS_SHOWN or column not in (*RECORD_FIELDS, job.label_property):
            order = sorted(newest_first, key=lambda record: record.id != chosen.get(column))
            held = {record.id: record.values[column] for record in order if column in record.values}
            golden.append(Value(column, held, chosen.get(column) in held))
            not_emptied += [column] * (column in chosen and chosen[column] not in held)
    return Merge(ranked, golden, tuple(not_emptied))


def _chosen_sources(
    records: list[LiveRecord], columns: list[str], job: Job, picks: Sequence[Pick]
) -> dict[str, str]:
    """For each property that the job's section or a steward decides, the record that gives it."""
    ids = [record.id for record in records]
    if job.survivorship is None and not any(pick.record_id in ids for pick in picks):
        return {}
    # Record fields that are no data would count towards the fullest record.
    named = job.survivorship.named_columns if job.survivorship else ()
    data = [name for name in columns if name not in RECORD_FIELDS or name in (*CLUEDIN_DATES, *named)]
    table = text_frame({name: [record.values.get(name) for record in records] for name in data} | {ID: ids})
    ruled = columns_with_a_rule(columns, job)
    return {
        column: value.record_id
        for column, value in preview_golden(ids, table, job, picks).items()
        if (column in ruled or value.is_picked) and column not in RECORD_FIELDS
    }


def _choices(values: list[Value]) -> Choices:
    return [{"id": value.source, "propertyName": key_of(value.column)} for value in values]


def _seniority(record: LiveRecord) -> tuple[float, int, str]:
    """The order in which records would survive: the one that CluedIn has known longest, then the fullest.

    Other systems are likeliest to have the oldest id.
    """
    return _seconds(record, ("discoveryDate", "createdDate"), float("inf")), -len(record.values), record.id


def _seconds(record: LiveRecord, dates: Sequence[str], if_undated: float) -> float:
    """The first of these dates that the record has."""
    for name in dates:
        try:
            moment = isoparse(record.values.get(name, ""))
        except ValueError:
            continue
        # .NET writes a date that was never set as the year 1.
        if moment.year > 1:
            return (moment.replace(tzinfo=moment.tzinfo or timezone.utc) - _EPOCH).total_seconds()
    return if_undated
