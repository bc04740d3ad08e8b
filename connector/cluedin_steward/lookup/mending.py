"""Mends new values as the indexed column would, where a type's cleaning depends on the whole column.

A postcode that lost its leading zero gets it back if the column holds the full form. So a new value is
mended beside its kin, the known values that it may be another spelling of.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import MISSING, encode_filled, utf8_buffers
from cluedin_steward.compiled import kernel
from cluedin_steward.fields.drafts import Mendings, finish_drafts, mended_field
from cluedin_steward.fields.field_plan import CleanedRun, FieldPlan
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import Indexes
from cluedin_steward.kinds.comparing.spelling import Bytes, Hashes, Offsets, hash_of
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.lookup.known import KnownRecords, Segment
from cluedin_steward.lookup.postings import entries_of_values, hashes_of_texts, keys_in

_KIN_OF_A_KEY = 20
_USUAL_RECORDS = 50
"""The first records join the kin, to show what is usual in the column, such as the width of a number."""
_ENDING = 7
_SPACE, _ZERO = b" 0"


def is_mended_by_its_column(plan: FieldPlan) -> bool:
    return bool(
        kind_named(plan.field.type).reconcile and plan.recipe.uses_type_steps and not plan.field.model
    )


def mend_field(plan: FieldPlan, run: CleanedRun, known: KnownRecords | None) -> tuple[FieldValues, Mendings]:
    """Mend a field's new values by the known ones, or by each other if no records are known yet."""
    drafts, codes = encode_filled(run.values, run.codes)
    mendings = (
        _mend_beside_kin(plan, drafts, known) if known and len(drafts) else _mend_together(plan, drafts)
    )
    return mended_field(plan, run, codes, mendings), mendings


def kin_entries(field: FieldValues, drafts: FieldValues) -> list[Hashes]:
    whole = hashes_of_texts(drafts.values)[:, None]
    return [
        entries_of_values(field, keys_in(f"kin of {field.name}", _stems(*utf8_buffers(field.values)))),
        entries_of_values(drafts, keys_in(f"draft of {field.name}", whole)),
    ]


def _mend_together(plan: FieldPlan, drafts: pa.Array) -> Mendings:
    return Mendings.of(drafts, finish_drafts(plan, drafts))


def _mend_beside_kin(plan: FieldPlan, drafts: pa.Array, known: KnownRecords) -> Mendings:
    """Mend new values beside the known ones that resemble them. The known values stay as they are."""
    same_drafts = _filed_under(known, keys_in(f"draft of {plan.name}", hashes_of_texts(drafts)), 1)
    if len(drafts) == len(same_drafts) == 1 and (found := _mending_at(known, plan.name, same_drafts, drafts)):
        return found
    if len(same_drafts) >= len(drafts):
        kin = _mendings_at(known, plan.name, same_drafts)
        if not (places := pc.index_in(drafts, kin.drafts)).null_count:
            return kin.take(places.to_numpy())
    alone = _mend_together(plan, drafts)
    stems = _stems(*utf8_buffers(pa.concat_arrays([drafts, alone.mended])))
    related = _filed_under(known, keys_in(f"kin of {plan.name}", stems).ravel(), _KIN_OF_A_KEY)
    if not len(related) and not len(same_drafts):
        return alone
    usual = known.places(lambda segment: np.arange(min(len(segment), _USUAL_RECORDS), dtype=np.int32))
    kin = _mendings_at(known, plan.name, np.unique(np.concatenate([same_drafts, related, usual])))
    together = _mend_together(plan, pa.concat_arrays([kin.drafts, drafts]))
    count = len(kin.drafts)
    own = together.take(np.arange(count, len(together.drafts), dtype=np.int32))
    places = pc.coalesce(
        pc.index_in(own.drafts, kin.drafts),
        pc.index_in(own.mended, together.mended[:count]),
        pa.array(np.arange(count, len(together.drafts), dtype=np.int32)),
    )
    return kin.joined(own).take(places.to_numpy())._replace(drafts=drafts)


def _filed_under(known: KnownRecords, keys: Hashes, most: int) -> Indexes:
    def rows_of(segment: Segment) -> Indexes:
        blocks = segment.postings.blocks(keys)
        # Removed records stay in their blocks, so there must be some to spare.
        room = most if segment.is_removed is None else most + _KIN_OF_A_KEY
        return blocks._replace(ends=np.minimum(blocks.ends, blocks.starts + room)).rows()[0]

    return np.unique(known.places(rows_of))


def _mending_at(known: KnownRecords, name: str, place: Indexes, draft: pa.Array) -> Mendings | None:
    """The usual case of a look-up: a known record's first value has this very draft."""
    ((records, (row,)),) = known.split(place)
    field, drafts = records.fields[name], records.drafts[name]
    code, draft_code = int(field.codes[row]), int(drafts.codes[row])
    if not drafts.values[draft_code : draft_code + 1].equals(draft):
        return None
    return Mendings(
        draft, field.values[code : code + 1], None if field.is_person is None else field.is_person[[code]]
    )


def _mendings_at(known: KnownRecords, name: str, places: Indexes) -> Mendings:
    parts = []
    for records, rows in known.split(places):
        field, drafts = records.fields[name], records.drafts[name]
        entries = field.entries_of(rows)[1]
        entries = entries[field.entry_codes[entries] != MISSING]
        held = field.of_values(field.entry_codes[entries])
        parts.append(Mendings(drafts.values.take(drafts.entry_codes[entries]), held.values, held.is_person))
    return Mendings.joined(*parts)


@kernel
def _stems(offsets: Offsets, data: Bytes) -> Hashes:
    """The keys under which a value finds its other spellings.

    Mending changes how a value starts, so they are all of it, all but its first word, and its last few
    bytes.
    """
    stems = np.zeros((len(offsets) - 1, 3), np.uint64)
    for value in range(len(stems)):
        start, end = offsets[value], offsets[value + 1]
        second, ending = start, max(start, end - _ENDING)
        while second < end and data[second] != _SPACE:
            second += 1
        while ending < end and data[ending] == _ZERO:
            ending += 1
        for column, first in enumerate((start, second + 1, ending)):
            if first < end:
                stems[value, column] = hash_of(data, first, end)
    return stems
