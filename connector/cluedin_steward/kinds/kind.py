"""What the rest of the product needs to know about a kind of value."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from cluedin_steward.columns.arrays import Clean
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.role import Role


class Conventions(NamedTuple):
    """What the job says about how a column is written."""

    role: Role | None = None
    heading: str = ""
    date_order: str | None = None
    decimal_mark: str | None = None
    is_open_ended: bool = False
    """Other values may follow, as in a look-up. So it settles nothing that none of these is in doubt."""


class Recognition(NamedTuple):
    """How values show their kind under any heading."""

    test: str | Callable[[pa.Array], Flags]
    """A pattern, or a function, for the folded values that could hardly be of another kind."""
    least_share: float = 0.6
    """The share of a column's values that must pass."""


def _unchanged(values: pa.Array) -> pa.Array:
    return values


@dataclass(frozen=True)
class Kind:
    clean: Clean = _unchanged
    """From folded text to comparable values. The kind's own placeholders become empty."""
    topic: Topic = Topic.TEXT
    """What a value says about a match. It also picks the comparer, with its levels and blocking keys."""
    topic_as_subject: Topic | None = None
    """The topic of a field that names what a record is about, if this kind can."""
    clean_for_role: Mapping[Role, Clean] = field(default_factory=dict)
    """Takes the place of `clean` in a field with that role."""
    recognition: Recognition | None = None
    readings: Callable[[pa.Array, Conventions], list[Clean]] | None = None
    """Takes the place of `clean` where the whole column decides: one cleaner, or two if it leaves a doubt."""
    remedy_for_doubt: str = ""
    """The job's keys that choose between two readings."""
    real_values: Callable[[pa.Array], tuple[str, ...]] | None = None
    """The spellings in a column that look like placeholders and are not."""
    reconcile: Callable[..., pa.Array] | None = None
    """Mends cleaned values by their fuller spellings elsewhere in the column."""
    stem: Clean | None = None
    """A text that any two values share if one can mend the other. It lets a cluster mend in shards."""
    census: Callable[[pa.Array], Counter[int]] | None = None
    """Counts that `reconcile` needs of the whole column. Given one shard, it gets their sum as well."""
    with_countries: Callable[[pa.Array, pa.Array], pa.Array] | None = None
    """Completes each record's cleaned value by the record's country, before `reconcile`."""
    sexes: Callable[[pa.Array], Indexes | None] | None = None
    """What the titles in a column of names say, which cleaning drops."""
    people: Callable[[pa.Array, bool], tuple[pa.Array, Flags]] | None = None
    """Given the distinct values and whether `clean` made them: their spellings, and which are people."""

    def cleaner_for(self, role: Role | None) -> Clean:
        return self.clean_for_role.get(role, self.clean) if role else self.clean
