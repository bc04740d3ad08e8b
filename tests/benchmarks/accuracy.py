"""F1 of the groups found with no job, on labelled tables.

    python -m tests.benchmarks.accuracy DATA_FOLDER [--only NAME...] [--variants] [--teaching]

DATA_FOLDER has a folder for each table, with records.csv.gz and truth.csv.gz (id,cluster).
"""

import argparse
import logging
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

import cluedin_steward as steward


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
    """Ten rounds of ten questions, answered from the truth: rightly, and with one answer in twenty wrong."""
    rows = {}
    for name, (records, truth) in tables.items():
        first = steward.match(records)
        taught = [pair_scores(_taught(records, truth, first, wrong).groups, truth)[0] for wrong in (0, 0.05)]
        rows[name] = [pair_scores(first.groups, truth)[0], *taught]
    table = pd.DataFrame.from_dict(rows, "index", columns=["untaught", "100 answers", "one in 20 wrong"])
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())


def _taught(records, truth, first, wrong):
    cluster_of, rng = dict(zip(truth["id"], truth["cluster"], strict=True)), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        decisions = Path(folder) / "decisions.csv"
        for _ in range(10):
            questions = first.questions(10, decisions if decisions.exists() else None)
            for left, right in zip(questions["left_id"], questions["right_id"], strict=True):
                is_same = (cluster_of[left] == cluster_of[right]) != (rng.random() < wrong)
                with suppress(steward.InputError):  # A wrong answer may contradict earlier ones.
                    steward.decide([(left, right, "same" if is_same else "different")], decisions=decisions)
        return steward.match(records, decisions=decisions)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=())
    parser.add_argument("--variants", action="store_true")
    parser.add_argument("--teaching", action="store_true")
    options = parser.parse_args()
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    tables = read_tables(options.folder, options.only)
    print_accuracy(tables)
    if options.variants:
        print_variants(tables)
    if options.teaching:
        print_teaching(tables)


if __name__ == "__main__":
    main()
