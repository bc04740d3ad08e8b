"""Whether the 95% intervals of the check for missed duplicates hold the truth.

    python -m tests.benchmarks.missed_check DATASETS_FOLDER [--answers N] [--samples N]

Each folder in it has records.csv.gz and truth.csv.gz. The truth is the number of the run's entities of which
a record is the same as one outside. The first sample is the one that a steward gets.
"""

import argparse
import logging
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

import cluedin_steward as steward
from cluedin_steward.decisions.verdicts import Verdict
from cluedin_steward.publisher.missed_checks import RunSize, draw_missed, measure_missed


def other_samples(result, cluster_of, answers, samples):
    for seed in range(samples):
        size = RunSize(f"s{seed}", result.figures.records, result.figures.duplicates)
        drawn = islice(draw_missed(result.forecaster.teacher, result.groups, size, None), answers)
        given = {Verdict(*pair, verdict_on(*pair, cluster_of)): mark for pair, mark in drawn}
        yield measure_missed(given, size, result.records, result.job).interval or (0, 0)


def verdict_on(left, right, cluster_of):
    return "same" if cluster_of[left] == cluster_of[right] else "different"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--samples", type=int, default=40)
    options, held, coverage = parser.parse_args(), [], []
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    print(f"{'Table':18} {'Entities':>8} {'Truth':>6} {'Estimate':>8} {'Interval':>15} {'Covered':>8}")
    for records in sorted(options.folder.glob("*/records.csv.gz")):
        cluster_of = dict(pd.read_csv(records.with_name("truth.csv.gz"), dtype=str).to_numpy())
        result = steward.match(records)
        parts = (
            result.crosswalk()
            .assign(id=lambda rows, known=cluster_of: rows["id"].map(known))
            .drop_duplicates()
        )
        truth = parts["entity_id"][parts["id"].duplicated(keep=False)].nunique()
        sample = result.missed_checks(options.answers)
        verdicts = [verdict_on(*pair, cluster_of) for pair in sample[["left_id", "right_id"]].to_numpy()]
        with tempfile.TemporaryDirectory() as folder:
            steward.decide(sample.assign(verdict=verdicts), Path(folder) / "decisions.csv")
            quality = result.quality(Path(folder) / "decisions.csv")
        low, high = quality.missed_interval or (0, 0)
        lows, highs = np.array(list(other_samples(result, cluster_of, options.answers, options.samples))).T
        held.append(low <= truth <= high)
        coverage.append(np.mean((lows <= truth) & (truth <= highs)))
        figures = f"{truth:6} {quality.missed or 0:8} {f'{low} to {high}':>15} {coverage[-1]:8.0%}"
        print(f"{records.parent.name:18} {parts['entity_id'].nunique():8} {figures}", flush=True)
    print(f"The interval holds the truth on {sum(held)} of {len(held)} tables.")
    print(f"Over {options.samples} other samples of each, it does in {np.mean(coverage):.0%}.")


if __name__ == "__main__":
    main()
