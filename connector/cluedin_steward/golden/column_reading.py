"""What survivorship needs to know of a column's values: which are real, and how they are ordered."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import Clean, among, encode, lengths, matches, or_else, rewrite, texts
from cluedin_steward.fields.splitting import split_cells
from cluedin_steward.folding import fold
from cluedin_steward.frames import Flags
from cluedin_steward.golden.marks import forbids_contact, mark_of
from cluedin_steward.golden.moments import read_moments
from cluedin_steward.job import Field, Job
from cluedin_steward.kinds.headings import read_heading
from cluedin_steward.kinds.kind import Conventions
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.kinds.role import Role

_KIND_OF_MEANING = {
    "email": "email", "phone": "phone", "date": "date", "birth_date": "date", "tax_id": "identifier",
    "name": "person_name", "given_name": "person_name", "family_name": "person_name",
}  # fmt: skip
# These kinds' cleaning empties their own placeholders, such as 1900-01-01 or 000-000-0000.
_KINDS_WITH_PLACEHOLDERS = ("email", "phone", "url", "date", "identifier")
_KINDS_WITH_SPELLINGS = (*_KINDS_WITH_PLACEHOLDERS, "address", "postcode", "country")
_WITHOUT_PREFIX = (r"^\+\d+ 0?|^0", "")  # A calling code or a trunk prefix.
_MOST_VALUES_TO_SETTLE_BY = 50_000
_PLAIN_NUMBER = r"^-?(?:\d{1,7}|\d*[.,]\d+)$"


class ColumnReading:
    """Reads some of a column's values, in the way that the whole column shows them to be written."""

    def __init__(self, name: str, values: pa.Array, whole: pa.Array, job: Job) -> None:
        self.name, self.values, self._whole, self._job = name, values, whole, job
        fields = [field for field in job.fields if name in job.columns_of(field)]
        self._field = job.fields[fields[0]] if fields else Field()
        self._meaning = None if mark_of(name) else read_heading(name).meaning  # do_not_email holds no email
        is_typed = self._field.type not in ("text", "raw")
        self._kind = self._field.type if is_typed else _KIND_OF_MEANING.get(self._meaning or "", "text")
        self._distinct, self._codes = encode(values.fill_null(""))

    @cached_property
    def is_real(self) -> Flags:
        """Neither missing nor a placeholder."""
        kind = kind_named(self._kind)
        is_empty = is_filler(self._folded)
        if kind.real_values and is_empty.any():
            is_empty &= ~among(pc.utf8_trim_whitespace(self._distinct), kind.real_values(self._sample))
        is_empty |= among(self._folded, fold(texts(self._field.missing)))
        is_one_value = len(self._field.column) < 2 and not self._field.split
        if self._kind in _KINDS_WITH_PLACEHOLDERS and is_one_value:
            clean = self._cleaners("date")[0] if self._kind == "date" else kind.clean
            is_empty |= lengths(clean(self._folded)) == 0
        return ~is_empty[self._codes]

    def moments(self) -> list[np.ndarray]:
        """Seconds since 1970, or NaN. There are two readings if days and months could be either way round."""
        return [read_moments(self._folded, clean)[self._codes] for clean in self._cleaners("date")]

    @cached_property
    def magnitudes(self) -> list[np.ndarray]:
        """The values as dates or as numbers, in one reading or two. Empty if most are neither."""
        sample = self._folded_sample
        if not len(sample):
            return [np.full(len(self.values), np.nan)]
        may_be_dates = self._kind == "date" or (
            self._kind != "number" and not _most(matches(sample, _PLAIN_NUMBER))
        )
        if may_be_dates and _most(~np.isnan(read_moments(sample, self._cleaners("date")[0]))):
            return self.moments()
        cleaners = self._cleaners("number")
        if self._kind == "number" or _most(lengths(cleaners[0](sample)) > 0):
            return [_as_floats(clean(self._folded))[self._codes] for clean in cleaners]
        return []

    @cached_property
    def amounts(self) -> list[pa.Array]:
        """The values as plain decimals, or empty, in one reading or two."""
        return [clean(self._folded).take(self._codes) for clean in self._cleaners("number")]

    @property
    def decimal_mark(self) -> str:
        return "." if self._cleaners("number")[0](texts(["1.234"]))[0].as_py() == "1.234" else ","

    def forbids_contact(self) -> Flags:
        return forbids_contact(self._folded, self.name)[self._codes] & self.is_real

    def split(self, cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
        """The values in some cells of this column, and the cell of each."""
        (values,), places = split_cells([cells], self._field)
        values = pc.utf8_trim_whitespace(values)
        is_filled = (lengths(values) > 0) | (np.diff(places, prepend=-1) != 0)
        return values.filter(pa.array(is_filled)), places[is_filled]

    def comparable(self, values: pa.Array) -> pa.Array:
        """Values of this column, in a form that is equal for two spellings of one value."""
        folded = fold(values)
        if self._kind not in _KINDS_WITH_SPELLINGS:
            return folded
        cleaned = (
            self._cleaners("date")[0](folded)
            if self._kind == "date"
            else kind_named(self._kind).clean(folded)
        )
        return or_else(rewrite(cleaned, _WITHOUT_PREFIX) if self._kind == "phone" else cleaned, folded)

    def places_in(self, order: tuple[str, ...]) -> np.ndarray:
        """Where each value is in a list, whatever its case. NaN if it is not there."""
        places = pc.index_in(self._folded, fold(texts(order))).cast(pa.float64())
        return places.to_numpy(zero_copy_only=False)[self._codes]

    @cached_property
    def _folded(self) -> pa.Array:
        return fold(self._distinct)

    @cached_property
    def _sample(self) -> pa.Array:
        filled = self._whole.drop_null()
        step = len(filled) // _MOST_VALUES_TO_SETTLE_BY + 1
        return filled.take(np.arange(0, len(filled), step)).unique()

    @cached_property
    def _folded_sample(self) -> pa.Array:
        folded = fold(self._sample)
        return folded.filter(pa.array(~is_filler(folded)))

    def _cleaners(self, kind: str) -> list[Clean]:
        section, readings = self._job.survivorship, kind_named(kind).readings
        assert readings
        given = Conventions(
            Role.BIRTH_DATE if self._meaning == "birth_date" else None,
            self.name,
            self._field.date_order or (section.date_order if section else None),
            self._field.decimal_mark or (section.decimal_mark if section else None),
        )
        return readings(self._folded_sample, given)


def _most(flags: Flags) -> bool:
    return bool(flags.sum() > len(flags) / 2)


def _as_floats(cleaned: pa.Array) -> np.ndarray:
    numbers = pc.if_else(pa.array(lengths(cleaned) > 0), cleaned, None).cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False)
