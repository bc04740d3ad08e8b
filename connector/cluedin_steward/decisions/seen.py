"""Which values a verdict rests on, and whether a record still has them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import places_of, taken
from cluedin_steward.column_names import find_column
from cluedin_steward.decisions.fingerprint import changed_columns, fingerprints, pack, unpack
from cluedin_steward.decisions.verdicts import Verdict
from cluedin_steward.frames import ID, TEXT, ends_of, text_array, text_frame, text_series
from cluedin_steward.job import Job

ENTITY_TYPE = "entityType"
SEEN_COLUMNS = ("left_seen", "right_seen", "seen_columns")

# What these headings name changes in the ordinary course of business, and says nothing of who a record is.
_PASSING = {"date", "year", "age", "price", "category", "description", "list", "job_title"}
_UNCLEAR = {None, "code"}
_SAMPLE_SIZE, _LETTERS_OF_A_VALUE = 1000, 30
_DATE = r"^(?:\d{4}-\d\d-\d\d|\d\d?[-./]\d\d?[-./](?:19|20)\d\d)(?:$|[T ])"
_LEAST_DIGITS_IN_FIGURES = 0.25


def columns_to_fingerprint(job: Job, records: pd.DataFrame) -> tuple[str, ...]:
    """The compared columns, and the others that help to say who a record is, such as a birth date."""
    edges = job.source.edges if job.source else {}  # A merge, which reads each record again, reads no edges.
    compared = [name for name in job.compared_columns if name not in edges]
    others = [name for name in records if name not in (ID, job.label_property, *compared, *edges)]
    return (*compared, *(name for name in others if name == ENTITY_TYPE or _identifies(name, records[name])))


def with_fingerprints(pairs: pd.DataFrame, records: pd.DataFrame, job: Job) -> pd.DataFrame:
    """`pairs` with the columns that tell `decide` what was shown. `records` has every id that they name."""
    named = ends_of(pairs)
    columns = columns_to_fingerprint(job, records)
    places, rows = pd.factorize(places_of(named, records[ID]))
    shown = text_frame({name: taken(text_array(records[name]), rows) for name in columns})
    seen = taken(fingerprints(shown, columns), places)
    cells = seen[: len(pairs)], seen[len(pairs) :], pa.repeat(pa.scalar(pack(columns), TEXT), len(pairs))
    return pairs.assign(
        **{name: text_series(own).array for name, own in zip(SEEN_COLUMNS, cells, strict=True)}
    )


def changed_since(verdict: Verdict, record: str, values: Mapping[str, str | None], job: Job) -> list[str]:
    """The columns in which a record is not as the verdict's steward saw it. Empty if nothing was recorded."""
    if record not in verdict.seen:
        return []
    columns = columns_seen(verdict, job)
    now = [values.get(find_column(column, values) or column) for column in columns]
    return changed_columns(verdict.seen[record], columns, now)


def outdated(
    verdicts: Iterable[Verdict], records: pd.DataFrame, row_of: Mapping[str, int], job: Job
) -> dict[Verdict, list[str]]:
    """The verdicts whose records have changed, with the columns. What `records` lack has not changed."""
    by_columns: defaultdict[str, list[tuple[Verdict, str]]] = defaultdict(list)
    for verdict in verdicts:
        by_columns[verdict.seen_columns] += [(verdict, record) for record in verdict.seen if record in row_of]
    found: dict[Verdict, list[str]] = {}
    for sightings in filter(None, by_columns.values()):
        columns = [find_column(name, list(records)) or name for name in columns_seen(sightings[0][0], job)]
        shown = records.take([row_of[record] for _, record in sightings])
        now = fingerprints(shown, columns).to_pylist()
        differing = [at for at, (verdict, record) in enumerate(sightings) if verdict.seen[record] != now[at]]
        held = {name: text_array(shown[name]).to_pylist() for name in columns if differing and name in shown}
        for at in differing:
            (verdict, record), values = (
                sightings[at],
                [held[name][at] if name in held else None for name in columns],
            )
            if changed := [
                name for name in changed_columns(verdict.seen[record], columns, values) if name in held
            ]:
                found[verdict] = list(dict.fromkeys([*found.get(verdict, ()), *changed]))
    return found


def columns_seen(verdict: Verdict, job: Job) -> tuple[str, ...]:
    return unpack(verdict.seen_columns) or job.compared_columns


def _identifies(name: str, column: pd.Series) -> bool:
    from cluedin_steward.fields.inference.bookkeeping import is_bookkeeping_name
    from cluedin_steward.kinds.headings import read_heading

    meaning = read_heading(name).meaning
    if is_bookkeeping_name(name) or meaning in _PASSING:
        return False
    if meaning == "birth_date":
        return True
    sample = text_array(column).drop_null()[:_SAMPLE_SIZE]
    if meaning not in _UNCLEAR:
        # Such as lastLogin or emailVerifiedAt.
        return (pc.match_substring_regex(sample, _DATE).sum().as_py() or 0) <= len(sample) / 2
    # Under a heading that says nothing, figures are taken for amounts, counts or dates of activity.
    text = "".join(pc.utf8_slice_codeunits(sample, 0, _LETTERS_OF_A_VALUE).to_pylist())
    return sum(map(str.isdigit, text)) < _LEAST_DIGITS_IN_FIGURES * len(text)
