"""Training on a few tiny tables gives a model that the product can match with."""

import random
from unittest.mock import patch

import pytest

import cluedin_steward as steward
from cluedin_steward.matcher.scoring import model
from tests.benchmarks.accuracy import pair_scores
from tests.support.made_up_tables import people

pytest.importorskip("lightgbm")

from training.examples import example_of
from training.fitting import train
from training.labelled import public_tables
from training.made_up import organizations, products
from training.made_up import people as made_up_people
from training.made_up.making import Maker


def test_a_model_trained_without_a_table_finds_its_duplicates(tmp_path):
    records, truth = people(300, seed=1, repeats=0.3)
    (tmp_path / "customers").mkdir()
    records.to_csv(tmp_path / "customers/records.csv.gz", index=False)
    truth.to_csv(tmp_path / "customers/truth.csv.gz", index=False)
    tables = list(public_tables(tmp_path))
    for seed, sort in enumerate([made_up_people, made_up_people, organizations, products]):
        maker = Maker(random.Random(seed), (600,))
        tables.append(maker.table(f"made-up {seed}", *sort.make(maker)))

    trained = train(list(map(example_of, tables)), seed=0)

    with patch.object(model, "shipped_model", return_value=trained.without["customers"]):
        result = steward.match(records)
    assert pair_scores(result.groups, truth)[0] > 0.85
    assert not result.pairs.equals(steward.match(records).pairs)
