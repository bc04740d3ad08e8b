"""`forget` leaves no byte of a record, and loses nothing about the others."""

import json
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet as parquet
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.ledger import read_ledger
from cluedin_steward.erasure import from_decisions
from cluedin_steward.golden.golden_tables import pick_value
from cluedin_steward.publisher import run_files
from cluedin_steward.publisher.folder import open_folder
from cluedin_steward.review.findings import read_findings
from cluedin_steward.review.session import ReviewSession
from cluedin_steward.simulator import Simulator
from tests.support.review import Tab, client_at
from tests.support.runs import invoke, members, read_csv

UPGRADE = Path(__file__).parent / "upgrade"
JOB = {
    "name": "people",
    "source": {"entity_type": "/Customer", "include": ["city"]},
    "fields": {"who": {"type": "raw"}, "email": {"type": "email"}, "phone": {"type": "phone"}},
    "rules": [
        {"name": "email", "all": [{"field": "email", "compare": "exact"}]},
        {"name": "phone", "all": [{"field": "phone", "compare": "exact"}]},
        {"name": "who", "action": "review", "all": [{"field": "who", "compare": "first_token"}]},
    ],
}
# Whatever has "zq" in it is to go. The first record links the next two.
PEOPLE = pd.DataFrame(
    [
        ("zq-1", "Ann Zqlee", "ann@mail.example", "+44 20 7946 0018", "Zqton", "2026-01-01T00:00:00Z"),
        ("a", "Ann Lee", "ann@mail.example", None, "=Cork", "2020-01-01T00:00:00Z"),
        ("c", "Anne Lee", None, "020 7946 0018", "York", "2011-01-01T00:00:00Z"),
        ("zq-2", "Ann Zqray", "zq@broken", None, "Zqham", "2020-01-01T00:00:00Z"),
        ("d", "Ann Berg", "berg@mail.example", None, "Oslo", "2020-01-01T00:00:00Z"),
        ("zq-3", "Bo Zqholm", "bo@mail.example", None, None, "2020-01-01T00:00:00Z"),
        ("e", "Bo Holm", "bo@mail.example", None, "Bath", "2011-01-01T00:00:00Z"),
    ],
    columns=["id", "who", "email", "phone", "city", "modifiedDate"],
)
ERASED = ["zq-1", "zq-2", "zq-3"]
OTHERS = PEOPLE[~PEOPLE["id"].isin(ERASED)]


def content_of(file):
    data = file.read_bytes()
    if data.startswith(b"PAR1"):
        data += str(parquet.read_table(file).to_pydict()).encode()
    elif data.startswith(b"PK"):
        with zipfile.ZipFile(file) as archive:
            data += b"".join(map(archive.read, archive.namelist()))
    return data.lower().replace(b"\0", b"")


def holding(folder, *texts):
    files = (file for file in folder.rglob("*") if file.is_file())
    return sorted(file.name for file in files if any(text.encode() in content_of(file) for text in texts))


def holding_them(folder):
    return holding(folder, "zq-", "zq@", "zqlee", "zqray", "zqholm", "zqton", "zqham")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.stat().st_size}


def test_no_byte_stays_in_a_folder_which_is_as_if_the_records_had_never_been(tmp_path):
    out, decisions = tmp_path / "out", tmp_path / "decisions.csv"
    steward.decide([("c", "d", "different")], decisions)
    for table in (PEOPLE.replace("Ann Zqlee", "Ann Zqleee"), PEOPLE):
        with Simulator(table) as cluedin:
            options = {"out": out, "report": "html,xlsx,golden,parquet", "decisions": decisions}
            before = steward.sync(JOB, context=cluedin.context, **options).crosswalk()
    stored = contents(tmp_path)
    plan = invoke("forget", *ERASED, "nobody", "--from", out).stdout
    assert contents(tmp_path) == stored
    for words in (
        "places: nobody",
        "also name: a, c, e",
        "decisions file was not among",
        "Nothing is erased yet",
    ):
        assert words in plan
    receipt = invoke("forget", *ERASED, "--from", decisions, out, "--write").stdout
    assert (holding_them(tmp_path), "Zq" in receipt, "Done at" in receipt) == ([], False, True)

    golden = pd.read_parquet(out / "golden.parquet")
    assert golden[["who", "city"]].values.tolist() == [
        ["Ann Lee", "=Cork"],
        ["Bo Holm", "Bath"],
        ["Ann Berg", "Oslo"],
    ]
    assert read_csv(out / "golden.csv")["city"][0] == "'=Cork"
    assert read_csv(out / "golden-sources.csv")[["who", "phone"]].values.tolist() == [["a", "c"]]
    assert members(read_csv(out / "groups.csv")) == [["a", "c"]]
    tab = Tab(client_at(ReviewSession(read_findings(out), read_ledger(decisions))))
    assert "linked through an erased record" in tab.look(kind="groups").text
    assert json.loads((out / "summary.json").read_bytes())["records"] == 4
    assert "nothing to erase" in str(steward.forget(ERASED, out, write=True))
    steward.match(OTHERS, JOB).save(out, "golden")
    kept = before[before["id"].isin([*"ade"])].values.tolist()
    assert [row for row in read_csv(out / "crosswalk.csv").values.tolist() if row[0] != "c"] == kept


@pytest.mark.parametrize("report", ["html,xlsx", "golden"])
def test_a_large_run_a_trial_and_a_scored_run_keep_nothing_either(tmp_path, monkeypatch, report):
    monkeypatch.setattr(run_files, "_MOST_RECORDS_SAVED_WHOLE", 2)
    job = JOB | {"rules": JOB["rules"][:2], "score": {}}
    steward.match(PEOPLE.replace("Ann Zqray", "Zqray"), job).save(tmp_path, report)
    steward.forget("zq-2", tmp_path, write=True)
    assert holding(tmp_path, "zq-2", "zq@", "zqray") == []
    steward.match(PEOPLE[:2], job, against=PEOPLE[2:]).save(tmp_path, report)
    steward.forget(ERASED, [tmp_path], write=True)
    assert holding_them(tmp_path) == []


def test_without_ids_a_record_is_named_by_its_row_and_leaves_the_memory(tmp_path):
    steward.match(PEOPLE.drop(columns="id"), JOB).save(tmp_path, "golden")
    assert "row numbers" in str(steward.forget([1, 4, 6], tmp_path, write=True))
    assert (holding_them(tmp_path), len(parquet.read_table(tmp_path / ".entity-ids.parquet"))) == ([], 4)


def test_a_workbook_keeps_the_verdicts_about_others(tmp_path):
    steward.match(PEOPLE, JOB).save(tmp_path, "xlsx")
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    for row in book["Review"].iter_rows(min_row=2):
        row[0].value = "different"
    book.save(tmp_path / "report.xlsx")
    steward.forget(["zq-2", "zq-3"], tmp_path, write=True)
    assert holding(tmp_path, "zq-2", "zqray", "zq@", "zqholm") == []
    added = steward.decide(tmp_path / "report.xlsx", tmp_path / "decisions.csv")
    assert (len(added), "d" in added.values[0]) == (1, True)


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8", ","), ("utf-16", "\t")])
def test_verdicts_go_on_holding_through_an_erased_record(tmp_path, encoding, separator):
    path = tmp_path / "decisions.csv"
    rows = [("d", "zq-1", "same"), ("zq-1", "e", "same"), ("zq-1", "a", "different"), ("zq-2", "c", "same")]
    verdicts = pd.DataFrame([*rows, ("a", "c", "same")], columns=["left_id", "right_id", "verdict"])
    steward.decide(verdicts.assign(note=["Zqlee rang", "", "", "", "as agreed"]), path)
    pick_value(read_ledger(path), ["d", "zq-1"], "city", "zq-1", "Zqton")
    table = read_csv(path).assign(ticket=["zqlee", *"23456"])
    path.write_bytes((table.to_csv(index=False, sep=separator) + "zq-1" + separator + "c").encode(encoding))
    steward.forget(ERASED, path, write=True)
    assert holding_them(tmp_path) == []
    kept = pd.read_csv(path, sep=separator, encoding=encoding, dtype=str)
    assert (len(kept), kept[["note", "ticket"]].values.tolist()[-1]) == (4, ["as agreed", "5"])
    result = steward.match(OTHERS.assign(email="one@mail.example"), JOB, decisions=path)
    assert members(result.groups) == [["a", "c"], ["d", "e"]]


def test_a_merged_record_goes_with_its_survivor_also_after_a_crash(tmp_path, monkeypatch):
    path = tmp_path / "decisions.csv"
    records = PEOPLE.assign(discoveryDate=[f"202{year}-01-01T00:00:00Z" for year in "5210936"])
    with Simulator(records) as cluedin:
        steward.decide([("a", "zq-1", "same"), ("zq-1", "c", "same"), ("zq-2", "zq-3", "same")], path)
        options = {"decisions": path, "context": cluedin.context}
        assert len(steward.merge(JOB, write=True, **options).merged) == 2
        plain_replace = from_decisions.replace_durably
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):

            def crash_at_the_decisions(target, data):
                if target == path.resolve():
                    raise KeyboardInterrupt
                plain_replace(target, data)

            patch.setattr(from_decisions, "replace_durably", crash_at_the_decisions)
            steward.forget(["zq-1", "zq-2"], path, write=True)
        assert steward.forget(["zq-1", "zq-2"], path, write=True).ids == ERASED
        assert (holding_them(tmp_path), holding(tmp_path, "anne lee")) == ([], ["decisions.merges.jsonl"])
        assert not steward.merge(JOB, **options).sets
        cluedin.undo_merge("c")
        assert "undone in CluedIn" in str(steward.merge(JOB, **options))


def test_an_index_keeps_no_value_spelling_or_stand_in(tmp_path):
    walk_ins = [(f"zq-w{n}", "Zqlee Zqton", f"zq@{n}.example", None) for n in range(20)]
    others = [(f"p{n}", f"Ann {chr(97 + n)}son", f"{n}@mail.example", None) for n in range(24)]
    table = pd.concat([PEOPLE.iloc[:, :4], pd.DataFrame(walk_ins + others, columns=PEOPLE.columns[:4])])
    job = JOB | {"fields": JOB["fields"] | {"who": {"type": "person_name"}}}
    steward.index(table.replace("c", "zz"), job).save(path := tmp_path / "people.index")
    assert holding(tmp_path, "+44 2079460018") == [path.name]
    (tmp_path / f".draft-7-{path.name}").write_bytes(path.read_bytes())
    steward.forget(table["id"][table["id"].str.startswith("zq")], path, write=True)
    assert holding_them(tmp_path) + holding(tmp_path, "+44 2079460018") == []
    assert steward.open_index(path).look_up({"phone": "+44 20 7946 0018"})["id"][0] == "zz"


@pytest.mark.parametrize(("name", "id"), [("golden-after-a-join", "d"), ("golden-without-ids", "4")])
def test_a_folder_of_an_earlier_release_is_erased_too(tmp_path, name, id):
    folder = shutil.copytree(UPGRADE / "60f609e" / name, tmp_path / name)
    steward.forget(id, folder, write=True)
    assert (holding(folder, "cy@mail"), len(holding(folder, "sh@mail"))) == ([], 2)


def test_nothing_is_erased_unless_every_place_can_be(tmp_path):
    steward.match(PEOPLE, JOB).save(out := tmp_path / "out", "")
    PEOPLE.to_csv(tmp_path / "people.csv")
    stored = contents(tmp_path)
    for place, problem in [
        ("typo", "does not exist"),
        ("people.csv", "not a decisions file"),
        ("", "not an output"),
    ]:
        with pytest.raises(steward.InputError, match=problem):
            steward.forget(ERASED, [out, tmp_path / place], write=True)
    with open_folder(out), pytest.raises(steward.SafeguardError):
        steward.forget(ERASED, out, write=True)
    assert contents(tmp_path) == stored
