"""What users stored with an earlier release opens whole. store_files.py made each folder."""

import json
import shutil
from pathlib import Path

import pytest
import requests

import cluedin_steward as steward
from cluedin_steward.simulator import Simulator
from tests.support.review import serving, standing
from tests.support.runs import invoke, members, read_csv


@pytest.fixture(params=["d2edeb0", "60f609e/synced"], autouse=True)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / request.param, tmp_path / "stored"))
    return request.param


@pytest.fixture
def cluedin():
    """As the release left it: labelled, and with one merge done."""
    records = read_csv("cluedin.csv")
    with Simulator(records.drop(columns="tags").where(records != "")) as simulator:
        for id, tags in zip(records["id"], records["tags"], strict=True):
            simulator.put(id, tags=tags.split())
        yield simulator


def test_a_job_with_saved_weights_finds_its_groups_under_their_ids():
    before = read_csv("scored-groups.csv")
    result = steward.match("records.csv", "scored.yaml")
    assert members(result.groups) == members(before)
    assert set(result.groups["group_id"]) == set(before["group_id"])


def test_the_output_folder_keeps_its_group_ids_and_its_unimported_workbook():
    before, workbook = read_csv("output/groups.csv"), Path("output/report.xlsx").read_bytes()
    result = steward.match("records.csv", "rules.yaml")
    result.save("output", report="xlsx,golden")
    assert read_csv("output/groups.csv")[["group_id", "id"]].equals(before[["group_id", "id"]])
    assert set(before["group_id"]) < set(read_csv("output/crosswalk.csv")["entity_id"])
    assert not any(result.summary["changes"].values())
    assert Path("output/report.xlsx").read_bytes() == workbook


def test_the_output_folder_can_be_reviewed_and_evaluated():
    with serving(Path("output"), Path("decisions.csv")) as address:
        assert requests.get(address, timeout=10).ok
    assert invoke("evaluate", "output", "--truth", "decisions.csv").exit_code == 0


def test_the_decisions_stand_and_the_workbook_adds_only_its_new_verdict(stored):
    before = Path("decisions.csv").read_bytes()
    # A merge passes a `different` on to the survivor. Only the first release then withdrew the original.
    original = "unsure" if stored == "d2edeb0" else "different"
    assert sorted(verdict for *_, verdict in standing("decisions.csv")) == sorted(
        ["different", "same", "same", original]
    )
    assert steward.decide("output/report.xlsx", decisions="decisions.csv")["verdict"].tolist() == [
        "different"
    ]
    assert Path("decisions.csv").read_bytes().startswith(before)


def test_the_labels_need_no_change_and_can_be_retracted(cluedin):
    assert cluedin.values("dedup.customers")
    result = steward.sync("rules.yaml", write=True, decisions="decisions.csv", context=cluedin.context)
    assert result.plan.changes.empty
    steward.retract("rules.yaml", write=True, context=cluedin.context)
    assert not cluedin.values("dedup.customers")


def test_the_audit_file_keeps_an_undone_merge_undone_and_old_fingerprints_still_guard(cluedin):
    def merge(**options):
        return steward.merge("rules.yaml", decisions="decisions.csv", context=cluedin.context, **options)

    (merged_away,) = json.loads(Path("decisions.merges.jsonl").read_text().splitlines()[0])["others"]
    cluedin.put(merged_away, read_csv("records.csv").set_index("id").loc[merged_away].to_dict())
    (ready,) = merge(resend=True).ready
    assert merged_away not in ready.ids
    cluedin.put(ready.ids[0], {"customer.firstName": "Somebody"})
    assert not merge(write=True, resend=True).merged
    assert "merged into" in Path("decisions.csv").read_text()
