"""All that an index holds at one moment. It never changes, so any number of threads may read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import lengths
from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.job.definition import SEVERAL_IDS
from cluedin_steward.lookup.by_rules import RuleSearch
from cluedin_steward.lookup.entities import Shown, ValueSources
from cluedin_steward.lookup.known import CleanedRecords, KnownRecords, Segment, id_entries
from cluedin_steward.lookup.learned import Learned, learn_table
from cluedin_steward.lookup.mending import kin_entries
from cluedin_steward.lookup.nearest import scoring_entries
from cluedin_steward.lookup.postings import MOST_RECORDS, Postings
from cluedin_steward.lookup.reader import RecordReader
from cluedin_steward.workers import ThisThread, Threads, Workers

_WORTH_THREADS = 10_000


@dataclass(frozen=True)
class Contents:
    job: Job
    columns: tuple[str, ...]
    """All those of the indexed table, compared or not, but for its ids."""
    id_column: str
    last_row_number: int | None
    """If the records had no ids of their own: the highest number that one of them has been given."""
    reader: RecordReader
    rules: RuleSearch
    learned: Learned
    known: KnownRecords
    value_sources: ValueSources
    has_entities: bool = False
    """Whether a run has grouped the records. Otherwise each is an entity by itself."""
    entity_ids: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each column that refers to another run, the entity id of each of its records."""

    def as_compared(self, column: str, value: str) -> str:
        if not (known := self.entity_ids.get(column)):
            return value
        return SEVERAL_IDS.join(known.get(id, id) for id in value.split(SEVERAL_IDS))

    def holding(self, records: CleanedRecords) -> "Contents":
        """With these records in place of all the others."""
        return replace(self, known=KnownRecords((self._file(records),)))

    def with_added(self, records: CleanedRecords) -> "Contents":
        """The contents with more records. Once their number has doubled, the weights are learned again."""
        replaced, earlier = self.known.shown_of(records.ids)
        if len(replaced):
            records = records._replace(
                shown=records.shown.in_place_of(earlier, pc.index_in(records.ids, replaced))
            )
        known = self.known.without(replaced)
        check_record_count(known.starts[-1] + len(records.ids))
        if known.count + len(records.ids) <= 2 * self.learned.records:
            return replace(self, known=known.with_added(records, self._file))._mended(earlier)
        return self.learned_from(CleanedRecords.stacked([known.all_records(), records]))._mended(earlier)

    def learned_from(self, records: CleanedRecords) -> "Contents":
        """With these records in place of all the others, and the weights and keys made anew."""
        return replace(self, learned=learn_table(self.learned.given, self.job.entity, records)).holding(
            records
        )

    def without(self, ids: pa.Array) -> "Contents":
        return replace(self, known=self.known.without(ids))._mended(self.known.shown_of(ids)[1])

    def _mended(self, gone: Shown) -> "Contents":
        """With nothing of these records left among the golden values of their entities."""
        if not len(groups := gone.entity_ids.filter(pa.array(lengths(gone.own) > 0)).unique()):
            return self
        others = self.known.records_where(lambda segment: segment.rows_of_entities(groups))
        # A draft may be how the record that has gone spelt a value.
        drafts = {name: replace(others.fields[name], is_person=None, sexes=None) for name in others.drafts}
        others = others._replace(drafts=drafts, shown=others.shown.with_only_held_values())
        return replace(self, known=self.known.without(others.ids).with_added(others, self._file))

    def erased(self) -> "Contents":
        """With nothing left of the removed records."""
        segments = (
            own if own.is_removed is None else self._file(own.present_records())
            for own in self.known.segments
        )
        return replace(self, known=KnownRecords(tuple(segments)))

    def _file(self, records: CleanedRecords) -> Segment:
        workers: Workers = Threads() if len(records.ids) >= _WORTH_THREADS else ThisThread()
        entries = [
            *id_entries(records),
            *scoring_entries(self.learned, records.fields, workers),
            *self.rules.entries(records.fields),
            *(
                own
                for name, each in records.drafts.items()
                for own in kin_entries(records.fields[name], each)
            ),
        ]
        return Segment(records, Postings.of(entries), self.rules.traits(records.fields, workers))


def check_record_count(count: int) -> None:
    if count >= MOST_RECORDS:
        raise InputError(
            f"An index holds fewer than {MOST_RECORDS:,} records, and this would have {count:,}. "
            "Make several, such as one for each country."
        )
