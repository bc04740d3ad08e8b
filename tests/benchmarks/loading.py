"""`load` beside the SDK's `gql.entries` plus pandas: a million records of six properties, one simulator.

python -m tests.benchmarks.loading NAMES_FOLDER [RECORDS]
"""

import sys
import tempfile

import numpy as np
import pandas as pd

from tests.benchmarks.measure import measure
from tests.benchmarks.serving import read_names, serving

ROUNDS = 2
OURS = """
import sys
import cluedin_steward as steward
print(steward.load("/Person", properties=sys.argv[1:]).shape)
"""
# The same document, so that the simulator does the same work for both.
SDK = """
import os, sys
import cluedin, pandas
from cluedin_steward.runtime.installation import shipped_text
context = cluedin.Context.from_json_file(os.environ["CLUEDIN_CONTEXT"])
context.get_token()
query = shipped_text("queries", "chosen_properties.graphql")
variables = {"query": "entityType:/Person", "pageSize": 10_000, "propertyNames": sys.argv[1:]}
print(pandas.DataFrame(cluedin.gql.entries(context, query, variables, flat=True)).shape)
"""


def people(names):
    random, count = np.random.default_rng(0), len(names)
    name = pd.Series(names)
    columns = {
        "name": name,
        "email": name.str.lower().str.replace(" ", ".") + "@mail.example",
        "birthDate": np.datetime64("1940-01-01") + random.integers(0, 24_000, count),
        "phone": random.integers(10**9, 10**10, count),
        "postcode": random.integers(10_000, 100_000, count),
        "city": random.choice(["Leeds", "Boston", "Aarhus", "Hamburg"], count),
    }
    return pd.DataFrame({f"person.{key}": pd.Series(values).astype(str) for key, values in columns.items()})


def main(names_folder, count=1_000_000):
    records = people(read_names(names_folder)[: int(count)])
    runs = {"steward.load": [], "gql.entries and pandas": []}
    with tempfile.TemporaryDirectory() as folder, serving(records, "/Person", folder) as env:
        for _ in range(ROUNDS):
            for script, measured in zip((OURS, SDK), runs.values(), strict=True):
                measured.append(measure(sys.executable, "-c", script, *records.columns, env=env))
                assert measured[-1].output.strip() == str((len(records), 7))
    ours, sdk = (min(measured, key=lambda run: run.seconds) for measured in runs.values())
    print(f"{len(records):,} records of six properties, best of {ROUNDS}")
    for label, best in zip(runs, (ours, sdk), strict=True):
        print(f"{label}: {best}")
    speed, memory = sdk.seconds / ours.seconds, ours.gigabytes / sdk.gigabytes
    print(f"{speed:.2f} times as fast, in {memory:.0%} of the memory")


if __name__ == "__main__":
    main(*sys.argv[1:])
