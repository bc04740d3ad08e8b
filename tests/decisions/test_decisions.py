import csv
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.decisions.decisions import decide, read_verdicts
from cluedin_steward.decisions.seen import changed_columns, fingerprint, fingerprints, pack, unpack
from cluedin_steward.decisions.verdicts import Standing, Verdict
from cluedin_steward.errors import InputError
from tests.support.review import standing
from tests.support.runs import invoke


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decisions.csv"


def test_the_file_is_a_plain_csv_with_who_and_when(path):
    decide([("a", "b", "same")], decisions=path)
    (row,) = csv.DictReader(path.read_text().splitlines())
    assert list(row)[:5] == ["left_id", "right_id", "verdict", "who", "when"]
    assert list(row.values())[:3] == ["a", "b", "same"]
    assert abs(pd.Timestamp(row["when"]) - pd.Timestamp.now("UTC")) < pd.Timedelta(minutes=5)


def test_the_last_verdict_stands_in_either_order_and_the_file_only_grows(path):
    decide([("a", "b", "same"), ("c", "d", "unsure")], decisions=path)
    before = path.read_bytes()
    decide([("b", "a", "different")], decisions=path)
    assert path.read_bytes().startswith(before)
    assert standing(path) == [("c", "d", "unsure"), ("b", "a", "different")]


def test_giving_the_same_verdicts_twice_adds_nothing(path):
    verdicts = [("a", "b", "same"), ("b", "a", "different"), ("c", "d", "unsure")]
    assert len(decide(verdicts, decisions=path)) == 2
    before = path.read_bytes()
    assert decide(verdicts, decisions=path).empty
    assert path.read_bytes() == before


def test_a_verdict_is_added_again_only_if_other_values_were_seen(path):
    verdict = {"left_id": "a", "right_id": "b", "verdict": "same", "left_seen": "x1", "right_seen": "x2"}
    decide([verdict], decisions=path)
    assert decide([("b", "a", "same"), verdict], decisions=path).empty
    assert decide([("b", "a", "same")], decisions=path).empty
    assert len(decide([verdict | {"left_seen": "x3"}], decisions=path)) == 1


@pytest.mark.parametrize(
    "verdicts",
    [
        [(7, 8, "Same ")],
        [{"left_id": "7", "right_id": 8, "verdict": "SAME"}, {"left_id": "1", "right_id": "2"}],
        pd.DataFrame({"Left ID": [7.0, None], "right_id": [8, 9], "verdict": ["same", None], "id": [1, 1]}),
        pd.DataFrame({"left_id": [7], "right_id": [8], "verdict": ["same"]}).set_index(
            ["left_id", "right_id"]
        ),
        (row for row in [["7", "8", "same"]]),
    ],
)
def test_verdicts_may_come_in_any_shape(path, verdicts):
    decide(verdicts, decisions=str(path))
    assert standing(path) == [("7", "8", "same")]


def test_no_verdicts_still_create_the_file(path):
    decide([], decisions=path)
    assert list(read_verdicts(path).columns[:3]) == ["left_id", "right_id", "verdict"]
    assert standing(path) == []


def test_every_wrong_row_is_named_and_nothing_is_saved(path):
    with pytest.raises(InputError) as raised:
        decide(
            [("a", "b", "same"), ("a", "c", "yes"), ("d", "d", "same"), ("e", None, "same")], decisions=path
        )
    for part in [
        "row 2 below the header: 'yes'",
        "row 3 below the header: both",
        "row 4 below the header: a",
    ]:
        assert part in str(raised.value)
    assert not path.exists()


@pytest.mark.parametrize("verdicts", [("a", "b", "same"), [("a", "b")], pd.DataFrame({"id": ["a"]})])
def test_other_shapes_are_refused_with_the_right_one(path, verdicts):
    with pytest.raises(InputError, match="left_id, right_id, verdict"):
        decide(verdicts, decisions=path)


def test_a_contradiction_through_third_records_names_its_verdicts(path, tmp_path):
    decide([("a", "b", "same"), ("b", "c", "different"), ("c", "d", "same")], decisions=path)
    before = path.read_bytes()
    (tmp_path / "new.csv").write_text("left_id,right_id,verdict\nx,y,same\na,d,same\n")
    done = invoke("decide", tmp_path / "new.csv", "--decisions", path)
    assert done.exit_code == 2
    for part in [
        "b and c are different",
        "a and b are the same",
        "a and d are the same",
        "c and d are the same",
    ]:
        assert part in done.output
    assert path.read_bytes() == before


def test_a_batch_is_judged_whole(path):
    with pytest.raises(InputError, match="cannot all be true"):
        decide([("a", "b", "same"), ("b", "c", "same"), ("a", "c", "different")], decisions=path)
    decide([("a", "b", "same"), ("b", "c", "same")], decisions=path)
    assert len(decide([("a", "c", "different"), ("b", "c", "different")], decisions=path)) == 2


def test_a_file_edited_into_a_contradiction_can_be_corrected(path):
    path.write_text("left_id,right_id,verdict\na,b,same\nb,c,same\na,c,different\n")
    decide([("c", "z", "same")], decisions=path)
    decide([("a", "c", "unsure")], decisions=path)
    assert standing(path)[-1] == ("a", "c", "unsure")


def is_consistent(verdicts):
    together = {record: {record} for record in "abcde"}
    for (left, right), verdict in verdicts.items():
        if verdict == "same":
            both = together[left] | together[right]
            together.update(dict.fromkeys(both, both))
    return not any(verdict == "different" and b in together[a] for (a, b), verdict in verdicts.items())


PAIRS = st.sampled_from(list(itertools.combinations("abcde", 2)))


@given(st.lists(st.dictionaries(PAIRS, st.sampled_from(["same", "different", "unsure"]), max_size=4)))
def test_exactly_the_inconsistent_batches_are_refused(batches):
    graph, accepted = Standing(), {}
    for batch in batches:
        verdicts = [Verdict(*pair, verdict) for pair, verdict in batch.items()]
        if is_consistent(accepted | batch):
            graph.check(verdicts)
            graph.update(verdicts)
            accepted |= batch
        else:
            with pytest.raises(InputError):
                graph.check(verdicts)
        assert {verdict.pair: verdict.verdict for verdict in graph.among("abcde")} == accepted


def test_threads_and_processes_at_the_same_moment_lose_nothing(path):
    script = (
        "import sys; from cluedin_steward.decisions.decisions import decide; print(flush=True)\n"
        "for n in range(40): decide([(f'p{n}', f'q{n}', 'same')], decisions=sys.argv[1])"
    )
    with subprocess.Popen([sys.executable, "-c", script, path], stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: decide([(f"a{n}", f"b{n}", "different")], decisions=path), range(40)))
    assert other.returncode == 0
    assert len(standing(path)) == 80 == len(path.read_text().splitlines()) - 1


def test_a_write_that_fails_leaves_no_part(path, monkeypatch):
    decide([("a", "b", "same")], decisions=path)
    before = path.read_bytes()

    def full_disk(file):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space"):
        decide([("c", "d", "same")], decisions=path)
    assert path.read_bytes() == before


def test_reading_writes_nothing_and_needs_the_file(path):
    with pytest.raises(InputError, match="does not exist"):
        read_verdicts(path)
    path.write_text("left_id,right_id,verdict\na,b,same\n")
    read_verdicts(path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["records.csv", "report.xlsx"])
def test_another_kind_of_file_is_not_written_to(tmp_path, name):
    (tmp_path / name).write_text("id,name\n1,Ada\n")
    with pytest.raises(InputError, match="CSV"):
        decide([("a", "b", "same")], decisions=tmp_path / name)
    assert (tmp_path / name).read_text() == "id,name\n1,Ada\n"


def test_fingerprints_are_a_stored_format_and_follow_only_the_compared_values():
    records = pd.DataFrame(
        {"name": ["Ada Byrne", " Ada\nByrne", "Ada", "Ada"], "city": ["", None, "Byrne", None]}
    )
    first, spaced, moved, shorter = fingerprints(records.assign(other="x"), ["name", "city"]).to_pylist()
    assert first == spaced == fingerprint(["Ada Byrne", None]) == "ycc9d5f593300"
    for stored in (first, "x6b67aea91c32"):
        assert changed_columns(stored, ["name", "city"], ["Ada  Byrne", ""]) == []
    assert changed_columns(first, ["name", "city"], ["Ada Byrne", "Cork"]) == ["city"]
    assert changed_columns("x6b67aea91c32", ["name", "city"], ["Ada Byrne", "Cork"]) == ["name", "city"]
    assert len({first, moved, shorter}) == 3


@given(st.lists(st.text(min_size=1)))
def test_packed_text_comes_back(texts):
    assert unpack(pack(texts)) == tuple(texts)
    assert pack(texts).isascii()
