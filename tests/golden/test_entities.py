"""The golden report's files, and entity ids from run to run."""

from random import Random

import pandas as pd
import pyarrow.parquet as parquet
import pytest

import cluedin_steward as steward
from cluedin_steward.simulator import Simulator
from tests.support.runs import SAME_NAME, invoke, named, read_csv, write_job


def run(folder, records, report="golden"):
    result = steward.match(records, SAME_NAME)
    result.save(folder, report=report)
    return dict(result.crosswalk().itertuples(index=False))


def moves(folder):
    return read_csv(folder / "entity-moves.csv").values.tolist()


def test_the_command_writes_a_row_for_each_group_and_lone_record(tmp_path):
    records = named(a="Ada", b="Ada", c="Bo").assign(city=[None, "=Cork", "N/A"], entity_id="theirs")
    records.to_csv(tmp_path / "in.csv", index=False)
    out = tmp_path / "out"
    done = invoke(
        "match", tmp_path / "in.csv", "--job", write_job(tmp_path), "--out", out, "--report", "golden"
    )
    assert done.exit_code == 0
    group_id, lone_id = read_csv(out / "golden.csv")["entity_id"]
    assert group_id == read_csv(out / "groups.csv")["group_id"][0]
    assert read_csv(out / "golden.csv").iloc[:, 1:].to_dict("list") == {
        "fullName": ["Ada", "Bo"], "city": ["'=Cork", "N/A"], "entity_id_": ["theirs", "theirs"],
    }  # fmt: skip
    assert read_csv(out / "crosswalk.csv").values.tolist() == [
        ["a", group_id],
        ["b", group_id],
        ["c", lone_id],
    ]
    assert read_csv(out / "golden-sources.csv").values.tolist() == [[group_id, "a", "b", "a"]]


@pytest.mark.parametrize("records", [named(a="Ada", b="Bo"), named(a="Ada", b="Ada")])
def test_no_groups_or_no_lone_records_are_no_special_case(tmp_path, records):
    assert run(tmp_path, records) == run(tmp_path, records)
    assert len(read_csv(tmp_path / "golden.csv")) == records["fullName"].nunique()


def test_ids_last_through_a_new_duplicate_a_merge_and_a_split(tmp_path):
    first = run(tmp_path, named(m="Ada", x="Bo", y="Cy"))
    run(tmp_path, named(a="Ada", m="Ada", x="Bo", y="Cy"), report=())
    assert run(tmp_path, named(a="Ada", m="Ada", x="Bo", y="Cy")) == first | {"a": first["m"]}
    assert moves(tmp_path) == []
    merged = run(tmp_path, named(a="Ada", m="Ada", x="Ada"))
    assert merged == dict.fromkeys("amx", first["m"])
    assert sorted(moves(tmp_path)) == sorted([[first["x"], first["m"], "merged"], [first["y"], "", "gone"]])
    split = run(tmp_path, named(a="Di", m="Ada", x="Ada"))
    assert split["m"] == first["m"] != split["a"]
    assert moves(tmp_path) == [[first["m"], split["a"], "split"]]


def test_over_many_runs_every_record_keeps_its_id_or_the_moves_say_where_it_went(tmp_path):
    random, before = Random(1), {}
    for _ in range(15):
        names = {id: f"n{random.randrange(8)}" for id in random.sample("abcdefghijkl", 9)}
        now = run(tmp_path, named(**names))
        assert len(set(now.values())) == len(set(names.values())) == len({(names[id], now[id]) for id in now})
        moved = {(before[id], now[id]) for id in now if before.get(id, now[id]) != now[id]}
        gone = {(old, "") for old in before.values()} - {(before.get(id), "") for id in now}
        assert {(old, new) for old, new, _ in moves(tmp_path)} == moved | gone
        before = now


def test_without_ids_a_record_is_known_by_its_values(tmp_path):
    first = run(tmp_path, pd.DataFrame({"fullName": ["Zed", "Ada", "Bo"]}))
    second = run(tmp_path, pd.DataFrame({"fullName": ["Ada", "Bo", "Bo"]}))
    assert sorted(set(second.values())) == sorted(sorted(first.items())[at][1] for at in (1, 2))


@pytest.mark.parametrize("stamps", [["Monday", "Tuesday"], [[*"123"], [*"456"]]])
def test_without_ids_a_column_about_the_export_renews_no_id_and_no_value_is_kept(tmp_path, stamps):
    namesakes = pd.DataFrame({"fullName": ["Ada", "Ada", "Bo"], "city": ["Cork", "York", "Cork"]})
    job = SAME_NAME | {"rules": [SAME_NAME["rules"][0] | {"action": "review"}]}
    nights = [namesakes.assign(export=stamps[0]), namesakes[::-1].assign(export=stamps[1]), namesakes]
    ids = []
    for night in nights:
        steward.match(night, job).save(tmp_path, "golden")
        ids.append(
            set(read_csv(tmp_path / "golden.csv")[["entity_id", "fullName", "city"]].itertuples(False))
        )
    assert ids[0] == ids[1] == ids[2]
    memory = tmp_path / ".entity-ids.parquet"
    assert "Cork" not in str(parquet.read_table(memory).to_pydict())
    assert memory.stat().st_mode & 0o077 == 0


def test_a_sample_gives_no_golden_records():
    with pytest.raises(steward.InputError, match="sample"):
        steward.match(named(a="Ada", b="Ada"), SAME_NAME, sample=1).golden()


def test_sync_dates_records_as_cluedin_does_and_labels_a_new_group_with_its_entity_id(tmp_path):
    job = SAME_NAME | {"survivorship": {"columns": {"city": "newest"}}}
    dates = ["2011-01-01T00:00:00Z", "2026-01-01T00:00:00Z"]
    with Simulator(named(m="Ada", x="Bo").assign(city=["Old", "New"], modifiedDate=dates)) as cluedin:
        first = steward.sync(job, out=tmp_path, report="golden", context=cluedin.context).crosswalk()
        cluedin.put("x", {"fullName": "Ada"})
        result = steward.sync(job, write=True, out=tmp_path, report="golden", context=cluedin.context)
        (label,) = set(cluedin.values("dedup.people").values())
    assert label in set(first["entity_id"])
    assert result.golden()[["entity_id", "city"]].values.tolist() == [[label, "New"]]
    assert len(moves(tmp_path)) == 1
