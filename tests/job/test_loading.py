import json
import pickle
from pathlib import Path

import pytest

from cluedin_steward.errors import JobError
from cluedin_steward.job import (
    Condition,
    Field,
    Job,
    Rule,
    dump_job,
    load_job,
    require_writable,
)
from tests.support.inputs import saved

JOB = """\
name: customers
source:
  entity_type: /Customer
  include: customer.segment
fields:
  name: {column: [first, last], type: person_name}
  born: {type: date, missing: [NO, 007, 1900-01-01, NULL, 1.50]}
  notes:
    normalize: [lower, {pattern: '(\\d+)-x', replace: '\\1'}]
  city:
rules:
  - name: Søren's "rule" 😀
    action: review
    all:
      - {field: name, compare: levenshtein, above: 0.8}
      - {field: born, compare: within, distance: 2}
score: {match: 0.95, weights: {name: {same: 1e-05}}}
keep_apart: born
decisions: customers.decisions.csv
publish:
  tag: null
"""


@pytest.fixture
def job(tmp_path):
    return load_job(saved(tmp_path, "job.yaml", JOB))


def test_text_stays_text_and_numbers_are_read(job):
    assert job.fields["born"].missing == ("NO", "007", "1900-01-01", "NULL", "1.50")
    assert (job.rules[0].all[0].above, job.rules[0].all[1].distance, job.score.match) == (0.8, 2, 0.95)


def test_a_single_value_serves_as_a_list_and_a_bare_field_has_the_defaults(job):
    assert (job.keep_apart, job.source.include) == (("born",), ("customer.segment",))
    assert (job.fields["city"].type, job.columns_of("city")) == ("text", ("city",))


def test_a_null_tag_differs_from_no_tag(job):
    assert job.label_tag is None
    assert load_job(job).label_tag is None
    assert load_job({"name": "x"}).label_tag == "PossibleDuplicate-x"


def test_decisions_lie_beside_the_job_file_wherever_it_is_run_from(tmp_path, monkeypatch):
    (tmp_path / "jobs").mkdir()
    saved(tmp_path / "jobs", "job.yaml", JOB)
    monkeypatch.chdir(tmp_path)
    job = load_job("jobs/job.yaml")
    assert job.decisions == load_job(job).decisions == tmp_path / "jobs" / "customers.decisions.csv"
    assert load_job({"decisions": "here.csv"}).decisions == Path("here.csv")


@pytest.mark.parametrize("options", [{}, {"indent": "\t", "ensure_ascii": False}])
def test_a_dumped_job_loads_again(job, tmp_path, options):
    assert load_job(dump_job(job)) == job
    assert load_job(saved(tmp_path, "job.json", json.dumps(dump_job(job), **options))) == job


def test_a_job_can_be_sent_to_a_worker(job):
    assert pickle.loads(pickle.dumps(job)) == job


@pytest.mark.parametrize(
    "content",
    [
        JOB.replace("\n", "\r\n").encode("utf-8-sig"),
        JOB.encode("utf-16"),
        f"```yaml\n{JOB}```\n",
        f"---\n{JOB}---\n",
        JOB.replace("  ", "\xa0\xa0").replace(": ", ":\xa0"),
        JOB.replace("action: review", "action: REVIEW"),
    ],
)
def test_a_job_as_people_save_it(job, tmp_path, content):
    assert load_job(saved(tmp_path, "other.YML", content)) == job


def test_anchors_and_merge_keys(tmp_path):
    text = "fields:\n  a: &base {type: email, column: x}\n  b: {<<: *base, column: y}\n"
    assert load_job(saved(tmp_path, "job.yaml", text)).fields["b"] == Field(type="email", column="y")


def test_no_job_is_an_empty_job():
    assert load_job(None) == Job()


def test_a_dict_is_not_changed():
    data = {"fields": {"a": None, "b": {"column": "c", "missing": 0}}}
    assert load_job(data).fields["b"].missing == ("0",)
    assert data == {"fields": {"a": None, "b": {"column": "c", "missing": 0}}}


def test_a_job_built_in_python_is_checked():
    rule = Rule(name="r", all=[Condition(field="nme", compare="tokens", at_least=85)])
    with pytest.raises(JobError) as caught:
        load_job(Job(fields={"name": Field()}, rules=[rule]))
    assert caught.value.problems == (
        "job.rules[0].all[0].field: Unknown field 'nme'. Did you mean 'name'?",
        "job.rules[0].all[0].at_least: 'at_least' is from 0 to 1, not 85. Did you mean 0.85?",
    )


def test_columns_come_back_spelt_as_in_the_records(job):
    checked = load_job(job, ["FIRST", "Last ", "born", "Notes", "City", "Customer.Segment"])
    assert checked.compared_columns == ("FIRST", "Last ", "born", "Notes", "City")
    assert checked.source.include == ("Customer.Segment",)


def test_a_loaded_job_still_names_the_line_of_an_unknown_column(job):
    with pytest.raises(JobError, match=r"^\S+job.yaml:6: Unknown column 'last'. Did you mean 'lasst'\?$"):
        load_job(job, ["first", "lasst", "born", "notes", "city"])


def test_of_columns_that_differ_only_in_case_the_exact_one_is_meant():
    assert load_job({"fields": {"Name": {}}}, ["name", "Name"]).compared_columns == ("Name",)
    with pytest.raises(JobError, match="could be the column 'name' or 'Name'"):
        load_job({"fields": {"NAME": {}}}, ["name", "Name"])


def test_writing_needs_a_name_fields_and_rules_or_a_score(job):
    require_writable(job)
    with pytest.raises(JobError) as caught:
        require_writable(Job())
    for word, problem in zip(["'name'", "'fields'", "'rules'"], caught.value.problems, strict=True):
        assert word in problem


def test_an_absent_file_suggests_its_neighbour(job, tmp_path):
    with pytest.raises(JobError, match=r"does not exist. Did you mean 'job.yaml'"):
        load_job(tmp_path / "jbo.yaml")


@pytest.mark.parametrize("source", [7, ["a"], "name: x\nfields: {}"])
def test_what_is_no_job_is_refused(source):
    with pytest.raises(JobError, match="path"):
        load_job(source)


def test_a_job_cannot_compare_the_ids_in_place_of_a_displaced_id_column():
    with pytest.raises(JobError, match="'original_id': did you mean that"):
        load_job({"fields": {"passport": {"column": "id"}}}, ["id", "original_id"])
