"""Which values a verdict rests on, and whether a record still has them."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import places_of, taken
from cluedin_steward.columns.folding import fold_one
from cluedin_steward.columns.frames import ID, TEXT, ends_of, text_array, text_frame, text_series
from cluedin_steward.columns.names import find_column
from cluedin_steward.decisions.verdicts import SAME, Standing, Verdict
from cluedin_steward.job import Job
from cluedin_steward.kinds.headings import read_heading
from cluedin_steward.matcher.suspension import Doubt

ENTITY_TYPE = "entityType"
SEEN_COLUMNS = ("left_seen", "right_seen", "seen_columns")

# What these headings name changes in the ordinary course of business, and says nothing of who a record is.
_PASSING = {"date", "year", "age", "price", "category", "description", "list", "job_title"}
_UNCLEAR = {None, "code"}
# Enough to tell words from figures, however long the table or its values.
_SAMPLE_SIZE, _LETTERS_OF_A_VALUE = 1000, 30
_DATE = r"^(?:\d{4}-\d\d-\d\d|\d\d?[-./]\d\d?[-./](?:19|20)\d\d)(?:$|[T ])"
# Amounts and dates are mostly digits. An address's house number stays under this share.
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
        **{name: text_series(column).array for name, column in zip(SEEN_COLUMNS, cells, strict=True)}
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
    from cluedin_steward.fields.inference.meanings import is_bookkeeping_name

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


# What a steward saw of a record, kept short enough to store beside a verdict.
#
# Fingerprints are stored in decisions files, so neither of their two forms may ever change.


# The letter also keeps a spreadsheet from taking the hash for a number.
_BY_COLUMN, _WHOLE_ONLY = "y", "x"
_MULTIPLIER = np.uint32(1_000_003)
# In a fingerprint, two characters for each column follow the digest of all the values.
_FIRST_COLUMN_AT = 9


def fingerprint(values: Iterable[str | None]) -> str:
    """A hash of all the values, then one byte for each, which tells which has changed. Spacing is ignored."""
    checksums = _checksums(text_array(list(values)))
    return str(_written(checksums.reshape(1, -1))[0].as_py())


def fingerprints(records: pd.DataFrame, columns: Sequence[str]) -> pa.Array:
    """The fingerprint of each record's values in `columns`. A column that is absent counts as empty."""
    checksums = np.zeros((len(records), len(columns)), np.uint32)
    for at, name in enumerate(columns):
        if name in records:
            checksums[:, at] = _checksums(text_array(records[name]))
    return _written(checksums)


def changed_columns(seen: str, columns: Sequence[str], values: Sequence[str | None]) -> list[str]:
    """The columns whose values are not those of the fingerprint `seen`: all, if it cannot tell which."""
    if seen.startswith(_WHOLE_ONLY):
        text = "\n".join(" ".join(value.split()) if value else "" for value in values)
        return [] if seen[1:] == hashlib.sha256(text.encode()).hexdigest()[:12] else list(columns)
    if (now := fingerprint(values)) == seen:
        return []
    places = range(_FIRST_COLUMN_AT, len(now), 2)
    changed = [
        name for name, at in zip(columns, places, strict=True) if seen[at : at + 2] != now[at : at + 2]
    ]
    return changed or list(columns)


def _checksums(values: pa.Array) -> np.ndarray:
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(values.fill_null("")))
    squeezed = pc.binary_join(words, pa.scalar(" ", TEXT)).cast(pa.large_binary())
    return np.fromiter(map(zlib.crc32, squeezed.to_numpy(zero_copy_only=False)), np.uint32, len(values))


def _written(checksums: np.ndarray) -> pa.Array:
    whole = np.zeros(len(checksums), np.uint32)
    for column in checksums.T:
        whole = whole * _MULTIPLIER + column
    rows = np.hstack([whole.astype(">u4").view(np.uint8).reshape(-1, 4), checksums.astype(np.uint8)])
    digits = pa.py_buffer(rows.tobytes().hex().encode())
    cells = pa.Array.from_buffers(pa.binary(2 * rows.shape[1]), len(rows), [None, digits])
    return pc.binary_replace_slice(cells.cast(pa.large_binary()), 0, 0, _BY_COLUMN).cast(TEXT)


def pack(texts: Iterable[str]) -> str:
    """Several texts as one cell that no spreadsheet, separator or code page changes."""
    return f"[{' '.join(quote(text, safe='') for text in texts)}]"


def unpack(cell: str) -> tuple[str, ...]:
    """The texts that `pack` was given, or none if the cell is empty or cut short."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return ()
    return tuple(map(unquote, cell[1:-1].split()))


# The `same` verdicts whose records may have become somebody else.


Values = Mapping[str, str | None]

# Types of field, and meanings of headings.
_NAMES = {"person_name", "organization", "party", "name", "given_name", "family_name", "title"}
_LIFELONG = {"birth_date", "birth_year", "tax_id", "product_code"}
_SAYING_NOTHING = {"text", "raw", None}
# One slip in a word of four letters still passes.
_LEAST_LIKENESS_OF_WORDS = 0.75


def with_doubts(verdicts: pd.DataFrame, records: pd.DataFrame, job: Job) -> tuple[pd.DataFrame, list[Doubt]]:
    """The verdicts that hold as they are, and the doubts about the others."""
    rows = [Verdict(*row) for row in zip(*(verdicts[name].tolist() for name in Verdict._fields), strict=True)]
    standing = Standing(row for row in rows if row.verdict == SAME)
    named = records[records[ID].isin(list(standing.records()))]
    cells = zip(*(text_array(named[name]).to_pylist() for name in named), strict=True)
    values = {row[ID]: row for row in (dict(zip(named, row, strict=True)) for row in cells)}
    judge = _Judge(standing, values, job)
    found = {at: doubt for at, row in enumerate(rows) if row.verdict == SAME and (doubt := judge.doubt(row))}
    return verdicts.drop(verdicts.index[list(found)]), list(found.values())


class _Judge:
    def __init__(self, standing: Standing, values: Mapping[str, Values], job: Job) -> None:
        self._standing, self._values, self._job = standing, values, job
        self._types = {
            column: field.type for name, field in job.fields.items() for column in job.columns_of(name)
        }
        self._meanings = cache(self._meanings_of)

    def doubt(self, verdict: Verdict) -> Doubt | None:
        for record, other in (verdict.pair, verdict.pair[::-1]):
            if record in self._values and (
                changed := changed_since(verdict, record, self._values[record], self._job)
            ):
                names, lifelong = self._telling(columns_seen(verdict, self._job))
                telling = [column for column in changed if column in names + lifelong]
                doubts = [
                    self._against(record, partner, telling, names)
                    for partner in self._partners(other, record)
                ]
                if doubts and all(doubts):
                    return doubts[0]
        return None

    def _against(self, record: str, partner: str, changed: list[str], names: list[str]) -> Doubt | None:
        values_now, theirs = self._values[record], self._values[partner]
        if not (unlike := [name for name in changed if not all(_agreements(values_now, theirs, [name]))]):
            return None
        has_another_name = bool(set(unlike) & set(names)) and not any(_agreements(values_now, theirs, names))
        return Doubt(record, partner, tuple(unlike), has_another_name)

    def _partners(self, start: str, record: str) -> list[str]:
        """`start`, or if that has left the source, the records that verdicts join to it."""
        reached = [start]
        for each in reached:
            if each not in self._values:
                reached += [o for o in self._standing.about(each) if o != record and o not in reached]
        return [each for each in reached if each in self._values]

    def _telling(self, columns: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """The columns that name a record, and those that hold for life, such as a birth date."""
        names = [column for column in columns if self._meanings(column) & _NAMES]
        lifelong = [column for column in columns if self._meanings(column) & _LIFELONG]
        compared = [column for column in columns if column in self._types or not self._types]
        unclear = [column for column in compared if self._meanings(column) <= _SAYING_NOTHING]
        return names or unclear or compared, lifelong

    def _meanings_of(self, column: str) -> set[str | None]:
        heading = read_heading(column)
        is_anothers = heading.owner == "related_person"
        return {"related"} if is_anothers else {heading.meaning, self._types.get(column)}


def _agreements(first: Values, theirs: Values, columns: list[str]) -> list[bool]:
    """For each word of the shorter side, whether the other has one like it."""
    sides = (fold_one(" ".join(values.get(name) or "" for name in columns)) for values in (first, theirs))
    shorter, longer = sorted((re.findall(r"\w+", side)[:50] for side in sides), key=len)
    return [any(_are_alike(word[:50], other[:50]) for other in longer) for word in shorter]


def _are_alike(word: str, other: str) -> bool:
    if word.isdigit() or other.isdigit():
        return word.lstrip("0") == other.lstrip("0")
    is_shortened = word.startswith(other) or other.startswith(word)
    return is_shortened or SequenceMatcher(None, word, other).ratio() >= _LEAST_LIKENESS_OF_WORDS
