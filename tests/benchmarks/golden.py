"""What the golden report adds to a match of a million made-up people.

    python -m tests.benchmarks.golden NAMES_FOLDER [--size N]

Each figure is a whole command. The second golden run also carries the entity ids over from the first.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import yaml

from tests.benchmarks.measure import measure_steward
from tests.benchmarks.people import made_up_people, read_names

SURVIVORSHIP = {
    "updated": "updated",
    "source": {"column": "system", "trust": ["erp", "crm"]},
    "columns": {"email": ["trusted", "newest"], "first_name": ["commonest", "longest"]},
    "together": [["first_name", "last_name"]],
}
FIELDS = {
    "name": {"column": ["first_name", "last_name"], "type": "person_name"},
    "birth_date": {"type": "date"},
    "postcode": {"type": "postcode"},
    "email": {"type": "email"},
}
ONE_RULE = [{"name": "email", "all": [{"field": "email", "compare": "exact"}]}]


def write_people(path, names, size):
    people, _ = made_up_people(names, size)
    random = np.random.default_rng(0)
    moments = np.datetime64("2010-01-01T00:00:00") + random.integers(0, 500_000_000, size)
    people.assign(updated=moments.astype(str), system=random.choice(["erp", "crm", "web"], size)).to_csv(
        path, index=False
    )


def compare(folder, label, job):
    (folder / "job.yaml").write_text(yaml.safe_dump(job | {"survivorship": SURVIVORSHIP}), encoding="utf-8")

    def run(out, report):
        job = folder / "job.yaml"
        return measure_steward(
            "match", folder / "people.csv", "--job", job, "--out", folder / label / out, "--report", report
        )

    for turn in ("first run", "second run"):
        plain, golden = run("plain", "html"), run("golden", "html,golden")
        added = golden.seconds / plain.seconds - 1
        print(f"{label}, {turn}: match {plain}; with golden {golden}; adds {added:.2f} of the match's time")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names")
    parser.add_argument("--size", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_people(Path(name) / "people.csv", read_names(options.names), options.size)
        compare(Path(name), "one exact rule", {"fields": FIELDS, "rules": ONE_RULE})
        compare(Path(name), "scored", {"fields": FIELDS})


if __name__ == "__main__":
    main()
