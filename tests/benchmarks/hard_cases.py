"""Hard pairs of people and organisations, mixed into several kinds of ordinary made-up records.

    python -m tests.benchmarks.hard_cases CASES.jsonl [--seeds N] [--names NAMES_FOLDER] [--large] [--explain]

Each line has `case`, `kind`, two or three `records` and `expect`: `same` must be grouped or offered for
review, `different` must be neither, and `not-auto` must not be grouped.
"""

import argparse
import json
import logging
from collections import Counter
from functools import partial
from pathlib import Path

from tests.benchmarks.people import read_names
from tests.support.hard_cases import ALLOWED, outcomes
from tests.support.made_up_tables import organizations, people, with_look_alikes, with_slips

BACKGROUNDS = {
    "clean": lambda make: make(2000, repeats=0)[0],
    "careless": lambda make: with_slips(make(2000, repeats=0)[0], 0.25),
    "rich in look-alikes": lambda make: with_look_alikes(make(2000, repeats=0)[0], 0.1),
    "few names, many gaps": lambda make: make(4000, few_names=True, gaps=0.5)[0],
    "half badly mistyped": lambda make: make(2000, repeats=0.5, errors=4)[0],
    "a small table": lambda make: make(100)[0],
}
LARGE = {"300,000": lambda make: make(300_000)[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--explain", action="store_true", help="show the score of each wrong case")
    parser.add_argument("--names", type=Path, help="also give the people real names from this folder")
    parser.add_argument("--large", action="store_true", help="use 300,000 ordinary records")
    options = parser.parse_args()
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    cases = [json.loads(line) for line in options.cases.read_text(encoding="utf-8").splitlines()]
    for name, background in (LARGE if options.large else BACKGROUNDS).items():
        for seed in range(options.seeds):
            for names in [None, *([read_names(options.names)] if options.names else [])]:
                print(f"{name}, seed {seed}, {'real' if names else 'made-up'} names:", end=" ")
                tables = {
                    "person": background(partial(people, seed=seed, names=names)),
                    "organization": background(partial(organizations, seed=seed)),
                }
                report(cases, tables, options.explain)


def report(cases, tables, explain):
    tally, wrong = Counter(), []
    for kind, table in tables.items():
        of_kind = [case for case in cases if case["kind"] == kind]
        found, result = outcomes(of_kind, table)
        for case in of_kind:
            name, expect = case["case"], case["expect"]
            tally[expect == "same", found[name]] += 1
            if found[name] not in ALLOWED[expect]:
                wrong.append(f"  {name}: {found[name]}")
                wrong[-1] += f"\n{result.explain(f'{name}.0', f'{name}.1')}" if explain else ""
    print(
        f"{len(cases) - len(wrong)} of {len(cases)} right, {tally[False, 'grouped']} wrongly grouped, "
        f"{tally[True, 'grouped']} of {sum(case['expect'] == 'same' for case in cases)} same ones grouped",
        *wrong,
        sep="\n",
    )


if __name__ == "__main__":
    main()
