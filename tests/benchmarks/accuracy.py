"""F1 of the groups found with no job, on labelled tables.

    python -m tests.benchmarks.accuracy DATA_FOLDER [--only NAME...] [--variants] [--teaching] [--harm]

DATA_FOLDER has a folder for each table, with records.csv.gz and truth.csv.gz (id,cluster).
"""

import argparse
import logging
import tempfile
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

import cluedin_steward as steward

ANSWERS = (20, 100)


def read_tables(folder, only=()):
    paths = [path for path in sorted(folder.glob("*/truth.csv.gz")) if not only or path.parent.name in only]
    return {path.parent.name: (_read(path.with_name("records.csv.gz")), _read(path)) for path in paths}


def _read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def pair_scores(groups, truth):
    """F1, precision and recall over the pairs that the groups imply."""

    def pairs(frame, *columns):
        sizes = frame.groupby(list(columns)).size().to_numpy(np.int64)
        return (sizes * (sizes - 1) // 2).sum()

    found = groups[["id", "group_id"]].astype(object).merge(truth.astype(object), on="id")
    right, claimed, true = (
        pairs(found, "group_id", "cluster"),
        pairs(found, "group_id"),
        pairs(truth, "cluster"),
    )
    return 2 * right / max(1, claimed + true), right / max(1, claimed), right / max(1, true)


def scores_of(records, truth):
    return pair_scores(steward.match(records).groups, truth[truth["id"].isin(records["id"])])


def print_accuracy(tables):
    scores = {name: scores_of(*table) for name, table in tables.items()}
    for name, (f1, precision, recall) in scores.items():
        print(f"{name:20} F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}")
    print(f"{'mean':20} F1 {np.mean([f1 for f1, _, _ in scores.values()]):.3f}")


def print_variants(tables):
    """The same tables in other shapes: fewer rows, and so fewer duplicates, or less help from the columns."""
    variants = {
        "half the rows": lambda frame: frame.sample(frac=0.5, random_state=0),
        "a fifth": lambda frame: frame.sample(frac=0.2, random_state=0),
        "no last column": lambda frame: frame.iloc[:, :-1],
        "no column names": lambda frame: frame.set_axis(
            ["id", *(f"c{n}" for n in range(frame.shape[1] - 1))], axis=1
        ),
    }
    rows = {
        name: {variant: scores_of(change(records), truth)[0] for variant, change in variants.items()}
        for name, (records, truth) in tables.items()
    }
    print(pd.DataFrame(rows).T.round(3).to_string())


def print_teaching(tables):
    """Questions answered from the truth: rightly, and with five of the first twenty wrong."""
    rows = {}
    for name, (records, truth) in tables.items():
        first = steward.match(records)
        taught = (teaching_curve(records, truth, first, wrong) for wrong in ((), (1, 5, 9, 13, 17)))
        rows[name] = [pair_scores(first.groups, truth)[0], *chain(*taught)]
    columns = ["untaught", *(f"{count}{how}" for how in (" answers", ", five wrong") for count in ANSWERS)]
    table = pd.DataFrame.from_dict(rows, "index", columns=columns)
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())


def teaching_curve(records, truth, first, wrong=()):
    """F1 after each number of ANSWERS, asked ten at a time. Those at the places `wrong` are wrong."""
    cluster_of, curve = dict(zip(truth["id"], truth["cluster"], strict=True)), []
    with tempfile.TemporaryDirectory() as folder:
        decisions = Path(folder) / "decisions.csv"
        for asked in range(0, max(ANSWERS), 10):
            for place, row in enumerate(
                first.questions(10, decisions if asked else None).to_dict("records"), asked
            ):
                is_same = (cluster_of[row["left_id"]] == cluster_of[row["right_id"]]) != (place in wrong)
                with suppress(steward.InputError):  # A wrong answer may contradict earlier ones.
                    steward.decide([row | {"verdict": "same" if is_same else "different"}], decisions)
            if asked + 10 in ANSWERS:
                curve.append(pair_scores(steward.match(records, decisions=decisions).groups, truth)[0])
    return curve


def print_harm(tables):
    """The change in F1 through answers that a steward chose, or got wrong."""
    rows = {}
    for name, (records, truth) in tables.items():
        first, cluster_of = steward.match(records), truth.set_index("id")["cluster"]
        untaught, rows[name] = pair_scores(first.groups, truth)[0], {}
        for choice, verdicts in _choices_of_answers(first, cluster_of).items():
            with tempfile.TemporaryDirectory() as folder:
                for row in verdicts.to_dict("records"):
                    with suppress(steward.InputError):
                        steward.decide([row], decisions := Path(folder) / "decisions.csv")
                result = steward.match(records, decisions=decisions) if len(verdicts) else first
            rows[name][choice] = pair_scores(result.groups, truth)[0] - untaught
    table = pd.DataFrame(rows).T
    print(pd.concat([table, table.min().to_frame("worst").T]).round(3).to_string())


def _choices_of_answers(first, cluster_of):
    def answered(pairs, rightly=True):
        is_same = pairs["left_id"].map(cluster_of) == pairs["right_id"].map(cluster_of)
        return pairs.assign(verdict=np.where(is_same == rightly, "same", "different"))

    queue = answered(first.pairs.loc[first.pairs["action"] == "review", ["left_id", "right_id"]])
    asked = answered(first.questions(60))
    return {
        "10 rejected": queue[queue["verdict"] == "different"].head(10),
        "60 confirmed": queue[queue["verdict"] == "same"].head(60),
        "asked, no only": asked[asked["verdict"] == "different"],
        "asked, yes only": asked[asked["verdict"] == "same"],
        "5 wrong": answered(first.questions(5), rightly=False),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=())
    parser.add_argument("--variants", action="store_true")
    parser.add_argument("--teaching", action="store_true")
    parser.add_argument("--harm", action="store_true")
    options = parser.parse_args()
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    tables = read_tables(options.folder, options.only)
    print_accuracy(tables)
    if options.variants:
        print_variants(tables)
    if options.teaching:
        print_teaching(tables)
    if options.harm:
        print_harm(tables)


if __name__ == "__main__":
    main()
