"""Measures each labelled table through `steward.match`, with a model that was trained without it."""

from collections.abc import Sequence
from unittest.mock import patch

import numpy as np
import pandas as pd

import cluedin_steward as steward
from cluedin_steward.matcher.scoring import model
from tests.benchmarks.accuracy import ANSWERS, pair_scores, teaching_curve
from training.fitting import Trained
from training.labelled import LabelledTable


def print_trial(tables: Sequence[LabelledTable], trained: Trained) -> None:
    rows = {}
    for table in tables:
        truth = table.clusters.rename_axis("id").rename("cluster").reset_index()
        with patch.object(model, "shipped_model", return_value=trained.without[table.name]):
            first = steward.match(table.records)
            rows[table.name] = *pair_scores(first.groups, truth), *teaching_curve(table.records, truth, first)
    columns = ["F1", "precision", "recall", *(f"{count} answers" for count in ANSWERS)]
    scores = pd.DataFrame.from_dict(rows, "index", columns=columns)
    scores.loc["mean"] = np.mean(scores, axis=0)
    print(scores.round(3).to_string())
