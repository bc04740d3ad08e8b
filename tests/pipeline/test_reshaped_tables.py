"""Small versions of the benchmark of reshaped tables."""

from functools import cache

import pandas as pd
import pytest

import cluedin_steward as steward
from tests.benchmarks.reshaped import CHANGES, f1_of
from tests.support.made_up_tables import organizations, people, products
from tests.support.reshaping import with_other_names, with_unrelated_columns, with_whole_names

MOST_LOST = {"two vocabularies": 0.02, "unrelated columns": 0.03, "meaningless headings": 0.1}
MAKERS = {
    "people": lambda: people(400, seed=1, repeats=0.3),
    "organizations": lambda: organizations(400, seed=1, repeats=0.3),
    "products": lambda: products(150, seed=1),
}


@cache
def tidy(name):
    records, truth = MAKERS[name]()
    return records, truth, f1_of(records, truth)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", MAKERS)
def test_a_reshaped_table_loses_little(name, change):
    records, truth, f1 = tidy(name)
    assert f1 > 0.7
    assert f1_of(CHANGES[change](records), truth) >= f1 - MOST_LOST[change]


def test_people_and_companies_in_one_column_lose_little():
    tables = {"people": with_whole_names(tidy("people")[0], "first_name", "last_name")}
    tables["organizations"] = tidy("organizations")[0]
    for own, other in (list(tables), list(tables)[::-1]):
        _, truth, f1 = tidy(own)
        assert f1_of(with_other_names(tables[own], tables[other]["name"]), truth) >= f1 - 0.02


def test_a_few_repeats_are_found_among_unrelated_columns():
    records, truth = people(200, seed=1, repeats=0.05, errors=0, gaps=0)
    assert f1_of(with_unrelated_columns(records[["id", "first_name", "last_name", "email"]]), truth) == 1


def test_an_email_listed_second_is_compared():
    records = people(200, seed=1, repeats=0)[0][["first_name", "last_name", "email"]]
    ada = {"first_name": "Ada", "last_name": "Quill"}
    pair = [ada | {"email": "aq@tern.example; ada@pell.example"}, ada | {"email": "ada@pell.example"}]
    result = steward.match(pd.concat([records, pd.DataFrame(pair)], ignore_index=True))
    assert "Quill" in set(result.groups["last_name"])


def test_records_about_nothing_known_are_only_offered():
    records = pd.DataFrame(
        {"a": [f"{row // 2 * 7919}" for row in range(60)], "b": [f"K{row // 2}x9" for row in range(60)]}
    )
    result = steward.match(records)
    assert result.groups.empty and (result.pairs["score"] > 0.5).sum() == 30
    assert "No column says who or what the records are about" in str(result)


def test_nameless_records_at_one_address_are_not_grouped():
    records = people(200, seed=1, repeats=0)[0].drop(columns=["id", "email", "birth_date"])
    nameless = records.iloc[[0, 0, 1, 1]].assign(
        first_name=["", "", "John", "John"], last_name=["", "", "Doe", "Doe"]
    )
    assert steward.match(pd.concat([records[2:], nameless], ignore_index=True)).groups.empty
