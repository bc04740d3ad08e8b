import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluedin_steward.errors import JobError
from cluedin_steward.job import dump_job, load_job
from tests.support.inputs import saved

FIELDS = "fields: {name: {column: full}, born: {type: date}, gist: {model: {task: embedding}}}\n"


def problems(folder, text, columns=None):
    path = saved(folder, "job.yaml", text)
    with pytest.raises(JobError) as caught:
        load_job(path, columns)
    return [problem.removeprefix(f"{path}:") for problem in caught.value.problems]


def test_mistakes_of_every_kind_come_at_once_in_line_order(tmp_path):
    text = """\
name: my job
feilds:
  name: {type: persn_name}
  email: {column: emial}
rules:
  - name: close
    all:
      - field: nme
        compare: levenshtein
        at_lest: 85
  - name: close
    all: {field: email, compare: exact}
name: again
"""
    assert problems(tmp_path, text, ["name", "email"]) == [
        "1: 'name' cannot be 'my job'. Use only letters, digits, - and _.",
        "2: Unknown key 'feilds'. Did you mean 'fields'?",
        "3: Unknown type 'persn_name'. Did you mean 'person_name'?",
        "4: Unknown column 'emial'. Did you mean 'email'?",
        "8: Unknown field 'nme'. Did you mean 'name'?",
        "10: Unknown key 'at_lest'. Did you mean 'at_least'?",
        "10: 'at_least' is from 0 to 1, not 85. Did you mean 0.85?",
        "11: Two rules are named 'close'. Give each a name of its own.",
        "13: Duplicate key 'name', first written on line 1. Keep one of them.",
    ]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (
            "field: name, compare: levenstein, above: 0.8",
            "Unknown comparison 'levenstein'. Did you mean 'lev",
        ),
        ("field: full, compare: exact", "did you mean its field, 'name'?"),
        ("field: name", "The key 'compare' is missing"),
        ("field: name, compare: exact, at_least: 0.9", "'exact' takes no 'at_least'"),
        ("field: name, compare: tokens, above: 0.5, max_edits: 1", "it belongs to levenshtein"),
        ("field: name, compare: jaro_winkler", "needs a threshold"),
        ("field: name, compare: levenshtein, max_length_difference: 1", "or `max_edits: 1`"),
        ("field: name, compare: tokens, above: 0.5, at_least: 0.5", "Keep one threshold"),
        ("field: name, compare: tokens, at_least: 85%", "Write 0.85."),
        ("field: name, compare: tokens, at_least: 0,85", "a comma ends a value"),
        ("field: name, compare: tokens, at_least: -0.1", "from 0 to 1"),
        ("field: name, compare: tokens, at_least: nan", "must be a number"),
        ("field: name, compare: levenshtein, max_edits: 1.5", "must be a whole number"),
        ("field: name, compare: phonetic, alternate: maybe", "must be true or false"),
        ("field: name, compare: simhash, max_bits: 65", "from 0 to 64"),
        ("field: name, compare: within, distance: 1", "`type: date` or `type: location`"),
        ("field: born, compare: within", "needs a 'distance'"),
        ("field: name, compare: cosine, above: 0.9", "task: embedding"),
        ("field: gist, compare: exact", "only 'cosine' compares"),
    ],
)
def test_a_wrong_condition_is_one_mistake(tmp_path, condition, message):
    (problem,) = problems(tmp_path, FIELDS + f"rules:\n- name: r\n  all:\n  - {{{condition}}}\n")
    assert problem.startswith("5: ")
    assert message in problem


@pytest.mark.parametrize(
    "condition",
    [
        {"compare": "levenshtein", "max_edits": 0},
        {"compare": "levenshtein", "max_edits": 2, "at_least": 1},
        {"compare": "simhash"},
        {"compare": "tokens", "above": 0},
    ],
)
def test_conditions_that_need_no_more(condition):
    job = load_job({"fields": {"a": {}}, "rules": [{"name": "r", "all": [{"field": "a", **condition}]}]})
    assert dump_job(job)["rules"][0]["all"] == [{"field": "a", **condition}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source: {entity_type: /A, page_size: 10001}", "from 1 to 10000"),
        ("source: {entity_type: /A, query: '*'}", "both 'entity_type' and 'query'"),
        ("source: {entity_type: '/A OR *'}", "Write it as /Customer"),
        ("source: {entity_type: Customer}", "Write it as /Customer"),
        ("source: {query: ' '}", "Write a search"),
        ("source: /Customer", "'source' needs keys"),
        ('name: "a\\n"', "Use only letters"),
        ("publish: {tag: 'a OR b'}", "'tag' cannot be"),
        ("publish: {property: 'a:*'}", "'property' cannot be"),
        ("publish: {max_removed: 20}", "Did you mean 0.2?"),
        ("{fields: {a: {column: c.Email}}, publish: {property: c.email}}", "over the data"),
        ("{name: x, fields: {dedup.x: {}}}", "over the data"),
        ("fields: [a, b]", "with no dash"),
        ("fields: {a: email}", "'a' needs keys"),
        ("fields: {a: {normalize: [lowercase]}}", "Unknown step 'lowercase'. Did you mean 'lower'?"),
        ("fields: {a: {normalize: [{pattern: '(?<=a)b'}]}}", "Invalid regular expression"),
        ("fields: {a: {normalize: [{pattern: a, replace: '\\1'}]}}", "RE2"),
        ("fields: {a: {normalize: [{replace: b}]}}", "The key 'pattern' is missing"),
        ("fields: {a: {model: {task: sentiment}}}", "Did you mean 'sentiment-analysis'?"),
        ("fields: {a: {date_order: dmy}}", "Add `type: date`"),
        ("score: {subject: born}", "The job has no 'fields'"),
        ("{fields: {born: {}}, keep_apart: [bron]}", "Did you mean 'born'?"),
        ("{fields: {a: {model: {task: embedding}}}, keep_apart: a}", "no values to keep apart"),
        ("rules: [{name: r, all: [{field: a, compare: exact}]}]", "The job has no 'fields'"),
        ("rules: [{name: r, all: []}]", "no conditions"),
        ("{fields: {a: {}}, rules: [{name: r, action: , all: {field: a, compare: exact}}]}", "has no value"),
        ("{fields: {name: {}}, score: {weights: {nme: {same: 1}}}}", "Did you mean 'name'?"),
        ("{fields: {name: {}}, score: {subject: nme}}", "Did you mean 'name'?"),
        ("score: {match: 90}", "Did you mean 0.9?"),
        ("max_group_size: 1", "2 or more"),
        ("max_review_pairs: 1,000", "Write digits alone"),
        ("source: {page_size:5}", "Put a space after the colon"),
        ("- a list", "A job needs keys"),
    ],
)
def test_a_wrong_section_is_one_mistake(tmp_path, text, message):
    (problem,) = problems(tmp_path, f"# a comment\n{text}\n")
    assert message in problem
    assert problem.startswith("2: ")


WHOLE = {
    "name": "x",
    "source": {"entity_type": "/A", "page_size": 5, "include": ["b"]},
    "fields": {
        "a": {"column": ["a"], "type": "date", "normalize": [{"pattern": "a"}], "model": {"task": "t"}}
    },
    "rules": [{"name": "r", "action": "match", "all": [{"field": "a", "compare": "within", "distance": 1}]}],
    "score": {"match": 0.9, "subject": "a", "weights": {"a": {"same": 1}}},
    "keep_apart": ["a"],
    "decisions": "d.csv",
    "publish": {"tag": "t", "property": "p", "max_removed": 0.1},
}
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3) | st.integers(), inner, max_size=2)
    ),
    max_leaves=3,
)


def test_a_misspelt_key_of_the_score_is_one_mistake_with_its_line(tmp_path):
    [problem] = problems(tmp_path, FIELDS + "score:\n  shape: pairs\n  mach: 0.9\n")
    assert problem == "4: Unknown key 'mach'. Did you mean 'match'?"


def slots(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(value, dict | list):
            yield from slots(value)


@settings(max_examples=30)
@given(ANYTHING)
def test_any_value_in_any_place_gives_a_job_or_its_mistakes(value):
    data = copy.deepcopy(WHOLE)
    data["fields"]["a"]["model"]["name"] = "m"
    for parent, key in list(slots(data)):
        original, parent[key] = parent[key], value
        try:
            job = load_job(data, ["a"])
        except JobError as error:
            assert error.problems
        else:
            assert load_job(dump_job(job)) == job
        parent[key] = original
