"""How long a verdict takes on the review page, with a million records and a long decisions file.

    python -m tests.benchmarks.review [RECORDS]

The output folder is made up to be as large as a run allows: a review pair for each record, a fifth as many
groups, one of them of the largest size. Times are whole HTTP round trips to `steward review`, beside a bare
append and fsync on the same disk.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import requests

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.seen import fingerprints, pack
from cluedin_steward.decisions.verdicts import Verdict
from cluedin_steward.publisher import file_names
from cluedin_steward.simulator.made_up import customers
from tests.benchmarks.measure import seconds_of

LARGEST_GROUP = 1000
ANSWERS = 200


def write_run(folder, count):
    random = np.random.default_rng(1)
    people, _ = customers(20_000)
    ids = np.array([f"{n:08x}-0000-4000-8000-{n:012x}" for n in range(count)], object)
    records = people.sample(count, replace=True, random_state=1).assign(id=ids)
    records.to_parquet(folder / file_names.LINKED_RECORDS, index=False)
    columns = list(records.columns[1:8])

    grouped = np.arange(count * 2 // 5)
    first = np.where(grouped < LARGEST_GROUP, 0, grouped - grouped % 2)
    groups = records[: len(grouped)].copy()
    groups.insert(0, "group_id", [f"people.{n:x}" for n in first])
    groups.to_csv(folder / file_names.GROUPS, index=False)
    joined = grouped != first
    left = np.concatenate([first[joined], np.arange(count)])
    right = np.concatenate([grouped[joined], (np.arange(count) + random.integers(2000, 9000, count)) % count])
    actions = np.repeat(["match", "review"], [joined.sum(), count])
    pairs = pd.DataFrame({"left_id": ids[left], "right_id": ids[right], "action": actions})
    pairs.assign(score=0.9, rule="alike", reason="name is alike").to_csv(
        folder / file_names.PAIRS, index=False
    )
    (folder / file_names.SUMMARY).write_text('{"outcome": "done"}')
    (folder / file_names.JOB_AS_RUN).write_text(json.dumps({"fields": {"all": {"column": columns}}}))

    seen = fingerprints(records, columns).to_pylist()
    ledger = Ledger(folder / "decisions.csv")
    with ledger.locked():
        ledger.add(
            Verdict(
                ids[left[row]], ids[right[row]], "same" if actions[row] == "match" else "different"
            )._replace(left_seen=seen[left[row]], right_seen=seen[right[row]], seen_columns=pack(columns))
            for row in LARGEST_GROUP + random.choice(len(left) - LARGEST_GROUP, count // 10, replace=False)
        )
    return ledger


def time_answers(address, ledger):
    session, times = requests.Session(), {}

    def post(label, path, **message):
        seconds, reply = seconds_of(session.post, address + path, json={"who": "A", **message}, timeout=600)
        assert reply.ok, reply.text
        times.setdefault(label, []).append(seconds)
        return reply.json()

    screen = post("first case", "look")
    for number in range(ANSWERS):
        answer = ("same", "different", "unsure")[number % 3]
        screen = post("verdict on a pair", "answer", case=screen["case"], answer=answer)
    for number in range(ANSWERS // 10):
        with ledger.locked():
            ledger.add([Verdict(f"left{number}", f"right{number}", "same")])
        screen = post("verdict after another writer", "answer", case=screen["case"], answer="different")
    groups = {"kind": "groups"}
    largest = post(f"showing a group of {LARGEST_GROUP}", "look", filter=groups)
    screen = post("confirming that group", "answer", case=largest["case"], answer="same", filter=groups)
    for _ in range(ANSWERS):
        screen = post("verdict on a group", "answer", case=screen["case"], answer="same", filter=groups)
    for step in range(screen["step"], screen["step"] - ANSWERS // 10, -1):
        post("undo", "undo", step=step, filter=groups)
    post("new search", "look", filter={"search": "kaiser"})
    screen = post("beginning a batch", "look", view="bulk")
    while screen["case"]:
        sampled = {"view": "bulk", "batch": screen["batch"], "case": screen["case"]}
        screen = post("verdict in its sample", "answer", answer="same", **sampled)
    post("confirming the batch", "confirm", view="bulk", batch=screen["batch"])
    post("verdict after that", "answer", case=post("next case", "look")["case"], answer="same")
    return times


def bare_append(path):
    with path.open("ab", buffering=0) as file:
        file.write(b"x" * 250)
        os.fsync(file.fileno())


def main(count=1_000_000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ledger = write_run(folder, int(count))
        print(f"{int(count):,} records and review pairs, {len(ledger.history):,} earlier verdicts")
        command = [
            sys.executable,
            "-m",
            "cluedin_steward",
            "review",
            folder,
            "--decisions",
            ledger.path,
            "-q",
        ]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as review:
            try:
                address = review.stdout.readline().strip()
                print(f"start-up: {time.perf_counter() - start:.1f} s")
                times = time_answers(address, ledger)
            finally:
                review.terminate()
        times["bare append and fsync"] = [seconds_of(bare_append, folder / "bare")[0] for _ in range(ANSWERS)]
    for label, seconds in times.items():
        median, high, longest = np.percentile(seconds, [50, 95, 100]) * 1000
        print(f"{label:30} median {median:6.1f} ms, 95% {high:6.1f} ms, longest {longest:6.1f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
