"""How many pairs change their outcome over thirty nights, although neither record has changed.

    python -m tests.benchmarks.nights RECORDS.csv

The weights are saved on the first night. On each later one, 1% of the table changes: a third of those records
arrive, a third leave, and a third get a typo. A pair does not count on a night when a record that is linked
to either of its own has changed.
"""

import logging
import random
import sys
import tempfile
from collections import Counter

import pandas as pd

import cluedin_steward as steward
from tests.support.made_up_tables import mistype

NIGHTS, SHARE = 30, 0.01


def outcomes_of(records, job, folder):
    result = steward.match(records.reset_index(drop=True), job, follows=folder)
    if folder:
        result.save(folder, report="")
    members = result.groups[["group_id", "id"]].astype(object)
    grouped = members.merge(members, on="group_id").query("id_x < id_y")
    review = result.pairs.query("action == 'review'")
    asked = {
        tuple(sorted(pair)): "review" for pair in zip(review["left_id"], review["right_id"], strict=True)
    }
    return asked | dict.fromkeys(zip(grouped["id_x"], grouped["id_y"], strict=True), "grouped")


def print_flips(folder):
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    everyone = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False).sample(frac=1, random_state=0)
    rng, step = random.Random(0), int(len(everyone) * SHARE / 3)
    records, waiting = everyone[NIGHTS * step :].set_index("id", drop=False), everyone[: NIGHTS * step]
    job = steward.suggest(records.reset_index(drop=True))
    last, flips, by_pair = outcomes_of(records, job, folder), Counter(), Counter()
    print(dict(Counter(last.values())), "on the first night")
    for night in range(NIGHTS):
        arriving = waiting[night * step :][:step].set_index("id", drop=False)
        touched = rng.sample(list(records.index), 2 * step)
        records = pd.concat([records.drop(touched[:step]), arriving])
        for id in touched[step:]:
            column = rng.choice([name for name in job.compared_columns if records.at[id, name]])
            records.at[id, column] = mistype(rng, records.at[id, column])
        now, changed = outcomes_of(records, job, folder), {*touched, *arriving.index}
        changed |= {id for pair in (*last, *now) if changed.intersection(pair) for id in pair}
        for pair in last.keys() | now.keys():
            if changed.isdisjoint(pair) and (flip := (last.get(pair), now.get(pair)))[0] != flip[1]:
                flips[flip] += 1
                by_pair[pair] += "grouped" in flip
        last = now
    for (before, after), count in flips.most_common():
        print(f"{count:6} from {before or 'apart'} to {after or 'apart'}")
    print(f"{sum(count > 1 for count in by_pair.values()):6} pairs were grouped or parted more than once")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as out:
        print("In one output folder")
        print_flips(out)
    print("Each night by itself")
    print_flips(None)
