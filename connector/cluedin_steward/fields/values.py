"""One field of every record, ready to compare."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.arrays import MISSING as MISSING
from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.kinds.role import Role


class FurtherValues(NamedTuple):
    """The values that records hold besides their first: a row for each, ordered by record."""

    records: Indexes
    codes: Indexes


@dataclass(frozen=True)
class FieldValues:
    name: str
    type: str
    values: pa.Array
    """The distinct cleaned values: never null, never empty."""
    codes: Indexes
    """For each record, the place of its first value in `values`, or MISSING."""
    placeholders: dict[str, int] = field(default_factory=dict)
    """The values that were taken for missing, as written, with the number of records that held each."""
    vectors: NDArray[np.float32] | None = None
    """For an embedding field, a unit-length row for each of `values`."""
    sexes: Indexes | None = None
    """For names with titles: for each record 0 after Mr, 1 after Mrs and the like, or else MISSING."""
    further: FurtherValues | None = None
    """None if no record holds several values."""
    role: Role | None = None
    """The role that the job gives, or else the one that the field's name does."""
    is_person: Flags | None = None
    """For a party: whether each of `values` names a person, and not an organisation."""

    def of_records(self, records: Indexes) -> pa.Array:
        """The cleaned value of each of these records, null where it is missing."""
        return values_at(self.values, self.codes[records])


def values_at(values: pa.Array, codes: Indexes) -> pa.Array:
    """The value of each code, null for MISSING."""
    return values.take(pa.array(codes, mask=codes == MISSING))
