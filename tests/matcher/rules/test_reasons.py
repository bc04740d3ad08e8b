import numpy as np
import pytest

from cluedin_steward.matcher.explanation import explain_rules
from tests.support.rules import fields_of, job_of, links_of


@pytest.mark.parametrize(
    ("field", "values", "compare", "options", "score", "finding"),
    [
        ("name", "Ann|Ann", "exact", {}, 1, "is the same"),
        ("name", "Smith|Smyth", "phonetic", {}, 0.7, "sounds alike"),
        ("name", "Smith|Schmidt", "phonetic", {"alternate": True}, 0.6, "sounds alike"),
        ("name", "Smith|Smyth", "levenshtein", {"at_least": 0.8}, 0.8, "differs by 1 edit"),
        ("name", "MARTHA|MARHTA", "jaro_winkler", {"above": 0.9}, 0.961, "is 96% alike"),
        ("name", "a b c|d c b a", "tokens", {"above": 0.7}, 0.75, "has 75% of its words in common"),
        ("name", "a b|b a", "simhash", {}, 1, "has a text fingerprint that differs in 0 of 64 bits"),
        ("number", "1.1|0.8", "within", {"distance": 0.3}, 0.75, "differs by 0.3"),
        ("date", "2020-02-28|2020-03-01", "within", {"distance": 4}, 0.875, "differs by 2 days"),
        ("seen", "2020-02-28|2020-02-29", "within", {"distance": 1}, 0.75, "differs by 1 day"),
        ("vector", "1 0 0|4 3 0", "cosine", {"at_least": 0.8}, 0.8, "is 80% alike in meaning"),
    ],
)
def test_a_link_has_a_score_and_a_reason(field, values, compare, options, score, finding):
    (links,) = links_of({field: values.split("|")}, [{"field": field, "compare": compare, **options}])
    assert links.score.tolist() == pytest.approx([score], abs=0.001)
    assert links.describe(np.int32([0]), np.int32([1])).to_pylist() == [f"{field} {finding}"]


COLUMNS = {"email": ["a@x", "a@x", None], "name": ["Smith", "Smyth", "?"]}
SAME_EMAIL = {"field": "email", "compare": "exact"}
SPELT_ALIKE = {"field": "name", "compare": "levenshtein", "at_least": 0.8}


def test_a_reason_names_every_condition_and_the_weakest_gives_the_score():
    (links,) = links_of(COLUMNS, [SAME_EMAIL, SPELT_ALIKE])
    assert links.score.tolist() == pytest.approx([0.8])
    assert links.describe(np.int32([0]), np.int32([1])).to_pylist() == [
        "email is the same; name differs by 1 edit"
    ]


def test_an_explanation_says_what_each_condition_found_and_needs():
    job = job_of([SAME_EMAIL, SPELT_ALIKE, {"field": "name", "compare": "phonetic"}])
    (outcome,) = explain_rules(job, fields_of(COLUMNS), 0, 2)
    assert not outcome.holds
    assert outcome.conditions == (
        (False, "email is missing"),
        (False, "name differs by 5 edits (needs similarity at least 0.8)"),
        (False, "name holds nothing that `phonetic` can compare"),
    )
