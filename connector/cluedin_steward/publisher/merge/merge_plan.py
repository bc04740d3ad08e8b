"""What `merge` would do with each set of records that `same` verdicts join.

That is which record survives, and the values that merging the others into it gives.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone

import numpy as np
import pyarrow as pa
from dateutil.parser import isoparse

from cluedin_steward.columns.frames import ID, text_frame
from cluedin_steward.decisions.verdicts import Pick, Verdict
from cluedin_steward.errors import InputError
from cluedin_steward.golden.rules import Rules
from cluedin_steward.golden.survival import Contest, Members
from cluedin_steward.job import Job
from cluedin_steward.job.definition import CLUEDIN_DATES, COMBINING, is_creation_date
from cluedin_steward.loader.entities.entries import RECORD_FIELDS, key_of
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
    not_combined: tuple[str, ...] = ()
    """Those whose values it would sum or list. A merge keeps one of them."""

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
    by_seniority = sorted(records, key=_seniority)
    newest_first = sorted(by_seniority, key=lambda record: -_seconds(record, CLUEDIN_DATES, float("-inf")))
    columns = list(dict.fromkeys(column for record in by_seniority for column in record.values))
    held = {
        name: {each.id: each.values[name] for each in newest_first if name in each.values} for name in columns
    }
    # Record fields that are no data would count towards the fullest record.
    named = job.survivorship.named_columns(()) if job.survivorship else ()
    data = [name for name in columns if name not in RECORD_FIELDS or name in (*CLUEDIN_DATES, *named)]
    ids = [record.id for record in by_seniority]
    table = text_frame({name: list(map(held[name].get, ids)) for name in data} | {ID: ids})
    rules = Rules(table, job)
    members = Members(table, np.arange(len(ids), dtype=np.int32), np.zeros(len(ids), np.int32), rules)
    chosen = _chosen_sources(members, held, [pick for pick in picks if pick.record_id in ids])
    golden = []
    for column in columns:
        if column in _FIELDS_SHOWN or column not in (*RECORD_FIELDS, job.label_property):
            order = sorted(held[column].items(), key=lambda item: item[0] != chosen.get(column))
            golden.append(Value(column, dict(order), chosen.get(column) in held[column]))
    survivor = _survivor(by_seniority, members)
    combined = (rule.headings[0] for rule in rules.of_columns if not COMBINING.isdisjoint(rule.strategies))
    return Merge(
        sorted(by_seniority, key=lambda record: record is not survivor),
        golden,
        tuple(column for column, record in chosen.items() if record not in held[column]),
        tuple(column for column in combined if len(held[column]) > 1),
    )


def _chosen_sources(
    members: Members, held: dict[str, dict[str, str]], picks: Sequence[Pick]
) -> dict[str, str]:
    """The record that gives each property that is not left to CluedIn. `held` has the newest value first.

    A choice outlasts later changes at the source. So what the job only keeps together, and a mark or a
    creation date, are chosen only if CluedIn's default would go against them.
    """
    picked, chosen = {pick.column for pick in picks}, dict[str, str]()
    for rule in (rule for rule in members.rules.of_columns if COMBINING.isdisjoint(rule.strategies)):
        columns = [name for name in rule.headings if name not in RECORD_FIELDS]
        is_asked = rule.is_given or not picked.isdisjoint(columns)
        is_kept = rule.is_listed or rule.strategies[0] in ("strictest", "least")
        if not columns or not (is_asked or is_kept):
            continue
        if rule.strategies[0] == "strictest" and not is_asked and len(rule.headings) == 1:
            forbidding = members.ids.filter(pa.array(members.read(columns[0]).forbids_contact())).to_pylist()
            if forbidding and next(iter(held[columns[0]])) not in forbidding:
                chosen[columns[0]] = forbidding[0]
            continue
        try:
            outcomes = Contest(members, rule, picks).outcomes()
        except InputError:  # So few records seldom show how their dates are written.
            if is_asked:
                raise
            continue
        differs = any(outcomes[name].values[0].as_py() != next(iter(held[name].values())) for name in columns)
        if outcomes[columns[0]].is_picked[0] or rule.is_given or (is_kept and differs):
            chosen |= {name: outcomes[name].record_ids[0].as_py() for name in columns}
    return chosen


def _survivor(by_seniority: list[LiveRecord], members: Members) -> LiveRecord:
    """The job's `survivor` strategies come first. To them, the oldest record is the one created first."""
    rules, merits = members.rules, []
    for strategy in rules.section.survivor:
        created = filter(is_creation_date, rules.columns if strategy == "oldest" else ())
        if moments := [members.read(name).moments()[0] for name in created if name != "discoveryDate"]:
            merits.append(-np.fmin.reduce(moments))
        merits.append(members.merits(strategy)[0])
    ranks = np.nan_to_num(-np.array(merits).reshape(-1, len(by_seniority)), nan=np.inf).T.tolist()
    rank_of = dict(zip(members.ids.to_pylist(), ranks, strict=True))
    return min(by_seniority, key=lambda record: rank_of[record.id])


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


CONFIRMED_UNSEEN = "They were confirmed in bulk, so nobody saw them. To merge them too, add --include-bulk."


@dataclass(frozen=True)
class SameSet:
    ids: list[str]
    merge: Merge | None = None
    obstacle: str = ""
    """Why the set is not merged now."""
    remarks: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    """Those that the merge follows."""
    undone: tuple[Verdict, ...] = ()
    """Those that are to be withdrawn, because their merge was undone in CluedIn."""
    is_in_bulk: bool = False
    """Whether it holds together only by verdicts that were given without a look."""

    @property
    def is_ready(self) -> bool:
        return self.merge is not None and not self.obstacle


@dataclass(repr=False)
class MergePlan:
    sets: list[SameSet]
    merged: list[tuple[str, ...]] = field(default_factory=list)
    """The merges that this run saw through: the survivor's id, then the others."""

    @property
    def ready(self) -> list[Merge]:
        return [each.merge for each in self.sets if each.merge and each.is_ready]

    def __repr__(self) -> str:
        if not self.sets:
            return "Nothing to merge: no 'same' verdict joins records that are not merged yet."
        records = sum(len(merge.records) for merge in self.ready)
        listed = [each for each in self.sets if each.is_ready or not each.is_in_bulk]
        skipped = len(listed) - len(self.ready)
        total = f"Sets to merge: {len(self.ready):,}, of {records:,} records. Skipped: {skipped:,}."
        if unseen := sum(each.is_in_bulk for each in listed):
            total += f"\nOf the sets to merge, {unseen:,} were confirmed in bulk, and nobody saw them."
        if left_out := len(self.sets) - len(listed):
            total += f"\nSets left out: {left_out:,}. {CONFIRMED_UNSEEN}"
        return "\n\n".join([*("\n".join(map(_printable, _lines(each))) for each in listed), total])


def _lines(each: SameSet) -> Iterator[str]:
    if not (each.merge and each.is_ready):
        yield f"Skip {', '.join(each.ids)}"
        yield f"  {each.obstacle}"
        return
    survivor, *others = each.merge.ids
    yield f"Merge {', '.join(others)}"
    yield f"  into the survivor {survivor}, giving the golden record:"
    width = max((len(value.column) for value in each.merge.golden), default=0)
    for value in each.merge.golden:
        origin = "" if value.source == survivor else f"  (from {value.source})"
        choice = "  (chosen)" if value.is_chosen and value.dropped else ""
        yield f"    {value.column:{width}}  {value.kept}{origin}{choice}"
        for record, dropped in value.dropped.items():
            yield f"    {'':{width}}    conflict: {record} has {dropped}"
    if any(value.dropped and not value.is_chosen for value in each.merge.golden):
        yield "  Where no value is chosen, CluedIn's survivorship decides. Shown is its default, the newest."
    yield from (f"  {remark}" for remark in each.remarks)


def _printable(line: str) -> str:
    """A value without line breaks, or codes that a terminal would obey."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)
