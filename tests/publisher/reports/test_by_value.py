import json

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.publisher.reports import check_reports, write_report
from tests.support.reports import HOSTILE, KEY_AND_HINT, exact_rule


@pytest.fixture
def by_value(tmp_path):
    def by_value(columns, *rules):
        job = {"fields": {"name": {"column": list(columns)}}, "rules": [exact_rule("name"), *rules]}
        write_report("json", steward.match(pd.DataFrame(columns), job), tmp_path / "duplicates.json")
        return json.loads((tmp_path / "duplicates.json").read_bytes())

    return by_value


def alike(name, distance):
    return {"name": name, "distance": distance}


def test_values_come_with_their_repeats_matches_and_review_pairs_most_first(by_value):
    close = {"field": "name", "compare": "levenshtein", "at_least": 0.8}
    names = ["Bo Ek", "Bo Ek", "Bo Ek", "Al Ng", "AL NG", "Smith", "Smyth", "Smitt", "Alone", None, None]
    found = by_value({"name": names}, {"name": "close", "action": "review", "all": [close]})
    assert list(found.items()) == [
        ("Smith", {"count": 1, "duplicates": [alike("Smitt", 1), alike("Smyth", 1)]}),
        ("AL NG", {"count": 1, "duplicates": [alike("Al Ng", 2)]}),
        ("Al Ng", {"count": 1, "duplicates": [alike("AL NG", 2)]}),
        ("Smitt", {"count": 1, "duplicates": [alike("Smith", 1)]}),
        ("Smyth", {"count": 1, "duplicates": [alike("Smith", 1)]}),
        ("Bo Ek", {"count": 3, "duplicates": []}),
    ]


def test_all_the_values_of_a_group_list_each_other_nearest_first(by_value):
    found = by_value({"name": ["ann", "ANN", "Ann"]})
    assert found["ann"]["duplicates"] == [alike("Ann", 1), alike("ANN", 3)]
    assert found["ANN"]["duplicates"] == [alike("Ann", 2), alike("ann", 3)]


def test_a_group_of_very_many_values_gives_only_its_links(by_value):
    found = by_value({"name": ["ann" + " " * n + "lee" for n in range(1, 41)]})
    assert (len(found), sum(len(entry["duplicates"]) for entry in found.values())) == (40, 2 * 39)


def test_the_columns_of_the_field_are_joined(by_value):
    found = by_value({"first": ["Ann", "Ann Lee", None], "last": ["Lee", None, "Ann Lee"]})
    assert found == {"Ann Lee": {"count": 3, "duplicates": []}}


def test_values_are_kept_as_written(by_value):
    texts = [f"{text} and more" for text in HOSTILE]
    assert set(by_value({"name": texts * 2})) == set(texts)


def test_no_duplicates_is_an_empty_object(by_value):
    assert by_value({"name": ["Ann", "Bo"]}) == {}


@pytest.mark.parametrize(("kind", "message"), [("json", "one field"), ("xls", "Did you mean 'xlsx'")])
def test_a_report_that_cannot_be_given_is_refused(kind, message):
    with pytest.raises(steward.InputError, match=message):
        check_reports(["html", kind], steward.load_job(KEY_AND_HINT))


def test_edits_between_long_values_are_counted_up_to_a_limit(tmp_path):
    job = {
        "fields": {"text": {"type": "raw", "normalize": [{"pattern": "[a-z]+"}]}},
        "rules": [{"name": "same", "all": [{"field": "text", "compare": "exact"}]}],
    }
    texts = ["1" + "ab" * 100_000, "1" + "cd" * 100_000]
    steward.match([{"text": text} for text in texts], job).save(tmp_path, "json")
    assert (
        json.loads((tmp_path / "duplicates.json").read_bytes())[texts[0]]["duplicates"][0]["distance"]
        == 10_000
    )
