"""duplicates.json: for a job with one field, each value with the values that may be the same."""

from pathlib import Path

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from cluedin_steward.columns.frames import ID, text_array
from cluedin_steward.fields.alternatives import alternatives_of, as_written
from cluedin_steward.publisher.run import Run, group_starts

# Listing all of a group's values under each of them is quadratic, so a larger group gives only its links.
_MOST_VALUES_TO_CROSS = 25
# Counting edits costs their number times the length, so the count stops here.
_MOST_EDITS = 10_000

Numbers = NDArray[np.int64]


def write_duplicates(run: Run, path: Path) -> None:
    values, value_of = _values_as_written(run)
    counts = np.bincount(value_of, minlength=len(values))
    linked, first, other = _alike_values(run, value_of, len(values))
    distances = cpdist(
        values[first],
        values[other],
        scorer=Levenshtein.distance,
        score_cutoff=_MOST_EDITS - 1,
        # Most alike values are few edits apart, and rapidfuzz tries a narrow, quick band first.
        score_hint=31,
        workers=-1,
    )
    nearest_first = np.lexsort((distances, first))
    names, distances = values[other[nearest_first]], distances[nearest_first]
    duplicates = np.bincount(first, minlength=len(values))
    ends = np.cumsum(duplicates)
    with path.open("wb") as file:
        file.write(b"{")
        for place, value in enumerate(linked[np.lexsort((-counts[linked], -duplicates[linked]))].tolist()):
            rows = slice(ends[value] - duplicates[value], ends[value])
            alike = zip(names[rows].tolist(), distances[rows].tolist(), strict=True)
            entry = {
                "count": int(counts[value]),
                "duplicates": [{"name": name, "distance": distance} for name, distance in alike],
            }
            file.write((b",\n" if place else b"\n") + orjson.dumps({values[value]: entry})[1:-1])
        file.write(b"\n}\n")


def _values_as_written(run: Run) -> tuple[NDArray[np.object_], Numbers]:
    """The field's distinct values in order, the missing one as "", and each record's place among them."""
    (name,) = run.job.fields
    alternatives = alternatives_of(name, run.job, run.records)
    encoded = as_written(run.records, alternatives).dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    values = encoded.dictionary.take(order).to_numpy(zero_copy_only=False)
    return values, np.argsort(order)[encoded.indices.to_numpy()]


def _alike_values(run: Run, value_of: Numbers, count: int) -> tuple[Numbers, Numbers, Numbers]:
    """The values of all linked records; and each pair of different values that are alike, both ways round."""
    wanted = [run.pairs["left_id"], run.pairs["right_id"], run.groups[ID]]
    records = pc.index_in(pa.concat_arrays(list(map(text_array, wanted))), text_array(run.records[ID]))
    left, right, members = np.split(value_of[records.to_numpy()], np.cumsum(list(map(len, wanted[:2]))))

    sizes = np.diff(group_starts(run.groups))
    in_groups = pd.DataFrame(
        {"group": np.repeat(np.arange(len(sizes)), sizes), "value": members}
    ).drop_duplicates()
    in_groups = in_groups[np.bincount(in_groups["group"])[in_groups["group"]] <= _MOST_VALUES_TO_CROSS]
    crossed = in_groups.merge(in_groups, on="group")

    first = np.concatenate([left, right, crossed["value_x"]])
    other = np.concatenate([right, left, crossed["value_y"]])
    first_values, other_values = np.divmod(
        np.sort(pd.unique((first * count + other)[first != other])), max(count, 1)
    )
    return np.flatnonzero(np.bincount(first)), first_values, other_values
