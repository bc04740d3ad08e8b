import pandas as pd

import cluedin_steward as steward
from cluedin_steward.publisher.file_names import CHANGES
from tests.support.reports import KEY_AND_HINT, keyed_run
from tests.support.runs import read_csv


def saved(result, folder):
    result.save(folder, report="")
    return result


def without_ids(keys, hints):
    return steward.match(pd.DataFrame({"key": list(keys), "hint": list(hints)}), KEY_AND_HINT)


def test_without_ids_deleting_an_unrelated_row_changes_nothing_even_across_a_trial(tmp_path):
    first = saved(without_ids("zaabbcd", "0112355"), tmp_path)
    saved(keyed_run("aa", sample=1), tmp_path)
    second = saved(without_ids("aabbcd", "112355"), tmp_path)
    assert not any((second.summary["changes"] | second.summary["pair_changes"]).values())
    assert second.groups["group_id"].tolist() == first.groups["group_id"].tolist()


def test_without_ids_a_deleted_copy_changes_its_group(tmp_path):
    saved(without_ids("aaabb", "11122"), tmp_path)
    changes = saved(without_ids("aab", "112"), tmp_path).summary["changes"]
    assert list(changes.values()) == [0, 1, 1, 0, 3]


def test_a_job_with_another_name_finds_the_same_groups(tmp_path):
    saved(keyed_run("aabb"), tmp_path)
    renamed = saved(keyed_run("aabb", job={"name": "customers"}), tmp_path)
    assert not any(renamed.summary["changes"].values())
    assert renamed.groups["group_id"].str.startswith("customers.").all()


def test_the_changes_are_listed_and_a_first_run_lists_none(tmp_path):
    saved(keyed_run("aabbcdefghij", [*"0123", *"45", *"hhiijj"]), tmp_path)
    assert not (tmp_path / CHANGES).exists()
    saved(keyed_run("aaxyccefGhij", [*"01kk", *"45", *"hhii67"]), tmp_path)
    assert read_csv(tmp_path / CHANGES).drop(columns="group_id").agg(
        " ".join, axis=1
    ).str.strip().tolist() == [
        "group new r4",
        "group new r5",
        "group dissolved r2",
        "group dissolved r3",
        "pair new r2 r3",
        "pair changed r8 r9",
        "pair dissolved r10 r11",
    ]
