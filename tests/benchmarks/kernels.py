"""Each hand-written kernel beside the library call that could replace it, in CPU time on one core.

    python -m tests.benchmarks.kernels NAMES_FOLDER [--size N]

NAMES_FOLDER holds real_names.txt.gz. A ratio above 1 means that the kernel is quicker.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from metaphone import doublemetaphone
from rapidfuzz.distance import JaroWinkler, Levenshtein
from rapidfuzz.process import cpdist

from cluedin_steward.columns.arrays import encode, places_of, taken
from cluedin_steward.columns.frames import TEXT
from cluedin_steward.job import Condition
from cluedin_steward.matcher.rules.comparisons import comparison_for
from cluedin_steward.matcher.rules.comparisons.phonetic import sound_codes
from cluedin_steward.runtime.workers import Threads
from tests.benchmarks.people import read_names
from tests.support.rules import field_of

PAIRS_IN_A_BATCH = 1 << 18


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000)
    options = parser.parse_args()
    names = list(read_names(options.folder)[: options.size])
    values = pa.array(names, TEXT)
    compare_distances("jaro_winkler", JaroWinkler.similarity, 0.9, names)
    compare_distances("levenshtein", Levenshtein.normalized_similarity, 0.8, names)
    some = names[:20_000]
    report("metaphone", lambda: sound_codes(values[: len(some)]), lambda: list(map(doublemetaphone, some)))
    report("distinct values", lambda: encode(values), values.dictionary_encode)
    rows = np.random.default_rng(0).integers(len(values), size=len(values))
    wanted = values.take(rows)
    report("finding values", lambda: places_of(wanted, values), lambda: pc.index_in(wanted, values))
    report("copying values", lambda: taken(values, rows), lambda: values.take(rows))


def compare_distances(compare, scorer, level, names):
    """On pairs as an index proposes them: each name with several others from all over the table."""
    field = field_of("name", names)
    ours = comparison_for(Condition(field="name", compare=compare, at_least=level), field, Threads(1))
    strings = field.values.to_numpy(zero_copy_only=False)
    left, right = np.random.default_rng(0).integers(len(strings), size=(2, PAIRS_IN_A_BATCH), dtype=np.int32)
    left = left[::8].repeat(8)
    report(
        compare,
        lambda: ours.similarity(left, right),
        lambda: cpdist(strings[left], strings[right], scorer=scorer, score_cutoff=level, dtype=np.float64),
    )


def report(title, kernel, library):
    ours, theirs = (min(cpu_seconds(function) for _ in range(4)) for function in (kernel, library))
    print(f"{title:18}{ours * 1000:8.1f} ms, the library {theirs * 1000:8.1f} ms, ratio {theirs / ours:.1f}")


def cpu_seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


if __name__ == "__main__":
    main()
