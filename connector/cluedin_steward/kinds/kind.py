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
    """Whether more values may follow, as in a look-up.

    The order of day and month then stays open, even if all the dates so far are written as YYYY-MM-DD.
    """


class Recognition(NamedTuple):
    """How inference recognises the kind by a column's values, whatever its heading."""

    test: str | Callable[[pa.Array], Flags]
    """A pattern, or a function, for the folded values that could hardly be of another kind."""
    least_share: float = 0.6
    """The share of a column's values that must pass. The default leaves room for many that are mistyped."""


def _unchanged(values: pa.Array) -> pa.Array:
    return values


@dataclass(frozen=True)
class Kind:
    """A kind of value. Most kinds need only `clean`, `topic` and `recognition`."""

    clean: Clean = _unchanged
    """From folded text to comparable values. The kind's own placeholders become empty."""
    topic: Topic = Topic.TEXT
    """What a value says about a match. It also picks the comparer, with its levels and blocking keys."""
    topic_as_subject: Topic | None = None
    """The topic when the field is the subject, which names what a record is about. None if it cannot be."""
    clean_for_role: Mapping[Role, Clean] = field(default_factory=dict)
    """Takes the place of `clean` in a field with that role."""
    recognition: Recognition | None = None
    readings: Callable[[pa.Array, Conventions], list[Clean]] | None = None
    """Takes the place of `clean` where a value such as 03/04/1985 can be read in two ways.

    Given a column's distinct values, it returns the cleaner that they point to, or two if they leave a doubt.
    """
    remedy_for_doubt: str = ""
    """The job's keys that choose between two readings."""
    real_values: Callable[[pa.Array], tuple[str, ...]] | None = None
    """The spellings in a column that look like placeholders and are not."""
    reconcile: Callable[..., pa.Array] | None = None
    """Respells cleaned values to match others in the column: 1844 becomes 01844, if that is there too."""
    stem: Clean | None = None
    """A key that two values share whenever one can affect how `reconcile` spells the other.

    A cluster shards the column by this key, and reconciles each shard by itself.
    """
    census: Callable[[pa.Array], Counter[int]] | None = None
    """Counts what `reconcile` must know of the whole column, such as how many numbers have each length.

    A cluster adds up the counts of all shards, and passes the sum to `reconcile` as its second argument.
    """
    with_countries: Callable[[pa.Array, pa.Array], pa.Array] | None = None
    """Completes each record's cleaned value by the record's country, before `reconcile`."""
    sexes: Callable[[pa.Array], Indexes | None] | None = None
    """Reads each person's sex from a title such as Mrs, before cleaning drops the title."""
    people: Callable[[pa.Array, bool], tuple[pa.Array, Flags]] | None = None
    """For a column of both people and organisations: the names' final spellings, and which are people.

    It is given the distinct names, and whether the kind cleaned them or the job's own steps did.
    """

    def cleaner_for(self, role: Role | None) -> Clean:
        return self.clean_for_role.get(role, self.clean) if role else self.clean
