"""Each engine's overhead: a million records on a local cluster of this machine's cores, beside no engine.

    python -m tests.benchmarks.engines NAMES_FOLDER [--size N] [--engines dask spark ray]

NAMES_FOLDER holds real_names.txt.gz. Start-up is starting the cluster and matching a few thousand records, so
that the workers have loaded libraries and kernels. The runs after it must give the local groups and pairs.
"""

import argparse
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import cluedin_steward as steward
from cluedin_steward.engines import open_workers, ray_cluster
from tests.benchmarks.measure import seconds_of
from tests.benchmarks.names import SAME, SPELT_ALIKE
from tests.benchmarks.people import made_up_people, read_names

NAME_RULES = {"fields": {"name": {"type": "raw"}}, "rules": [SAME, SPELT_ALIKE]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--engines", nargs="+", default=["dask", "spark", "ray"])
    options = parser.parse_args()
    names = read_names(options.folder)
    work = {
        "names, by rules": (
            pd.DataFrame({"name": names[: options.size]}).rename_axis("id").reset_index(),
            NAME_RULES,
        ),
        "people, scored": (made_up_people(names, options.size)[0], None),
    }
    warm_up(work, None)
    local = {title: seconds_of(steward.match, records, job) for title, (records, job) in work.items()}
    print("no engine")
    for title, (seconds, _) in local.items():
        print(f"  {title:36}{seconds:7.1f} s", flush=True)
    for engine in options.engines:
        compare(engine, work, local)


def warm_up(work, engine):
    for records, job in work.values():
        steward.match(records[:5000], job, engine=engine)


def compare(engine, work, local):
    start = time.perf_counter()
    with (
        open_workers(engine) as workers,
        tempfile.TemporaryDirectory() as folder,
        # Ray has no handle to pass, and each match would start a cluster of its own.
        patch.object(ray_cluster, "local_cluster", lambda: nullcontext(workers)),
    ):
        handle = getattr(workers, "client", None) or getattr(workers, "session", engine)
        warm_up(work, handle)
        print(f"{engine}\n  {'start-up':36}{time.perf_counter() - start:7.1f} s")
        for title, (records, job) in work.items():
            tables = {"pandas": records}
            if engine != "ray":
                tables[engine] = on_cluster(records, handle, Path(folder, f"{len(records.columns)}.parquet"))
            for kind, table in tables.items():
                report(
                    f"{title}, {kind} frame",
                    *seconds_of(steward.match, table, job, engine=handle),
                    *local[title],
                )


def on_cluster(records, handle, path):
    records.to_parquet(path, row_group_size=125_000)
    if hasattr(handle, "read"):
        return handle.read.parquet(str(path))
    import dask.dataframe as dd

    return dd.read_parquet(path, split_row_groups=True)


def report(title, seconds, found, local_seconds, local):
    if not (found.groups.equals(local.groups) and found.pairs.equals(local.pairs)):
        raise SystemExit(f"{title}: the groups or pairs differ from the local run's")
    print(f"  {title:36}{seconds:7.1f} s, {seconds / local_seconds:.1f} times the local run", flush=True)


if __name__ == "__main__":
    main()
