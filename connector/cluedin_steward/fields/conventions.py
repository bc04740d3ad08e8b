"""Picks a field's cleaner, with the choices that only the whole column can make."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import Clean, among, blank, flags
from cluedin_steward.errors import InputError
from cluedin_steward.fields.recipe import steps_around_type
from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.steps import apply_steps
from cluedin_steward.folding import fold
from cluedin_steward.job.definition import Job
from cluedin_steward.kinds.kind import Conventions
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.progress import log


class Spellings(NamedTuple):
    """The distinct values, as written, of one alternative of a field in one table."""

    heading: str
    values: pa.Array


def cleaners_for(name: str, job: Job, sources: Sequence[Spellings], shown: bool) -> list[list[Clean]]:
    """Those of each source: one, or two for dates in doubt that only the score compares.

    Otherwise, a source whose own values leave a doubt is read as all of them suggest.
    `shown` says that the cleaned values are themselves the result, so that no reading may be a guess.
    """
    field = job.fields[name]
    kind, role = kind_named(field.type), role_of(name, field)
    if (read := kind.readings) is None:
        return [[kind.cleaner_for(role)]] * len(sources)

    is_only_scored = not (shown or name in job.keep_apart or _comparisons(name, job))
    keeps_both = is_only_scored and field.type == "date"

    def prepared(written: pa.Array) -> pa.Array:
        return _folded(apply_steps(written, steps_around_type(field)[0], None))

    def readings_of(heading: str, values: pa.Array) -> list[Clean]:
        return read(values, Conventions(role, heading, field.date_order, field.decimal_mark, keeps_both))

    own = [readings_of(heading, prepared(values)) for heading, values in sources]
    if keeps_both:
        return own
    if all(
        len(readings) == 1 or not len(source.values) for readings, source in zip(own, sources, strict=True)
    ):
        return [readings[:1] for readings in own]
    written = pa.concat_arrays([source.values for source in sources]).unique()
    folded = prepared(written)
    shared = readings_of(sources[0].heading, folded)
    if len(shared) > 1 and (field.normalize is None or "type" in field.normalize):
        _refuse_to_guess(name, job, written, [read(folded) for read in shared], shown)
    return [readings if len(readings) == 1 else shared[:1] for readings in own]


def _comparisons(name: str, job: Job) -> set[str]:
    return {part.compare for rule in job.enabled_rules for part in rule.all if part.field == name}


def _folded(written: pa.Array) -> pa.Array:
    folded = fold(written)
    return blank(folded, is_filler(folded))


def _refuse_to_guess(name: str, job: Job, written: pa.Array, readings: list[pa.Array], shown: bool) -> None:
    """Raise if an ambiguous date order or decimal mark would change what a rule finds.

    If one reading is applied to all the values, equal ones stay equal.
    """
    first, second = readings
    doubtful = flags(pc.not_equal(first, second))
    if not doubtful.any():
        return
    comparisons = _comparisons(name, job)
    if not shown and comparisons <= {"exact"}:
        certain = first.filter(pa.array(~doubtful))
        doubtful &= among(first, certain) | among(second, certain)
    if not doubtful.any():
        return
    at = int(doubtful.argmax())
    remedy = kind_named(job.fields[name].type).remedy_for_doubt
    problem = (
        f"In column '{', '.join(job.columns_of(name))}', '{written[at]}' is ambiguous: it may be {first[at]} "
        f"or {second[at]}, and the other values do not settle it. Give the job's field '{name}' {remedy}."
    )
    if shown or comparisons or name in job.keep_apart:
        raise InputError(problem)
    # Scoring weighs the number beside the other fields.
    log.warning("%s It is read as %s. `steward suggest` prints a job to edit.", problem, first[at])
