"""Reading records from each format, beside pandas reading the same file as text.

python -m tests.benchmarks.reading DATA_FOLDER [ROWS]
"""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import text_frame
from cluedin_steward.publisher.table_files import write_table
from tests.benchmarks.measure import measure

OURS = "as_records(read_table(path))"
PANDAS = {
    "csv": "pd.read_csv(path, dtype=str, keep_default_na=False)",
    "csv.gz": "pd.read_csv(path, dtype=str, keep_default_na=False)",
    "parquet": "pd.read_parquet(path)",
    "jsonl": "pd.read_json(path, lines=True, dtype=False)",
}
PROGRAM = """
import sys, time
import pandas as pd
from cluedin_steward.loader.files import read_table
from cluedin_steward.loader.records import as_records
path, start = sys.argv[1], time.process_time()
{}
print(time.process_time() - start)
"""


def people(folder, rows):
    names = pa.array(
        gzip.decompress((folder / "names" / "real_names.txt.gz").read_bytes()).decode().splitlines()
    )
    random = np.random.default_rng(1)
    ids = pa.array(np.arange(rows)).cast(pa.string())
    return text_frame(
        {
            "id": ids,
            "name": names.take(random.integers(len(names), size=rows)),
            "born": pa.array(random.integers(-15_000, 12_000, rows, np.int32)).cast(pa.date32()),
            "email": pc.binary_join_element_wise(ids, "example.com", "@"),
        }
    )


def main(folder, rows="1000000"):
    frame = people(Path(folder), int(rows))
    with tempfile.TemporaryDirectory() as scratch:
        for ending, peer in PANDAS.items():
            path = Path(scratch) / f"people.{ending}"
            write_table(frame, path)
            ours, theirs = (
                measure(sys.executable, "-c", PROGRAM.format(call), path) for call in (OURS, peer)
            )
            ratio = float(theirs.output) / float(ours.output)
            print(
                f"{ending}: {float(ours.output):.2f} s of CPU and {ours.gigabytes:.2f} GB; "
                f"pandas takes {ratio:.1f} times the CPU, and {theirs.gigabytes:.2f} GB"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
