"""How long a steward waits for the next question of the Teach view.

    python -m tests.benchmarks.teach_view [RECORDS]

Made-up customers are matched with no job. The questions are then answered truly, one a second. Times are
whole HTTP round trips to `steward review`, beside the time that one round of learning takes by itself.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import requests

import cluedin_steward as steward
from cluedin_steward.decisions.decisions import read_verdicts
from cluedin_steward.simulator.made_up import customers
from tests.benchmarks.measure import seconds_of

ANSWERS = 40


def teach(address, person_of):
    """The time of each round trip, and how many answers the lesson on the page was behind by then."""
    session, times, behind = requests.Session(), [], []

    def post(path, **message):
        seconds, reply = seconds_of(
            session.post, address + path, json={"view": "teach", "who": "A", **message}
        )
        assert reply.ok, reply.text
        times.append(seconds)
        return reply.json()

    screen = post("look")
    for given in range(1, ANSWERS + 1):
        time.sleep(1)
        is_same = person_of[screen["case"]["records"]].nunique() == 1
        screen = post("answer", case=screen["case"], answer="same" if is_same else "different")
        behind.append(given - int(re.search(r'id="answers">(\d+)', screen["html"])[1]))
    return times, behind


def main(count=1_000_000):
    records, truth = customers(int(count))
    result = steward.match(records)
    with tempfile.TemporaryDirectory() as folder:
        result.save(folder, report="")
        decisions = Path(folder, "decisions.csv")
        command = [sys.executable, "-m", "cluedin_steward", "review", folder, "--decisions", decisions, "-q"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as review:
            try:
                (first, *later), behind = teach(
                    review.stdout.readline().strip(), truth.set_index("id").iloc[:, 0]
                )
            finally:
                review.terminate()
        verdicts = read_verdicts(decisions)
    teacher = result.forecaster.teacher
    learning = seconds_of(teacher.lesson, verdicts)[0] + seconds_of(teacher.questions, verdicts, 10)[0]
    print(f"{len(records):,} records and {len(teacher.pairs.left):,} scored pairs")
    print(f"first question: {first:.2f} s")
    print(f"next question: median {np.median(later):.2f} s, longest {max(later):.2f} s")
    print(
        f"one round of learning: {learning:.2f} s; the page's lesson was at most {max(behind)} answers behind"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
