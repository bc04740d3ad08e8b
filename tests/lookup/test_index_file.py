import json
import os
import pickle
import random
import zipfile

import numpy as np
import pytest

import cluedin_steward as steward
from cluedin_steward import InputError
from cluedin_steward.kinds.registry import KIND_NAMES
from cluedin_steward.simulator import Simulator
from tests.support.runs import invoke

RECORDS = [
    {"id": "a", "name": "Ada Hall", "phone": "020 7946 0001"},
    {"id": "b", "name": "Bo Quarrington", "phone": "+44 20 7946 0772"},
]
JOB = {"fields": {"name": {"type": "person_name"}, "phone": {"type": "phone"}}}


@pytest.fixture
def path(tmp_path):
    steward.index(RECORDS, JOB).save(tmp_path / "people.index")
    return tmp_path / "people.index"


@pytest.mark.skipif(os.name != "posix", reason="Permissions are POSIX's.")
def test_only_the_owner_can_read_it_even_in_place_of_an_open_file(path):
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o644)
    steward.open_index(path).save(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_removed_record_leaves_no_trace_in_the_file(path):
    traces = (b"quarrington", b"79460772")
    assert all(trace in path.read_bytes() for trace in traces)
    index = steward.open_index(path)
    index.remove(["b"])
    index.save(path)
    assert not any(trace in path.read_bytes() for trace in traces)


def test_a_failed_save_leaves_the_old_index(path, monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise OSError("The disk is full")

    index, before = steward.open_index(path), path.read_bytes()
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(OSError, match="full"):
        index.save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_cut_or_changed_file_is_refused_or_unharmed(path):
    whole, rng = path.read_bytes(), random.Random(0)
    expected = steward.open_index(path).look_up(RECORDS[0])
    for size in (50, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="cut short or damaged"):
            steward.open_index(path)
    for place in [*rng.sample(range(len(whole)), 10), *rng.sample(range(400), 20), *range(-2000, 0, 41)]:
        changed = bytearray(whole)
        changed[place] ^= 1 << rng.randrange(8)
        path.write_bytes(changed)
        try:
            index = steward.open_index(path)
        except InputError:
            continue
        assert index.look_up(RECORDS[0]).equals(expected)


def test_a_foreign_file_is_refused(path):
    for content in (b"", b"id,name\n1,Ada\n", pickle.dumps(RECORDS)):
        path.write_bytes(content)
        with pytest.raises(InputError, match="is not an index"):
            steward.open_index(path)
    with zipfile.ZipFile(path, "w") as archive, archive.open("header.npy", "w") as member:
        np.save(member, np.array([RECORDS], object))
    with pytest.raises(InputError, match="steward index"):
        steward.open_index(path)
    with pytest.raises(InputError, match="cannot be opened"):
        steward.open_index(path.parent / "missing")


def change_header(path, **changes):
    with np.load(path) as saved:
        arrays = dict(saved)
    header = json.dumps(json.loads(arrays["header"].tobytes()) | changes)
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(header.encode(), np.uint8)})


def test_an_index_of_a_later_version_is_refused(path):
    change_header(path, format=1000)
    with pytest.raises(InputError, match="a later version"):
        steward.open_index(path)


def test_the_commands(tmp_path):
    file, out = tmp_path / "people.csv", tmp_path / "people.index"
    file.write_text("id,name,email\na,Ada Hall,ada@hall.example\nb,Bo Lund,bo@lund.example\n")
    assert "An index of 2 records" in invoke("index", file, "--out", out).output
    assert invoke("look-up", out, "name=Bo Lund").stdout.splitlines()[1].startswith("b ")
    found = json.loads(invoke("look-up", out, "email=ada@hall.example", "--json", "--limit", "1").stdout)
    assert [candidate["id"] for candidate in found] == ["a"]
    for arguments, message in [
        (["look-up", out, "name=Bo", "Lund"], "not COLUMN=VALUE"),
        (["look-up", out, "town=York"], "no column 'town'"),
        (["look-up", file, "name=Bo"], "is not an index"),
        (["index", file, "--out", file], "would replace the input"),
        (["index", file, "--out", tmp_path], "is a folder"),
        (["index", "--out", out], "Say which records"),
    ]:
        ran = invoke(*arguments)
        assert ran.exit_code == 2 and message in ran.output, ran.output


def test_with_no_file_the_jobs_source_is_indexed(tmp_path, monkeypatch):
    from cluedin_steward.simulator.made_up import customers

    records, _ = customers(60)
    (tmp_path / "job.yaml").write_text("source: {entity_type: /Customer}\n")
    with Simulator(records, "/Customer") as simulator:
        (tmp_path / "context.json").write_text(json.dumps(simulator.context))
        monkeypatch.setenv("CLUEDIN_CONTEXT", str(tmp_path / "context.json"))
        ran = invoke("index", "--job", tmp_path / "job.yaml", "--out", tmp_path / "index")
    assert ran.exit_code == 0, ran.output
    assert len(steward.open_index(tmp_path / "index")) == len(records)


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_an_index_of_an_earlier_version_still_finds_each_type_of_value(tmp_path, kind):
    values = {"date": "12/25/1980", "number": "1,5", "location": "51.5 -0.12", "phone": "020 7946 0001"}
    record = {"value": (values | {"country": "Germany"}).get(kind, "Åda@Hall.example")}
    rule = {"name": "same", "all": [{"field": "value", "compare": "exact"}]}
    steward.index([record], {"fields": {"value": {"type": kind}}, "rules": [rule]}).save(tmp_path / "index")
    change_header(tmp_path / "index", kinds="those of an earlier version")
    assert len(steward.open_index(tmp_path / "index").look_up(record)) == 1


def test_every_type_of_field_is_read_alike_after_saving(tmp_path):
    values = {"date": "12/25/1980", "number": "1,5", "location": "51.5 -0.12", "phone": "020 7946 0001"}
    record = {name: values.get(name, "ada@hall.example") for name in KIND_NAMES}
    index = steward.index([record], {"fields": {name: {"type": name} for name in KIND_NAMES}})
    index.save(tmp_path / "index")
    assert steward.open_index(tmp_path / "index").look_up(record).equals(index.look_up(record))
