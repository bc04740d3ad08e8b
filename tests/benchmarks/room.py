"""Whether a cluster adds room: people with no job, on four workers with a third of a local run's memory each.

    python -m tests.benchmarks.room NAMES_FOLDER [--sizes 1000000 5000000 10000000] [--engines dask spark]
        [--rule]

NAMES_FOLDER holds real_names.txt.gz. Each run is a process of its own, and must give the local groups.
Dask kills a worker that passes its limit. Spark cannot limit its Python workers in local mode, so their peak
is measured instead, and Java's heap is limited to the same third. No limit is under 1 GB, as a worker's
libraries alone take 0.4 GB. --rule matches names by one Levenshtein condition instead.
"""

import argparse
import hashlib
import json
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil

import cluedin_steward as steward
from tests.benchmarks import scaling
from tests.benchmarks.measure import measure
from tests.benchmarks.people import made_up_people, read_names

WORKERS = 4
ROWS_IN_A_FILE = 200_000
LEAST_LIMIT = 2**30
RULE = {"fields": {"name": {"type": "raw"}}, "rules": scaling.JOBS["names"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000_000, 5_000_000, 10_000_000])
    parser.add_argument("--engines", nargs="+", default=["dask", "spark"])
    parser.add_argument("--share", type=float, default=1 / 3, help="of the local peak, for each worker")
    parser.add_argument("--rule", action="store_true")
    parser.add_argument("--run", nargs=2, metavar=("ENGINE", "BYTES"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        engine, limit = options.run
        print(json.dumps(match_once(options.folder, engine, int(limit), RULE if options.rule else None)))
        return
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            write_people(read_names(options.folder), size, Path(folder), options.rule)
            compare(Path(folder), size, options)


def write_people(names, size, folder, names_alone):
    if names_alone:
        records = pd.DataFrame(
            {"id": range(size), "name": scaling.made_up_people(names, size, 3)["name"].to_pandas()}
        )
    else:
        records = made_up_people(names, size)[0]
    for start in range(0, size, ROWS_IN_A_FILE):
        records[start : start + ROWS_IN_A_FILE].to_parquet(folder / f"{start:010}.parquet", index=False)


def compare(folder, size, options):
    def run(engine, limit):
        more = ["--rule"] if options.rule else []
        done = measure(sys.executable, "-m", __spec__.name, folder, "--run", engine, int(limit), *more)
        return json.loads(done.output.splitlines()[-1])

    local = run("local", 0)
    peak = local["peaks"]["driver"]
    print(f"{size:,} people\n  local  {local['seconds']:6.0f} s, {peak / 1e9:.2f} GB", flush=True)
    for engine in options.engines:
        found = run(engine, max(options.share * peak, LEAST_LIMIT))
        peaks = ", ".join(
            f"{who} {own / 1e9:.2f} GB ({own / peak:.0%})" for who, own in found["peaks"].items()
        )
        print(f"  {engine:6} {found['seconds']:6.0f} s, {peaks}", flush=True)
        if found["groups"] != local["groups"]:
            raise SystemExit(f"The groups on {engine} differ from the local run's.")


def match_once(folder, engine, limit, job):
    with watched_memory() as peaks, FRAMES[engine](folder, limit) as frame:
        start = time.perf_counter()
        groups = steward.match(frame, job).groups
        seconds = time.perf_counter() - start
    digest = hashlib.sha256(" ".join(groups["group_id"] + groups["id"]).encode()).hexdigest()
    return {"seconds": seconds, "peaks": dict(peaks), "groups": digest}


@contextmanager
def local_frame(folder, limit):
    yield pd.read_parquet(folder)


@contextmanager
def dask_frame(folder, limit):
    import dask.dataframe as dd
    from distributed import Client

    from cluedin_steward.engines.dask_cluster import local_cluster

    with local_cluster(WORKERS, memory_limit=limit) as cluster, Client(cluster):
        yield dd.from_map(read_file, sorted(folder.iterdir()))


def read_file(path):
    return pd.read_parquet(path)


@contextmanager
def spark_frame(folder, limit):
    from cluedin_steward.engines.spark_cluster import local_session

    with local_session(WORKERS, java_memory=f"{limit >> 20}m") as session:
        yield session.read.parquet(str(folder))


FRAMES = {"local": local_frame, "dask": dask_frame, "spark": spark_frame}


@contextmanager
def watched_memory():
    """The highest memory seen in this process, in any one Python worker, and in Java."""
    peaks, done, driver = Counter(), threading.Event(), psutil.Process()

    def watch():
        while not done.wait(0.1):
            for process in (driver, *driver.children(recursive=True)):
                with suppress(psutil.Error):
                    who = "driver" if process is driver else "Java" if process.name() == "java" else "worker"
                    peaks[who] = max(peaks[who], process.memory_info().rss)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    yield peaks
    done.set()
    thread.join()


if __name__ == "__main__":
    main()
