"""An index of a run's entities, and queries by the names of fields."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cluedin_steward as steward
from cluedin_steward.columns.arrays import MISSING, texts
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.lookup.known import stacked_below
from cluedin_steward.lookup.postings import MOST_RECORDS, Postings
from cluedin_steward.simulator import Simulator
from tests.support.fields import per_record
from tests.support.reports import exact_rule
from tests.support.runs import SAME_NAME, invoke, named, read_csv, write_job
from tests.support.service import CUSTOMERS, JOB, save_index


@pytest.fixture
def path(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def index(path):
    save_index(path)
    return steward.open_index(path)


def ada_in(index):
    return index.candidates({"email": "ada@mail.example"}, 1)[0]


@pytest.mark.parametrize(
    "record",
    [
        {"crm.first": "Bo", "crm.last": "Lind"},
        {"name": "Bo Lind"},
        {"NAME": "Lind, Bo"},
        {"name": "Lind", "crm.first": "Bo"},
        {"name": "Bo Lind", "crm.last": "LIND"},
        {"name": "Somebody Else", "crm.first": "Bo", "crm.last": "Lind"},
    ],
)
def test_a_field_stands_for_its_columns(plain_index, record):
    found = plain_index.look_up(record)
    assert list(found) == ["id", "score", "action", "reason"]
    assert sorted(found["id"][found["action"] == "review"]) == ["b1", "b2"]


@pytest.fixture(scope="module")
def plain_index():
    return steward.index(CUSTOMERS, JOB)


def test_in_an_index_of_no_run_each_record_is_an_entity_with_only_its_compared_values(plain_index):
    (found,) = plain_index.candidates({"email": "bo@mail.example"}, 1)
    assert (found["entity_id"], found["ids"], found["values"]["crm.last"]) == ("b1", ["b1"], "Lind")
    assert "home town" not in found["values"]


def test_a_name_reaches_no_field_of_its_parts_unless_the_job_has_only_those():
    parts = {name: {"column": f"crm.{name}", "type": "person_name", "role": role} for name, role in
             [("first", "given_name"), ("last", "family_name")]}  # fmt: skip
    rule = {"name": "both", "all": [exact_rule(name)["all"][0] for name in parts]}
    index = steward.index(CUSTOMERS, {"fields": parts, "rules": [rule]})
    for name in ("Bo Lind", "Lind, Bo"):
        (found,) = index.candidates(index.with_name(name, {}), 1)
        assert (found["action"], index.name_of(found)) == ("match", "Bo Lind")
    both = steward.index(CUSTOMERS, {"fields": JOB["fields"] | parts, "rules": [exact_rule("first")]})
    assert set(both.look_up({"name": "Bo"})["action"]) == {"none"}


def test_a_large_entity_hides_no_other(path):
    records = named(**{f"a{number}": "Ann Lee" for number in range(300)}, z="Ann Lee")
    steward.decide([("a0", "z", "different")], decisions := path.with_name("d.csv"))
    job = SAME_NAME | {"max_group_size": 1000}
    steward.match(records, job, decisions=decisions).save(path.parent, "", index=path)
    found = steward.open_index(path).look_up({"fullName": "Ann Lee"})
    assert (list(found["action"]), sum(map(len, found["ids"]))) == (["match", "match"], 301)


def test_a_record_that_leaves_or_changes_takes_its_golden_values_along(index, path):
    entity_id = ada_in(index)["entity_id"]
    index.add(
        [
            {"id": "a2", "crm.first": "Ada", "crm.last": "Byrne", "crm.phone": "555"},
            {"id": "c1", "crm.last": "Ode"},
        ]
    )
    assert (ada_in(index)["ids"], ada_in(index)["values"]["crm.phone"]) == (["a1", "a2", "a3"], "555")
    index.add({"id": "b1", "crm.last": "Lindgren"})
    assert index.candidates({"name": "Lindgren"}, 1)[0]["entity_id"].startswith("customers.")
    index.remove(["a1", "a2"])
    index.save(path)
    index = steward.open_index(path)
    held = {name: value for name, value in index.entity(entity_id)["values"].items() if value}
    assert held == {
        "email": "ADA@mail.example",
        "crm.first": "Adah",
        "crm.last": "Birne",
        "crm.email": "ADA@mail.example",
    }
    assert (index.entity("c1")["values"]["crm.last"], index.entity("nobody"), len(index)) == ("Ode", None, 4)


def test_forgetting_leaves_no_byte_of_a_record_in_the_golden_values_of_the_others(index, path):
    traces = [b"7946", b"Cork", b"Byrne", b"byrne"]
    assert all(trace in path.read_bytes() for trace in traces)
    steward.forget(["a1", "a2"], [path], write=True)
    assert [trace for trace in traces if trace in path.read_bytes()] == []
    assert (ada_in(steward.open_index(path))["ids"], len(steward.open_index(path))) == (["a3"], 3)


def test_each_night_renews_the_index_and_its_ids_last_without_a_golden_report(tmp_path, path):
    file, ids = tmp_path / "people.csv", []
    match = "match", file, "--job", write_job(tmp_path), "--out", tmp_path / "out", "--report", "", "--index"
    for records in (named(m="Ann"), named(a="Ann", m="Ann")):
        records.to_csv(file, index=False)
        assert invoke(*match, path).exit_code == 0
        (found,) = json.loads(invoke("look-up", path, "fullName=Ann", "--json").stdout)
        ids.append(found["entity_id"])
    assert ids == [ids[0]] * 2 == list(read_csv(tmp_path / "out/groups.csv")["group_id"])
    assert "[a, m]" in invoke("look-up", path, "fullName=Ann").stdout
    for wrong, cause in [
        (file, "input file"),
        (tmp_path / "out/pairs.csv", "itself writes"),
        (file / "x", "no folder"),
    ]:
        assert cause in invoke(*match, wrong).stderr
    assert "needs a full run" in invoke(*match, path, "--sample", 1).stderr


def test_a_sync_renews_it_under_the_labels_ids_unless_the_safeguard_stops_the_run(path):
    records = pd.DataFrame({"fullName": [f"Name {number // 2}" for number in range(300)]})
    with Simulator(records, "/Customer") as cluedin:
        steward.sync(SAME_NAME, write=True, index=path, context=cluedin.context)
        saved, (found,) = path.read_bytes(), steward.open_index(path).candidates({"fullName": "Name 7"}, 1)
        assert {cluedin.values("dedup.people")[id] for id in found["ids"]} == {found["entity_id"]}
        assert found["values"]["fullName"] == "Name 7"
        with pytest.raises(steward.SafeguardError):
            job = SAME_NAME | {"rules": [exact_rule("fullName", "review")]}
            steward.sync(job, write=True, index=path, context=cluedin.context)
    assert path.read_bytes() == saved


@given(st.sampled_from([[], ["b"], ["é"], ["zz"]]), st.lists(st.integers(MISSING, 3), min_size=1, max_size=8))
def test_a_query_is_stacked_on_the_rows_with_each_value_listed_once(asked, codes):
    query = FieldValues("f", "raw", texts(asked), np.array([len(asked) - 1], np.int32))
    field = FieldValues("f", "raw", texts(["x", "a", "b", "bb", "é"])[1:], np.array(codes, np.int32))
    rows = np.arange(len(codes), dtype=np.int32)[::-1]
    stacked, known = stacked_below(query, field, rows), ["a", "b", "bb", "é"]
    below = [None if code == MISSING else known[code] for code in reversed(codes)]
    assert per_record(stacked) == [*(asked or [None]), *below]
    assert stacked.values.to_pylist() == asked + [value for value in known if value in {*below} - {*asked}]


@given(st.lists(st.integers(0, 5 * MOST_RECORDS), max_size=20))
def test_blocks_are_where_a_plain_search_finds_them(numbers):
    entries, keys = (
        np.array(sorted(numbers), np.uint64),
        np.arange(7, dtype=np.uint64) * np.uint64(MOST_RECORDS),
    )
    blocks = Postings(entries).blocks(keys)
    assert blocks.starts.tolist() == entries.searchsorted(keys).tolist()
    assert blocks.ends.tolist() == entries.searchsorted(keys + np.uint64(MOST_RECORDS - 1)).tolist()
