"""Links -> groups, and the pairs that are left for a steward."""

from cluedin_steward.matcher.grouping.cells import values_kept_apart
from cluedin_steward.matcher.grouping.forest import connect
from cluedin_steward.matcher.grouping.groups import Grouping, Oversized, RecordPairs, group_records
from cluedin_steward.matcher.grouping.verdicts import Verdicts, bind_verdicts

__all__ = [
    "Grouping",
    "Oversized",
    "RecordPairs",
    "Verdicts",
    "bind_verdicts",
    "connect",
    "group_records",
    "values_kept_apart",
]
