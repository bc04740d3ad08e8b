"""Links -> groups, and the pairs that are left for a steward."""

from cluedin_steward.matcher.grouping.apart import values_kept_apart
from cluedin_steward.matcher.grouping.groups import Grouping, Oversized, Pairs, group_records
from cluedin_steward.matcher.grouping.verdicts import Verdicts, bind_verdicts, connect

__all__ = [
    "Grouping",
    "Oversized",
    "Pairs",
    "Verdicts",
    "bind_verdicts",
    "connect",
    "group_records",
    "values_kept_apart",
]
