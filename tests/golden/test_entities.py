"""The golden report's files, and entity ids from run to run."""

import json
from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

import cluedin_steward as steward
from cluedin_steward.golden import lasting_ids
from cluedin_steward.golden.entities import keep_group_ids
from cluedin_steward.golden.entity_memory import Memory
from cluedin_steward.golden.golden_tables import GoldenTables
from cluedin_steward.golden.lasting_ids import NONE, Edit, Past, hand_down
from cluedin_steward.simulator import Simulator
from tests.support.engines import assert_same_rows
from tests.support.in_parts import in_parts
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
    assert [row for row in moves(tmp_path) if row[2] == "split"] == [[first["m"], split["a"], "split"]]
    assert json.loads((tmp_path / "summary.json").read_bytes())["golden"] == {
        "entities": 2,
        "moved_ids": 1,
        "relations": {},
    }


class Nights:
    """Runs that share a memory, with no folder. A record is `key name email`, and equal keys are grouped."""

    def __init__(self):
        self.memory = None

    def __call__(self, **records):
        rows = [[id, *values.split()] for id, values in records.items()]
        result = steward.match(pd.DataFrame(rows, columns=["id", "key", "name", "email"]), SAME_KEY)
        memory = Memory(result, self.memory)
        tables = GoldenTables(keep_group_ids(result, {}, memory), memory)
        self.memory, self.moves = tables.memory(), tables.moves()[0].fillna("").values.tolist()
        return dict(tables.crosswalk().values)


SAME_KEY = {
    "fields": {"key": {"type": "raw"}},
    "rules": [{"name": "key", "all": [{"field": "key", "compare": "exact"}]}],
}
ADA, BO, CY, STUB = "1 Ada ada@x", "2 Bo bo@x", "3 Cy cy@x", "4 Ada ada@x"


@pytest.mark.parametrize(("known", "stubs"), [("m", "ab"), ("a", "xy")])
def test_the_older_id_survives_a_join_and_a_split_gives_the_other_back(known, stubs):
    night = Nights()
    old = night(**{known: ADA})[known]
    apart = night(**{known: ADA}, **dict.fromkeys(stubs, STUB))
    assert set(night(**dict.fromkeys(known + stubs, STUB)).values()) == {old}
    assert night.moves == [[apart[stubs[0]], old, "merged"]]
    assert night(**{known: ADA}, **dict.fromkeys(stubs, STUB)) == apart


@pytest.mark.parametrize("stays", "abc")
def test_the_id_stays_with_the_record_that_has_not_become_somebody_else(stays):
    night = Nights()
    old = night(a=ADA, b=ADA, c=ADA)["a"]
    now = night(**dict.fromkeys("abc", BO) | {stays: "1 Ada new@x"})
    assert [id for id in now if now[id] == old] == [stays]


def test_a_stranger_takes_no_id_from_the_absent_nor_brings_its_own_to_others():
    night = Nights()
    first = night(a=ADA, b=ADA, c=CY)
    second = night(b="5 Di di@x", c=CY, d=BO)
    assert second["b"] != first["b"]
    assert night(a=ADA, c=BO, d=BO) == {"a": first["a"], "c": second["d"], "d": second["d"]}


def test_the_absent_come_back_under_their_id_until_they_are_forgotten(monkeypatch):
    monkeypatch.setattr(lasting_ids, "RUNS_REMEMBERED", 2)
    night = Nights()
    first = night(m=ADA, x=BO)
    night(m=ADA, a=ADA, x=BO, y=BO)
    assert night(x=BO).keys() == {"x"}
    assert (night(z=ADA)["z"] not in first.values(), len(night.memory)) == (True, 5)
    assert night(a=ADA, y=BO, z=ADA) == {"a": first["m"], "z": first["m"], "y": first["x"]}
    for _ in range(3):
        night(y=BO)
    assert (len(night.memory), night.moves) == (1, [])


def test_over_many_nights_every_id_that_was_ever_given_leads_to_its_records():
    random, night, born, last, table = Random(1), Nights(), {}, {}, {}
    for number in range(16):
        table |= {id: f"k{random.randrange(14)} Ada a@x" for id in random.sample("abcdefghijklmnop", 3)}
        present = {id: values for id, values in table.items() if random.random() < 0.85}
        now = night(**present)
        assert (
            len(set(now.values())) == len({*present.values()}) == len({(present[id], now[id]) for id in now})
        )
        successors = {old: new for old, new, change in night.moves if change != "split"}
        assert len(successors) == sum(change != "split" for *_, change in night.moves)
        assert successors.keys() == born.keys() - set(now.values())
        assert set(successors.values()) <= {"", *now.values()}
        for id in last.keys() & now.keys():
            assert last[id] == now[id] or [last[id], now[id]] in [row[:2] for row in night.moves]
            assert successors.get(last[id]) != now[id] or born[now[id]] <= born[last[id]]
        born, last = dict.fromkeys(now.values(), number) | born, now


def plain_inheritance(remembered, ages, group_of_row):
    """By the words of `hand_down`, for records that have no former ids."""
    claims = {}
    for each in remembered[remembered["row"] != NONE].itertuples():
        claims.setdefault(each.id_place, {}).setdefault(group_of_row[each.row], []).append(each)

    def edit(records):
        return min(each.edit for each in records)

    def claimants(id):
        doubts = {group: np.clip(edit(records), 1, 3) for group, records in claims[id].items()}
        is_awaited = ((remembered["id_place"] == id) & (remembered["row"] == NONE)).any()
        allowed = [group for group in doubts if doubts[group] == min(*doubts.values(), 3 - is_awaited)]
        return sorted(
            allowed,
            key=lambda group: (
                -max(each.tenure for each in claims[id][group]),
                edit(claims[id][group]),
                -len(claims[id][group]),
                group,
            ),
        )

    def liking(id, group):
        records = claims[id][group]
        return edit(records) == Edit.STRANGER, -ages[id], -len(records), edit(records), id

    queues, granted, waiting = {id: claimants(id) for id in claims}, {}, list(claims)
    for id in waiting:
        if queues[id]:
            group = queues[id].pop(0)
            granted[group], *declined = sorted({id, granted.get(group, id)}, key=lambda id: liking(id, group))
            waiting += declined
    return [granted.get(group, NONE) for group in range(max(group_of_row) + 1)]


@pytest.mark.parametrize("seed", range(8))
def test_handing_ids_down_agrees_with_a_plain_version(seed):
    random = np.random.default_rng(seed)
    held, rows = random.integers(0, 40, 80), np.where(random.random(80) < 0.1, NONE, np.arange(80))
    past = Past.read(
        pa.table({"ids": list(map(str, held)), "age": held % 3, "tenure": random.integers(0, 2, 80)}), "ids"
    )
    past = replace(past, records=past.records.assign(row=rows, edit=random.choice([0, 0, 0, 1, 2, 3, 4], 80)))
    groups = np.where(random.random(80) < 0.7, held, random.integers(0, 50, 80))
    found = hand_down(past, groups, np.full(groups.max() + 1, NONE))
    assert found.of_groups.tolist() == plain_inheritance(past.records, past.age, groups)


def test_ids_that_a_merge_removed_stay_in_the_crosswalk(tmp_path):
    options = {"decisions": tmp_path / "decisions.csv"}
    with Simulator(named(x="Ada", m="Bo", n="Bo", y="Cy")) as cluedin:

        def night():
            result = steward.sync(
                SAME_NAME, write=True, out=tmp_path, report="golden", context=cluedin.context, **options
            )
            return dict(result.crosswalk().values)

        steward.decide([("x", "y", "different")], **options)
        first = night()
        cluedin.put("a", {"fullName": "Adah"})
        cluedin.put("b", {"fullName": "Adah"})
        second = night()
        steward.decide([("a", "x", "same"), ("a", "b", "same")], **options)
        job = SAME_NAME | {"survivorship": {"survivor": "newest"}}
        cluedin.put("a", {"fullName": "Adah"}, modified="2030-01-01T00:00:00Z")
        assert steward.merge(job, write=True, context=cluedin.context, **options).merged == [("a", "b", "x")]
        cluedin.delete("n", "y")  # as a merge in CluedIn itself would, and a deletion
        for _ in range(2):
            assert night() == dict.fromkeys("abx", first["x"]) | dict.fromkeys("mn", first["m"])
            assert [second["a"], first["x"], "merged"] in moves(tmp_path)
        cluedin.undo_merge("a")
        assert night()["x"] == first["x"]
    table = named(a="Adah", m="Bo")
    steward.decide([("a", "x", "same")], **options)
    local = steward.match(table, SAME_NAME, **options).crosswalk()
    assert local["id"].tolist() == [*"amx"]
    with in_parts(1):
        assert_same_rows(steward.match(table, SAME_NAME, **options).crosswalk(), local)


def test_labels_that_lag_behind_the_folder_move_no_id(tmp_path):
    with Simulator(named(m="Ada", a="Bo", b="Bo")) as cluedin:

        def night(write):
            result = steward.sync(
                SAME_NAME, write=write, out=tmp_path, report="golden", context=cluedin.context
            )
            return dict(result.crosswalk().values)

        first = night(write=True)
        cluedin.put("a", {"fullName": "Cy"})
        split = night(write=False)
        assert split["b"] == first["b"] != split["a"]
        assert night(write=False) == split
        cluedin.put("z", {"fullName": "Cy"})
        assert night(write=True) == split | {"z": split["a"]}
        assert set(cluedin.values("dedup.people").values()) == {split["a"]}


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
