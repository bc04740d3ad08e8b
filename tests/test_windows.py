"""The ways of Windows, imitated on Linux."""

import errno
import mimetypes
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

import cluedin_steward as steward
from cluedin_steward.disk import atomic
from cluedin_steward.review.findings import read_findings
from cluedin_steward.runtime import wording
from tests.support.review import client_of
from tests.support.runs import SAME_NAME, named, read_csv

WINDOWS = SimpleNamespace(platform="win32")
PEOPLE = named(a="Ann", b="Ann", c="Bo", d="Bo")


@pytest.fixture
def pauses(monkeypatch):
    """No open file can be renamed, replaced or deleted. Each pause calls the next function in this list."""
    descriptors, pauses = Path("/proc/self/fd"), []
    if not descriptors.is_dir():
        pytest.skip("needs Linux, to list the open files")

    def unless_open(change):
        def checked(*paths, **options):
            held = {os.path.realpath(link) for link in descriptors.iterdir()}
            if held.intersection(map(os.path.realpath, paths)):
                raise PermissionError(errno.EACCES, "Access is denied", str(paths[-1]))
            return change(*paths, **options)

        return checked

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(Path, name, unless_open(getattr(Path, name)))
    monkeypatch.setattr(atomic, "sys", WINDOWS)
    monkeypatch.setattr(atomic, "time", SimpleNamespace(sleep=lambda seconds: pauses and pauses.pop()()))
    return pauses


def test_no_command_replaces_a_file_that_it_or_the_review_page_holds_open(pauses, tmp_path):
    out, index, decisions = tmp_path / "out", tmp_path / "people.index", tmp_path / "decisions.csv"
    decisions.write_text("left_id,right_id,verdict\na,b,same\n")
    kept_open = []
    for _ in range(2):
        steward.match(PEOPLE, SAME_NAME, decisions=decisions).save(out, "html,xlsx,json,golden,parquet")
        steward.index(PEOPLE, SAME_NAME).save(index)
        kept_open += read_findings(out), steward.open_index(index)
    steward.forget("a", [out, index, decisions], write=True)
    assert read_csv(out / "crosswalk.csv")["id"].sort_values().tolist() == ["b", "c", "d"]
    assert len(steward.open_index(index)) == 3


def test_a_run_waits_for_a_reader_and_names_one_that_stays(pauses, tmp_path):
    steward.match(PEOPLE, SAME_NAME).save(tmp_path)
    fewer = steward.match(PEOPLE[:3], SAME_NAME)
    with (tmp_path / "pairs.csv").open() as reader:
        with pytest.raises(steward.InputError, match=r"pairs.csv: .* open in another program"):
            fewer.save(tmp_path)
        assert len(read_csv(tmp_path / "groups.csv")) == 4
        pauses.append(reader.close)
        fewer.save(tmp_path)
    assert len(read_csv(tmp_path / "groups.csv")) == 2


@pytest.mark.parametrize(("name", "kind"), [("review.js", "text/javascript"), ("review.css", "text/css")])
def test_the_review_page_ignores_the_types_in_the_registry(name, kind, tmp_path):
    steward.match(PEOPLE, SAME_NAME).save(tmp_path)
    mimetypes.add_type("text/plain", Path(name).suffix)
    reply = client_of(tmp_path, tmp_path / "decisions.csv").get(f"/s/assets/{name}")
    assert (reply.status_code, reply.mimetype) == (200, kind)


def test_shown_commands_are_quoted_for_its_shells(monkeypatch):
    monkeypatch.setattr(wording, "sys", WINDOWS)
    assert (
        wording.command_line("steward", r"C:\My data\a.csv", r"C:\out")
        == r'steward "C:\My data\a.csv" C:\out'
    )
    assert wording.assignment("NAME", r"C:\O'Neil\a.json") == r"$env:NAME = 'C:\O''Neil\a.json'"
