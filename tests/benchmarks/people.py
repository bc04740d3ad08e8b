"""Made-up people with real names, matched with no job, beside a hand-written Splink model.

    python -m tests.benchmarks.people NAMES_FOLDER [--size N] [--repeats SHARE] [--no-splink]

NAMES_FOLDER holds real_names.txt.gz. Each tool reads the same CSV and writes its groups, as a whole command.
"""

import argparse
import gzip
import json
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.accuracy import pair_scores
from tests.benchmarks.measure import measure, measure_steward
from tests.support.made_up_tables import mistype

FIELDS = ("first_name", "last_name", "birth_date", "postcode", "email")
_DOMAINS = np.array(
    [f"@{name}.example" for name in ("post", "quickmail", "inbox", "webnet", "homelink")], object
)


def read_names(folder):
    with gzip.open(Path(folder) / "real_names.txt.gz", "rt", encoding="utf-8") as file:
        return file.read().splitlines()


def made_up_people(names, size, *, repeats=0.1, seed=0):
    """Records and their truth. `repeats` of them are someone again, with two fields mistyped or blank."""
    rng, count = np.random.default_rng(seed), size - int(size * repeats)
    given, family = (
        np.array(part, object) for part in zip(*(name.rsplit(" ", 1) for name in names), strict=True)
    )
    # Past the end of the list, given and family names are paired anew.
    person = np.arange(count)
    given, family = given[person % len(names)], family[(person + person // len(names)) % len(names)]
    people = pd.DataFrame({"first_name": given, "last_name": family}, dtype=object)
    people["birth_date"] = (
        (np.datetime64("1935-01-01") + rng.integers(0, 70 * 365, count)).astype(str).astype(object)
    )
    people["postcode"] = rng.integers(10_000, 100_000, count).astype(str).astype(object)
    people["email"] = _emails(rng, given, family)
    again = rng.integers(0, count, size - count)
    copies = pd.DataFrame(
        with_errors(random.Random(seed), people.iloc[again].to_numpy().tolist()), columns=FIELDS
    )
    order = rng.permutation(size)
    records = pd.concat([people.astype(object), copies.astype(object)]).iloc[order].reset_index(drop=True)
    records.insert(0, "id", np.arange(size).astype(str))
    return records, pd.DataFrame({"id": records["id"], "cluster": np.concatenate([person, again])[order]})


def _emails(rng, given, family):
    styles = (
        "{given}.{family}{number}",
        "{given:.1}{family}{number}",
        "{given}{number}{family:.2}",
        "u{number}{family:.1}x",
    )
    chosen, numbers = rng.integers(0, len(styles), len(given)), rng.integers(0, 10_000, len(given))
    mailboxes = [
        styles[style].format(given=first, family=last, number=number).lower().replace(" ", "")
        for style, first, last, number in zip(chosen.tolist(), given, family, numbers.tolist(), strict=True)
    ]
    return np.array(mailboxes, object) + rng.choice(_DOMAINS, len(given))


def with_errors(rng, rows):
    for row in rows:
        for field in rng.sample(range(len(FIELDS)), 2):
            row[field] = mistype(rng, row[field]) if rng.random() < 0.6 else ""
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=float, default=0.1)
    parser.add_argument("--no-splink", action="store_true")
    options = parser.parse_args()
    records, truth = made_up_people(read_names(options.folder), options.size, repeats=options.repeats)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Long enough to need the kernels for long columns, so that those are compiled too.
        records.head(400_000).to_csv(folder / "warm-up.csv", index=False)
        records.to_csv(folder / "people.csv", index=False)
        del records
        measure_steward("match", folder / "warm-up.csv", "--out", folder / "warm-up")
        ours = measure_steward("match", folder / "people.csv", "--out", folder / "out")
        _report("steward", ours, folder / "out" / "groups.csv", truth)
        summary = json.loads((folder / "out" / "summary.json").read_text(encoding="utf-8"))
        print(f"  {summary['groups']:,} groups, {summary['review_pairs']:,} to review, {summary['seconds']}")
        if not options.no_splink:
            model = "tests.benchmarks.splink_people"
            peer = measure(sys.executable, "-m", model, folder / "people.csv", folder / "splink.csv")
            _report("Splink", peer, folder / "splink.csv", truth)
            print(f"steward is {peer.seconds / ours.seconds:.1f} times as fast")


def _report(tool, measured, groups, truth):
    f1, precision, recall = pair_scores(pd.read_csv(groups, dtype=str, usecols=["id", "group_id"]), truth)
    print(f"{tool:8} {measured}; F1 {f1:.4f}, precision {precision:.4f}, recall {recall:.4f}")


if __name__ == "__main__":
    main()
