"""Whether the 95% intervals of a spot check hold the true precision.

    python -m tests.benchmarks.spot_check [RECORDS]

Made-up customers are grouped by rules from strict to careless, so that the true precision ranges widely and
the wrong pairs crowd into a few large groups. Each run is then checked many times, with a new sample and
true answers each time.
"""

import sys
from itertools import islice

import numpy as np

import cluedin_steward as steward
from cluedin_steward.columns.frames import text_array
from cluedin_steward.publisher.quality import quality_of
from cluedin_steward.publisher.run import group_starts, id_hashes
from cluedin_steward.publisher.spot_checks import random_pairs
from cluedin_steward.simulator.made_up import customers

SAMPLES = 1000
ANSWERS = (30, 100, 400)
FIELDS = {
    "name": {"column": ["customer.firstName", "customer.lastName"], "type": "person_name"},
    "born": {"column": "customer.birthDate", "type": "date"},
    "email": {"column": "customer.email", "type": "email"},
    "city": {"column": "customer.city"},
}
RULES = (("name", "born"), ("email",), ("name", "city"), ("name",))


def grouped_by(records, fields):
    rule = {"name": "exact", "all": [{"field": field, "compare": "exact"} for field in fields]}
    return steward.match(records, {"fields": {name: FIELDS[name] for name in fields}, "rules": [rule]})


def checks(result, person_of, answers):
    """The Quality that each of many samples shows."""
    sizes, people = np.diff(group_starts(result.groups)), person_of[result.groups["id"]].tolist()
    hashes = id_hashes(text_array(result.groups["id"]))
    for seed in range(SAMPLES):
        sample = islice(random_pairs(hashes, sizes, seed), answers)
        yield quality_of("same" if people[one] == people[other] else "different" for _, one, other in sample)


def main(count=20_000):
    records, truth = customers(int(count))
    person_of = truth.set_index("id").iloc[:, 0]
    print(f"{'Rule':12} {'Precision':>9} {'Answers':>8} {'Covered':>8} {'Mean width':>11}")
    for fields in RULES:
        result = grouped_by(records, fields)
        precision = steward.evaluate(result, truth).precision
        for answers in ANSWERS:
            low, high = np.array([own.precision_interval for own in checks(result, person_of, answers)]).T
            covered, width = np.mean((low <= precision) & (precision <= high)), np.mean(high - low)
            print(f"{', '.join(fields):12} {precision:9.3f} {answers:8} {covered:8.1%} {width:11.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
