"""The names of the files of an output folder."""

from collections.abc import Callable
from pathlib import Path

Writers = dict[str, Callable[[Path], None]]
"""By a file's name, the function that writes it to a given path."""

GROUPS = "groups.csv"
PAIRS = "pairs.csv"
SUMMARY = "summary.json"
HISTORY = "history.csv"
PLAN = "plan.csv"
REPORTS = {"html": "report.html", "xlsx": "report.xlsx", "json": "duplicates.json"}
GOLDEN_REPORT = "golden"
GOLDEN = ("golden.csv", "crosswalk.csv", "golden-sources.csv", "relations.csv", "entity-moves.csv")
PARQUET_REPORT = "parquet"
AS_PARQUET = {name: name.replace(".csv", ".parquet") for name in (GROUPS, *GOLDEN)}
# Named so that they will not be a file that a user keeps in the same folder.
LINKED_RECORDS = "linked-records.parquet"
CHANGES = "changes-since-last-run.csv"
SCORED_PAIRS = "scored-pairs.parquet"
JOB_AS_RUN = "job-as-run.json"
ENTITY_IDS = ".entity-ids.parquet"
RELATED_IDS = ".related-ids.parquet"
EVENTS = ".unanswered-changes.parquet"
COMPARED_CODES = ".compared-codes.parquet"
