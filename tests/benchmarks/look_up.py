"""Look-ups among made-up people, beside `match --against` for the same new record.

    python -m tests.benchmarks.look_up NAMES_FOLDER [--size N] [--queries N] [--rules] [--no-against]

NAMES_FOLDER holds real_names.txt.gz. Each query is a known person with two of five fields mistyped or blank.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from anyascii import anyascii

import cluedin_steward as steward
from tests.benchmarks.measure import measure, measure_steward, seconds_of
from tests.benchmarks.people import FIELDS, made_up_people, read_names, with_errors

_RULES = {
    "fields": {
        "name": {"column": ["first_name", "last_name"], "type": "person_name"},
        "birth_date": {"type": "date"},
        "postcode": {"type": "postcode"},
        "email": {"type": "email"},
    },
    "rules": [
        {"name": "email", "all": [{"field": "email", "compare": "exact"}]},
        {
            "name": "name and birth date",
            "all": [
                {"field": "name", "compare": "jaro_winkler", "at_least": 0.9},
                {"field": "birth_date", "compare": "exact"},
            ],
        },
        {
            "name": "name",
            "action": "review",
            "all": [{"field": "name", "compare": "levenshtein", "max_edits": 1}],
        },
    ],
}
_OPENING = """
import sys, time
import cluedin_steward as steward
moments = [time.perf_counter()]
open_index = steward.open_index
moments.append(time.perf_counter())
index = open_index(sys.argv[1])
moments.append(time.perf_counter())
index.look_up({"first_name": "Ada", "last_name": "Hall", "birth_date": "1980-01-02", "email": "a@b.example"})
moments.append(time.perf_counter())
seconds = [end - start for start, end in zip(moments, moments[1:])]
print("import {:.2f} s, open {:.2f} s, first look-up {:.2f} s".format(*seconds))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=2000)
    parser.add_argument("--rules", action="store_true", help="By three rules, in place of the scorer.")
    parser.add_argument("--no-against", action="store_true")
    options = parser.parse_args()
    records, _ = made_up_people(read_names(options.folder), options.size, repeats=0)
    chosen = records.sample(options.queries, random_state=1)
    damaged = with_errors(random.Random(1), chosen[list(FIELDS)].to_numpy().tolist())
    queries = [dict(zip(FIELDS, row, strict=True)) for row in damaged]
    with tempfile.TemporaryDirectory() as name:
        index = _built(Path(name), records, _RULES if options.rules else {})
    seconds = _report("two fields damaged", index, queries, chosen["id"])
    names = records[
        ~(records["first_name"] + " " + records["last_name"]).map(_letters).duplicated(keep=False)
    ]
    names = names.sample(options.queries, random_state=2)
    _report("a unique name alone", index, names[list(FIELDS[:2])].to_dict("records"), names["id"])
    if not options.no_against:
        new = pd.DataFrame(queries[:1]).assign(id="new")
        against, _ = seconds_of(steward.match, new, _RULES if options.rules else None, against=records)
        print(f"match(against=) takes {against:.1f} s, which is {against / seconds:,.0f} times as long")
    added = [seconds_of(index.add, {"id": f"new {n}", **own})[0] for n, own in enumerate(queries[:200])]
    print(f"adding one record: median {np.median(added) * 1000:.1f} ms")


def _letters(name):
    """José Ruiz-Gil is no other name than Jose Ruiz Gil."""
    return "".join(filter(str.isalnum, anyascii(name).lower()))


def _built(folder, records, job):
    (folder / "job.yaml").write_text(json.dumps(job or {"name": "people"}), encoding="utf-8")
    for table in (records.head(5000), records):  # The first run compiles the kernels.
        table.to_csv(folder / "people.csv", index=False)
        built = measure_steward(
            "index", folder / "people.csv", "--job", folder / "job.yaml", "--out", folder / "index"
        )
        opened = measure(sys.executable, "-c", _OPENING, folder / "index")
    print(f"steward index: {built}; a file of {(folder / 'index').stat().st_size / 1e6:.0f} MB")
    print(f"{opened.output.strip()}; {opened}")
    return steward.open_index(folder / "index")


def _report(label, index, queries, ids):
    index.look_up(queries[0])
    start = time.process_time()
    seconds, found = zip(*(seconds_of(index.look_up, query) for query in queries), strict=True)
    cpu = (time.process_time() - start) / len(queries)
    right = [own["action"][0] for own, id in zip(found, ids, strict=True) if list(own["id"][:1]) == [id]]
    median, slow = np.percentile(seconds, [50, 95]) * 1000
    shares = ", ".join(f"{own} {right.count(own) / len(queries):.1%}" for own in ("match", "review", "none"))
    print(f"{label}: median {median:.1f} ms, 95% within {slow:.1f} ms, mean CPU {cpu * 1000:.1f} ms")
    print(f"  the right record is first for {len(right) / len(queries):.1%} ({shares})")
    return median / 1000


if __name__ == "__main__":
    main()
