"""Short ways to clean a few values, for the tests of fields."""

import numpy as np

from cluedin_steward.columns.frames import text_frame
from cluedin_steward.fields.preparation import prepare_fields
from cluedin_steward.job import Job
from cluedin_steward.runtime.workers import Threads


def prepared(columns, **job):
    return prepare_fields(text_frame(columns), Job.model_validate(job), Threads())


def per_record(field):
    return field.of_records(np.arange(len(field.codes))).to_pylist()


def cleaned(field_type, values, **settings):
    fields = prepared({"value": list(values)}, fields={"value": {"type": field_type, **settings}})
    return per_record(fields["value"])
